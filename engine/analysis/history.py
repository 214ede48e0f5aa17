"""The steps that concern one entity: its writes, commands and moves."""

from typing import NamedTuple

from .. import events as ev
from ..narration import narrate, wording
from ..recording.recording import Recording
from ..recording.touched import Touched

# Of the steps that change nothing, these are surprising enough to be listed.
_SURPRISES = (ev.Missed, ev.StaleRowReached, ev.QueryDisturbed)
_KEEP_VALUES = (ev.BatchGathered, ev.BatchFolded, ev.RowSwapped, ev.Missed, ev.StaleRowReached)


class Happening(NamedTuple):
    step: int
    text: str
    fields: tuple[str, ...] | None  # such as Position.x, that it may change; None if it may change any


def history(recording: Recording, entity: int, first: int, stop: int) -> list[Happening]:
    def table_at(step: int) -> int | None:
        storage = recording.state_at(step).storage
        return storage.table_of(entity).id if storage.index.is_alive(entity) else None

    table, found = table_at(first), []
    for step, event in enumerate(recording.events(first, stop), first):
        # Naming the entities of a column takes the state at its step, which other tables' columns can skip.
        if isinstance(event, ev.ColumnRead) or (
            isinstance(event, ev.ColumnWritten) and 0 <= event.store != table
        ):
            continue
        touched = recording.touched(step)
        if touched.has(entity) and (touched.is_change or isinstance(event, _SURPRISES)):
            if touched.stores and not touched.fields:
                table = table_at(step)
            found.append(Happening(step, _text(recording, step, entity), _fields(recording, event, touched)))
    return found


def _text(recording: Recording, step: int, entity: int) -> str:
    event, names = recording.event(step), recording.catalog
    if isinstance(event, ev.EntitiesSpawned):
        return f"spawned in {wording.store(names, event.table)}"
    if isinstance(event, ev.ColumnWritten):
        position = event.position_of(recording.state_at(step).storage.place_of(entity, event.id)[1])
        assert position is not None
        old, new = (wording.cell(names, event.id, values.item(position)) for values in (event.old, event.new))
        return f"{names.entity(entity)} {names.field(event.id, event.field)} {old} → {new}"
    return narrate(event, names).log


def _fields(recording: Recording, event: ev.Event, touched: Touched) -> tuple[str, ...] | None:
    is_command_on_an_id = touched.ids and not touched.stores
    if touched.fields or is_command_on_an_id or isinstance(event, _KEEP_VALUES):
        return tuple(map(recording.catalog.label, touched.fields))
    return None
