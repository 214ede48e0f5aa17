"""empty-tables: most tables are empty, and stay so."""

from collections import Counter
from functools import partial

import numpy as np

from ... import events as ev
from ...events.ids import Id
from ...narration import facts, wording
from ...recording.recording import Recording
from .check import Check, Words
from .frame import Frame
from .source.sources import Sources

FEWEST_EMPTY = 32
_MOST_KINDS_NAMED, _MOST_KINDS_TRIED = 4, 12

_Types = set[frozenset[Id]]


class EmptyTables(Check):
    """It looks at the end of each frame, and reports the first at which this holds."""

    kind = "empty-tables"
    needs = ("commands",)

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._last_gain: dict[int, int] = {}
        self._gains_read_to = 0
        self._is_done = False

    def look_at(self, frame: Frame) -> None:
        if self._is_done or len(self.names.types) <= FEWEST_EMPTY:
            return
        step = frame.sections[-1].stop - 1
        tables = self.recording.state_at(step).tables
        empty = [table.id for table in tables if not table.count]
        if len(empty) >= FEWEST_EMPTY:
            gains = self._last_gains(max(step, self._gains_read_to))
            empty = [table for table in empty if gains.get(table, 0) <= step]
        if len(empty) >= FEWEST_EMPTY and len(empty) > len(tables) - len(empty):
            self._is_done = True
            events, unused = self.recording.events(0, step + 1), set(empty)
            sites = {
                event.site for event in events if type(event) is ev.TableCreated and event.table in unused
            }
            words = partial(
                self._words, events, empty, [table.id for table in tables if table.id not in unused]
            )
            self.report(None, step, words, sites, severity="note")

    def _last_gains(self, first: int) -> dict[int, int]:
        gains, self._gains_read_to = self._last_gain, len(self.recording)
        for step, event in enumerate(self.recording.events(first, len(self.recording)), first):
            if type(event) is ev.RowMoved or type(event) is ev.EntitiesSpawned:
                gains[event.table] = step
            elif type(event) is ev.RowsMoved:
                gains.update(dict.fromkeys(np.unique(event.tables).tolist(), step))
        return gains

    def _words(self, events: list[ev.Event], empty: list[int], used: list[int]) -> Words:
        names = self.names
        what = (
            f"{len(empty):,} of the {len(empty) + len(used):,} tables are empty and stay so, such as "
            f"{wording.store(names, empty[-1])}. Each add or remove makes the table that it leads to."
        )
        unused, kept = ({frozenset(names.types[table]) for table in tables} for tables in (empty, used))
        cure = self._order_cure(events, unused, kept) or self._storage_cure(unused, kept)
        return (
            what,
            cure or "No other order or storage of a few ids would halve them. They cost little but memory.",
        )

    def _order_cure(self, events: list[ev.Event], empty: _Types, used: _Types) -> str:
        """This is only for a program that removes nothing, and is seen to add two ids in both orders."""
        types, orders = self.names.types, set()
        for source, table in {(one.source, one.table) for one in events if type(one) is ev.RowMoved}:
            held, then = set(types[source]), set(types[table])
            if held - then:
                return ""
            orders |= {(before, after) for before in held for after in then - held}
        swapped = min((pair for pair in orders if pair[::-1] in orders), default=None)
        on_the_way = {frozenset(sorted(ids)[:count]) for ids in used for count in range(1, len(ids))} - used
        if not swapped or 2 * len(on_the_way) > len(empty):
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

        def without(kind: int) -> tuple[_Types, _Types]:
            left, kept = (
                {frozenset(id_ for id_ in ids if id_[0] != kind) for ids in one} for one in (empty, used)
            )
            return left - kept - {frozenset()}, kept

        while len(empty) > goal and len(chosen) < _MOST_KINDS_NAMED:
            counts = Counter(
                kind for ids in empty for kind, _ in ids if kind not in (registry.parent, registry.depth)
            )
            # Among equals, take the kind that was declared last, which is more likely to come and go.
            tried = sorted(counts, key=lambda kind: (-counts[kind], -kind))[:_MOST_KINDS_TRIED]
            if not tried:
                return ""
            chosen.append(min(tried, key=lambda kind: (len(without(kind)[0]), -kind)))
            empty, used = without(chosen[-1])
        return "" if len(empty) > goal else self.say(facts.EmptyTables(chosen, len(empty)))
