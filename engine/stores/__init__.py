"""Other ways to keep entities' data, to compare with tables. Provisional: a later release may add to them.

Changes of membership go through the command queue like any other, so the Immediate switch applies.
"""

from .members import trace_reads
from .object_list import ObjectList
from .presence_array import PresenceArray

__all__ = ["ObjectList", "PresenceArray", "trace_reads"]
