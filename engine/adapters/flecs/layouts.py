"""Measure a saved world under any switches, by building it and running the engine's own matcher."""

from collections.abc import Iterable

from ...ecs.world import World
from ...events.ids import EVERY
from ...events.terms import Term
from ...query.cost import Cost, cost_of
from .building import build
from .notes import Progress, silent
from .ranking import row_counts
from .saved import SavedWorld
from .switches import Switches

_MOST_HELD_TABLES = 100_000
_MOST_HELD_WORLDS = 10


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
            self._costs[switches, terms] = cost_of(self.world(switches)._core.storage, terms)
        return self._costs[switches, terms]


def _tables_in(worlds: Iterable[World]) -> int:
    return sum(len(world._core.storage.tables) for world in worlds)
