"""Bevy gives an entity its id when a system queues the spawn. So it is created there, in no archetype."""

import numpy as np

from ... import events as ev
from ...storage.index import SLOT, DenseIndex
from ..inferred.comparison import FEW
from ..inferred.moves import Moves, move_many, move_one
from . import records as rec
from .mirror import unpacked
from .runs import SortedFrame, Turn
from .systems import TracedSystem
from .traced import TracedWorld


class Spawns:
    """Looks ahead in a frame whose first batch has been replayed."""

    def __init__(self, world: TracedWorld, frame: SortedFrame) -> None:
        self._world = world
        self._of_turn: dict[int, dict[int, int]] = {}  # by the id of a system's own turn: entities and sites
        latest: dict[TracedSystem, Turn] = {}
        authors: dict[int, Turn] = {}
        for turn in frame.turns:
            if not turn.is_applying:
                latest[turn.system] = turn
            elif turn.system in latest:
                authors[id(turn)] = latest[turn.system]
        seen = {0}
        for batch, owner in frame.batches:
            if lists := [one.entities for one in batch if isinstance(one, rec.Entities)]:
                listed = unpacked(b"".join(lists))
                new = [
                    one for one in listed[~world.storage.index.are_alive(listed)].tolist() if one not in seen
                ]
                seen.update(new)
                if new and owner and id(owner) in authors and batch is owner.batches[0]:
                    self._of_turn[id(authors[id(owner)])] = self._with_sites(new, batch)

    def _with_sites(self, entities: list[int], batch: list[rec.Storage]) -> dict[int, int]:
        sites: dict[int, int] = {}
        for lives in (one for one in batch if isinstance(one, rec.Lives)):
            sites |= self._world.mirror.sites_in(lives)
        return {one: sites.get(one, 0) for one in sorted(entities, key=SLOT.__and__)}

    def reserve(self, turn: Turn, cause: ev.Event) -> None:
        world, by_site = self._world, dict[int, list[int]]()
        for entity, site in self._of_turn.get(id(turn), {}).items():
            if self._is_free(entity & SLOT):
                by_site.setdefault(site, []).append(entity)
        for world.steps.site, entities in by_site.items():
            if len(entities) > FEW:
                move_many(world, Moves.of({world.mirror.root: np.array(entities, ev.ENTITY)}), cause)
            for entity in entities if len(entities) <= FEW else ():
                move_one(world, entity, world.mirror.root, cause)
            world.stand_ins.update(entities)
        world.steps.site = 0

    def _is_free(self, slot: int) -> bool:
        """An observer may spawn an entity in the slot of one that is despawned only at the sync point."""
        index = self._world.storage.index
        return not isinstance(index, DenseIndex) or slot >= index.size or index.generation_of[slot] < 0
