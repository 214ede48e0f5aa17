"""Everything that can happen in a world, as plain data. docs/recording-format.md is the contract.

Entities, tables, systems and kinds appear as numbers, and recording/catalog.py knows their names.
Saved files hold the names of these classes and fields. A new name needs a migration, and a new field
a default.
"""

# ruff: noqa: F403, F405 (a list of the names would be a second place to declare each event)
from .about import *
from .base import *
from .classes import *
from .commands import *
from .declarations import *
from .inferred import *
from .messages import *
from .observers import *
from .pipeline import *
from .storage import *
from .values import *

for _kind in ALL_EVENTS:
    require_complete(_kind)
