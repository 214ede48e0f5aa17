"""Commands and writes that do not have the effect that they were meant to have."""

from collections.abc import Iterator

from ... import events as ev
from ...events.ids import NO_ID
from ...narration import wording
from ...recording.recording import Recording
from .authors import concerns
from .question import Act, Entry, Question, frame_name, frame_steps
from .sentences import subject

_MOST_COMMANDS = 3
_FATES = {
    "cancelled": "a later command cancels it",
    "overwritten": "a later command overwrites it",
    "target-dead": "its target is dead",
    "dies-with-target": "its target is dead",
    "entity-dead": "that entity is dead by its turn",
    "cycle": "it would close a cycle",
}


def lost_commands(recording: Recording, asked: Question, near: range, changed_at: int) -> list[Entry]:
    """Return those that would have changed it, from the frame of its last change on."""
    names, is_held = recording.catalog, asked.holds(recording.rows_at(asked.step))
    steps = range(frame_steps(recording, max(changed_at, near.start)).start, near.stop)
    found: dict[int, Entry] = {}
    for step, command, fate in _fates(recording, asked.entity, steps):
        is_too_late = asked.id == NO_ID and fate == "entity-dead" and command.op != "delete"
        if command.site in found or not (is_too_late or concerns(names, command, asked, not is_held)):
            continue
        why = _FATES.get(fate)
        if not why and not asked.field and command.id == asked.id and step < changed_at:
            why = "that changes no id then, and the opposite happens later"
        if why:
            act = Act(command.system, (command.site,), step)
            queues = f"queues “{wording.action(names, command)}” for {names.entity(asked.entity)}"
            text = f"{subject(names, act)} {queues} in {frame_name(recording, step)}, but {why}."
            found[command.site] = Entry("lost", text, step, act.systems, distance=0.5)
    return [*found.values()][:_MOST_COMMANDS]


def _fates(recording: Recording, entity: int, steps: range) -> Iterator[tuple[int, ev.Command, str]]:
    """Yield the entity's commands that have no effect, the latest first."""
    for step, event in recording.scan(steps, {ev.CommandApplied, ev.BatchFolded, ev.CommandDropped}, False):
        if isinstance(event, ev.CommandDropped) and event.command.entity == entity:
            yield step, event.command, event.why
        elif isinstance(event, ev.CommandApplied) and event.command.entity == entity and event.idle:
            yield step, event.command, "redundant"
        elif isinstance(event, ev.BatchFolded) and event.entity == entity:
            fates = {number: fate for number, fate, _ in event.fates if fate != "folded"}
            for entry in recording.state_at(step).queue.entries if fates else ():
                if isinstance(entry, ev.Command) and entry.entity == entity and entry.number in fates:
                    yield step, entry, fates[entry.number]


def row_meant(recording: Recording, step: int, act: Act) -> int:
    """Return the entity that a loop is at, if this step writes its row after another has taken that."""
    write = recording.event(step)
    if act.run is None or not isinstance(write, ev.CellWritten):
        return 0
    for _, event in recording.scan(range(act.run, step), {ev.RowReached}, False):
        assert isinstance(event, ev.RowReached)
        is_taken = (event.table, event.row) == (write.store, write.row) and event.entity != write.entity
        return event.entity if is_taken else 0
    return 0


def stray_writes(recording: Recording, asked: Question, act: Act) -> Iterator[Entry]:
    """Yield the write, if there is one, that goes to the entity's row after it has left."""
    names = recording.catalog
    for step, event in recording.scan(range(act.run or act.step, act.step), {ev.CellWritten}):
        assert isinstance(event, ev.CellWritten)
        if (event.id, event.field) == asked[2:] and row_meant(recording, step, act) == asked.entity:
            who, name = subject(names, act._replace(sites=(event.site,))), names.entity(asked.entity)
            taker = "nobody" if event.lost else names.entity(event.entity)
            text = f"{who} writes {name}'s row after {name} has left it, and the write reaches {taker}."
            yield Entry("lost", text, step, act.systems, distance=0.25)
            return
