"""The steps that concern one entity: its writes, commands and moves."""

from typing import NamedTuple

import numpy as np

from .. import events as ev
from ..narration import narrate, wording
from ..recording.recording import Recording
from ..storage.index import SLOT
from .facts import exists

_CHANGE_NOTHING = (
    ev.Snapshot,
    ev.RowReached,
    ev.ValueRead,
    ev.SlotVisited,
    ev.MemberTested,
    ev.MembersTested,
)


class Happening(NamedTuple):
    step: int
    text: str
    fields: tuple[str, ...] | None  # such as Position.x, that it may change; None if it may change any


def concerns(subject: ev.Event | ev.Command | ev.BulkCommand, entities: frozenset[int]) -> bool:
    """Whether it names one of the entities. A write to a whole column names rows instead."""
    subject = getattr(subject, "command", subject)
    many = getattr(subject, "entities", getattr(subject, "children", None))
    if isinstance(many, np.ndarray):
        return any(entity in many for entity in entities)
    return getattr(subject, "entity", getattr(subject, "child", 0)) in entities


def history(recording: Recording, entity: int, first: int, stop: int) -> list[Happening]:
    names, just = recording.catalog, frozenset([entity])

    def table_at(step: int) -> int | None:
        storage = recording.state_at(step).storage
        return storage.table_of(entity).id if exists(storage, entity) else None

    table, found = table_at(first), []
    for step, event in enumerate(recording.events(first, stop), first):
        if isinstance(event, ev.ColumnWritten):
            if (event.store == table or event.store < 0) and (
                written := _column_write(recording, step, event, entity)
            ):
                found.append(written)
        elif isinstance(event, ev.EntitiesSpawned):
            if table is None and (table := table_at(step)) is not None:
                found.append(Happening(step, f"spawned in {wording.store(names, table)}", None))
        elif concerns(event, just) and not isinstance(event, _CHANGE_NOTHING):
            if isinstance(
                event, ev.RowMoved | ev.RowsMoved | ev.EntityCreated | ev.EntityDeleted | ev.EntitiesDeleted
            ):
                table = table_at(step)
            found.append(Happening(step, narrate(event, names).log, _fields(recording, event)))
    return found


def _column_write(recording: Recording, step: int, event: ev.ColumnWritten, entity: int) -> Happening | None:
    storage = recording.state_at(step).storage
    row = (
        storage.sparse[-event.store].rows.get(entity, -1)
        if event.store < 0
        else storage.index.row_of[entity & SLOT]
    )
    (positions,) = np.nonzero(event.rows == row)
    if event.reallocated or not len(positions):
        return None
    names = recording.catalog
    field = f"{names.kind(event.component)}.{event.field}"
    old, new = (
        wording.cell(names, event.component, values[positions[0]].item()) for values in (event.old, event.new)
    )
    return Happening(step, f"{names.entity(entity)} {field} {old} → {new}", (field,))


def _fields(recording: Recording, event: ev.Event) -> tuple[str, ...] | None:
    kinds = recording.catalog.registry.kinds
    command = getattr(event, "command", None)
    if isinstance(event, ev.CellWritten):
        return (kinds[event.component].fields[event.field].label,)
    if isinstance(event, ev.ValueSet):
        return tuple(kinds[event.component].fields[name].label for name in event.new)
    if isinstance(event, ev.BatchGathered | ev.BatchFolded | ev.RowSwapped | ev.Missed | ev.StaleRowReached):
        return ()
    if command and command.id[0] >= 0:
        return tuple(field.label for field in kinds[command.id[0]].fields.values())
    return None
