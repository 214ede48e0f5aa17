"""While recording, notice every write to the column views that user code holds.

A watch keeps a copy of the rows that were handed out. Traced views report their writes at once, and
whatever slips past them shows up as a difference from the copy. Whoever is about to change rows settles
them first, which reports such differences, so events stay in order at a cost per row. A watch outlasts its
callback for as long as the program keeps one of its arrays.
"""

import weakref
from typing import Any, Literal

import numpy as np

from ...events import CellWritten, ColumnRead, ColumnWritten, UnsetRead, ValueRead
from ...events.fields import Array, Field
from ...events.ids import Id
from ...storage.row_store import Store
from .emitter import Emitter

_MOST_BYTES_COPIED = 32_768  # to compare two arrays. Up to here that is quicker than numpy's comparison.


def _bits(array: Array) -> Array:
    """Compared as bits, NaN equals NaN and 0.0 differs from -0.0."""
    return array.view(f"u{array.itemsize}")


class _Loan(np.ndarray[Any, Any]):
    """numpy never skips a base of another class, so every array that is made from this one keeps it alive."""


class Watch:
    """One field of adjacent rows. Positions count from the first of them."""

    def __init__(
        self, watches: "Watches", store: Store, id_: Id, field: Field, column: Array, rows: range
    ) -> None:
        self.watches = watches
        self.emitter = watches.emitter
        self.store = store
        self.id = id_  # the pairs of a sparse set share their fields, so a field does not tell it
        self.field = field
        self.column = column
        self.entities = store.entities
        self.start = rows.start
        self.view = column[rows.start : rows.stop]
        self.known: Array | None = None
        self._is_known_shared = False  # with an event, which must not change
        self._last_written: weakref.ref[Array] | None = None  # a large copy, while an event holds it
        self._unnoticed_site = 0  # for writes whose own line is not known
        self.serial = 0  # tells the order in which watches were opened
        self.is_kept = False  # its callback has ended
        self._loans: list[weakref.ref[_Loan]] = []

    def lend(self) -> Array:
        """Return the rows as an array from which the program's views are made."""
        loan = self.view.view(_Loan)
        self._loans.append(weakref.ref(loan))
        return loan

    @property
    def is_held(self) -> bool:
        while self._loans and self._loans[-1]() is None:
            self._loans.pop()
        return bool(self._loans)

    def absorbs(self, other: "Watch") -> bool:
        """Stand in for a kept watch of the same rows, so that keeping a view in each frame stays cheap."""
        start = other.start - self.start
        if other.column is not self.column or not 0 <= start <= len(self.view) - len(other.view):
            return False
        other._loans += self._loans
        self._loans, other._loans = other._loans, []
        return True

    def joins_one_of(self, newer: list["Watch"]) -> bool:
        return any(watch.absorbs(self) for watch in newer)

    def open(self) -> None:
        """Call this before a write. A view that outlives its callback is opened again here."""
        if self.known is None:
            watches = self.watches
            known = self._last_written() if self._last_written else None
            if known is not None and np.array_equal(_bits(known), _bits(self.view)):
                self.known, self._is_known_shared = known, True  # one write's result is the next one's start
            else:
                self.known, self._is_known_shared = self.view.copy(), False
            self.is_kept = False
            self._unnoticed_site = watches.system_site or self.emitter.locate()
            watches.opened = self.serial = watches.opened + 1
            watches.by_store.setdefault(self.store.id, []).append(self)

    def before_write(self, positions: Array | range | int | None) -> None:
        """Report unnoticed writes to these positions, or to all, lest they pass for the coming write."""
        if self.known is None:
            self.open()
        if isinstance(positions, int):
            row = self.start + positions
            for watch in self.watches.by_store[self.store.id]:
                if watch.column is self.column and 0 <= row - watch.start < len(watch.view):
                    watch.settle_cell(row - watch.start)
            return
        for watch in self.watches.by_store[self.store.id]:
            if watch.column is self.column:
                watch.settle(positions if watch is self else None)

    def settle_cell(self, position: int) -> None:
        assert self.known is not None
        old, new = self.known.item(position), self.view.item(position)
        may_differ = old != new or not new  # NaN and the two zeros need a look at their bits
        if may_differ and self.known[position].tobytes() != self.view[position].tobytes():
            self._report_unnoticed(range(position, position + 1))

    def settle(self, positions: Array | range | None = None) -> None:
        known, view = self.known, self.view
        if known is None or (view.nbytes <= _MOST_BYTES_COPIED and known.tobytes() == view.tobytes()):
            return
        if positions is None or len(positions) == len(view):
            self._report_unnoticed(self.changes())
        else:
            picks = as_array(positions)
            self._report_unnoticed(picks[_bits(known[picks]) != _bits(view[picks])])

    def _report_unnoticed(self, positions: Array | range) -> None:
        emitter = self.emitter
        site = self.watches.system_site if self.is_kept else self._unnoticed_site
        outer, emitter.site = emitter.site, site
        self.report_rows(positions)
        emitter.site = outer

    @property
    def traces_reads(self) -> bool:
        return self.watches.traces_reads and not self.watches.in_function

    @property
    def reallocated(self) -> bool:
        return self.store.columns[self.field] is not self.column

    def report_cell(self, position: int) -> None:
        assert self.known is not None
        row, store, field = self.start + position, self.store, self.field
        lost: Literal["stale", "reallocated"] | None = None
        if store.columns[field] is not self.column:
            lost = "reallocated"
        elif row >= store.count:
            lost = "stale"
        old, new, entity = self.known.item(position), self.view.item(position), self.entities.item(row)
        self.emitter.emit(CellWritten(store.id, row, entity, self.id, field.name, old, new, lost))
        for watch in self.watches.by_store[store.id]:
            if watch.column is self.column and 0 <= row - watch.start < len(watch.view):
                watch.accept(row - watch.start)

    def report_rows(self, positions: Array | range) -> None:
        """The positions rise. A whole column costs one copy, and no row numbers."""
        assert self.known is not None
        count, store, column = len(positions), self.store, self.column
        if count < 2:
            if count:
                self.report_cell(int(positions[0]))
            return
        if count == len(self.view):
            old, new, last = self.known, self.view.copy(), self.start + count - 1
            self.known, self._is_known_shared = new, True
            if new.nbytes > _MOST_BYTES_COPIED:
                self._last_written = weakref.ref(new)
            event = ColumnWritten(store.id, self.field.id, self.field.name, old, new, self.start)
        else:
            picks = as_array(positions)
            rows, old, new = picks + self.start, self.known[picks], self.view[picks]
            event, last = ColumnWritten.of_rows(store.id, self.field, rows, old, new), rows[-1]
        event.reallocated = self.reallocated
        if last >= store.count:
            event.stale = count - int(np.searchsorted(event.rows, store.count))
        self.emitter.emit(event)
        for watch in self.watches.by_store[store.id]:
            if watch.column is column and watch.known is not new:
                watch.accept_rows(event.rows)

    def report_read(self, positions: Array | range) -> None:
        """Reads of stale rows are left to the events that say so."""
        rows = (as_array(positions) + self.start).astype(np.int32)
        rows = rows[: 0 if self.reallocated else np.searchsorted(rows, self.store.count)]
        field, store = self.field, self.store
        if len(rows) == 1:
            row = int(rows[0])
            self.watches.settle(store, row)
            entity, value = store.entity_cells[row], self.column.item(row)
            self.emitter.emit_here(ValueRead(store.id, row, entity, self.id, field.name, value))
        elif len(rows):
            self.emitter.emit_here(ColumnRead(store.id, self.id, field.name, rows))

    def changes(self) -> Array:
        """Return the positions that differ from the copy."""
        assert self.known is not None
        return np.flatnonzero(_bits(self.known) != _bits(self.view))

    def accept(self, positions: Array | int) -> None:
        assert self.known is not None
        if self._is_known_shared:
            self.known, self._is_known_shared = self.known.copy(), False
        self.known[positions] = self.view[positions]

    def accept_rows(self, rows: Array) -> None:
        self.accept(rows[(rows >= self.start) & (rows < self.start + len(self.view))] - self.start)

    def accept_all(self) -> None:
        self.known, self._is_known_shared = self.view.copy(), False


