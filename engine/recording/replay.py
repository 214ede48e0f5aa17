"""Apply an event to a state, through the same storage code that the engine ran."""

from functools import singledispatch
from itertools import compress

import numpy as np

from .. import events as ev
from ..events.fields import Array
from ..storage import bulk
from ..storage.row_store import Store
from ..storage.table import Table
from .state import Hole, QueueLog, State

_MAY_BEAR_ON_ROWS = ev.with_effect("writes", *ev.CHANGE_STORAGE) | {ev.KindDeclared}
_WRITES = (ev.CellWritten, ev.ColumnWritten, ev.ValueSet)


@singledispatch
def _replay(event: ev.Event, state: State) -> None:
    """Many events only tell of something, and change no state."""


def apply(state: State, event: ev.Event) -> None:
    if state.observer_from or state.side_merge_from:
        leave_nested(event, state)
    if state.interrupted:
        state.callback, state.interrupted = state.interrupted, None
    state.step += 1
    _HANDLERS[type(event)](event, state)


def apply_to_rows(state: State, events: list[ev.Event]) -> None:
    """Apply only what bears on rows, ids and parents. The rest of the state falls behind."""
    parent = state.storage.registry.parent
    for event in compress(events, map(_MAY_BEAR_ON_ROWS.__contains__, map(type, events))):
        if not isinstance(event, _WRITES) or event.id[0] == parent:
            _HANDLERS[type(event)](event, state)


@_replay.register
def _kind_declared(event: ev.KindDeclared, state: State) -> None:
    if event.spec.dont_fragment:
        kinds = state.storage.registry.kinds
        state.storage.declare_sparse(next(kind for kind in kinds if kind.spec == event.spec))


# Observers


def leave_nested(event: ev.Event, state: State) -> None:
    """No step says that an observer has returned. The first one with another cause shows it."""
    cause = event.cause and state.step + 1 - event.cause
    if cause != state.observer_from:
        state.observer, state.observer_from = None, 0
    if cause < state.side_merge_from:
        _end_merge(state)


@_replay.register
def _observer_started(event: ev.ObserverStarted, state: State) -> None:
    state.observer, state.observer_from = event, state.step


@_replay.register
def _observer_loop(event: ev.ObserverLoop, state: State) -> None:
    waiting = state.waiting
    dropped = [entry for entry in waiting if entry.round]
    _replace_waiting(state, dropped + [entry for entry in waiting if not entry.round])
    state.taken, state.turn = state.taken + len(dropped), 0


# The pipeline


@_replay.register
def _threads_set(event: ev.ThreadsSet, state: State) -> None:
    state.threads = event.threads


def _leave_section(state: State, system: int = ev.NO_SYSTEM) -> None:
    state.system = system
    state.callback = state.cursor = state.old_arrays = state.walk = state.slot = None
    if state.sync:
        state.sync = None
        _end_merge(state)


def _end_merge(state: State) -> None:
    state.queued = state.taken = state.turn = state.last_number = state.side_merge_from = 0
    state.merging = None


@_replay.register
def _frame_started(event: ev.FrameStarted, state: State) -> None:
    state.frame, state.in_frame = event.frame, True
    state.callbacks = state.rows_visited = state.moves = 0


@_replay.register
def _frame_ended(event: ev.FrameEnded, state: State) -> None:
    state.in_frame = False
    _leave_section(state)


@_replay.register
def _system(event: ev.SystemStarted | ev.SystemSkipped, state: State) -> None:
    _leave_section(state, event.system)


@_replay.register
def _callback(event: ev.CallbackStarted, state: State) -> None:
    state.callback, state.cursor, state.old_arrays = event, None, None
    state.callbacks += 1
    state.rows_visited += event.count


def _interrupt_callback(state: State) -> None:
    state.interrupted, state.callback = state.callback, None


@_replay.register
def _row_reached(event: ev.RowReached | ev.StaleRowReached, state: State) -> None:
    state.cursor = event.row


@_replay.register
def _sync_point(event: ev.SyncPoint, state: State) -> None:
    _leave_section(state)
    state.sync = event


# Reads and walks


@_replay.register
def _walk_started(event: ev.WalkStarted, state: State) -> None:
    state.walk, state.slot = event, None


@_replay.register
def _visited(event: ev.ValueRead | ev.SlotVisited, state: State) -> None:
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


