"""The entity index: for each entity, whether it is alive and in which table and row."""

from typing import Any

import numpy as np

from ..fields import Array

# An entity is a slot in the low 32 bits and that slot's generation above them.
SLOT_BITS = 32
SLOT = (1 << SLOT_BITS) - 1
_GENERATIONS = 1 << 31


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

    def create_many(self, count: int, table: int, first_row: int) -> Array:
        """The ids that `count` calls of `create` would give, placed in adjacent rows of a table."""
        reused = min(count, len(self.free))
        first = self._extend(count - reused)
        entities = np.arange(first - reused, self.size, dtype=np.int64)
        rows = np.arange(first_row, first_row + count, dtype=np.int32)
        self.tables[first : self.size] = table
        self.rows[first : self.size] = rows[reused:]
        if reused:
            slots = np.array(self.free[: -reused - 1 : -1], np.int64)
            del self.free[-reused:]
            entities[:reused] = self.generations[slots].astype(np.int64) << SLOT_BITS | slots
            self.tables[slots], self.rows[slots] = table, rows[:reused]
        return entities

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
            arrays = [np.zeros(max(needed, 2 * len(self.rows)), np.int32) for _ in range(3)]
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
