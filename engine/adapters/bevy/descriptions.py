"""Which archetypes hold what the game has spawned, and what to call an entity that has no Name."""

import numpy as np

from ... import events as ev
from ...events.fields import Array
from ...events.ids import Id, Kind
from ...recording.telling import Telling
from ...storage.row_order import groups
from .archetypes import Archetype
from .kinds import IS_RESOURCE, OBSERVER
from .mirror import NOWHERE, Routes
from .traced import TracedWorld

MOST_NOUNS = 100_000  # A catalog stays in memory, so later entities have only their numbers.
_NO_THINGS = (IS_RESOURCE, OBSERVER, "bevy_ecs::system::system_registry::RegisteredSystem")


class Descriptions:
    def __init__(self, world: TracedWorld) -> None:
        self._world = world
        self._of_game: set[Archetype] = set()
        self._untold: set[Archetype] = set()
        self._nouns: dict[int, Id] = {}
        self._open: dict[int, tuple[Id, ...]] = {}  # the ids that may give each entity its noun
        self._best: dict[tuple[Id, ...], Kind] = {}

    def follow(self, moves: Routes, is_by_game: bool) -> None:
        archetypes = self._world.mirror.archetypes
        moves = moves.part(moves.targets != NOWHERE)
        for _, picks in groups((moves.sources.astype(np.int64) + 1) * len(archetypes) + moves.targets):
            route = moves.part(picks)
            source = None if route.sources[0] == NOWHERE else archetypes[route.sources.item(0)]
            target = archetypes[route.targets.item(0)]
            if not _holds_things(target):
                continue
            if target not in self._of_game:
                is_new = not (source and source.type)
                if source in self._of_game or (is_new and (is_by_game or self._has_line(target, route.rows))):
                    self._of_game.add(target)
                    self._untold.add(target)
            self._choose_among(route.entities.tolist(), source, target)

    def _has_line(self, archetype: Archetype, rows: Array) -> bool:
        return any(self._world.sources.sites(one.places(rows)).any() for one in archetype.columns.values())

    def _choose_among(self, entities: list[int], source: Archetype | None, target: Archetype) -> None:
        """A noun comes from the end of an entity's first frame, and holds until that component is lost."""
        kept = tuple(id_ for id_ in target.type if source and id_ in source.type) or target.type
        for entity in entities:
            if entity in self._nouns:
                if entity in self._open or self._nouns[entity] not in target.type:
                    self._open[entity] = kept
            elif entity in self._open or len(self._nouns) + len(self._open) < MOST_NOUNS:
                self._open[entity] = target.type

    def take_unsent(self) -> list[ev.Event]:
        world, nouns, telling = self._world, {}, None
        for entity, ids in self._open.items():
            if not world.names.get(entity):
                if ids not in self._best:
                    telling = telling or Telling(world.catalog)
                    self._best[ids] = telling.best_of(ids)
                self._nouns[entity], nouns[entity] = self._best[ids].id, self._best[ids].name
        tables = tuple(sorted(one.table for one in self._untold if one.table))
        self._open, self._untold = {}, {one for one in self._untold if one.table is None}
        return [ev.EntitiesDescribed(nouns, tables)] if nouns or tables else []


def _holds_things(archetype: Archetype) -> bool:
    """Resources, observers and one-shot systems are entities too, though nobody thinks of them so."""
    paths = [one.kind.path for one in archetype.columns.values()]
    return bool(paths) and not any(path.startswith(_NO_THINGS) for path in paths)
