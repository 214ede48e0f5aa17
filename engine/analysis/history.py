"""The steps that concern an entity: its writes, commands and moves, and the loops that come to it."""

from typing import NamedTuple

import numpy as np

from .. import events as ev
from ..narration import narrate, wording
from ..recording.recording import Recording
from ..recording.touched import Entities, Touched

# Of the steps that change nothing, these are surprising enough for a history.
_SURPRISES = (
    ev.Missed,
    ev.StaleRowReached,
    ev.QueryDisturbed,
    ev.ObserverStarted,
    ev.Announced,
    ev.UnsetRead,
)
_KEEP_VALUES = (ev.BatchGathered, ev.BatchFolded, ev.RowSwapped, ev.Missed, ev.StaleRowReached)


class Mention(NamedTuple):
    """A step that is about an entity."""

    step: int
    is_history: bool  # false if it only looks at the entity
    fields: tuple[str, ...] | None  # such as Position.x, that it may change; None if it may change any


class Happening(NamedTuple):
    step: int
    text: str


class EntitySet:
    """Some entities, which can be looked for quickly among a few others or among very many."""

    def __init__(self, entities: frozenset[int]) -> None:
        self.entities = entities
        self.array = np.sort(np.fromiter(entities, ev.ENTITY))

    def meets(self, others: Entities) -> bool:
        if isinstance(others, np.ndarray):
            return bool(np.isin(others, self.array).any())
        return not self.entities.isdisjoint(others)


def mentions(recording: Recording, wanted: EntitySet, first: int, stop: int) -> list[Mention]:
    """Return those of these steps that are about any of the entities."""
    index = recording.state_at(first).storage.index
    # Naming the entities of a column takes the state at its step, which other tables' columns can skip.
    tables = set(np.unique(index.tables_of(wanted.array[index.are_alive(wanted.array)])).tolist())
    found = []
    for step, event in enumerate(recording.events(first, stop), first):
        if (
            isinstance(event, ev.ColumnRead | ev.ColumnWritten)
            and event.store >= 0
            and event.store not in tables
        ):
            continue
        touched = _touched(recording, step, event)
        if wanted.meets(touched.entities):
            tables.update(touched.stores)
            is_history = touched.is_change or isinstance(event, _SURPRISES)
            found.append(Mention(step, is_history, _fields(recording, event, touched)))
    return found


def history(recording: Recording, entity: int, first: int, stop: int) -> list[Happening]:
    found = mentions(recording, EntitySet(frozenset({entity})), first, stop)
    return [Happening(one.step, describe(recording, one.step, entity)) for one in found if one.is_history]


def _touched(recording: Recording, step: int, event: ev.Event) -> Touched:
    """The turn of a queued Selection is about the entities that it was queued for."""
    cause = recording.cause_of(step) if isinstance(event, ev.BulkApplied) else None
    return recording.touched(step if cause is None else cause)


def _fields(recording: Recording, event: ev.Event, touched: Touched) -> tuple[str, ...] | None:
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
            if event.id[0] == names.registry.parent:
                texts = wording.cell(names, event.id, old), wording.cell(names, event.id, new)
            else:
                texts = wording.change(old, new)
            return f"{name} {names.field(event.id, event.field)} {' → '.join(texts)}"
        case ev.RowsMoved():
            table = event.tables[event.entities == entity].item(-1)
            return f"delete {name}" if table == ev.DELETED else f"{name} → {wording.store(names, table)}"
        case ev.EntitiesDeleted():
            return f"delete {name}"
        case ev.ChildrenLinked():
            return f"{names.entity(event.parents[event.children == entity].item(-1))} lists {name}"
        case ev.BulkEnqueued():
            return f"queue {wording.action(names, event.command)}: {name}"
        case ev.BulkApplied():
            verb = "apply" if recording.state_at(step).storage.index.is_alive(entity) else "drop"
            return f"{verb} {wording.action(names, event)}: {name}"
    return narrate(event, names).log
