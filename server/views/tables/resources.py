"""Resources, which get a line each in place of a card, and the messages that are being written."""

from typing import NamedTuple

from ecstep import events as ev
from ecstep.events.ids import Kind
from ecstep.storage.table import Table

from ...viewer.engine_parts import engine_parts
from ...viewer.moment import Moment
from ..colour import Chip
from .cells import Cell, cell_of, is_shown
from .focus import Focus

MOST_LINES, MOST_VALUES = 24, 4
_LOOK_BACK = 200  # for messages


class Resource(NamedTuple):
    entity: int
    chip: Chip
    cells: list[Cell]
    is_used: bool = False  # the running system can read or write it
    is_focus: bool = False
    more: int = 0  # values that are left out


class Message(NamedTuple):
    chip: Chip
    event: ev.MessagesWritten


class Resources(NamedTuple):
    own: list[Resource]
    passing: Resource | None  # another, which this step is about or which is selected
    messages: Message | None  # the latest that the running system has written
    others: list[Resource]  # without their values


def resources(moment: Moment, focus: Focus) -> Resources | None:
    parts = engine_parts(moment.catalog)
    if not parts.exist:
        return None
    held = [(one, kind) for one in moment.state.tables if one.count and (kind := parts.resource_in(one.id))]
    own = [pair for pair in held if not (pair[1].spec.of_engine or pair[1].spec.holds_messages)][:MOST_LINES]
    others = {table.id: (table, kind) for table, kind in held if (table, kind) not in own}
    passing = next(filter(None, map(others.get, [focus.store or 0, *focus.rows])), None)
    listed = [pair for pair in others.values() if not (moment.folds_engine and pair[1].spec.of_engine)]
    return Resources(
        [_resource(moment, focus, *pair) for pair in own],
        passing and _resource(moment, focus, *passing),
        _messages(moment),
        [Resource(table.entity_cells[0], Chip.of(moment.catalog, kind.id), []) for table, kind in listed],
    )


def _resource(moment: Moment, focus: Focus, table: Table, kind: Kind) -> Resource:
    columns = [
        one for at, one in enumerate(kind.fields.values()) if is_shown(moment, table, one, at, MOST_VALUES)
    ]
    running = moment.state.running
    terms = moment.catalog.systems[running].resources if running != ev.NO_SYSTEM else ()
    return Resource(
        table.entity_cells[0],
        Chip.of(moment.catalog, kind.id),
        [cell_of(moment, table, 0, one) for one in columns],
        any(kind.id in term.ids for term in terms),
        table.id in (focus.store, *focus.rows),
        len(kind.fields) - len(columns),
    )


def _messages(moment: Moment) -> Message | None:
    events = moment.recording.events(max(moment.section.first, moment.step - _LOOK_BACK), moment.step + 1)
    written = (one for one in reversed(events) if isinstance(one, ev.MessagesWritten))
    return next((Message(Chip.of(moment.catalog, one.id), one) for one in written), None)