@_replay.register
def _cell_written(event: ev.CellWritten, state: State) -> None:
    if event.stray:
        _interrupt_callback(state)
    store = _written_store(state, event.store, event.lost == "reallocated")
    if store and event.row < store.capacity:
        store.cells[state.storage.registry.fields_of(event.id)[event.field]][event.row] = event.new


@_replay.register
def _column_written(event: ev.ColumnWritten, state: State) -> None:
    if event.stray:
        _interrupt_callback(state)
    store = _written_store(state, event.store, event.reallocated)
    if store and event.row_at(-1) < store.capacity:
        store.columns[state.storage.registry.fields_of(event.id)[event.field]][event.picks] = event.new


@_replay.register
def _value_set(event: ev.ValueSet, state: State) -> None:
    cells, fields = state.store(event.store).cells, state.storage.registry.fields_of(event.id)
    for name, value in event.new.items():
        cells[fields[name]][event.row] = value


# Storage


@_replay.register
def _entity_created(event: ev.EntityCreated, state: State) -> None:
    if event.stray:
        _interrupt_callback(state)
    state.admit(event.entity)
    state.table(ev.ROOT)
    state.storage.insert(event.entity, event.name)


@_replay.register
def _entities_spawned(event: ev.EntitiesSpawned, state: State) -> None:
    def give_ids(column: Array, table: int, row: int) -> None:
        column[:] = event.entities
        state.admit(event.entities).place(event.entities, np.arange(row, row + event.count), table)

    if event.stray:
        _interrupt_callback(state)
    if event.count:
        bulk.spawn(state.storage, state.table(event.table), event.count, give_ids)


def _vacate(state: State, table: Table, row: int, entity: int) -> None:
    """A swap is a step of its own, so until then the hole stays open."""
    if table.id == ev.ROOT or row == table.count - 1:
        state.storage.close_hole(table, row, entity)
    else:
        state.hole = Hole(table.id, row, entity)


@_replay.register
def _entity_deleted(event: ev.EntityDeleted, state: State) -> None:
    state.index().release(event.entity)
    _vacate(state, state.table(event.table), event.row, event.entity)


@_replay.register
def _row_moved(event: ev.RowMoved, state: State) -> None:
    state.index()
    source = state.table(event.source)
    source.is_viewed |= event.iterated
    state.storage.copy_row(event.entity, source, event.source_row, state.table(event.table))
    _vacate(state, source, event.source_row, event.entity)
    state.moves += 1


@_replay.register
def _row_swapped(event: ev.RowSwapped, state: State) -> None:
    state.index()
    state.storage.close_hole(state.table(event.table), event.row, event.left)
    state.hole = None


def _distinct(tables: Array) -> list[int]:
    """Counting is much quicker than sorting, as long as the numbers are small."""
    found = np.unique(tables) if tables.max() > 1 << 20 else np.flatnonzero(np.bincount(tables))
    numbers: list[int] = found.tolist()
    return numbers


def _own_tables(state: State, entities: Array, *others: Array) -> None:
    for tables in (state.index().tables_of(entities), *others):
        for table in _distinct(tables):
            state.table(table)


@_replay.register
def _rows_moved(event: ev.RowsMoved, state: State) -> None:
    destinations = event.tables[event.tables != ev.DELETED]
    _own_tables(state, event.entities, *([destinations] if len(destinations) else []))
    bulk.move(state.storage, event.entities, event.tables)
    state.moves += len(destinations)


@_replay.register
def _rows_reordered(event: ev.RowsReordered, state: State) -> None:
    table, index = state.table(event.table), state.index()
    rows = index.rows_of(event.entities)
    for column in (table.entities, *table.columns.values()):
        column[: table.count] = column[rows]
    index.place(event.entities, np.arange(table.count))


@_replay.register
def _entities_deleted(event: ev.EntitiesDeleted, state: State) -> None:
    _own_tables(state, event.entities)
    bulk.destroy(state.storage, event.entities)


@_replay.register
def _table_created(event: ev.TableCreated, state: State) -> None:
    state.add_table(Table(event.table, event.type, state.storage.registry))
    state.tables_created += 1
    state.queries_notified += len(event.notified)


@_replay.register
def _table_grown(event: ev.TableGrown, state: State) -> None:
    table = state.table(event.table)
    if event.iterated and state.old_arrays is None:
        state.old_arrays = table.copy()
    table.reallocate(event.new)