class UnsetWatch(Watch):
    """The one row of a component that an OnAdd observer or hook is being told about."""

    @property
    def traces_reads(self) -> bool:
        return not self.watches.in_function

    def report_read(self, positions: Array | range) -> None:
        if len(positions):
            self.emitter.emit_here(UnsetRead(self.entities.item(self.start), self.id, self.field.name))
        if self.watches.traces_reads:
            super().report_read(positions)


def as_array(positions: Array | range) -> Array:
    if isinstance(positions, range):
        return np.arange(positions.start, positions.stop, positions.step)
    return positions


class Watches:
    """The open watches of one world."""

    def __init__(self, emitter: Emitter) -> None:
        self.emitter = emitter
        self.traces_reads = False
        self.in_function = False  # a numpy function is running, whose reads have been reported
        self.system_site = 0  # the first line of the running system, or 0
        self.by_store: dict[int, list[Watch]] = {}
        self.opened = 0

    def settle(self, store: Store, *rows: int) -> None:
        """Report unnoticed writes to these rows."""
        for watch in self.by_store.get(store.id, ()):
            for row in rows:
                if 0 <= row - watch.start < len(watch.view):
                    watch.settle_cell(row - watch.start)

    def refresh(self, store: Store, row: int) -> None:
        """Accept what is now in this row."""
        for watch in self.by_store.get(store.id, ()):
            if 0 <= row - watch.start < len(watch.view):
                watch.accept(row - watch.start)

    def settle_store(self, store: Store) -> None:
        for watch in self.by_store.get(store.id, ()):
            watch.settle()

    def settle_all(self) -> None:
        for watches in self.by_store.values():
            for watch in watches:
                watch.settle()

    def refresh_all(self) -> None:
        for watches in self.by_store.values():
            for watch in watches:
                watch.accept_all()

    def close(self, mark: int = 0) -> None:
        """Settle the watches opened since `mark` and the kept ones, and forget those that nothing holds."""
        if not self.by_store:
            return
        for store, watches in list(self.by_store.items()):
            ending = []
            for watch in watches:
                if watch.is_kept or watch.serial > mark:
                    watch.settle()
                    ending.append(watch)
            kept: list[Watch] = []
            for watch in reversed(ending):
                if watch.is_held and not watch.joins_one_of(kept):
                    watch.is_kept = True
                    kept.append(watch)
                else:
                    watch.known = None
            if kept or len(ending) < len(watches):
                watches[:] = [watch for watch in watches if watch.known is not None]
            else:
                del self.by_store[store]

    def mark(self) -> int:
        """Call this before code that `close` will follow, so that it is not blamed for earlier writes."""
        if self.by_store:
            self.close(self.opened)
        return self.opened
