"""The entity index: for each entity, whether it is alive and in which table and row.

Both kinds of index are read as `index.table_of[entity & index.mask]`, which costs no call.
"""

from typing import Any, Self

import numpy as np

from ..events import ENTITY
from ..events.fields import Array

# An entity is a slot in the low 32 bits and that slot's generation above them.
SLOT_BITS = 32
SLOT = (1 << SLOT_BITS) - 1
GENERATIONS = 1 << 31
_NEVER_USED = ~0
_SPARE_SLOTS, _SLOTS_PER_ENTITY = 1 << 20, 8  # how far apart ids may lie in a dense index


def slots_of(entities: Array) -> Array:
    slots: Array = (entities.view(np.int64) & SLOT).astype(np.intp, copy=False)
    return slots


def _generations_of(entities: Array) -> Array:
    generations: Array = (entities >> SLOT_BITS).view(np.int64)
    return generations


class DenseIndex:
    """Three arrays with an entry for each slot. A free slot holds the complement of its next generation."""

    __slots__ = (
        "count",
        "generation_of",
        "generations",
        "mask",
        "row_of",
        "rows",
        "size",
        "table_of",
        "tables",
    )

    def __init__(self) -> None:
        self.mask = SLOT
        self.count = 0
        self.size = 1  # slot 0 stays free, so that 0 means no entity
        self._adopt(np.zeros(16, np.int32), np.zeros(16, np.int32), np.zeros(16, np.int32))
        self.generations[0] = _NEVER_USED

    def _adopt(self, generations: Array, tables: Array, rows: Array) -> None:
        self.generations, self.tables, self.rows = generations, tables, rows
        self.generation_of: Any = generations.data
        self.table_of: Any = tables.data
        self.row_of: Any = rows.data

    def __len__(self) -> int:
        return self.count

    @property
    def nbytes(self) -> int:
        return 3 * self.rows.nbytes

    def is_alive(self, entity: int) -> bool:
        slot = entity & SLOT
        alive: bool = slot < self.size and self.generation_of[slot] == entity >> SLOT_BITS
        return alive

    def are_alive(self, entities: Array) -> Array:
        slots = slots_of(entities)
        alive: Array = self.generations.take(slots, mode="clip") == _generations_of(entities)
        return alive & (slots < self.size)

    def living(self) -> Array:
        slots = np.flatnonzero(self.generations[: self.size] >= 0)
        entities: Array = self.generations[slots].astype(ENTITY) << SLOT_BITS | slots.astype(ENTITY)
        return entities

    def tables_of(self, entities: Array) -> Array:
        return self.tables.take(slots_of(entities))

    def rows_of(self, entities: Array) -> Array:
        return self.rows.take(slots_of(entities)).astype(np.intp)

    def place(self, entities: Array, rows: Array, tables: Array | int | None = None) -> None:
        slots = slots_of(entities)
        self.rows[slots] = rows.astype(np.int32, copy=False)
        if tables is not None:
            self.tables[slots] = tables

    def try_admit(self, entity: int) -> bool:
        """Make a given id alive. Return False if its slot is taken or too far out."""
        slot, generation = entity & SLOT, entity >> SLOT_BITS
        if not self._reach(slot, generation, 1) or self.generation_of[slot] >= 0:
            return False
        self.generation_of[slot] = generation
        self.count += 1
        return True

    def try_admit_many(self, entities: Array) -> bool:
        slots, generations = slots_of(entities), _generations_of(entities)
        if not self._reach(int(slots.max(initial=0)), int(generations.max(initial=0)), len(entities)):
            return False
        before = self.generations.take(slots)
        if (before >= 0).any():
            return False
        self.generations[slots] = generations
        if (self.generations.take(slots) != generations).any():  # two of them share a slot
            self.generations[slots] = before
            return False
        self.count += len(entities)
        return True

    def _reach(self, slot: int, generation: int, arriving: int) -> bool:
        if generation >= GENERATIONS:
            return False
        if slot >= self.size:
            if slot >= _SPARE_SLOTS + _SLOTS_PER_ENTITY * (self.count + arriving):
                return False
            first = self._extend(slot + 1 - self.size)
            self.generations[first : self.size] = _NEVER_USED
        return True

    def release(self, entity: int) -> None:
        slot = entity & SLOT
        self.generation_of[slot] = ~((self.generation_of[slot] + 1) % GENERATIONS)
        self.count -= 1

    def release_many(self, entities: Array) -> None:
        self.generations[slots_of(entities)] = ~((_generations_of(entities) + 1) % GENERATIONS)
        self.count -= len(entities)

    def _extend(self, count: int) -> int:
        """Add slots of generation 0, and return the first."""
        first, needed = self.size, self.size + count
        if needed > len(self.rows):
            size = max(needed, 2 * len(self.rows))
            arrays = np.zeros(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
            for new, old in zip(arrays, (self.generations, self.tables, self.rows), strict=True):
                new[:first] = old[:first]
            self._adopt(*arrays)
        self.size = needed
        return first

    def copy(self) -> "DenseIndex":
        twin = DenseIndex()
        twin.size, twin.count = self.size, self.count
        twin._adopt(self.generations.copy(), self.tables.copy(), self.rows.copy())
        return twin


class ScatteredIndex:
    """Two dicts, for a recording whose ids do not fit a DenseIndex. It is slower, and takes any 64 bits."""

    __slots__ = ("mask", "row_of", "table_of")

    def __init__(self) -> None:
        self.mask = (1 << 64) - 1
        self.table_of: dict[int, int] = {}
        self.row_of: dict[int, int] = {}

    @classmethod
    def of(cls, dense: DenseIndex) -> Self:
        index, entities = cls(), dense.living()
        index.place(entities, dense.rows_of(entities), dense.tables_of(entities))
        return index

    def __len__(self) -> int:
        return len(self.table_of)

    @property
    def size(self) -> int:
        return len(self.table_of) + 1

    @property
    def nbytes(self) -> int:
        return 160 * len(self.table_of)

    def is_alive(self, entity: int) -> bool:
        return entity in self.table_of

    def are_alive(self, entities: Array) -> Array:
        return np.fromiter(map(self.table_of.__contains__, entities.tolist()), bool)

    def living(self) -> Array:
        return np.fromiter(self.table_of, ENTITY)

    def tables_of(self, entities: Array) -> Array:
        return np.fromiter(map(self.table_of.__getitem__, entities.tolist()), np.int32)

    def rows_of(self, entities: Array) -> Array:
        return np.fromiter(map(self.row_of.__getitem__, entities.tolist()), np.intp)

    def place(self, entities: Array, rows: Array, tables: Array | int | None = None) -> None:
        keys = entities.tolist()
        self.row_of.update(zip(keys, rows.tolist(), strict=True))
        if tables is not None:
            self.table_of.update(zip(keys, np.broadcast_to(tables, len(keys)).tolist(), strict=True))

    def release(self, entity: int) -> None:
        del self.table_of[entity], self.row_of[entity]

    def release_many(self, entities: Array) -> None:
        for entity in entities.tolist():
            self.release(entity)

    def copy(self) -> "ScatteredIndex":
        twin = ScatteredIndex()
        twin.table_of, twin.row_of = dict(self.table_of), dict(self.row_of)
        return twin


EntityIndex = DenseIndex | ScatteredIndex


def admitting(index: EntityIndex, entities: Array | int) -> EntityIndex:
    """Return the index that holds these new ids too, once the caller has given them their places."""
    if isinstance(index, DenseIndex):
        fits = index.try_admit(entities) if isinstance(entities, int) else index.try_admit_many(entities)
        return index if fits else ScatteredIndex.of(index)
    return index
