"""Other ways to keep entities' data, to compare with tables. Provisional: a later release may add to them.

Changes of membership go through the command queue like any other, so the Immediate switch applies.
"""

from .object_list import ObjectList
from .presence_array import PresenceArray
from .store import trace_reads

__all__ = ["ObjectList", "PresenceArray", "trace_reads"]
