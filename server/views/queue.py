"""The command queue. Commands drain from the top; those that came to nothing stay, struck out."""

from dataclasses import dataclass, field

from ecstep import events as ev
from ecstep.events.ids import NO_ID
from ecstep.narration import wording

from ..viewer.moment import Moment
from ..viewer.search import Search
from .colour import Chip

MOST_COMMANDS = 14
_LOOK_BACK = 20  # for commands that were struck out


@dataclass
class Item:
    number: int
    op: str
    chip: Chip | None
    values: str
    system: str
    status: str  # waiting, applying or done
    is_struck: bool = False
    is_new: bool = False
    is_spent: bool = False  # its batch has done its work
    note: str = ""


@dataclass
class Group:
    """Adjacent commands for one entity."""

    entity: int
    name: str
    batch: int
    is_active: bool
    items: list[Item] = field(default_factory=list)


@dataclass
class Queue:
    waiting: int
    is_merging: bool
    is_immediate: bool
    groups: list[Group]
    above: int
    below: int


def queue(moment: Moment, search: Search) -> Queue:
    state = moment.state
    entries, taken, queued = state.queue.entries, state.taken, state.queued
    start = taken if state.sync else max(0, queued - MOST_COMMANDS)
    stop = min(queued, start + MOST_COMMANDS)
    current = state.turn
    shown = [(entry, "done") for entry in entries[max(0, taken - _LOOK_BACK) : taken]]
    shown += [(entry, "waiting") for entry in entries[start:stop]]
    if search.entities:
        found = [at for at in range(taken, queued) if search.concerns(entries[at])][:MOST_COMMANDS]
        shown = [(entry, status) for entry, status in shown if status == "done" and search.concerns(entry)]
        shown += [(entries[at], "waiting") for at in found]
        start, stop = taken, taken + len(found)
    active_batch = _batch_of(moment, current)
    groups: list[Group] = []
    for entry, status in shown:
        item = _item(moment, entry, "applying" if entry.number == current else status)
        if item.status == "done" and not item.is_struck:
            continue
        entity, batch = (
            (entry.entity if isinstance(entry, ev.Command) else 0),
            _batch_of(moment, entry.number),
        )
        if not (entity and groups and (groups[-1].entity, groups[-1].batch) == (entity, batch)):
            name = moment.catalog.entity(entity) if entity else f"{_size(entry):,} entities"
            groups.append(Group(entity, name, batch, bool(batch) and batch == active_batch))
        groups[-1].items.append(item)
    system = moment.catalog.systems[state.system] if state.system != ev.NO_SYSTEM else None
    waiting = (
        entries[queued - 1].number + _size(entries[queued - 1]) - entries[taken].number
        if taken < queued
        else 0
    )
    return Queue(
        waiting,
        state.sync is not None,
        bool(system and system.immediate),
        groups,
        start - taken,
        queued - stop,
    )


def _size(entry: ev.Command | ev.BulkCommand) -> int:
    return len(entry.entities) if isinstance(entry, ev.BulkCommand) else 1


def _batch_of(moment: Moment, number: int) -> int:
    since, first = moment.state.queue.batches.get(number, (0, 0))
    return first if since <= moment.step else 0


def _item(moment: Moment, entry: ev.Command | ev.BulkCommand, status: str) -> Item:
    catalog, event = moment.catalog, moment.event
    chip = None if entry.id == NO_ID else Chip.of(catalog, entry.id)
    item = Item(entry.number, entry.op, chip, "", catalog.system(entry.system), status)
    item.is_new = isinstance(event, ev.Enqueued | ev.BulkEnqueued) and event.command.number == entry.number
    if isinstance(entry, ev.Command) and entry.values:
        item.values = wording.values(catalog, entry.id, entry.values)
    if isinstance(entry, ev.Command) and entry.written:
        item.note = "value already written"
    outcome = moment.state.queue.outcomes.get(entry.number)
    batch = _batch_of(moment, entry.number)
    if outcome and outcome[0] <= moment.step and outcome[1] != "redundant":
        written = isinstance(entry, ev.Command) and entry.written
        item.is_struck, item.note = True, wording.outcome(*outcome[1:], written)
    elif batch and batch != entry.number:
        item.is_spent, item.note = True, f"in the batch of command {batch}"
    return item
