"""Apply an event to a state, through the same storage code that the engine ran."""

from collections.abc import Callable
from typing import Any, TypeVar, get_type_hints

import numpy as np

from .. import events as ev
from ..ecs.commands.queue import unpack
from ..events.fields import Array
from ..storage import bulk
from ..storage.index import SLOT
from ..storage.row_store import Store
from ..storage.table import ROOT, Table
from .state import Hole, QueueLog, State

Handler = TypeVar("Handler", bound=Callable[[State, Any], None])
_HANDLERS: dict[type, Callable[[State, Any], None]] = {}


def _replays(handler: Handler) -> Handler:
    kinds = get_type_hints(handler)["event"]
    _HANDLERS.update(dict.fromkeys(getattr(kinds, "__args__", (kinds,)), handler))
    return handler


def apply(state: State, event: ev.Event) -> None:
    state.step += 1
    _HANDLERS[type(event)](state, event)


@_replays
def _no_change(
    state: State,
    event: ev.SystemDeclared | ev.Missed | ev.QueryDisturbed | ev.Failed | ev.Edited | ev.EditRefused,
) -> None:
    pass


@_replays
def _kind_declared(state: State, event: ev.KindDeclared) -> None:
    kind = state.storage.registry.by_name[event.spec.name]
    if kind.sparse:
        state.storage.declare_sparse(kind)


# The pipeline


def _leave_section(state: State, system: int = ev.NO_SYSTEM) -> None:
    state.system = system
    state.callback = state.cursor = state.old_arrays = state.walk = state.slot = None
    if state.sync:
        state.sync, state.queued, state.taken = None, 0, 0


@_replays
def _frame_started(state: State, event: ev.FrameStarted) -> None:
    state.frame = event.frame
    state.callbacks = state.rows_visited = state.moves = 0


@_replays
def _frame_ended(state: State, event: ev.FrameEnded) -> None:
    _leave_section(state)


@_replays
def _system(state: State, event: ev.SystemStarted | ev.SystemSkipped) -> None:
    _leave_section(state, event.system)


@_replays
def _callback(state: State, event: ev.CallbackStarted) -> None:
    state.callback, state.cursor, state.old_arrays = event, None, None
    state.callbacks += 1
    state.rows_visited += event.count


@_replays
def _row_reached(state: State, event: ev.RowReached | ev.StaleRowReached) -> None:
    state.cursor = event.row


@_replays
def _sync_point(state: State, event: ev.SyncPoint) -> None:
    _leave_section(state)
    state.sync = event


# Reads and walks


@_replays
def _looked(state: State, event: ev.ColumnRead | ev.MemberTested | ev.MembersTested) -> None:
    pass


@_replays
def _walk_started(state: State, event: ev.WalkStarted) -> None:
    state.walk, state.slot = event, None


@_replays
def _visited(state: State, event: ev.ValueRead | ev.SlotVisited) -> None:
    if state.walk and state.walk.store == event.store:
        state.slot, state.cursor = event.row, None
    elif state.callback and state.callback.table == event.store:
        state.cursor = event.row


# Values


def _written_store(state: State, store: int, reallocated: bool) -> Store | None:
    if not reallocated:
        # A view can outlive its table.
        return state.store(store) if store < 0 or store in state.storage.tables else None
    if state.old_arrays and state.old_arrays.id == store:
        state.old_arrays = state.old_arrays.copy()
        return state.old_arrays
    return None


@_replays
def _cell_written(state: State, event: ev.CellWritten) -> None:
    store = _written_store(state, event.store, event.lost == "reallocated")
    if store and event.row < store.capacity:
        store.cells[state.storage.registry.kinds[event.component].fields[event.field]][event.row] = event.new


@_replays
def _column_written(state: State, event: ev.ColumnWritten) -> None:
    store = _written_store(state, event.store, event.reallocated)
    if store and event.rows[-1] < store.capacity:
        store.columns[state.storage.registry.kinds[event.component].fields[event.field]][event.rows] = (
            event.new
        )


@_replays
def _value_set(state: State, event: ev.ValueSet) -> None:
    cells, fields = state.store(event.store).cells, state.storage.registry.kinds[event.component].fields
    for name, value in event.new.items():
        cells[fields[name]][event.row] = value


# Storage


@_replays
def _entity_created(state: State, event: ev.EntityCreated) -> None:
    state.index()
    state.table(ROOT)
    state.storage.create(event.name)


@_replays
def _entities_spawned(state: State, event: ev.EntitiesSpawned) -> None:
    state.index()
    bulk.spawn(state.storage, state.table(event.table), event.count)


