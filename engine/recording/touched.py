"""The one accessor that says which entities, ids and tables a step touched."""

from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import NamedTuple, TypeAlias

import numpy as np

from .. import events as ev
from ..events.fields import Array, Field
from ..events.ids import NO_ID, Id, IdPattern
from ..storage.storage import Storage
from .catalog import Catalog

Entities: TypeAlias = Array | Sequence[int]


class Step(NamedTuple):
    """What an event may need in order to answer. Only events about many rows ask for the storage."""

    catalog: Catalog
    storage_before: Callable[[], Storage]


class Touched(NamedTuple):
    entities: Entities = ()  # those that the step is about, but not the targets of their pairs
    ids: Sequence[IdPattern] = ()  # gained, lost, written, queued or looked for
    stores: Sequence[int] = ()  # tables, and sparse sets by their negative numbers
    fields: Sequence[Field] = ()  # read, written, or named by a command
    is_change: bool = True  # false for a step that only looks
    created: Entities = ()
    deleted: Entities = ()

    def has(self, entity: int) -> bool:
        return entity in self.entities


def entities_of(command: ev.Command | ev.BulkCommand) -> Entities:
    return (command.entity,) if isinstance(command, ev.Command) else command.entities


@singledispatch
def touched_by(event: ev.Event, step: Step) -> Touched:
    """Declarations, and the steps of frames, systems and sync points, touch nothing."""
    return Touched(is_change=False)


def _difference(step: Step, source: int, table: int) -> list[Id]:
    types = step.catalog.types
    return sorted(set(types[source]).symmetric_difference(types.get(table, ())))


def _in_rows(step: Step, store: int, rows: Array | slice) -> Entities:
    """Rows past the end of a table hold nobody."""
    found = step.storage_before().store(store)
    if found is None:
        return ()
    return found.entities[: found.count][rows if isinstance(rows, slice) else rows[rows < found.count]]


def _field(step: Step, id_: Id, name: str) -> tuple[Field]:
    return (step.catalog.registry.fields_of(id_)[name],)


# The pipeline


@touched_by.register
def _(event: ev.CallbackStarted, step: Step) -> Touched:
    return Touched(ids=event.pairs, stores=(event.table,), is_change=False)


@touched_by.register
def _(event: ev.RowReached | ev.StaleRowReached | ev.QueryDisturbed, step: Step) -> Touched:
    return Touched((event.entity,), stores=(event.table,), is_change=False)


# Values


@touched_by.register
def _(event: ev.CellWritten | ev.ValueRead, step: Step) -> Touched:
    is_write = isinstance(event, ev.CellWritten)
    return Touched(
        (event.entity,), (event.id,), (event.store,), _field(step, event.id, event.field), is_write
    )


@touched_by.register
def _(event: ev.ColumnWritten, step: Step) -> Touched:
    entities = () if event.reallocated else _in_rows(step, event.store, event.picks)
    return Touched(entities, (event.id,), (event.store,), _field(step, event.id, event.field))


@touched_by.register
def _(event: ev.ColumnRead, step: Step) -> Touched:
    entities = _in_rows(step, event.store, event.rows)
    return Touched(entities, (event.id,), (event.store,), _field(step, event.id, event.field), False)


@touched_by.register
def _(event: ev.ValueSet, step: Step) -> Touched:
    fields = step.catalog.registry.fields_of(event.id)
    return Touched((event.entity,), (event.id,), (event.store,), [fields[name] for name in event.new])


@touched_by.register
def _(event: ev.Missed, step: Step) -> Touched:
    return Touched((event.entity,), (event.id,), is_change=False)


@touched_by.register
def _(event: ev.WalkStarted, step: Step) -> Touched:
    return Touched((), ((-event.store, 0),), (event.store,), is_change=False)


@touched_by.register
def _(event: ev.SlotVisited | ev.MemberTested | ev.MembersTested, step: Step) -> Touched:
    entities = event.entities if isinstance(event, ev.MembersTested) else (event.entity,)
    return Touched(entities, ((-event.store, 0),), (event.store,), is_change=False)


# Storage


@touched_by.register
def _(event: ev.EntityCreated, step: Step) -> Touched:
    return Touched((event.entity,), stores=(ev.ROOT,), created=(event.entity,))


@touched_by.register
def _(event: ev.EntitiesSpawned, step: Step) -> Touched:
    return Touched(event.entities, step.catalog.types[event.table], (event.table,), created=event.entities)


@touched_by.register
def _(event: ev.EntityDeleted, step: Step) -> Touched:
    return Touched((event.entity,), step.catalog.types[event.table], (event.table,), deleted=(event.entity,))


@touched_by.register
def _(event: ev.RowMoved, step: Step) -> Touched:
    return Touched((event.entity,), _difference(step, event.source, event.table), (event.source, event.table))


@touched_by.register
def _(event: ev.RowsMoved | ev.EntitiesDeleted, step: Step) -> Touched:
    entities = event.entities
    sources = step.storage_before().index.tables_of(entities)
    tables = event.tables if isinstance(event, ev.RowsMoved) else np.full(len(entities), ev.DELETED)
    routes = [divmod(route, 1 << 32) for route in np.unique(tables.astype(np.int64) << 32 | sources).tolist()]
    ids = {id_ for table, source in routes for id_ in _difference(step, source, table)}
    stores = {one for route in routes for one in route} - {ev.DELETED}
    return Touched(entities, sorted(ids), sorted(stores), deleted=entities[tables == ev.DELETED])


@touched_by.register
def _(event: ev.RowsReordered, step: Step) -> Touched:
    return Touched(event.entities, stores=(event.table,))


@touched_by.register
def _(event: ev.Unexplained, step: Step) -> Touched:
    return Touched(event.entities)


@touched_by.register
def _(event: ev.RowSwapped, step: Step) -> Touched:
    return Touched((event.entity,), stores=(event.table,))


@touched_by.register
def _(event: ev.TableCreated | ev.TableGrown | ev.TableDeleted, step: Step) -> Touched:
    return Touched(stores=(event.table,))


@touched_by.register
def _(event: ev.SparseInserted | ev.SparseRemoved, step: Step) -> Touched:
    return Touched((event.entity,), (event.id,), (-event.id[0],))


@touched_by.register
def _(event: ev.ChildLinked | ev.ChildUnlinked | ev.ChildrenLinked, step: Step) -> Touched:
    return Touched(event.children if isinstance(event, ev.ChildrenLinked) else (event.child,))


# Observers


@touched_by.register
def _(event: ev.ObserverStarted | ev.Announced | ev.UnsetRead, step: Step) -> Touched:
    fields = [*step.catalog.registry.fields_of(event.id).values()]
    return Touched((event.entity,), (event.id,), (), fields, is_change=False)


# Commands


@touched_by.register
def _(
    event: ev.Enqueued | ev.BulkEnqueued | ev.CommandApplied | ev.CommandFolded | ev.CommandDropped,
    step: Step,
) -> Touched:
    command = event.command
    if command.id == NO_ID:
        return Touched(entities_of(command))
    return Touched(
        entities_of(command), (command.id,), (), [*step.catalog.registry.fields_of(command.id).values()]
    )


@touched_by.register
def _(event: ev.BulkApplied, step: Step) -> Touched:
    return Touched(ids=() if event.id == NO_ID else (event.id,))


@touched_by.register
def _(event: ev.BatchGathered | ev.BatchFolded, step: Step) -> Touched:
    return Touched((event.entity,))
