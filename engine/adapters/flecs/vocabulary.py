"""The paths of flecs's own ids, as saved worlds and traces spell them."""

import re

CHILD_OF = "flecs.core.ChildOf"
PARENT = "flecs.core.Parent"
PARENT_DEPTH = "flecs.core.ParentDepth"
IS_A = "flecs.core.IsA"
PREFAB = "flecs.core.Prefab"
DISABLED = "flecs.core.Disabled"
ORDERED_CHILDREN = "flecs.core.OrderedChildren"
COMPONENT = "flecs.core.Component"
NOT_QUERYABLE = "flecs.core.NotQueryable"
MODULE = "flecs.core.Module"
NAME = "(flecs.core.Identifier,flecs.core.Name)"
NAME_TAG = "(Identifier, Name)"  # what ecstep calls NAME
SYMBOL = "(flecs.core.Identifier,flecs.core.Symbol)"
TOGGLE = "toggle|"

UNION = "flecs.core.Union"  # flecs 4.0's forerunner of DontFragment

# The ids that the hierarchy and the names stand for.
STRUCTURAL = frozenset({CHILD_OF, PARENT, PARENT_DEPTH, NAME})

SAVE_ALL = (
    "Save it again with both serialize_builtin and serialize_modules set, "
    "or, from flecs 4.1.6, with GET /world?builtin=true&modules=true over REST."
)


def is_built_in(path: str) -> bool:
    """Also of a pair, which goes by its relationship."""
    return path == "flecs" or path.startswith(("flecs.", "(flecs."))


def split_path(path: str) -> tuple[str, str]:
    """The path of the parent, which is empty at the top, and the last name."""
    *scope, name = re.split(r"(?<!\\)\.", path)
    return ".".join(scope), name.replace("\\.", ".")


def last_name(path: str) -> str:
    return split_path(path)[1]
