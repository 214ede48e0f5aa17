"""Measure a saved world under any switches, by building it and running the engine's own matcher."""

from collections.abc import Iterable
from typing import NamedTuple

from ...ecs.world import World
from ...events.ids import EVERY, ChildOf
from ...events.terms import Term
from ...query.matching import Matcher
from ...storage.storage import Storage
from ...storage.table import Table
from .building import build
from .notes import Progress, silent
from .ranking import row_counts
from .saved import SavedWorld
from .switches import Switches

_MOST_HELD_TABLES = 100_000
_MOST_HELD_WORLDS = 10


class Cost(NamedTuple):
    """What one pass of a query takes."""

    tables: int  # those that give it a row
    callbacks: int
    rows: int

    @property
    def rows_per_callback(self) -> float:
        return self.rows / self.callbacks if self.callbacks else 0.0


def cost_of(world: World, terms: tuple[Term, ...]) -> Cost:
    storage = world._core.storage
    matcher = Matcher(terms, storage)
    tables = callbacks = rows = 0
    if not matcher.has_its_singletons():
        return Cost(0, 0, 0)
    if matcher.singletons and not matcher.terms:
        return Cost(0, 1, 0)
    for table in _candidates(storage, terms):
        if table.count and (match := matcher.match(table)):
            sizes = [table.count] if match.whole else [stop - start for start, stop, _ in match.runs()]
            tables, callbacks, rows = tables + bool(sizes), callbacks + len(sizes), rows + sum(sizes)
    return Cost(tables, callbacks, rows)


def _candidates(storage: Storage, terms: tuple[Term, ...]) -> Iterable[Table]:
    """Most tables can be ruled out far faster than the matcher rejects them."""
    tables: Iterable[Table] = storage.tables.values()
    for term in terms:
        id_, *alternatives = term.ids
        if term.operator != "and" or alternatives or term.up or not term.on_entity:
            continue
        if sparse := storage.sparse.get(id_[0]):
            holding = {storage.table_of(entity).id for entity in sparse.rows if sparse.has(entity, id_)}
            tables = [table for table in tables if table.id in holding]
        else:
            tables = [
                table for table in tables if table.has(id_) or (id_[0] == ChildOf.index and table.has_parent)
            ]
    return tables


def pair_query(relationship: int, target: int = EVERY) -> tuple[Term, ...]:
    return (Term(((relationship, target),), "default", "and", True),)


class Layouts:
    """A saved world under any switches. Its numbers stay the same, so one parsed query serves them all."""

    def __init__(self, saved: SavedWorld) -> None:
        self.saved = saved
        self._worlds: dict[Switches, World] = {}
        self._tables: dict[Switches, int] = {}
        self._costs: dict[tuple[Switches, tuple[Term, ...]], Cost] = {}

    def world(self, switches: Switches, progress: Progress = silent) -> World:
        """Do not change it: the latest are kept, so that another query needs no building."""
        world = self._worlds.pop(switches, None)
        while len(self._worlds) >= _MOST_HELD_WORLDS or _tables_in(self._worlds.values()) > _MOST_HELD_TABLES:
            del self._worlds[next(iter(self._worlds))]
        self._worlds[switches] = world or build(self.saved, switches, progress, with_values=False)
        return self._worlds[switches]

    def tables(self, switches: Switches) -> int:
        if switches not in self._tables:
            storage = self.world(switches)._core.storage
            self._tables[switches] = len(row_counts(storage, len(self.saved.stand_ins)))
        return self._tables[switches]

    def cost(self, switches: Switches, terms: tuple[Term, ...]) -> Cost:
        if (switches, terms) not in self._costs:
            self._costs[switches, terms] = cost_of(self.world(switches), terms)
        return self._costs[switches, terms]


def _tables_in(worlds: Iterable[World]) -> int:
    return sum(len(world._core.storage.tables) for world in worlds)
