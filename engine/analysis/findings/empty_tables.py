"""empty-tables: most tables are empty, and stay so."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ... import events as ev
from ...events.ids import Id
from ...narration import facts, wording
from ...recording.recording import Recording
from ...storage.table import Table
from ..reach import Reading
from .check import Check, Words
from .fewer_tables import EmptyTypes
from .frame import Frame
from .source.sources import Sources

FEWEST_EMPTY = 32
_MOST_KINDS_NAMED, _MOST_KINDS_TRIED = 4, 12

_Types = list[tuple[Id, ...]]
_Move = tuple[int, int]  # from one table to another


class _TableUses(Reading):
    kinds = frozenset({ev.TableCreated, ev.RowMoved, ev.RowsMoved, ev.EntitiesSpawned})

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        self.sites: dict[int, int] = {}  # that made each table
        self.last_gains: dict[int, int] = {}  # the last step at which each gets a row
        self.first_moves: dict[_Move, int] = {}

    def _take(self, events: list[tuple[int, ev.Event]]) -> None:
        for step, event in events:
            if type(event) is ev.RowMoved:
                self.last_gains[event.table] = step
                self.first_moves.setdefault((event.source, event.table), step)
            elif type(event) is ev.EntitiesSpawned:
                self.last_gains[event.table] = step
            elif type(event) is ev.RowsMoved:
                self.last_gains.update(dict.fromkeys(np.unique(event.tables).tolist(), step))
            elif type(event) is ev.TableCreated:
                self.sites[event.table] = event.site


def _tables_after(frame: Frame) -> list[Table]:
    return [table for table in frame.rows_at_end.tables.values() if table.id != ev.ROOT]


def _both_ways(earlier: dict[Id, set[Id]]) -> Iterator[tuple[Id, Id]]:
    """Yield the pairs in which each has come before the other."""
    done: set[Id] = set()
    for id_, others in earlier.items():
        for other in others - done:
            if id_ in earlier.get(other, ()):
                yield min(id_, other), max(id_, other)
        done.add(id_)


def _are_most(empty: int, tables: int) -> bool:
    return empty >= FEWEST_EMPTY and 2 * empty > tables


class EmptyTables(Check):
    """It looks at the end of each frame, and reports the first at which this holds."""

    kind = "empty-tables"
    needs = ("operations",)

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._uses = _TableUses(recording)
        self._is_done = False

    def needs_whole_run(self, frame: Frame) -> bool:
        if self._is_done or len(self.names.types) <= FEWEST_EMPTY:
            return False
        tables = _tables_after(frame)
        return _are_most(sum(not table.count for table in tables), len(tables))

    def read_whole_run(self) -> Iterator[int]:
        pages = self.recording.pages
        while not self._uses.is_complete:
            yield len(pages.all) - pages.number_at(self._uses.stop)
            self._uses.go_on()

    def look_at(self, frame: Frame) -> None:
        if not self.needs_whole_run(frame):
            return
        step, uses = frame.sections[-1].stop - 1, self._uses
        tables = _tables_after(frame)
        while not uses.is_complete:
            uses.go_on()
        empty = [one.id for one in tables if not one.count and uses.last_gains.get(one.id, 0) <= step]
        if _are_most(len(empty), len(tables)):
            self._is_done, unused = True, set(empty)
            sites = {site for table, site in uses.sites.items() if table in unused}
            moves = [move for move, first in uses.first_moves.items() if first <= step]
            words = partial(self._words, moves, empty, [one.id for one in tables if one.id not in unused])
            self.report(None, step, words, sites, severity="note")

    def _words(self, moves: list[_Move], empty: list[int], used: list[int]) -> Words:
        names = self.names
        what = (
            f"{len(empty):,} of the {len(empty) + len(used):,} tables are empty and stay so, such as "
            f"{wording.store(names, empty[-1])}. Each add or remove makes the table that it leads to."
        )
        unused, kept = ([names.types[table] for table in tables] for tables in (empty, used))
        cure = self._order_cure(moves, unused, kept) or self._storage_cure(unused, kept)
        return (
            what,
            cure or "No other order or storage of a few ids would halve them. They cost little but memory.",
        )

    def _order_cure(self, moves: list[_Move], empty: _Types, used: _Types) -> str:
        """This is only for a program that removes nothing, and is seen to add two ids in both orders."""
        types, earlier = self.names.types, dict[Id, set[Id]]()  # for each id, those that came before it
        for source, table in moves:
            added = set(types[table]).difference(types[source])
            if len(types[source]) + len(added) != len(types[table]):
                return ""
            for id_ in added:
                earlier.setdefault(id_, set()).update(types[source])
        if not (swapped := min(_both_ways(earlier), default=None)):
            return ""
        ordered = {tuple(sorted(ids)) for ids in used}
        on_the_way = {ids[:count] for ids in ordered for count in range(1, len(ids))} - ordered
        if 2 * len(on_the_way) > len(empty):
            return ""
        first, second = map(self.names.id, swapped)
        return (
            f"Some entities get {first} before {second}, and others after it. Add ids in the order of their "
            f"declaration, which leaves {wording.counted(len(on_the_way), 'empty table')}."
        )

    def _storage_cure(self, empty: _Types, used: _Types) -> str:
        """Take one kind after another out of the tables, each time the one that helps most."""
        registry, goal = self.names.registry, len(empty) // 2
        chosen: list[int] = []
        left = EmptyTypes(empty, used)
        while len(left) > goal and len(chosen) < _MOST_KINDS_NAMED:
            counts = left.ids_by_kind()
            kinds = counts.keys() - {registry.parent, registry.depth}
            # Among equals, take the kind that was declared last, which is more likely to come and go.
            tried = sorted(kinds, key=lambda kind: (-counts[kind], -kind))[:_MOST_KINDS_TRIED]
            if not tried:
                return ""
            chosen.append(min(tried, key=lambda kind: (left.count_without(kind), -kind)))
            left.take_out(chosen[-1])
        return "" if len(left) > goal else self.say(facts.EmptyTables(chosen, len(left)))
