"""The `it` that a system's callback receives: adjacent rows of one table."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from operator import index
from typing import Any

import numpy as np

from ... import events as ev
from ...errors import EcsError
from ...events import RowReached
from ...events.fields import Array, Field
from ...events.ids import EVERY, Id, Kind, Parent
from ...events.terms import Access, Term
from ...storage.bulk import Place
from ...storage.row_store import Store
from ...storage.table import Table
from ..core import Core
from ..observers import EventKind
from ..recorder import Recorder
from ..recorder.watch import Watch
from .columns import Columns
from .entity import Entity
from .selection import Selection
from .traced import TracedColumn, report_reads


class Iter:
    """The row count and the arrays are those at the start of the callback, as in a C loop.

    So if an immediate operation changes the table meanwhile, some rows are stale.
    """

    __slots__ = (
        "_arrays",
        "_columns",
        "_core",
        "_entities",
        "_pairs",
        "_start",
        "_stop",
        "_table",
        "_terms",
    )

    def __init__(
        self, core: Core, terms: Sequence[Term], table: Table, start: int, stop: int, pairs: tuple[Id, ...]
    ) -> None:
        self._core = core
        self._terms = terms
        self._table = table
        self._start = start
        self._stop = stop
        self._pairs = pairs
        self._entities = table.entities
        self._arrays = table.columns
        table.is_viewed = True
        self._columns: dict[Kind, Columns | None] = {}

    @property
    def dt(self) -> float:
        return self._core.dt

    @property
    def thread(self) -> int:
        """The number of the worker that runs this callback, from 0."""
        return self._core.stage.number

    @property
    def event(self) -> EventKind | None:
        """The event that an observer or hook runs for. In a system it is None."""
        return None

    def __len__(self) -> int:
        return self._stop - self._start

    def __iter__(self) -> Iterator[Entity]:
        core = self._core
        cells = self._entities.data[self._start : self._stop]  # live, so stale rows stay visible
        if not core.recorder:
            return map(Entity, repeat(core), cells)
        return self._traced_entities(cells)

    def _traced_entities(self, cells: Iterable[int]) -> Iterator[Entity]:
        core, table, recorder = self._core, self._table, self._core.recorder
        assert recorder
        cursor = recorder.cursor
        if cursor.table == table.id and core.stage.deferring:
            # The table stands still, so no row is stale or met twice. This loop is the usual one, and hot.
            for row, entity in enumerate(cells, self._start):
                if row != cursor.row and cursor.table == table.id:
                    cursor.row, site = row, recorder.locate()
                    recorder.step = step = recorder.step + 1
                    cause = step - recorder.cause
                    recorder.sink(
                        RowReached(table.id, row, entity, site=site, stage=recorder.stage, cause=cause)
                    )
                yield Entity(core, entity)
            return
        # A system's own table is covered by its row events, but a query's is not.
        is_unwatched, count, previous = cursor.table != table.id, table.count, 0
        for position, entity in enumerate(cells):
            if is_unwatched and previous and table.count != count and table.type:
                is_unwatched = False
                recorder.emit_here(ev.QueryDisturbed(table.id, previous))
            self._reach(position)
            previous = entity
            yield Entity(core, entity)

    def entity(self, row: int) -> Entity:
        count = self._stop - self._start
        if not -count <= index(row) < count:
            raise EcsError(f"Row {row} is outside this callback's {count} rows. Loop over range(len(it)).")
        position = int(row) % count
        if self._core.recorder:
            self._reach(position)
        return Entity(self._core, self._entities.item(self._start + position))

    def target(self, relationship: Kind) -> Entity | None:
        """The target that a (relationship, *) term matched for this callback, or None if it matched none."""
        wanted = self._core.registry.check(relationship).index
        if not any((wanted, EVERY) in term.ids for term in self._terms):
            raise EcsError(
                f"The query has no ({relationship}, *). Add it there, or use targets() on an entity."
            )
        return next((Entity(self._core, target) for kind, target in self._pairs if kind == wanted), None)

    def select(self, mask: Array | list[bool]) -> Selection:
        """The entities of the rows where the mask is true."""
        report_reads(mask)
        chosen = np.asarray(mask)
        if chosen.shape != (len(self),) or (chosen.dtype != bool and len(self)):
            raise EcsError(
                f"select() needs one bool for each of the {len(self)} rows, such as p.x > 0, "
                f"not {chosen.dtype} of shape {chosen.shape}."
            )
        rows: Array | slice = slice(self._start, self._stop)
        if chosen.all():
            entities = self._entities[rows].copy()
        else:
            rows = np.flatnonzero(chosen)
            rows += self._start
            entities = self._entities.take(rows)
        if self._core.stage.deferring:
            return Selection(self._core, entities, place=Place(self._table, rows))
        return Selection(self._core, entities, distinct=False)  # stale rows can show an entity twice

    def __getitem__(self, component: Kind) -> Any:
        """The component's columns, or None where an optional component is absent."""
        try:
            return self._columns[component]
        except (KeyError, TypeError):
            columns = self._columns[component] = self._open(self._core.registry.check(component))
            return columns

    def _open(self, component: Kind) -> Columns | None:
        access, holder = self._access(component), component.spec.singleton
        writable = access in ("inout", "out") if holder else access != "in" and component is not Parent
        storage = self._core.storage
        store: Any = self._table
        rows, arrays = range(self._start, self._stop), self._arrays
        if holder and not (storage.index.is_alive(holder) and storage.has(holder, component.id)):
            return None
        if holder:
            store, place = storage.place_of(holder, component.id)
            rows, arrays = range(place, place + 1), store.columns
            if isinstance(store, Table):
                store.is_viewed = True
        elif component.sparse:
            store = storage.sparse[component.index]
            row = store.rows.get(self._entities.item(self._start))
            if row is None:
                return None
            rows, arrays = range(row, row + 1), store.columns
        elif component.id not in store.ids:
            return None
        views: dict[str, Array] = {}
        for name, field in component.fields.items():
            if recorder := self._core.recorder:
                views[name] = TracedColumn.of(
                    self._watch(recorder, store, field, arrays[field], rows),
                    None if holder else self._reach,
                    writable,
                )
            else:
                views[name] = view = arrays[field][rows.start : rows.stop]
                view.flags.writeable = writable
        return Columns(component, views)

    def _watch(self, recorder: Recorder, store: Store, field: Field, column: Array, rows: range) -> Watch:
        return Watch(recorder.watches, store, field, column, rows)

    def _not_in_query(self, component: Kind) -> str:
        return f"{component} is not in the query. Add it there, or use get() on an entity."

    def _access(self, component: Kind) -> Access:
        if component.spec.role != "component":
            use = f"it.target({component})" if component.is_relationship else "has() on an entity"
            raise EcsError(f"{component} is a {component.spec.role} and has no columns. Use {use}.")
        accesses = [term.access for term in self._terms if component.id in term.ids]
        if not accesses:
            raise EcsError(self._not_in_query(component))
        readable = [access for access in accesses if access not in ("none", "filter")]
        if not readable:
            raise EcsError(
                f"The query has [{accesses[0]}] {component}, which gives no data. Use [in] instead."
            )
        return next((access for access in readable if access != "in"), "in")

    def _reach(self, position: int, is_read: bool = False) -> None:
        """Report that the loop has come to a row, unless it is there already."""
        recorder, table = self._core.recorder, self._table
        assert recorder
        row, cursor = self._start + position, recorder.cursor
        reallocated = self._entities is not table.entities
        stale = reallocated or row >= table.count
        if cursor.table != table.id or (row == cursor.row and stale == cursor.is_stale):
            return
        cursor.row, cursor.is_stale = row, stale
        entity = self._entities.item(row)
        again = not self._core.stage.deferring and cursor.met_in.setdefault(entity, table.id) != table.id
        if stale:
            recorder.emit_here(ev.StaleRowReached(table.id, row, entity, table.count, reallocated))
        elif again or not is_read:  # a traced read stands for the visit
            recorder.emit_here(RowReached(table.id, row, entity, again))
