"""Whose code is behind a step: the system that made it, or that queued the command which led to it."""

from collections.abc import Iterator

from ... import events as ev
from ...events.ids import NO_ID, ids_overlap
from ...events.registry import Registry
from ...recording.catalog import Catalog
from ...recording.recording import Recording
from ..facts import added_id
from ..history import as_stored, is_same
from ..reasons import command_for
from .question import Act, Doubt, Question
from .touches import Touch, touches

RUNS = ev.CallbackStarted | ev.ObserverStarted | ev.SystemStarted
QUEUES = frozenset(ev.with_effect("queues"))


def _chain(recording: Recording, step: int | None) -> Iterator[tuple[int, ev.Event]]:
    while step is not None:
        yield step, recording.event(step)
        step = recording.cause_of(step)


def author_of(recording: Recording, step: int, entity: int = 0) -> Act:
    """Follow the step's causes back to a program's code."""
    acted, site, doubt = step, recording.event(step).site, Act._field_defaults["doubt"]
    system = ev.NO_SYSTEM
    for at, event in _chain(recording, step):
        if isinstance(event, ev.Unexplained):
            return Act(ev.NO_SYSTEM, (), step, None, entity, "unseen")
        if isinstance(event, RUNS) and at < step:
            if system not in (ev.NO_SYSTEM, event.system):
                break
            return Act(event.system, (site,), acted, at, entity, doubt)
        if isinstance(event, ev.Enqueued | ev.BulkEnqueued):
            acted, system, site = at, event.command.system, event.command.site
            doubt = _doubt(recording.catalog, event.command)
        elif isinstance(event, ev.SyncPoint) and acted == step and system == ev.NO_SYSTEM:
            return Act(ev.NO_SYSTEM, (), step, None, entity, "unseen")
    return Act(system, (site,), acted, None, entity, doubt)


def _doubt(names: Catalog, command: ev.Command | ev.BulkCommand) -> Doubt:
    if getattr(command, "rivals", ()):
        return "inferred"
    return "" if names.holds("commands") else "effect" if names.holds("access") else "inferred"


def toucher(recording: Recording, asked: Question, touch: Touch) -> Act:
    """Where commands have their turn together, a step's cause is only the first of them."""
    for _, event in _chain(recording, touch.step):
        if isinstance(event, ev.BatchGathered | ev.QueueSwept | ev.SyncPoint):
            if (queued := _command_behind(recording, asked, touch, event)) is not None:
                return author_of(recording, queued, asked.entity)
            break
        if isinstance(event, RUNS | ev.Enqueued | ev.BulkEnqueued | ev.Unexplained):
            break
    return author_of(recording, touch.step, asked.entity)


def _command_behind(recording: Recording, asked: Question, touch: Touch, turn: ev.Event) -> int | None:
    queue, names = recording.state_at(touch.step).queue, recording.catalog
    members = turn.members if isinstance(turn, ev.BatchGathered) else None
    found: list[tuple[bool, int]] = []
    for step, event in recording.scan(range(queue.first_step, touch.step), QUEUES):
        assert isinstance(event, ev.Enqueued | ev.BulkEnqueued)
        command = command_for(event.command, asked.entity)
        if not command or (members and isinstance(event, ev.Enqueued) and command.number not in members):
            continue
        if touch.what == "write" and command.id == asked.id:
            column = asked.column(names)
            value = (command.values or {}).get(column.whole.name)
            if value is not None and is_same(column.pick(as_stored(column.whole, value)), touch.new):
                found.append((False, -step))
        elif _may_change(names.registry, command, asked, touch.what != "loss"):
            found.append((added_id(command, names.registry) != asked.id, step))
    return abs(min(found)[1]) if found else None


def queued_in(recording: Recording, steps: range) -> Iterator[ev.Command | ev.BulkCommand]:
    events = (event for _, event in recording.scan(steps, QUEUES))
    return (one.command for one in events if isinstance(one, ev.Enqueued | ev.BulkEnqueued))


def has_acted(recording: Recording, asked: Question, is_held: bool, steps: range) -> bool:
    """Say whether these steps touch the thing, or queue a command that would."""
    commands = filter(None, (command_for(entry, asked.entity) for entry in queued_in(recording, steps)))
    return any(touches(recording, asked, steps)) or any(
        concerns(recording.catalog, command, asked, not is_held) for command in commands
    )


def concerns(names: Catalog, command: ev.Command | ev.BulkCommand, asked: Question, gives: bool) -> bool:
    """Say whether such a command could write the field, or else give the id or take it away."""
    if asked.field:
        return command.id == asked.id and asked.column(names).whole.name in (command.values or ())
    return _may_change(names.registry, command, asked, gives)


def _may_change(
    registry: Registry, command: ev.Command | ev.BulkCommand, asked: Question, gives: bool
) -> bool:
    if asked.id == NO_ID or command.id == NO_ID:
        return not gives and command.op in (("delete",) if asked.id == NO_ID else ("delete", "clear"))
    id_ = (registry.child_of, -1) if command.id[0] == registry.parent != asked.id[0] else command.id
    if command.op == "remove":
        return not gives and ids_overlap(id_, asked.id)
    if command.op not in ("add", "set"):
        return False
    if gives:
        return ids_overlap(id_, asked.id) or id_[0] == registry.is_a
    return id_[0] == asked.id[0] and id_ != asked.id and registry.kinds[id_[0]].spec.exclusive
