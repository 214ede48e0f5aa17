"""Vectorised twins of the changes in storage.py. They leave exactly the same rows in the same order."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

import numpy as np

from .. import events as ev
from ..events.fields import Array
from ..events.ids import Kind
from .index import SLOT
from .storage import Storage
from .table import Table

Picks: TypeAlias = Array | slice
ALL = slice(None)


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


def groups(keys: Array) -> list[tuple[int, Picks]]:
    """Each distinct key with its positions, in order of first appearance."""
    if not len(keys):
        return []
    if (keys == keys[0]).all():
        return [(int(keys[0]), ALL)]
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    starts = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1])))
    stops = np.append(starts[1:], len(keys))
    first_seen = np.argsort(order[starts])
    bounds = zip(starts[first_seen].tolist(), stops[first_seen].tolist(), strict=True)
    return [(int(ordered[start]), order[start:stop]) for start, stop in bounds]


def swap_remove_plan(count: int, rows: Array) -> tuple[Array, Array]:
    """The holes that remain, and the rows that fill them, after swap-removing these rows in order.

    Removal i pops row count-1-i. If that row's entity leaves too, at removal j, what it would have
    filled is filled by removal j instead. Follow such links to their end by pointer doubling.
    """
    kept = count - len(rows)
    in_tail = rows >= kept
    leaving_tail = np.flatnonzero(in_tail)
    linked = count - 1 - rows[leaving_tail]
    link = np.arange(len(rows))
    link[linked] = leaving_tail
    for _ in range(len(linked).bit_length()):  # enough for any chain; links in a ring fill no hole
        ends = link[linked]
        further = link[ends]
        if (further == ends).all():
            break
        link[linked] = further
    outside_tail = ~in_tail
    return rows[outside_tail], count - 1 - link[outside_tail]


def _close_holes(storage: Storage, table: Table, rows: Picks) -> None:
    if isinstance(rows, slice):
        rows = np.arange(rows.start, rows.stop)
    if len(rows) < table.count:
        holes, fillers = swap_remove_plan(table.count, rows)
        for column in table.columns.values():
            column[holes] = column.take(fillers)
        swapped = table.entities[holes] = table.entities.take(fillers)
        storage.index.rows[swapped & SLOT] = holes.astype(np.int32)
    table.count -= len(rows)


@contextmanager
def _watched(storage: Storage) -> Iterator[None]:
    if tracer := storage.tracer:
        tracer.watches.settle_all()
    yield
    if tracer:
        tracer.watches.refresh_all()


def spawn(storage: Storage, table: Table, count: int) -> Array | range:
    with _watched(storage):
        first, was_used = table.count, table.capacity >= table.count + count
        if not was_used:
            storage.grow(table, first + count)
        entities = storage.index.create_many(table.entities[first : first + count], table.id, first)
        if was_used:
            for column in table.columns.values():
                column[first : first + count] = 0
        table.count += count
    if tracer := storage.tracer:
        tracer.emit(ev.EntitiesSpawned(tracer.site, table.id, first, count))
    return entities


def move(storage: Storage, entities: Array, destinations: Array, deleted_target: int = 0) -> None:
    """Move distinct, living entities to one table each, which may be the one they are in."""
    index = storage.index
    slots = entities & SLOT
    sources = index.tables.take(slots)
    moving = sources != destinations
    if not moving.all():
        entities, slots, sources, destinations = (a[moving] for a in (entities, slots, sources, destinations))
    leaving, arriving = groups(sources), groups(destinations)
    if {table for table, _ in leaving} & {table for table, _ in arriving}:
        # Appends and removals interleave in one table, and only the plain loop keeps their order.
        for entity, table_id in zip(entities.tolist(), destinations.tolist(), strict=True):
            storage.move(entity, storage.table_of(entity), storage.tables[table_id])
        return
    rows = index.rows.take(slots).astype(np.intp)
    with _watched(storage):
        for table_id, picks in arriving:
            table = storage.tables[table_id]
            if (count := table.count + len(rows[picks])) > table.capacity:
                storage.grow(table, count)
        for table_id, picks in arriving:
            origins = leaving if picks is ALL else groups(sources[picks])
            _copy_values(storage, storage.tables[table_id], rows[picks], origins)
            _admit(storage, storage.tables[table_id], entities[picks], slots[picks])
        for table_id, picks in leaving:
            _close_holes(storage, storage.tables[table_id], rows[picks])
    if (tracer := storage.tracer) and len(entities):
        tracer.emit(ev.RowsMoved(tracer.site, entities.copy(), destinations.astype(np.int32), deleted_target))


def move_place(storage: Storage, place: Place, entities: Array, table: Table) -> None:
    """`move`, for entities that are known to be in this place and all go to one table."""
    if table is place.table:
        return
    start, stop = table.count, table.count + len(entities)
    with _watched(storage):
        if stop > table.capacity:
            storage.grow(table, stop)
        for field, column in table.columns.items():
            source = place.table.columns.get(field)
            column[start:stop] = 0 if source is None else _pick(source, place.rows)
        _admit(storage, table, entities, entities & SLOT)
        _close_holes(storage, place.table, place.rows)
    if tracer := storage.tracer:
        tracer.emit(ev.RowsMoved(tracer.site, entities, np.full(len(entities), table.id, np.int32), 0))


def _copy_values(storage: Storage, table: Table, rows: Array, origins: list[tuple[int, Picks]]) -> None:
    new_rows = slice(table.count, table.count + len(rows))
    for source_id, picks in origins:
        shared, source_rows = storage.tables[source_id].columns, rows[picks]
        for field, column in table.columns.items():
            column[new_rows][picks] = shared[field].take(source_rows) if field in shared else 0


def _admit(storage: Storage, table: Table, entities: Array, slots: Array) -> None:
    start, stop = table.count, table.count + len(entities)
    table.entities[start:stop] = entities
    storage.index.tables[slots] = table.id
    storage.index.rows[slots] = np.arange(start, stop, dtype=np.int32)
    table.count = stop


def destroy(storage: Storage, entities: Array, cascade_from: int = 0) -> None:
    """Delete distinct, living entities that nothing outside their rows refers to."""
    slots = entities & SLOT
    rows = storage.index.rows.take(slots).astype(np.intp)
    with _watched(storage):
        for table_id, picks in groups(storage.index.tables.take(slots)):
            _close_holes(storage, storage.tables[table_id], rows[picks])
    storage.index.release_many(entities)
    if (tracer := storage.tracer) and len(entities):
        tracer.emit(ev.EntitiesDeleted(tracer.site, entities.copy(), cascade_from))


def write(storage: Storage, entities: Array, component: Kind, values: dict[str, Array]) -> None:
    """Write one value for all (a 0-d array), or one each, where the entity has the component."""
    slots = entities & SLOT
    all_rows = storage.index.rows.take(slots).astype(np.intp)
    with _watched(storage):
        for table_id, picks in groups(storage.index.tables.take(slots)):
            table, rows = storage.tables[table_id], all_rows[picks]
            if component.index not in table.kinds:
                continue
            for name, value in values.items():
                column = table.columns[component.fields[name]]
                if tracer := storage.tracer:
                    rising = np.sort(rows).astype(np.int32)
                    old = column[rising]
                column[rows] = value[picks] if value.ndim else value
                if tracer:
                    new, kind = column[rising], component.index
                    tracer.emit(
                        ev.ColumnWritten(tracer.site, table_id, kind, name, rising, old, new, 0, False)
                    )


def link(storage: Storage, children: Array, parents: Array) -> None:
    """Put entities that had no parent last in their parents' lists."""
    for parent, picks in groups(parents):
        storage.children.setdefault(parent, {}).update(dict.fromkeys(children[picks].tolist()))
    if tracer := storage.tracer:
        tracer.emit(ev.ChildrenLinked(tracer.site, children.copy(), parents.copy()))
