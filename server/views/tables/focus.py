"""What the current step is about: which store, row and cells a viewer should look at."""

from dataclasses import dataclass, field

from ecstep import events as ev
from ecstep.events.fields import Field, Value
from ecstep.recording.state import State


@dataclass
class Focus:
    store: int | None = None
    entity: int = 0
    parent: int = 0
    observed: int = 0  # the entity that the running observer or hook was called for
    selected: int = 0
    found: frozenset[int] = frozenset()
    rows: dict[int, int] = field(default_factory=dict)  # store -> the row to keep in its window


def focus_of(event: ev.Event, state: State) -> Focus:
    focus = Focus()
    if callback := state.callback:
        focus.store = callback.table
        focus.rows[callback.table] = callback.start if state.cursor is None else state.cursor
    if state.walk:
        focus.rows[state.walk.store] = state.slot or state.walk.start
    if state.observer:
        focus.observed = state.observer.entity
        _look_at_entity(focus, state, focus.observed)
    match event:
        case ev.Enqueued() | ev.CommandApplied() | ev.CommandFolded() | ev.CommandDropped():
            _look_at_entity(focus, state, event.command.entity)
        case ev.RowMoved():
            focus.rows[event.source] = event.source_row
            _look_at_entity(focus, state, event.entity)
        case ev.EntityDeleted() | ev.EntitiesSpawned():
            focus.store, focus.rows[event.table] = event.table, event.row
        case ev.CellWritten() | ev.ValueSet() | ev.ValueRead() | ev.SlotVisited():
            focus.store, focus.rows[event.store] = event.store, event.row
        case ev.WalkStarted():
            focus.store, focus.rows[event.store] = event.store, event.start
        case ev.MemberTested():
            focus.store, focus.entity, focus.rows[event.store] = event.store, event.entity, max(event.row, 0)
        case ev.ColumnWritten():
            focus.store, focus.rows[event.store] = event.store, event.row_at(0)
        case ev.ColumnRead():
            focus.store, focus.rows[event.store] = event.store, int(event.rows[0])
        case ev.TableCreated() | ev.TableGrown() | ev.TableDeleted():
            focus.store = event.table
        case ev.SparseInserted() | ev.SparseRemoved():
            focus.store, focus.entity = -event.id[0], event.entity
            focus.rows[focus.store] = state.storage.sparse[event.id[0]].rows.get(event.entity, 0)
        case ev.ChildLinked() | ev.ChildUnlinked():
            focus.store, focus.entity, focus.parent = None, event.child, event.parent
        case ev.RowReached() | ev.StaleRowReached() | ev.QueryDisturbed() | ev.MembersTested():
            pass  # the loop's own place stays in view
        case ev.ChildrenLinked():
            pass  # it is about many lists, and no table
        case _ if len(event.subjects):
            _look_at_entity(focus, state, int(event.subjects[0]))
    return focus


def _look_at_entity(focus: Focus, state: State, entity: int) -> None:
    if state.storage.index.is_alive(entity):
        table = state.storage.table_of(entity).id
        focus.entity, focus.store, focus.rows[table] = entity, table, state.storage.row_of(entity)


def old_value(event: ev.Event, store: int, row: int, column: Field) -> Value | None:
    """Return what a cell held before this step, if this step wrote it."""
    if not isinstance(event, ev.Write):
        return None
    if (event.store, event.id) != (store, column.id):
        return None
    if isinstance(event, ev.ValueSet):
        return event.old.get(column.name) if event.row == row else None
    if event.field != column.name:
        return None
    if isinstance(event, ev.CellWritten):
        return event.old if event.row == row else None
    position = event.position_of(row)
    return None if position is None else event.old.item(position)


def wrote_old_arrays(event: ev.Event) -> bool:
    if isinstance(event, ev.CellWritten):
        return event.lost == "reallocated"
    return isinstance(event, ev.ColumnWritten) and event.reallocated