@_replay.register
def _table_deleted(event: ev.TableDeleted, state: State) -> None:
    del state.storage.tables[event.table]


@_replay.register
def _sparse_inserted(event: ev.SparseInserted, state: State) -> None:
    state.sparse(event.id[0]).insert(event.entity, event.id[1])


@_replay.register
def _sparse_removed(event: ev.SparseRemoved, state: State) -> None:
    state.sparse(event.id[0]).remove(event.entity, event.id[1])


@_replay.register
def _child_linked(event: ev.ChildLinked, state: State) -> None:
    state.own_children(event.parent, event.previous)
    state.storage.link(event.child, event.parent, event.previous)


@_replay.register
def _children_linked(event: ev.ChildrenLinked, state: State) -> None:
    state.own_children(*np.unique(event.parents).tolist())
    bulk.link(state.storage, event.children, event.parents)


@_replay.register
def _child_unlinked(event: ev.ChildUnlinked, state: State) -> None:
    state.own_children(event.parent)
    state.storage.unlink(event.child, event.parent)


# Commands


@_replay.register
def _enqueued(event: ev.Enqueued | ev.BulkEnqueued, state: State) -> None:
    if not state.queued:
        state.queue = QueueLog(first_step=state.step)
    if state.queued == len(state.queue.entries):  # else a later state has been here first
        state.queue.entries.append(event.command)
    state.queued += 1
    state.last_number += ev.size_of(event.command)


def _replace_waiting(state: State, waiting: list[ev.Command | ev.BulkCommand]) -> None:
    """Earlier states keep the log that they have."""
    log = state.queue
    entries = log.entries[: state.taken] + waiting
    state.queue = QueueLog(entries, log.first_step, dict(log.batches), dict(log.outcomes))
    state.queued = len(entries)


def _is_being_merged(entry: ev.Command | ev.BulkCommand, state: State) -> bool:
    return not state.merging or (entry.worker, entry.round) == (state.merging.worker, state.merging.round)


@_replay.register
def _queue_started(event: ev.QueueStarted, state: State) -> None:
    state.merging, state.turn = event, 0
    if not state.sync:
        state.side_merge_from = state.queue.first_step
    # Otherwise the commands were queued in the order in which they are merged.
    is_next = state.taken == state.queued or _is_being_merged(state.queue.entries[state.taken], state)
    if not is_next or (state.threads > 1 and not event.resumed):
        _replace_waiting(state, sorted(state.waiting, key=lambda entry: not _is_being_merged(entry, state)))


@_replay.register
def _bulk_unpacked(event: ev.BulkUnpacked, state: State) -> None:
    parts = (ev.unpack(entry) if _is_being_merged(entry, state) else [entry] for entry in state.waiting)
    _replace_waiting(state, [entry for part in parts for entry in part])


def _take(state: State, number: int) -> None:
    if state.taken < state.queued and state.queue.entries[state.taken].number == number:
        state.taken, state.turn = state.taken + 1, number


@_replay.register
def _bulk_applied(event: ev.BulkApplied, state: State) -> None:
    _take(state, event.number)


@_replay.register
def _queue_swept(event: ev.QueueSwept, state: State) -> None:
    state.taken, state.turn = state.taken + event.commands, 0


@_replay.register
def _batch_gathered(event: ev.BatchGathered, state: State) -> None:
    state.queue.batches.update(dict.fromkeys(event.members, (state.step, event.members[0])))
    if event.at == event.members[0]:
        _take(state, event.at)


@_replay.register
def _batch_folded(event: ev.BatchFolded, state: State) -> None:
    for number, fate, by in event.fates:
        if fate != "folded":
            state.queue.outcomes.setdefault(number, (state.step, fate, by))


@_replay.register
def _command_taken(event: ev.CommandApplied | ev.CommandFolded, state: State) -> None:
    _take(state, event.command.number)


@_replay.register
def _command_dropped(event: ev.CommandDropped, state: State) -> None:
    if number := event.command.number:
        state.queue.outcomes.setdefault(number, (state.step, event.why, number))
        _take(state, number)


_HANDLERS = ev.handlers(
    _replay, ev.with_effect("queues", "writes", *ev.CHANGE_STORAGE), "a handler in recording/replay.py"
)
del _replay  # so that a handler below this line fails, and is not ignored
