"""The command queue. Commands drain from the top; those that came to nothing stay, struck out."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeAlias

from ecstep import events as ev
from ecstep.events.ids import NO_ID
from ecstep.narration import wording

from ...viewer.moment import Moment
from ...viewer.search import Search
from ..colour import Chip
from ..window import window
from ..workers import numbers

MOST_COMMANDS = 14
_LOOK_BACK = 20  # for commands that were struck out
MOST_QUEUES = 4
_SHARED_COMMANDS, _LEAST_COMMANDS = 9, 2  # among several queues, and for each of them

_Entry: TypeAlias = ev.Command | ev.BulkCommand
_Key: TypeAlias = tuple[int, int]  # a queue's worker and round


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
    verb: str = ""  # the engine's word for `op`


@dataclass
class Group:
    """Adjacent commands for one entity."""

    entity: int
    name: str
    batch: int
    is_active: bool
    items: list[Item] = field(default_factory=list)


@dataclass
class Part:
    """One worker's queue in one round, or the queues of several workers that are not listed."""

    title: str  # empty if there is only one queue
    waiting: int
    is_active: bool = False
    is_round: bool = False
    groups: list[Group] = field(default_factory=list)
    above: int = 0
    below: int = 0


@dataclass
class Queue:
    waiting: int
    is_merging: bool
    is_immediate: bool
    has_observers: bool
    parts: list[Part]
    shows_effects: bool  # of the merge, since the commands themselves were not recorded


def queue(moment: Moment, search: Search) -> Queue:
    state, systems = moment.state, moment.catalog.systems
    entries, taken, queued = state.queue.entries, state.taken, state.queued
    if state.threads > 1 or state.merging or (queued and entries[queued - 1].round):
        parts = _parts(moment, search)
    else:
        last, waiting = entries[queued - 1] if taken < queued else None, state.waiting
        parts = [Part("", last.number + _size(last) - waiting[0].number if last else 0)]
        _fill(parts[0], moment, search, _recent(moment), waiting, MOST_COMMANDS, not state.sync)
    return Queue(
        sum(part.waiting for part in parts),
        bool(state.sync or state.merging),
        state.system != ev.NO_SYSTEM and systems[state.system].immediate,
        any(one.role != "system" for one in systems),
        parts,
        not moment.catalog.holds("commands"),
    )


def _recent(moment: Moment) -> list[_Entry]:
    """Return the commands that have had their turn and still have something to show."""
    state = moment.state
    done = state.queue.entries[max(0, state.taken - _LOOK_BACK) : state.taken]
    return [one for one in done if one.number == state.turn or _item(moment, one, "done").is_struck]


