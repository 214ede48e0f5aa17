"""Rows without holes, one array a field: what tables and sparse sets have in common."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np

from ..events.fields import Array, Field

MIN_CAPACITY = 2


class _HalfFloatCells:
    """Stands in for a memoryview, which has no 16-bit floats before Python 3.12."""

    def __init__(self, array: Array) -> None:
        self.array = array

    def __getitem__(self, row: int) -> float:
        return float(self.array[row])

    def __setitem__(self, row: int, value: float) -> None:
        self.array[row] = value


def _cells_of(array: Array) -> Any:
    return _HalfFloatCells(array) if array.dtype.char == "e" else array.data


class Store:
    """`cells` are memoryviews of `columns`: one value through them costs a third less."""

    __slots__ = ("capacity", "cells", "columns", "count", "entities", "entity_cells", "id", "row_bytes")

    def __init__(self, id_: int, fields: Iterable[Field]) -> None:
        self.id = id_
        self.count = 0
        self._adopt(np.zeros(0, np.int64), {field: np.zeros(0, field.dtype) for field in fields})
        self.row_bytes = self.entities.itemsize + sum(column.itemsize for column in self.columns.values())

    def _adopt(self, entities: Array, columns: dict[Field, Array]) -> None:
        self.capacity = len(entities)
        self.entities = entities
        self.columns = columns
        self.entity_cells: Any = entities.data
        self.cells: dict[Field, Any] = {field: _cells_of(column) for field, column in columns.items()}

    @property
    def nbytes(self) -> int:
        return self.capacity * self.row_bytes

    def capacity_for(self, count: int) -> int:
        return max(MIN_CAPACITY, 1 << (count - 1).bit_length())

    def reallocate(self, capacity: int) -> None:
        def larger(old: Array, allocate: Callable[..., Array] = np.zeros) -> Array:
            new = allocate(capacity, old.dtype)
            new[: self.count] = old[: self.count]
            return new

        self._adopt(
            larger(self.entities, np.empty), {field: larger(old) for field, old in self.columns.items()}
        )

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
        twin._adopt(self.entities.copy(), {field: column.copy() for field, column in self.columns.items()})
        return twin
