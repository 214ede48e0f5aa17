"""The changes of storage.py for many entities at once. They leave the same rows in the same order."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

import numpy as np

from .. import events as ev
from ..events.fields import Array, Field
from ..events.ids import Id
from .row_order import ALL, Picks, RowPlan, groups, plan_in_turn, swap_remove_plan
from .storage import Storage
from .table import Table

T = TypeVar("T")


class Place(NamedTuple):
    """The rising rows of one table in which some entities were selected. It saves looking them up."""

    table: Table
    rows: Picks

    def holds(self, entities: Array) -> bool:
        """Whether they are all still there, and so alive."""
        stop = self.rows.stop if isinstance(self.rows, slice) else self.rows[-1] + 1
        return bool(stop <= self.table.count and (_pick(self.table.entities, self.rows) == entities).all())


def _pick(array: Array, picks: Picks) -> Array:
    return array[picks] if isinstance(picks, slice) else array.take(picks)


def are_distinct(entities: Array) -> bool:
    ordered = np.sort(entities)
    return bool((ordered[1:] != ordered[:-1]).all())


def _close_holes(storage: Storage, table: Table, rows: Picks) -> None:
    if isinstance(rows, slice):
        rows = np.arange(rows.start, rows.stop)
    if len(rows) < table.count:
        holes, fillers = swap_remove_plan(table.count, rows)
        for column in table.columns.values():
            column[holes] = column.take(fillers)
        swapped = table.entities[holes] = table.entities.take(fillers)
        storage.index.place(swapped, holes)
    table.count -= len(rows)


@contextmanager
def _watched(storage: Storage) -> Iterator[None]:
    if listener := storage.listener:
        listener.watches.settle_all()
    yield
    if listener:
        listener.watches.refresh_all()


def spawn(storage: Storage, table: Table, count: int, give_ids: Callable[[Array, int, int], T]) -> T:
    """Append zeroed rows. `give_ids` fills and indexes their entity column, given table and first row."""
    with _watched(storage):
        first, was_used = table.count, table.capacity >= table.count + count
        if not was_used:
            storage.grow(table, first + count)
        entities = table.entities[first : first + count]
        given = give_ids(entities, table.id, first)
        if was_used:
            for field, column in table.columns.items():
                column[first : first + count] = field.zero
        table.count += count
    if listener := storage.listener:
        listener.emit(ev.EntitiesSpawned(table.id, first, entities.copy()))
    return given


def move(storage: Storage, entities: Array, destinations: Array, deleted_target: int = 0) -> None:
    """Move living entities in order, each to a table or to DELETED. One may move and later be deleted."""
    index = storage.index
    sources = index.tables_of(entities)
    moving = sources != destinations
    if not moving.all():
        entities, sources, destinations = (array[moving] for array in (entities, sources, destinations))
    leaving, arriving = dict(groups(sources)), dict(groups(destinations))
    dying = arriving.pop(ev.DELETED, None)
    if not arriving:
        destroy(storage, entities)
        return
    rows = index.rows_of(entities)
    with _watched(storage):
        if leaving.keys().isdisjoint(arriving) and (dying is None or are_distinct(entities)):
            for table_id, picks in arriving.items():
                _make_room(storage, storage.tables[table_id], len(rows[picks]))
            for table_id, picks in arriving.items():
                table, origins = storage.tables[table_id], [*leaving.items()] if picks is ALL else None
                free = slice(table.count, table.count + len(rows[picks]))
                into = {field: column[free] for field, column in table.columns.items()}
                _gather(storage, into, rows[picks], origins or groups(sources[picks]))
                _append(storage, table, entities[picks])
            for table_id, picks in leaving.items():
                _close_holes(storage, storage.tables[table_id], rows[picks])
        else:
            tables = [storage.tables[table_id] for table_id in arriving | leaving]
            _carry_out(storage, plan_in_turn(tables, entities, sources, rows, destinations))
    if dying is not None:
        index.release_many(entities[dying])
    if listener := storage.listener:
        listener.emit(ev.RowsMoved(entities.copy(), destinations.astype(np.int32), deleted_target))


def move_place(storage: Storage, place: Place, entities: Array, table: Table) -> None:
    """Do the work of `move` for entities that are known to be in this place, and all go to one table."""
    if table is place.table:
        return
    start, stop = table.count, table.count + len(entities)
    with _watched(storage):
        _make_room(storage, table, len(entities))
        for field, column in table.columns.items():
            source = place.table.columns.get(field)
            column[start:stop] = field.zero if source is None else _pick(source, place.rows)
        _append(storage, table, entities)
        _close_holes(storage, place.table, place.rows)
    if listener := storage.listener:
        listener.emit(ev.RowsMoved(entities, np.full(len(entities), table.id, np.int32)))


def _make_room(storage: Storage, table: Table, rows: int) -> None:
    if table.count + rows > table.capacity:
        storage.grow(table, table.count + rows)


def _gather(
    storage: Storage, into: dict[Field, Array], rows: Array, origins: list[tuple[int, Picks]]
) -> None:
    """Copy the values in these rows of their tables. A field that a table lacks starts at zero."""
    for source_id, picks in origins:
        shared, source_rows = storage.tables[source_id].columns, rows[picks]
        for field, values in into.items():
            values[picks] = shared[field].take(source_rows) if field in shared else field.zero


def _append(storage: Storage, table: Table, entities: Array) -> None:
    start, stop = table.count, table.count + len(entities)
    table.entities[start:stop] = entities
    storage.index.place(entities, np.arange(start, stop, dtype=np.int32), table.id)
    table.count = stop


def _carry_out(storage: Storage, plans: list[RowPlan]) -> None:
    """All values are read before any is written, as a row may be both a source and a destination."""
    index, arrivals = storage.index, []
    for plan in plans:
        entities = np.fromiter(plan.occupants.values(), ev.ENTITY)
        values = {field: np.empty(len(entities), field.dtype) for field in plan.table.fields}
        _gather(storage, values, index.rows_of(entities), groups(index.tables_of(entities)))
        arrivals.append((entities, values))
        _make_room(storage, plan.table, plan.peak - plan.table.count)
    for plan, (entities, values) in zip(plans, arrivals, strict=True):
        table, rows = plan.table, np.fromiter(plan.occupants, np.intp)
        table.entities[rows], table.count = entities, plan.count
        for field, column in table.columns.items():
            column[rows] = values[field]
        index.place(entities, rows, table.id)


def destroy(storage: Storage, entities: Array, cascade_from: int = 0) -> None:
    """Delete distinct, living entities that nothing outside their rows refers to."""
    rows = storage.index.rows_of(entities)
    with _watched(storage):
        for table_id, picks in groups(storage.index.tables_of(entities)):
            _close_holes(storage, storage.tables[table_id], rows[picks])
    storage.index.release_many(entities)
    if (listener := storage.listener) and len(entities):
        listener.emit(deleted := ev.EntitiesDeleted(entities.copy(), cascade_from))
        listener.deaths.note_many(deleted.entities, cascade_from)


def write(storage: Storage, entities: Array, id_: Id, values: dict[str, Array], base: int = 0) -> None:
    """Write one value for all (a 0-d array), or one each, where the entity has the id."""
    all_rows, fields, listener = (
        storage.index.rows_of(entities),
        storage.registry.fields_of(id_),
        storage.listener,
    )
    with _watched(storage):
        for table_id, picks in groups(storage.index.tables_of(entities)):
            table, rows = storage.tables[table_id], all_rows[picks]
            if id_ not in table.ids:
                continue
            rising = np.sort(rows) if listener else rows
            for name, value in values.items():
                column = table.columns[fields[name]]
                if listener:
                    old = column[rising]
                column[rows] = value[picks] if value.ndim else value
                if listener:
                    event = ev.ColumnWritten.of_rows(table_id, fields[name], rising, old, column[rising])
                    event.base = base
                    listener.emit(event)


def link(storage: Storage, children: Array, parents: Array) -> None:
    """Put entities that had no parent last in their parents' lists."""
    for parent, picks in groups(parents):
        storage.children.setdefault(parent, {}).update(dict.fromkeys(children[picks].tolist()))
    if listener := storage.listener:
        listener.emit(ev.ChildrenLinked(children.copy(), parents.copy()))