def _parts(moment: Moment, search: Search) -> list[Part]:
    """Return the queues in the order in which they are merged: by worker, and then by round."""
    state, event = moment.state, moment.event
    waiting: dict[_Key, list[_Entry]] = defaultdict(list)
    done: dict[_Key, list[_Entry]] = defaultdict(list)
    for entries, by_queue in ((state.waiting, waiting), (_recent(moment), done)):
        for entry in entries:
            by_queue[entry.worker, entry.round].append(entry)
    merged = (state.merging.worker, state.merging.round) if state.merging else (0, 0) if state.sync else None
    active = merged or ((state.callback.stage, 0) if state.callback else None)
    filling = active if not merged else None
    if isinstance(event, ev.Enqueued | ev.BulkEnqueued):
        filling = event.command.worker, event.command.round
    held = {*waiting, *done, *([merged] if merged and not isinstance(event, ev.ObserverLoop) else [])}
    keys = sorted(key for key in held if not search.entities or _concerns(search, waiting[key] + done[key]))
    near = bisect_left(keys, filling or active or (0, 0))
    listed = [keys[position] for position in window(len(keys), near, MOST_QUEUES)]
    most = max(_LEAST_COMMANDS, _SHARED_COMMANDS // len(listed)) if len(listed) > 1 else MOST_COMMANDS
    parts: dict[_Key, Part] = {}
    for key in listed:
        part = parts[key] = Part(_title(key, state.threads), sum(map(_size, waiting[key])))
        part.is_active, part.is_round = key == active, key[1] > 0
        _fill(part, moment, search, done[key], waiting[key], most, key == filling)
    unlisted: Counter[int] = Counter()
    for key in waiting.keys() - parts.keys():
        unlisted[key[0]] += sum(map(_size, waiting[key]))
    others = [worker for worker in range(state.threads) if unlisted[worker] or worker not in dict(listed)]
    own = active[0] if active else None
    for span in _spans(others, own, is_joined=state.threads > MOST_QUEUES):
        title = (
            f"Worker{'s' if len(span) > 1 else ''} {numbers(span)}" if state.threads > 1 else "Other commands"
        )
        count = sum(unlisted[worker] for worker in span)
        if count or state.threads > 1:
            parts[span[0], -1] = Part(title, count, own in span and own not in dict(listed))
    return [parts[key] for key in sorted(parts)]


def _spans(workers: list[int], own: int | None, is_joined: bool) -> list[range]:
    """Join neighbouring workers so that they share a line. The one whose turn it is keeps its own."""
    spans: list[range] = []
    for worker in workers:
        if is_joined and spans and spans[-1].stop == worker and own not in (worker - 1, worker):
            spans[-1] = range(spans[-1].start, worker + 1)
        else:
            spans.append(range(worker, worker + 1))
    return spans


def _concerns(search: Search, entries: list[_Entry]) -> bool:
    return any(map(search.concerns, entries))


def _title(key: _Key, threads: int) -> str:
    worker, round_ = key
    if threads > 1:
        return f"Worker {worker}, round {round_ + 1:,}" if round_ else f"Worker {worker}"
    return "Round 2, from observers" if round_ == 1 else f"Round {round_ + 1:,}"


def _fill(
    part: Part,
    moment: Moment,
    search: Search,
    done: list[_Entry],
    waiting: list[_Entry],
    most: int,
    shows_end: bool,
) -> None:
    """List the start of a queue, or its end if that is where commands are arriving."""
    if search.entities:
        done, shown = [*filter(search.concerns, done)], [*islice(filter(search.concerns, waiting), most)]
    else:
        part.above = max(0, len(waiting) - most) if shows_end else 0
        shown = waiting[part.above : part.above + most]
    part.below = len(waiting) - part.above - len(shown)
    groups, current = part.groups, moment.state.turn
    active_batch = _batch_of(moment, current)
    for entry, status in [(one, "done") for one in done] + [(one, "waiting") for one in shown]:
        entity = entry.entity if isinstance(entry, ev.Command) else 0
        batch = _batch_of(moment, entry.number)
        if not (entity and groups and (groups[-1].entity, groups[-1].batch) == (entity, batch)):
            name = _name(moment, entry)
            groups.append(Group(entity, name, batch, bool(batch) and batch == active_batch))
        groups[-1].items.append(_item(moment, entry, "applying" if entry.number == current else status))


def _name(moment: Moment, entry: _Entry) -> str:
    if isinstance(entry, ev.Command):
        return wording.subject(moment.catalog, entry)
    return f"{len(entry.entities):,} entities"


def _size(entry: _Entry) -> int:
    return len(entry.entities) if isinstance(entry, ev.BulkCommand) else 1


def _batch_of(moment: Moment, number: int) -> int:
    since, first = moment.state.queue.batches.get(number, (0, 0))
    return first if since <= moment.step else 0


def _item(moment: Moment, entry: _Entry, status: str) -> Item:
    catalog, event = moment.catalog, moment.event
    is_named = entry.id == NO_ID or wording.is_resource(catalog, entry.id)  # by its entity
    chip = None if is_named else Chip.of(catalog, entry.id)
    item = Item(entry.number, entry.op, chip, "", wording.at(catalog, entry.system, entry.site), status)
    item.is_new = isinstance(event, ev.Enqueued | ev.BulkEnqueued) and event.command.number == entry.number
    if isinstance(entry, ev.Command) and entry.values:
        item.values = wording.values(catalog, entry.id, entry.values)
    if isinstance(entry, ev.Command) and entry.event:
        item.op = entry.event if entry.op == "other" else f"emit {entry.event} for"
    item.verb = wording.verb(catalog, entry) if item.op == entry.op else item.op
    if isinstance(entry, ev.Command) and entry.written:
        item.note = "value already written"
    if isinstance(entry, ev.Command) and entry.rivals:
        item.note = f"from {' or '.join(map(catalog.system, (entry.system, *entry.rivals)))}"
    outcome = moment.state.queue.outcomes.get(entry.number)
    batch = _batch_of(moment, entry.number)
    if outcome and outcome[0] <= moment.step and outcome[1] != "redundant":
        written = isinstance(entry, ev.Command) and entry.written
        item.is_struck, item.note = True, wording.outcome(*outcome[1:], written)
    elif isinstance(event, ev.ObserverLoop) and status == "done" and entry.round == event.rounds:
        item.is_struck, item.note = True, "dropped: the loop is stopped"
    elif batch and batch != entry.number:
        item.is_spent, item.note = True, f"in the batch of command {batch}"
    return item
