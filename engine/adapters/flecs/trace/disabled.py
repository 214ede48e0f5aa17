"""Which systems and observers are disabled. flecs keeps that in their own tables, which are folded away."""

from .. import vocabulary as flecs
from .ids import Ids, TracedShape
from .mirror import Mirror

_HANDS_DOWN = (flecs.CHILD_OF, "flecs.core.DependsOn")


class Disabled:
    def __init__(self, ids: Ids, mirror: Mirror) -> None:
        self._ids, self._mirror = ids, mirror
        self._tables_read = 0
        self._with_tag: dict[TracedShape, None] = {}
        self._below: dict[int, dict[TracedShape, None]] = {}  # by their parent or phase

    def entities(self) -> set[int]:
        """Return those that are disabled themselves, or through their phase or their module."""
        self._read_new_tables()
        pending, found = list(self._with_tag), set[int]()
        while pending:
            if not self._mirror.has_rows(shape := pending.pop()):
                continue
            new = set(self._mirror.entities(shape).tolist()) - found
            found |= new
            pending += [one for entity in self._below.keys() & new for one in self._below[entity]]
        return found

    def _read_new_tables(self) -> None:
        for shape in self._ids.tables[self._tables_read :]:
            for one in shape.ids:
                if one.record.path == flecs.DISABLED:
                    self._with_tag[shape] = None
                elif one.record.path in _HANDS_DOWN:
                    self._below.setdefault(one.record.second, {})[shape] = None
        self._tables_read = len(self._ids.tables)
