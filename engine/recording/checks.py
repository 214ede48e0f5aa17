"""Checks that each event of a file fits the state before it, so that no view meets a world that cannot be."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import singledispatch

import numpy as np

from .. import events as ev
from ..errors import EcsError
from ..events.fields import Array, Field, Value
from ..events.ids import BUILT_IN, NO_ID, RAW_FIELD, Id, KindSpec, dtype_of
from ..events.layouts import MOST_VALUE_BYTES, Scalar, is_sound
from ..storage.bulk import are_distinct
from ..storage.index import SLOT
from ..storage.names import unnamed_label
from ..storage.presence import ABSENT, PresenceSlots
from ..storage.row_store import Store
from ..storage.table import Table
from .state import State

MOST_ROWS = 1 << 25
MOST_TABLE_BYTES = 2 << 30  # a few bytes of a file can add a row, whose value may have a megabyte
_COUNTED_EVERY = 16 << 20  # bytes
_MOST_SLOTS = 1 << 26  # in the map of a presence array
_BUILT_IN_ROLES = {kind.name: kind.spec.role for kind in BUILT_IN}


class Damage(Exception):
    """What is wrong with a file, as the second half of a sentence."""


class TooLarge(Damage):
    pass


def too_many_rows() -> TooLarge:
    return TooLarge(f"its world has more than {MOST_ROWS:,} rows")


def require(holds: object, problem: str) -> None:
    if not holds:
        raise Damage(problem)


@contextmanager
def refusals_as_damage() -> Iterator[None]:
    """What no check has caught, the storage itself may refuse."""
    try:
        yield
    except EcsError as error:
        raise Damage(error.problem.rstrip(".")) from None
    except (LookupError, ValueError, TypeError, OverflowError) as error:
        raise Damage(f"it does not fit the world ({type(error).__name__}: {error})") from None


def check_kind(number: int, spec: KindSpec) -> None:
    has_data, names = bool(spec.fields or spec.size), [name for name, _ in spec.fields]
    require(len(set(names)) == len(names), f"{spec.name} has two fields of one name")
    require(not (has_data and spec.role == "tag"), f"the tag {spec.name} holds data")
    _check_layouts(spec)
    if spec.dont_fragment:
        require(number, "kind 0 is DontFragment, and its store would have the root table's number")
        has_several = spec.role == "relationship" and not spec.exclusive
        require(
            not (has_data and has_several),
            f"the DontFragment pairs of {spec.name} hold data, but are not exclusive",
        )
    if spec.store:
        role = "component" if spec.store == "objects" else "tag"
        require(spec.dont_fragment and spec.role == role, f"{spec.name} must be a DontFragment {role}")
    if spec.built_in:
        role = _BUILT_IN_ROLES[spec.built_in]
        require(
            spec.role == role and not spec.dont_fragment, f"{spec.built_in} must be a {role} in the tables"
        )
    if spec.built_in == "Parent":
        require(
            spec.fields in [(("value", one),) for one in ("int64", "uint64")], "Parent needs the field value"
        )


def _check_layouts(spec: KindSpec) -> None:
    types = dict(spec.fields) or {RAW_FIELD: f"bytes{spec.size}"}
    sizes = {name: dtype_of(type_).itemsize for name, type_ in types.items()}
    require(max(sizes.values()) <= MOST_VALUE_BYTES, f"a field of {spec.name} is too large")
    for name, layout in spec.layouts:
        type_ = types.get(name, "")
        fits = type_ == layout.type if isinstance(layout, Scalar) else type_.startswith("bytes")
        require(fits and is_sound(layout, sizes[name]), f"the layout of {spec.name}.{name} does not fit it")


def check_snapshot(snapshot: ev.Snapshot) -> None:
    stores = (*snapshot.tables, *snapshot.sparse)
    require(len({store.id for store in stores}) == len(stores), "it has a table twice")
    for store in stores:
        require(len(store.entities) <= store.capacity, f"store {store.id} has more rows than its capacity")
        lengths = {np.shape(column) for column in store.columns} - {store.entities.shape}
        require(not lengths, f"a column of store {store.id} has not one value for each row")
    _require_bytes(sum(store.capacity * column.itemsize for store in stores for column in store.columns))
    if snapshot.tables:
        entities = np.concatenate([table.entities for table in snapshot.tables])
        require(entities.all() and are_distinct(entities), "an entity is 0, or in two rows")


def check(state: State, event: ev.Event) -> None:
    require(
        not state.hole or type(event) is ev.RowSwapped, "the hole that the step before left is not filled"
    )
    _HANDLERS[type(event)](event, state)


@singledispatch
def _fits(event: ev.Event, state: State) -> None:
    """Most events need nothing of the state."""


def _table(state: State, number: int) -> Table:
    require(number in state.storage.tables, f"table {number} does not exist at that point")
    return state.storage.tables[number]


def _require_at(state: State, entity: int, table: int, row: int) -> None:
    storage = state.storage
    if not (
        storage.index.is_alive(entity)
        and (storage.table_of(entity).id, storage.row_of(entity)) == (table, row)
    ):
        raise Damage(f"entity {unnamed_label(entity)} is not in row {row} of table {table}")


def _require_bytes(size: int) -> None:
    if size > MOST_TABLE_BYTES:
        raise TooLarge(f"its tables need more than {MOST_TABLE_BYTES >> 30} GB")


def _require_room(state: State, store: Store, rows: int) -> None:
    """Adding up all tables is slow, so that is done only after they have grown by much."""
    if rows <= store.capacity:
        return
    growth = store.capacity_for(rows) * store.row_bytes - store.nbytes
    state.uncounted_bytes += growth
    if state.uncounted_bytes > _COUNTED_EVERY:
        stores = (*state.storage.tables.values(), *state.storage.sparse.values())
        _require_bytes(sum(one.nbytes for one in stores) + growth)
        state.uncounted_bytes = 0


def _require_next_row(state: State, table: int, row: int, added: int = 1) -> None:
    if row != (count := _table(state, table).count):
        raise Damage(f"the next row of table {table} is {count}, not {row}")
    _require_room(state, state.storage.tables[table], row + added)


def _require_alive(state: State, *entities: int) -> None:
    for entity in entities:
        require(state.storage.index.is_alive(entity), f"entity {unnamed_label(entity)} is not alive")


def _require_all_alive(state: State, entities: Array) -> None:
    require(len(entities), "it has no entities")
    _require_alive(state, *entities[~state.storage.index.are_alive(entities)][:1].tolist())


def _field(state: State, id_: Id, name: str) -> Field:
    fields = state.storage.registry.fields_of(id_)
    if name not in fields:
        raise Damage(f"{state.storage.registry.kinds[id_[0]].name} has no field {name}")
    return fields[name]


def _require_values(field: Field, *values: Value) -> None:
    size = field.dtype.itemsize if field.native is bytes else None
    for value in values:
        if (len(value) if isinstance(value, bytes) else None) != size:
            raise Damage(f"a value does not fit {field.label}")


@_fits.register
def _(event: ev.FrameStarted, state: State) -> None:
    require(not state.in_frame, f"frame {state.frame} has not ended")
    require(event.frame > state.frame, f"frame {event.frame} cannot follow frame {state.frame}")


@_fits.register
def _(event: ev.FrameEnded | ev.SystemStarted | ev.SystemSkipped | ev.SyncPoint, state: State) -> None:
    require(state.in_frame, "it is outside a frame")
    if isinstance(event, ev.SyncPoint):
        queued = 0 if state.sync or state.side_merge_from else state.last_number
        require(event.commands == queued, f"the queue holds {queued:,} commands, not {event.commands:,}")


@_fits.register
def _(event: ev.CallbackStarted, state: State) -> None:
    require(event.system == state.system, f"system {event.system} has not started")
    require(event.start + event.count <= _table(state, event.table).count, "its rows are not in the table")
    for shared in event.shared:
        _require_alive(state, shared.source)
        require(state.storage.has(shared.source, shared.id), "the source of a shared field lacks its id")


@_fits.register
def _(event: ev.CellWritten | ev.ValueRead, state: State) -> None:
    values = (event.value,) if isinstance(event, ev.ValueRead) else (event.old, event.new)
    _require_values(_field(state, event.id, event.field), *values)


@_fits.register
def _(event: ev.ValueSet, state: State) -> None:
    require(event.old.keys() == event.new.keys(), "its old and new values are of different fields")
    for name in event.new:
        _require_values(_field(state, event.id, name), event.old[name], event.new[name])
    if event.store >= 0:
        _require_at(state, event.entity, event.store, event.row)
        require(event.id in _table(state, event.store).ids, f"table {event.store} has no such column")


@_fits.register
def _(event: ev.ColumnWritten | ev.ColumnRead, state: State) -> None:
    field, rows = (
        _field(state, event.id, event.field),
        event.scattered if type(event) is ev.ColumnWritten else None,
    )
    if isinstance(event, ev.ColumnWritten):
        shapes = {array.shape for array in (event.old, event.new, rows) if array is not None}
        require(
            len(shapes) == 1 and event.new.ndim and event.count,
            "it needs an old and a new value for each row",
        )
        if not event.old.dtype == event.new.dtype == field.dtype:
            raise Damage(f"{field.label} holds {field.dtype.name}")
    else:
        rows = event.rows
    if rows is not None:
        are_rows = rows.dtype == np.int32 and rows.ndim and len(rows) and rows[0] >= 0
        rise = are_rows and not np.count_nonzero(rows[1:] <= rows[:-1])
        require(rise, "its rows must be an array of <i4 that rises")


@_fits.register
def _(event: ev.WalkStarted | ev.SlotVisited | ev.MemberTested | ev.MembersTested, state: State) -> None:
    require(event.store < 0, "a table has no members to walk or test")


@_fits.register
def _(event: ev.EntityCreated, state: State) -> None:
    is_new = event.entity and not state.storage.index.is_alive(event.entity)
    require(is_new, f"entity {unnamed_label(event.entity)} exists already, or is 0")


@_fits.register
def _(event: ev.EntitiesSpawned, state: State) -> None:
    _require_next_row(state, event.table, event.row, event.entities.size)
    entities = event.entities
    are_new = entities.all() and are_distinct(entities) and not state.storage.index.are_alive(entities).any()
    require(are_new, "one of its entities exists already, or is 0")


@_fits.register
def _(event: ev.EntityDeleted, state: State) -> None:
    _require_at(state, event.entity, event.table, event.row)


@_fits.register
def _(event: ev.EntitiesDeleted, state: State) -> None:
    _require_all_alive(state, event.entities)
    require(are_distinct(event.entities), "it deletes an entity twice")


@_fits.register
def _(event: ev.TableCreated, state: State) -> None:
    require(event.table not in state.storage.tables, f"table {event.table} exists already")


@_fits.register
def _(event: ev.TableGrown, state: State) -> None:
    require(event.new > _table(state, event.table).count, "the table would have no room")
    _require_room(state, _table(state, event.table), event.new)


@_fits.register
def _(event: ev.TableDeleted, state: State) -> None:
    require(event.table != ev.ROOT and not _table(state, event.table).count, "the table still has rows")


@_fits.register
def _(event: ev.RowMoved, state: State) -> None:
    _require_at(state, event.entity, event.source, event.source_row)
    _require_next_row(state, event.table, event.row)
    require(event.source != event.table, "it moves to the table that it is in")


@_fits.register
def _(event: ev.RowsMoved, state: State) -> None:
    entities, tables = event.entities, event.tables
    _require_all_alive(state, entities)
    require(
        tables.dtype == np.int32 and tables.shape == entities.shape, "it needs one <i4 table for each entity"
    )
    numbers, counts = np.unique(tables, return_counts=True)
    for number, count in zip(numbers.tolist(), counts.tolist(), strict=True):
        if number != ev.DELETED:
            _require_room(state, table := _table(state, number), table.count + count)
    dying = tables == ev.DELETED
    require(are_distinct(entities[dying]) and are_distinct(entities[~dying]), "it moves an entity twice")


@_fits.register
def _(event: ev.RowsReordered, state: State) -> None:
    table = _table(state, event.table)
    held = np.sort(table.entities[: table.count])
    require(table.count and np.array_equal(held, np.sort(event.entities)), "the table holds other entities")


@_fits.register
def _(event: ev.RowSwapped, state: State) -> None:
    require(state.hole == (event.table, event.row, event.left), "there is no such hole to fill")
    _require_at(state, event.entity, event.table, _table(state, event.table).count - 1)


def _sparse(state: State, id_: Id) -> Store:
    require(id_[0] in state.storage.sparse, f"kind {id_[0]} is not DontFragment")
    return state.storage.sparse[id_[0]]


@_fits.register
def _(event: ev.SparseInserted | ev.SparseRemoved, state: State) -> None:
    _require_alive(state, event.entity)
    store, is_insert = _sparse(state, event.id), isinstance(event, ev.SparseInserted)
    has_it = state.storage.has(event.entity, event.id)
    require(has_it != is_insert, f"the entity {'already has' if has_it else 'does not have'} that id")
    if is_insert:
        _require_room(state, store, store.count + 1)
    if is_insert and isinstance(store, PresenceSlots):
        slot, slots = event.entity & SLOT, store.rows.slots
        is_free = slot < _MOST_SLOTS and (slot >= len(slots) or slots[slot] == ABSENT)
        require(is_free, "the members of a presence array need small ids that differ in their low 32 bits")


@_fits.register
def _(event: ev.ChildLinked | ev.ChildUnlinked, state: State) -> None:
    _require_alive(state, event.child)
    listed_by = event.previous if isinstance(event, ev.ChildLinked) else event.parent
    require(
        not listed_by or event.child in state.storage.children.get(listed_by, ()), "the child is not listed"
    )


@_fits.register
def _(event: ev.ChildrenLinked, state: State) -> None:
    _require_all_alive(state, event.children)
    require(event.children.shape == event.parents.shape, "it needs one parent for each child")


@_fits.register
def _(event: ev.Enqueued | ev.BulkEnqueued, state: State) -> None:
    command = event.command
    require(
        command.system != ev.NO_SYSTEM and state.running != ev.NO_SYSTEM, "no system or observer is running"
    )
    expected = state.last_number + 1
    require(command.number == expected, f"the next command is {expected}, not {command.number}")
    _check_command(state, command)


@_fits.register
def _(event: ev.CommandApplied | ev.CommandFolded | ev.CommandDropped, state: State) -> None:
    _check_command(state, event.command)


def _check_command(state: State, command: ev.Command | ev.BulkCommand) -> None:
    is_right = command.op == "other" or (command.id == NO_ID) == (command.op in ("clear", "delete"))
    require(is_right, f"{command.op} cannot have that id")
    require(not command.values or command.op == "set", "only a set has values")
    for name, value in (command.values or {}).items():
        field = _field(state, command.id, name)
        if isinstance(command, ev.Command):
            _require_values(field, value)  # type: ignore[arg-type]
        else:
            require(
                np.shape(value) in ((), command.entities.shape), "it needs one value for all, or one each"
            )
    if isinstance(command, ev.BulkCommand):
        require(len(command.entities), "it has no entities")
        needed = len(command.entities) if command.op == "set" else 0
        require(command.written.shape == (needed,), f"`written` needs {needed} bools")


@_fits.register
def _(event: ev.ObserverStarted | ev.Announced | ev.UnsetRead, state: State) -> None:
    _require_alive(state, event.entity)


@_fits.register
def _(event: ev.ObserverLoop, state: State) -> None:
    require(event.cycle, "the cycle is empty")


@_fits.register
def _(event: ev.QueueSwept, state: State) -> None:
    require(0 < event.commands <= state.queued - state.taken, "the queue does not hold that many commands")


@_fits.register
def _(event: ev.BatchGathered, state: State) -> None:
    require(event.members, "the batch has no commands")


_HANDLERS = ev.handlers(
    _fits, ev.with_effect("queues", "writes", *ev.CHANGE_STORAGE), "a check in recording/checks.py"
)
del _fits  # so that a handler below this line fails, and is not ignored
