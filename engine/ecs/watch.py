"""While recording, notice every write to the column views that user code holds.

A watch keeps a copy of the rows that were handed out. Traced views report their writes at once;
whatever slips past them shows up as a difference from the copy. The engine settles the rows that
it is about to touch and refreshes them afterwards, so events stay in order at a cost per row.
"""

from typing import TYPE_CHECKING, Literal

import numpy as np

from ..events import CellWritten, ColumnRead, ColumnWritten, ValueRead
from ..events.fields import Array, Field
from ..storage.row_store import Store

if TYPE_CHECKING:
    from .recorder import Tracer


def _bits(array: Array) -> Array:
    """Compared as bits, NaN equals NaN and 0.0 differs from -0.0."""
    return array.view(f"u{array.itemsize}")


class Watch:
    """One field of adjacent rows. Positions count from the first of them."""

    def __init__(self, tracer: "Tracer", store: Store, field: Field, column: Array, rows: range) -> None:
        self.tracer = tracer
        self.store = store
        self.field = field
        self.column = column
        self.entities = store.entities
        self.start = rows.start
        self.view = column[rows.start : rows.stop]
        self.known: Array | None = None

    def open(self) -> None:
        """Call before a write. A view that outlives its callback is opened again here."""
        if self.known is None:
            self.known = self.view.copy()
            self.tracer.watches.by_store.setdefault(self.store.id, []).append(self)

    @property
    def reallocated(self) -> bool:
        return self.store.columns[self.field] is not self.column

    def report_cell(self, position: int) -> None:
        assert self.known is not None
        row = self.start + position
        lost: Literal["stale", "reallocated"] | None = None
        if self.reallocated:
            lost = "reallocated"
        elif row >= self.store.count:
            lost = "stale"
        old, new = self.known[position].item(), self.view[position].item()
        entity, field, tracer = int(self.entities[row]), self.field, self.tracer
        tracer.emit(
            CellWritten(tracer.site, self.store.id, row, entity, field.component, field.name, old, new, lost)
        )
        tracer.watches.refresh(self.store, row)

    def report_rows(self, positions: Array) -> None:
        assert self.known is not None
        if len(positions) == 1:
            self.report_cell(int(positions[0]))
        elif len(positions):
            rows = (positions + self.start).astype(np.int32)
            old, new = self.known[positions], self.view[positions]
            stale = len(rows) - int(np.searchsorted(rows, self.store.count))
            field, store, tracer = self.field, self.store.id, self.tracer
            tracer.emit(
                ColumnWritten(
                    tracer.site, store, field.component, field.name, rows, old, new, stale, self.reallocated
                )
            )
            for watch in tracer.watches.by_store[store]:
                if watch.column is self.column:
                    watch.refresh_rows(rows)

    def report_read(self, positions: Array) -> None:
        """Reads of stale rows are left to the events that say so."""
        rows = (positions + self.start).astype(np.int32)
        rows = rows[: 0 if self.reallocated else np.searchsorted(rows, self.store.count)]
        field, store, tracer = self.field, self.store, self.tracer
        if len(rows) == 1:
            row = int(rows[0])
            tracer.watches.settle(store, row)
            entity, value = store.entity_cells[row], self.column[row].item()
            tracer.emit(ValueRead(tracer.locate(), store.id, row, entity, field.component, field.name, value))
        elif len(rows):
            tracer.emit(ColumnRead(tracer.locate(), store.id, field.component, field.name, rows))

    def report_changes(self) -> None:
        if self.known is not None:
            self.report_rows(np.flatnonzero(_bits(self.known) != _bits(self.view)))

    def refresh_rows(self, rows: Array) -> None:
        assert self.known is not None
        positions = rows[(rows >= self.start) & (rows < self.start + len(self.view))] - self.start
        self.known[positions] = self.view[positions]


class Watches:
    """The open watches of one world."""

    def __init__(self) -> None:
        self.by_store: dict[int, list[Watch]] = {}

    def settle(self, store: Store, *rows: int) -> None:
        """Report unnoticed writes to these rows."""
        for watch in self.by_store.get(store.id, ()):
            assert watch.known is not None
            for row in rows:
                position = row - watch.start
                inside = 0 <= position < len(watch.view)
                if inside and watch.known[position].tobytes() != watch.view[position].tobytes():
                    watch.report_cell(position)

    def refresh(self, store: Store, row: int) -> None:
        """Accept what is now in this row."""
        for watch in self.by_store.get(store.id, ()):
            position = row - watch.start
            if watch.known is not None and 0 <= position < len(watch.view):
                watch.known[position] = watch.view[position]

    def settle_store(self, store: Store) -> None:
        for watch in self.by_store.get(store.id, ()):
            watch.report_changes()

    def settle_all(self) -> None:
        for watches in self.by_store.values():
            for watch in watches:
                watch.report_changes()

    def refresh_all(self) -> None:
        for watches in self.by_store.values():
            for watch in watches:
                watch.known = watch.view.copy()

    def close(self, keep: dict[int, int] | None = None) -> None:
        """Settle and forget the watches opened since `mark` returned `keep`, or all of them."""
        for store in list(self.by_store):
            watches, kept = self.by_store[store], keep.get(store, 0) if keep else 0
            for watch in watches[kept:]:
                watch.report_changes()
            for watch in watches[kept:]:
                watch.known = None
            del watches[kept:]
            if not watches:
                del self.by_store[store]

    def mark(self) -> dict[int, int]:
        return {store: len(watches) for store, watches in self.by_store.items()}
