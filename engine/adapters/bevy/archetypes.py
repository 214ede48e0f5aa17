"""One archetype's rows, as the trace last stated them."""

from typing import NamedTuple

import numpy as np

from ... import events as ev
from ...events.fields import Array, Values
from ...recording.checks import MOST_TABLE_BYTES, TooLarge, require
from ...storage.row_order import Picks
from ..inferred.seen import Shape
from . import records as rec
from .kinds import TracedKind
from .sources import Sources

_MARK_BYTES = 12


class Cells(NamedTuple):
    """Some rows of one component."""

    values: Array  # packed, with a row of bytes for each
    marks: Array  # a tick in the high half, and a place in the low one
    counts: Array  # how often the mark has changed

    def copy_of(self, rows: Picks) -> "Cells":
        return Cells(self.values[rows].copy(), self.marks[rows].copy(), self.counts[rows].copy())


class Column:
    def __init__(self, archetype: "Archetype", kind: TracedKind) -> None:
        self.archetype, self.kind = archetype, kind
        self.cells = Cells(np.zeros((0, kind.size), np.uint8), np.zeros(0, np.uint64), np.zeros(0, np.uint32))

    def change(self, records: list[rec.Cells | rec.Marks], sources: Sources) -> tuple[Array, Cells]:
        """Return the rows from the first to the last that these concern, and what those have held."""
        marks = [one for one in records if isinstance(one, rec.Marks)]
        values = [(one.first, self._rows_in(one.values)) for one in records if isinstance(one, rec.Cells)]
        starts = [one.first for one in records]
        stops = [one.first + one.length for one in marks] + [first + len(rows) for first, rows in values]
        start, stop = min(starts), max(stops)
        require(0 <= start <= stop <= self.archetype.length, "a value lies outside its archetype")
        old, held = self.cells.copy_of(slice(start, stop)), self.cells.marks
        for first, rows in values:
            self.cells.values[first : first + len(rows)] = rows
        for tick, place in {one[-2:] for one in marks}:
            require(0 <= tick < 2**32, "a change has an impossible tick")
            sources.site(place)
        for _, _, first, length, tick, place in marks:
            if length == 1:  # as where a system picks some rows. It is several times as quick.
                held[first] = tick << 32 | place
            else:
                require(length > 0, "a change has no rows")
                held[first : first + length] = tick << 32 | place
        return np.arange(start, stop), old

    def _rows_in(self, values: bytes) -> Array:
        require(self.kind.size and not len(values) % self.kind.size, "values have the wrong size")
        return np.frombuffer(values, np.uint8).reshape(-1, self.kind.size)

    def places(self, rows: Array) -> Array:
        return self.cells.marks[rows].astype(np.uint32)

    def read(self, rows: Picks) -> dict[str, Array]:
        """Return a column for each field. None is a view of the mirror."""
        kind = self.kind
        columns = kind.values.columns(self.cells.values[rows].tobytes()) if kind.values else {}
        return columns | {kind.counter: self.cells.counts[rows].copy()} if kind.counter else columns

    def read_one(self, row: int) -> Values:
        kind = self.kind
        values = kind.values.value(self.cells.values[row].tobytes()) if kind.values else {}
        return values | {kind.counter: self.cells.counts.item(row)} if kind.counter else values


class Archetype(Shape):
    def __init__(
        self, position: int, kinds: dict[int, TracedKind], type_: tuple[tuple[int, int], ...]
    ) -> None:
        super().__init__(type_)
        self.position = position  # among those that the trace has declared
        self.kinds = frozenset(kinds)  # by Bevy's numbers
        self.columns = {number: Column(self, kind) for number, kind in kinds.items()}
        self.resource = next((one.name for one in kinds.values() if one.record.is_resource), "")
        self.length = 0
        self.entities = np.zeros(0, ev.ENTITY)  # with room to spare, like each column

    def resize(self, length: int) -> None:
        """New rows are zeros."""
        if length > len(self.entities):
            if length * sum(one.kind.size + _MARK_BYTES for one in self.columns.values()) > MOST_TABLE_BYTES:
                raise TooLarge(f"an archetype needs more than {MOST_TABLE_BYTES >> 30} GB")
            room = max(length, 2 * len(self.entities))
            self.entities = self._grown(self.entities, room)
            for column in self.columns.values():
                column.cells = Cells(*(self._grown(array, room) for array in column.cells))
        elif length > self.length:
            for array in (self.entities, *(array for one in self.columns.values() for array in one.cells)):
                array[self.length : length] = 0
        self.length = length

    def _grown(self, array: Array, room: int) -> Array:
        grown = np.zeros((room, *array.shape[1:]), array.dtype)
        grown[: self.length] = array[: self.length]
        return grown
