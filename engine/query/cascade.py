"""The order in which a `cascade` query visits its tables: by depth, and within a depth by age."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from itertools import chain

from ..storage.hierarchy import Hierarchy
from ..storage.table import Table
from .table_match import Run, TableMatch


def _age(match: TableMatch) -> int:
    return match.table.id


class DepthOrder:
    """When a parent moves, only the tables below it are sorted again."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self._child_of = hierarchy.storage.registry.child_of
        self._levels: dict[int, list[TableMatch]] = {}
        self._placed: dict[int, tuple[TableMatch, int]] = {}  # for each table, its match and its depth
        self._new: dict[int, TableMatch] = {}
        # Each row of a table with Parent has its own parent, and its depth may be ahead of its ParentDepth.
        self._with_parent: dict[int, TableMatch] = {}
        self._moved_parents: set[int] = set()
        hierarchy.moved_parents.append(self._moved_parents)

    def add(self, match: TableMatch) -> None:
        (self._with_parent if match.table.has_parent else self._new)[match.table.id] = match

    def forget(self, table: Table) -> None:
        self._with_parent.pop(table.id, None)
        self._new.pop(table.id, None)
        self._take_out(table.id)

    @property
    def has_parent_rows(self) -> bool:
        return any(match.table.count for match in self._with_parent.values())

    def levels(self) -> list[list[TableMatch]]:
        """Return the tables without Parent, roots first."""
        self._refresh()
        return [self._levels[depth] for depth in sorted(self._levels)]

    def runs(self) -> Iterator[tuple[TableMatch, Run]]:
        levels = self.levels()
        if not self.has_parent_rows:
            for level in levels:
                age = -1  # and no position, since the loop's body may delete tables
                while (position := bisect_right(level, age, key=_age)) < len(level):
                    age = _age(match := level[position])
                    yield from ((match, run) for run in match.runs())
            return
        matches = chain(*levels, self._with_parent.values())
        runs = [(match, run) for match in matches for run in match.runs()]
        runs.sort(key=lambda one: (self.depth_of(one[0].table, one[1][0]), one[0].table.id))
        yield from ((match, run) for match, run in runs if run[1] <= match.table.count)

    def depth_of(self, table: Table, row: int) -> int:
        if table.has_parent:
            return self._hierarchy.depth(table.entity_cells[row])
        return self._hierarchy.depth(table.targets(self._child_of)[0]) + 1 if table.in_hierarchy else 0

    def _refresh(self) -> None:
        by_target = self._hierarchy.graph.by_target
        for parent in self._moved_parents:
            for number, table in by_target.get(parent, {}).items():
                if (self._child_of, parent) in table.ids and (match := self._take_out(number)):
                    self._new[number] = match
        self._moved_parents.clear()
        for number, match in self._new.items():
            depth = self.depth_of(match.table, 0)
            self._placed[number] = match, depth
            insort(self._levels.setdefault(depth, []), match, key=_age)
        self._new.clear()

    def _take_out(self, table: int) -> TableMatch | None:
        if table not in self._placed:
            return None
        match, depth = self._placed.pop(table)
        level = self._levels[depth]
        del level[bisect_left(level, table, key=_age)]
        if not level:
            del self._levels[depth]
        return match
