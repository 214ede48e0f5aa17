"""Give each entity its number. That is its id in flecs, so that `#491` means the same in both."""

from ....narration.wording import counted
from ....storage.index import SLOT_BITS
from ..notes import Loss, Notes
from .entries import Entry
from .tree import Tree

# The entity index has a slot for every number up to the highest, so ids may lie only so far apart.
_SPARE_SLOTS = 2**16
_SLOTS_PER_ENTRY = 4


class Numbering:
    def __init__(self, tree: Tree, hidden: dict[Entry, Loss], notes: Notes) -> None:
        self.names: dict[int, str] = {}
        self.stand_ins: list[int] = []
        self.of: dict[Entry, int] = {}
        self._tree = tree
        self._notes = notes
        self._targets: dict[str, int] = {}
        self._limit = _SPARE_SLOTS + _SLOTS_PER_ENTRY * len(tree.entries)
        self._last = max((entry.id for entry in tree.entries if entry.id <= self._limit), default=0)
        for entry in tree.entries:
            if entry not in hidden:
                entity = self.of[entry] = self._number(entry)
                if entry.is_named or entry.id > self._limit:
                    self.names[entity] = entry.name if entry.is_named else entry.path
        if far := sum(entry.id > self._limit for entry in self.of):
            notes.lose(Loss.NUMBER, counted(far, "entity", "entities"))

    def _number(self, entry: Entry | None) -> int:
        if entry is None or entry.id > self._limit:
            self._last += 1
            return self._last
        return entry.version % 2**31 << SLOT_BITS | entry.id

    def target(self, path: str) -> int:
        """The entity at this path, or else one that stands in for it."""
        if path not in self._targets:
            self._targets[path] = self._resolve(path)
        return self._targets[path]

    def _resolve(self, path: str) -> int:
        entry = self._tree.find(path)
        if entry in self.of:
            return self.of[entry]
        if entry and path != entry.path:  # a named entity, referred to by its id
            return self.target(entry.path)
        entity = self._number(entry)
        self.names[entity] = path.removeprefix("flecs.core.").replace("\\.", ".")
        self.stand_ins.append(entity)
        if entry is None and not path.startswith(("flecs.", "@")):
            self._notes.lose(Loss.TARGET, path)
        return entity
