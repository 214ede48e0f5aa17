"""The entity index of a World, which also gives out the ids. Replay takes them from the events instead."""

import numpy as np

from ..events import ENTITY
from ..events.fields import Array
from .index import SLOT, SLOT_BITS, DenseIndex, slots_of


def _count_up(target: Array, first: int) -> None:
    """Works in cache-sized pieces, as a temporary of the full size would cost more than the writing."""
    piece = np.arange(min(len(target), 1 << 15), dtype=target.dtype)
    for start in range(0, len(target), 1 << 15):
        part = target[start : start + len(piece)]
        np.add(piece[: len(part)], first + start, out=part)


class Allocator(DenseIndex):
    """The slot that was freed last is used first, one generation on."""

    __slots__ = ("free",)

    def __init__(self) -> None:
        super().__init__()
        self.free: list[int] = []

    def create(self) -> int:
        self.count += 1
        if not self.free:
            return self._extend(1)
        slot = self.free.pop()
        generation: int = ~self.generation_of[slot]
        self.generation_of[slot] = generation
        return generation << SLOT_BITS | slot

    def create_many(self, entities: Array, table: int, first_row: int) -> Array | range:
        """Fill adjacent rows of a table's entity column with the ids that `create` would give in turn."""
        self.count += len(entities)
        reused = min(len(entities), len(self.free))
        first = self._extend(len(entities) - reused)
        self.tables[first : self.size] = table
        _count_up(self.rows[first : self.size], first_row + reused)
        _count_up(entities[reused:], first)
        if not reused:
            return range(first, self.size)
        slots = np.array(self.free[: -reused - 1 : -1], np.intp)
        del self.free[-reused:]
        self.generations[slots] = ~self.generations[slots]
        entities[:reused] = self.generations[slots].astype(ENTITY) << SLOT_BITS | slots.astype(ENTITY)
        self.tables[slots], self.rows[slots] = table, np.arange(first_row, first_row + reused)
        return entities.copy()

    def start_from(self, generations: Array, free: list[int]) -> None:
        """Take over a world's slots. For a free slot, `generations` has the next one to give out."""
        self.size, self.count, self.free = len(generations), len(generations) - 1 - len(free), free
        self._adopt(
            generations.astype(np.int32), np.zeros(self.size, np.int32), np.zeros(self.size, np.int32)
        )
        self.generations[[0, *free]] = ~self.generations[[0, *free]]

    def release(self, entity: int) -> None:
        super().release(entity)
        self.free.append(entity & SLOT)

    def release_many(self, entities: Array) -> None:
        super().release_many(entities)
        self.free.extend(slots_of(entities).tolist())
