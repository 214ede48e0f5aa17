"""The program's real storage, as the trace last stated it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from .... import events as ev
from ....events.fields import Array
from ....events.ids import Id
from ....recording.checks import Damage
from ...inferred.seen import Seen, Shape
from ...inferred.value_columns import ValueColumns
from .ids import Ids, TracedShape
from .records import Cells, Rows

_ENTITY_IN_FILE = np.dtype("<u8")


class RealTable:
    def __init__(self, shape: TracedShape) -> None:
        self.shape = shape
        self.count = 0
        self.sizes = [ev.ENTITY.itemsize, *(one.layout.size for one in shape.ids)]
        self.columns = [bytearray() for _ in self.sizes]  # they grow only by what the file holds
        self.unsteady = {at for at, one in enumerate(shape.ids, 1) if one.layout.unsteady}

    @cached_property
    def with_values(self) -> list[tuple[Id | None, ValueColumns, bytearray]]:
        """Ask only once its shape has a table in the recording, which gives it its ids."""
        pairs = zip(self.shape.ids, self.columns[1:], strict=True)
        return [
            (one.id, one.layout, data) for one, data in pairs if one.layout.names and one in self.shape.shown
        ]


class Mirror(Seen):
    def __init__(self, ids: Ids) -> None:
        super().__init__(ids.root)
        self._ids, self.unsteady = ids, ids.unsteady
        self._tables: dict[int, RealTable] = {}
        self._by_shape: dict[Shape, RealTable] = {}
        self._before: dict[tuple[Shape, int], bytes] = {}  # the unsteady columns of the last update

    def update(self, records: list[Rows | Cells]) -> None:
        self._before = {}
        if not records:
            return
        updated: dict[int, RealTable] = {}
        for record in records:
            if (table := updated.get(record.table)) is None:
                if record.table not in self._tables:
                    self._tables[record.table] = RealTable(self._ids.shape(record.table))
                table = updated[record.table] = self._tables[record.table]
            if isinstance(record, Rows):
                table.count = record.length
                self._note_change(table, 0)
                for column, size in zip(table.columns, table.sizes, strict=True):
                    del column[min(table.count * size, len(column)) :]
            else:
                _, number, row, data = record
                if number >= len(table.columns):
                    raise Damage("a table has no such column")
                column, start = table.columns[number], row * table.sizes[number]
                if start > len(column):
                    raise Damage("values are missing from a column")
                if number in table.unsteady and (table.shape, number) not in self._before:
                    self._before[table.shape, number] = bytes(column)
                column[start : start + len(data)] = data
                self._note_change(table, number)
        for number, table in updated.items():
            if [*map(len, table.columns)] != [*map(table.count.__mul__, table.sizes)]:
                raise Damage("a column has the wrong length")
            if table.count:
                self._by_shape[table.shape] = table
            else:
                del self._tables[number]
                if self._by_shape.get(table.shape) is table:
                    del self._by_shape[table.shape]

    def before_writes(self, shape: Shape, id_: Id, name: str) -> Array | None:
        if self.changed.get(shape) is None:
            return None
        ids = self._by_shape[shape].shape.ids
        number, traced = next((at, one) for at, one in enumerate(ids, 1) if one.id == id_)
        before = self._before.get((shape, number))
        return None if before is None else traced.layout.columns(before)[name]

    def restart(self) -> None:
        """The trace states all tables again, under new numbers."""
        self.changed.update((shape, None) for shape in self._by_shape if not shape.is_hidden)
        self._tables, self._by_shape = {}, {}

    def _note_change(self, table: RealTable, column: int) -> None:
        shape = table.shape
        if shape.is_hidden:
            return
        if not column or shape.table is None or self._by_shape.get(shape) is not table:
            self.changed[shape] = None
        elif (ids := self.changed.setdefault(shape, set())) is not None and (id_ := shape.ids[column - 1].id):
            ids.add(id_)

    def has_rows(self, shape: Shape) -> bool:
        return shape in self._by_shape

    def hidden(self) -> list[Shape]:
        return [one for one in self._by_shape if one.is_hidden and not one.is_sparse]

    def hidden_count(self) -> int:
        return sum(self._by_shape[shape].count for shape in self.hidden())

    def entities(self, shape: Shape) -> Array:
        table = self._by_shape.get(shape)
        return np.frombuffer(table.columns[0] if table else b"", _ENTITY_IN_FILE).astype(ev.ENTITY)

    def values(self, shape: Shape) -> Iterator[tuple[Id, dict[str, Array]]]:
        table = self._by_shape[shape]
        for traced, column in zip(table.shape.ids, table.columns[1:], strict=True):
            if traced.layout.names and traced in table.shape.shown:
                yield self._ids.id_of(traced), traced.layout.columns(column)

    def values_of(self, shape: Shape, ids: set[Id]) -> Iterator[tuple[Id, dict[str, Array]]]:
        table = self._by_shape[shape]
        for id_, layout, column in table.with_values:
            if id_ and id_ in ids:
                yield id_, layout.columns(column)
