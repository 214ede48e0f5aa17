"""The steps that concern an entity: its writes, commands and moves, and the loops that come to it."""

from typing import NamedTuple

import numpy as np

from .. import events as ev
from ..events.fields import Array, Field, Value
from ..narration import narrate, wording
from ..narration.dialect import dialect
from ..recording.recording import Recording
from ..recording.touched import Entities, Step
from ..storage.storage import Storage
from .row_replay import RowReplay

FEW = 8  # up to this many entities, a loop is quicker than numpy
_MAY_TOUCH = ev.with_effect("looks", "surprises", *ev.CHANGES) - {ev.CallbackStarted}  # which has no entity
_OF_ONE = (ev.CellWritten, ev.RowReached, ev.ValueRead, ev.ValueSet, ev.SlotVisited)
_OF_COLUMN = (ev.ColumnRead, ev.ColumnWritten)
_KEEP_VALUES = (ev.BatchGathered, ev.BatchFolded, ev.RowSwapped, ev.Missed, ev.StaleRowReached)


class Mention(NamedTuple):
    """A step that is about an entity."""

    step: int
    is_history: bool  # false if it only looks at the entity
    fields: tuple[str, ...] | None  # such as Position.x, that it may change; None if it may change any
    kept: tuple[str, ...] = ()  # those of them that it writes with the value that they had


class Happening(NamedTuple):
    step: int
    text: str


class EntitySet:
    """Some entities, which can be looked for quickly among a few others or among very many."""

    def __init__(self, entities: frozenset[int]) -> None:
        self.entities = entities
        self.array = np.sort(np.fromiter(entities, ev.ENTITY))

    def holds(self, others: Array) -> Array:
        """Say for each of the others whether it is one of these."""
        found: Array = others == self.array[0] if len(self.array) == 1 else np.isin(others, self.array)
        return found

    def meets(self, others: Entities) -> bool:
        if isinstance(others, np.ndarray):
            return bool(self.holds(others).any())
        return not self.entities.isdisjoint(others)

    def rows_in(self, storage: Storage, store: int) -> list[tuple[int, int]]:
        """Return those that lie in this table or sparse set, each with its row."""
        if store < 0:
            rows = storage.sparse[-store].rows
            return [(entity, rows[entity]) for entity in self.entities if entity in rows]
        alive = filter(storage.index.is_alive, self.entities)
        return [(entity, storage.row_of(entity)) for entity in alive if storage.table_of(entity).id == store]

    def may_lie_in(self, storage: Storage, store: int) -> bool:
        return len(self.entities) > FEW or bool(self.rows_in(storage, store))


def mentions(recording: Recording, wanted: EntitySet, first: int, stop: int) -> list[Mention]:
    """Return those of these steps that are about any of the entities."""
    replay, entities, found = RowReplay(recording, range(first, stop)), wanted.entities, []
    before = Step(recording.catalog, lambda: replay.storage)
    for step, event in replay.events(_MAY_TOUCH):
        if isinstance(event, _OF_ONE):  # most steps are, and this is quicker than asking what they touch
            if event.entity not in entities:
                continue
        elif isinstance(event, _OF_COLUMN) and not wanted.may_lie_in(replay.storage, event.store):
            continue
        # The turn of a queued Selection is about the entities that it was queued for.
        cause = recording.cause_of(step) if isinstance(event, ev.BulkApplied) else None
        subject = event if cause is None else recording.event(cause)
        touched = subject.touched(before)
        if wanted.meets(touched.entities):
            is_history = event.about.effect != "looks"
            kept = _kept_fields(recording, event, touched, wanted)
            found.append(Mention(step, is_history, _fields(recording, event, touched), kept))
    return found


def _kept_fields(
    recording: Recording, event: ev.Event, touched: ev.Touched, wanted: EntitySet
) -> tuple[str, ...]:
    if isinstance(event, ev.CellWritten):
        kept = [
            one for one in touched.fields if is_same(event.old, as_stored(one, event.new)) and not event.lost
        ]
    elif isinstance(event, ev.ValueSet):
        kept = [
            one for one in touched.fields if is_same(event.old[one.name], as_stored(one, event.new[one.name]))
        ]
    elif isinstance(event, ev.ColumnWritten):
        rows = np.flatnonzero(wanted.holds(np.asarray(touched.entities)))
        kept = (
            [*touched.fields] if all(map(is_same, event.old[rows].tolist(), event.new[rows].tolist())) else []
        )
    else:
        return ()
    return tuple(map(recording.catalog.label, kept))


def as_stored(field: Field, value: Value) -> Value:
    """An event may hold more digits than a narrow float keeps."""
    return float(field.dtype.type(value)) if field.dtype.char in "ef" else value


def is_same(old: Value | None, new: Value | None) -> bool:
    """NaN counts as the same as NaN."""
    return old == new or (old != old and new != new)


def history(recording: Recording, entity: int, first: int, stop: int) -> list[Happening]:
    found = mentions(recording, EntitySet(frozenset({entity})), first, stop)
    return [Happening(one.step, describe(recording, one.step, entity)) for one in found if one.is_history]


def _fields(recording: Recording, event: ev.Event, touched: ev.Touched) -> tuple[str, ...] | None:
    is_command_on_an_id = touched.ids and not touched.stores
    if touched.fields or is_command_on_an_id or isinstance(event, _KEEP_VALUES):
        return tuple(map(recording.catalog.label, touched.fields))
    return None


def describe(recording: Recording, step: int, entity: int) -> str:
    """Say in a few words what a step does to this entity, which may be one of many that it is about."""
    event, names = recording.event(step), recording.catalog
    name = names.entity(entity)
    match event:
        case ev.EntitiesSpawned():
            return f"spawned in {wording.store(names, event.table)}"
        case ev.ColumnWritten():
            position = event.position_of(recording.state_at(step).storage.place_of(entity, event.id)[1])
            assert position is not None
            old, new = event.old.item(position), event.new.item(position)
            label, *texts = wording.written(names, event.id, event.field, old, new)
            return f"{name} {label} {' → '.join(texts)}"
        case ev.RowsMoved():
            table = event.tables[event.entities == entity].item(-1)
            return (
                f"{dialect(names).verb('delete')} {name}"
                if table == ev.DELETED
                else f"{name} → {wording.store(names, table)}"
            )
        case ev.EntitiesDeleted():
            return f"{dialect(names).verb('delete')} {name}"
        case ev.ChildrenLinked():
            return f"{names.entity(event.parents[event.children == entity].item(-1))} lists {name}"
        case ev.BulkEnqueued():
            return f"queue {wording.action_on(names, event.command, name)}"
        case ev.BulkApplied():
            verb = "apply" if recording.state_at(step).storage.index.is_alive(entity) else "drop"
            return f"{verb} {wording.action_on(names, event, name)}"
    return narrate(event, names).log