def _vacate(state: State, table: Table, row: int, entity: int) -> None:
    """A swap is a step of its own, so until then the hole stays open."""
    if table.id == ROOT or row == table.count - 1:
        state.storage.close_hole(table, row, entity)
    else:
        state.hole = Hole(table.id, row, entity)


@_replays
def _entity_deleted(state: State, event: ev.EntityDeleted) -> None:
    state.index().release(event.entity)
    _vacate(state, state.table(event.table), event.row, event.entity)


@_replays
def _row_moved(state: State, event: ev.RowMoved) -> None:
    state.index()
    source = state.table(event.source)
    state.storage.copy_row(event.entity, source, event.source_row, state.table(event.table))
    _vacate(state, source, event.source_row, event.entity)
    state.moves += 1


@_replays
def _row_swapped(state: State, event: ev.RowSwapped) -> None:
    state.index()
    state.storage.close_hole(state.table(event.table), event.row, event.left)
    state.hole = None


def _own_tables(state: State, entities: Array, *others: Array) -> None:
    for tables in (state.index().tables.take(entities & SLOT), *others):
        for table in np.flatnonzero(np.bincount(tables)).tolist():
            state.table(table)


@_replays
def _rows_moved(state: State, event: ev.RowsMoved) -> None:
    _own_tables(state, event.entities, event.tables)
    bulk.move(state.storage, event.entities, event.tables)
    state.moves += len(event.entities)


@_replays
def _entities_deleted(state: State, event: ev.EntitiesDeleted) -> None:
    _own_tables(state, event.entities)
    bulk.destroy(state.storage, event.entities)


@_replays
def _table_created(state: State, event: ev.TableCreated) -> None:
    state.add_table(Table(event.table, event.type, state.storage.registry))
    state.tables_created += 1
    state.queries_notified += len(event.notified)


@_replays
def _table_grown(state: State, event: ev.TableGrown) -> None:
    table = state.table(event.table)
    if event.iterated and state.old_arrays is None:
        state.old_arrays = table.copy()
    table.reallocate(event.new)


@_replays
def _table_deleted(state: State, event: ev.TableDeleted) -> None:
    del state.storage.tables[event.table]


@_replays
def _sparse_inserted(state: State, event: ev.SparseInserted) -> None:
    state.sparse(event.id[0]).insert(event.entity, event.id[1])


@_replays
def _sparse_removed(state: State, event: ev.SparseRemoved) -> None:
    state.sparse(event.id[0]).remove(event.entity, event.id[1])


@_replays
def _child_linked(state: State, event: ev.ChildLinked) -> None:
    state.own_children(event.parent, event.previous)
    state.storage.link(event.child, event.parent, event.previous)


@_replays
def _children_linked(state: State, event: ev.ChildrenLinked) -> None:
    state.own_children(*np.unique(event.parents).tolist())
    bulk.link(state.storage, event.children, event.parents)


@_replays
def _child_unlinked(state: State, event: ev.ChildUnlinked) -> None:
    state.own_children(event.parent)
    state.storage.unlink(event.child, event.parent)


# Commands


@_replays
def _enqueued(state: State, event: ev.Enqueued | ev.BulkEnqueued) -> None:
    if not state.queued:
        state.queue = QueueLog()
    if state.queued == len(state.queue.entries):  # else a later state has been here first
        state.queue.entries.append(event.command)
    state.queued += 1


@_replays
def _bulk_unpacked(state: State, event: ev.BulkUnpacked) -> None:
    state.queue = QueueLog([command for entry in state.queue.entries for command in unpack(entry)])
    state.queued = len(state.queue.entries)


def _take(state: State, number: int) -> None:
    if state.taken < state.queued and state.queue.entries[state.taken].number == number:
        state.taken += 1


@_replays
def _bulk_applied(state: State, event: ev.BulkApplied) -> None:
    _take(state, event.number)


@_replays
def _queue_swept(state: State, event: ev.QueueSwept) -> None:
    state.taken, state.queue.swept_at = state.queued, state.step


@_replays
def _batch_gathered(state: State, event: ev.BatchGathered) -> None:
    state.queue.batches.update(dict.fromkeys(event.members, (state.step, event.members[0])))
    if event.at == event.members[0]:
        _take(state, event.at)


@_replays
def _batch_folded(state: State, event: ev.BatchFolded) -> None:
    for number, fate, by in event.fates:
        if fate != "folded":
            state.queue.outcomes.setdefault(number, (state.step, fate, by))


@_replays
def _command_taken(state: State, event: ev.CommandApplied | ev.CommandFolded) -> None:
    _take(state, event.command.number)


@_replays
def _command_dropped(state: State, event: ev.CommandDropped) -> None:
    if number := event.command.number:
        state.queue.outcomes.setdefault(number, (state.step, event.why, number))
        _take(state, number)
