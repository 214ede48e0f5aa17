"""What tables and sparse sets have in common: rows without holes, and one array for each field."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ..events import ENTITY
from ..events.fields import Array, Field

MIN_CAPACITY = 2
NO_ENTITIES = np.zeros(0, ENTITY)


class _ArrayCells:
    """Stands in for a memoryview, which cannot index raw bytes, nor 16-bit floats before Python 3.12."""

    def __init__(self, array: Array) -> None:
        self.array = array

    def __getitem__(self, row: int) -> Any:
        return self.array.item(row)

    def __setitem__(self, row: int, value: Any) -> None:
        is_zero = value == 0 and self.array.dtype.char == "V"
        self.array[row] = bytes(self.array.itemsize) if is_zero else value


def cells_of(array: Array) -> Any:
    return _ArrayCells(array) if array.dtype.char in "eV" else array.data


class Store:
    """`cells` are memoryviews of `columns`, through which one value costs a third less.

    Each field has an array of its own, because a structured array is several times slower.

    Both stay empty until the store has room for a row, so take the columns' names and order from `fields`.
    """

    __slots__ = ("capacity", "cells", "columns", "count", "entities", "entity_cells", "id")

    def __init__(self, id_: int) -> None:
        self.id = id_
        self.count = 0
        self.adopt(NO_ENTITIES, {})

    def adopt(self, entities: Array, columns: dict[Field, Array]) -> None:
        self.capacity = len(entities)
        self.entities = entities
        self.columns = columns
        self.entity_cells: Any = entities.data
        self.cells: dict[Field, Any] = {field: cells_of(column) for field, column in columns.items()}

    @property
    def fields(self) -> Sequence[Field]:
        raise NotImplementedError

    @property
    def row_bytes(self) -> int:
        return ENTITY.itemsize + sum([field.dtype.itemsize for field in self.fields])

    @property
    def nbytes(self) -> int:
        return self.capacity and self.capacity * self.row_bytes

    def values_of(self, field: Field) -> Array:
        """Return the rows of one column that are in use."""
        return self.columns[field][: self.count] if self.count else np.zeros(0, field.dtype)

    def capacity_for(self, count: int) -> int:
        return max(MIN_CAPACITY, 1 << (count - 1).bit_length())

    def reallocate(self, capacity: int) -> None:
        entities = np.empty(capacity, ENTITY)
        columns = {field: np.zeros(capacity, field.dtype) for field in self.fields}
        if count := self.count:
            entities[:count] = self.entities[:count]
            for field, column in columns.items():
                column[:count] = self.columns[field][:count]
        self.adopt(entities, columns)

    def append(self, entity: int) -> int:
        """Add a zeroed row and return its number."""
        row = self.count
        if row == self.capacity:
            self.reallocate(self.capacity_for(row + 1))
        self.entity_cells[row] = entity
        for cells in self.cells.values():
            cells[row] = 0
        self.count = row + 1
        return row

    def swap_remove(self, row: int) -> int:
        """Fill the row from the last one. Return the entity swapped in, or 0.

        The last row keeps its bytes, as in C: a loop that is under way can still read them.
        """
        last = self.count = self.count - 1
        if row == last:
            return 0
        for cells in self.cells.values():
            cells[row] = cells[last]
        swapped: int = self.entity_cells[last]
        self.entity_cells[row] = swapped
        return swapped

    def copy(self) -> Self:
        twin = object.__new__(type(self))  # several times as fast as copy.copy on slots
        for name in (*Store.__slots__, *type(self).__slots__):
            setattr(twin, name, getattr(self, name))
        twin.adopt(self.entities.copy(), {field: column.copy() for field, column in self.columns.items()})
        return twin
