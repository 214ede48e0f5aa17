"""The entity index: for each entity, whether it is alive and in which table and row."""

from typing import Any

import numpy as np

from ..events.fields import Array

# An entity is a slot in the low 32 bits and that slot's generation above them.
SLOT_BITS = 32
SLOT = (1 << SLOT_BITS) - 1
_GENERATIONS = 1 << 31


def _count_up(target: Array, first: int) -> None:
    """In cache-sized pieces: a temporary of the full size would cost more than the writing."""
    piece = np.arange(min(len(target), 1 << 15), dtype=target.dtype)
    for start in range(0, len(target), 1 << 15):
        part = target[start : start + len(piece)]
        np.add(piece[: len(part)], first + start, out=part)


class EntityIndex:
    __slots__ = ("free", "generation_of", "generations", "row_of", "rows", "size", "table_of", "tables")

    def __init__(self) -> None:
        self.size = 1  # slot 0 is never used, so that 0 means no entity
        self.free: list[int] = []
        self.adopt(np.zeros(16, np.int32), np.zeros(16, np.int32), np.zeros(16, np.int32))

    def adopt(self, generations: Array, tables: Array, rows: Array) -> None:
        self.generations, self.tables, self.rows = generations, tables, rows
        self.generation_of: Any = generations.data
        self.table_of: Any = tables.data
        self.row_of: Any = rows.data

    def __len__(self) -> int:
        return self.size - 1 - len(self.free)

    def is_alive(self, entity: int) -> bool:
        alive: bool = self.generation_of[entity & SLOT] == entity >> SLOT_BITS
        return alive

    def are_alive(self, entities: Array) -> Array:
        alive: Array = self.generations.take(entities & SLOT) == entities >> SLOT_BITS
        return alive

    def create(self) -> int:
        slot = self.free.pop() if self.free else self._extend(1)
        entity: int = self.generation_of[slot] << SLOT_BITS | slot
        return entity

    def create_many(self, entities: Array, table: int, first_row: int) -> Array | range:
        """Fill adjacent rows of a table's entity column with the ids that `create` would give in turn."""
        reused = min(len(entities), len(self.free))
        first = self._extend(len(entities) - reused)
        self.tables[first : self.size] = table
        _count_up(self.rows[first : self.size], first_row + reused)
        _count_up(entities[reused:], first)
        if not reused:
            return range(first, self.size)
        slots = np.array(self.free[: -reused - 1 : -1], np.int64)
        del self.free[-reused:]
        entities[:reused] = self.generations[slots].astype(np.int64) << SLOT_BITS | slots
        self.tables[slots], self.rows[slots] = table, np.arange(first_row, first_row + reused)
        return entities.copy()

    def release(self, entity: int) -> None:
        slot = entity & SLOT
        self.generation_of[slot] = (self.generation_of[slot] + 1) % _GENERATIONS
        self.free.append(slot)

    def release_many(self, entities: Array) -> None:
        slots = entities & SLOT
        self.generations[slots] = ((entities >> SLOT_BITS) + 1) % _GENERATIONS
        self.free.extend(slots.tolist())

    def _extend(self, count: int) -> int:
        first, needed = self.size, self.size + count
        if needed > len(self.rows):
            size = max(needed, 2 * len(self.rows))
            arrays = np.zeros(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
            for new, old in zip(arrays, (self.generations, self.tables, self.rows), strict=True):
                new[:first] = old[:first]
            self.adopt(*arrays)
        self.size = needed
        return first

    def copy(self) -> "EntityIndex":
        twin = EntityIndex()
        twin.size, twin.free = self.size, list(self.free)
        twin.adopt(self.generations.copy(), self.tables.copy(), self.rows.copy())
        return twin
