"""The two what-if switches that apply to a saved world."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Self

from ...errors import EcsError, suggestion
from ...events.ids import HIERARCHY
from . import vocabulary as flecs
from .saved import SavedWorld


class Switches(NamedTuple):
    hierarchy: Literal["childof", "parent"] = "childof"  # which stores each link as it was saved
    dont_fragment: frozenset[str] = frozenset()  # the ids' names in ecstep

    @classmethod
    def named(cls, saved: SavedWorld, hierarchy: Literal["childof", "parent"], names: Iterable[str]) -> Self:
        """From what a user typed: short names or paths."""
        known = {spec.path: spec for spec in saved.kinds} | {spec.name: spec for spec in saved.kinds}
        found = set()
        for name in names:
            spec = known.get(name) or known.get(name.replace("::", "."))
            if spec is None and name.removeprefix("flecs.core.") in (kind.name for kind in HIERARCHY):
                raise EcsError("The hierarchy cannot be DontFragment. Use hierarchy=parent instead.")
            if spec is None:
                hint = suggestion(name, known)
                raise EcsError(f"This world has no id called “{name}” for dont_fragment to apply to.{hint}")
            if spec.path in (flecs.PREFAB, flecs.DISABLED, flecs.IS_A, flecs.NAME):
                raise EcsError(f"{spec.name} cannot be DontFragment: flecs looks for it in the table's type.")
            found.add(spec.name)
        return cls(hierarchy, frozenset(found))


AS_SAVED = Switches()
