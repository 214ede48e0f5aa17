"""command-lost: an add or set comes to nothing, or kills its entity, because of a delete."""

from functools import partial

from .. import events as ev
from ..commands.direct import target_of
from ..trace import wording
from ..trace.outline import Section
from ..trace.recording import Recording
from .finding import Findings

_CURE = (
    "Queue the delete last, or merge it first: add [out] *() to the deleter's query, then check is_alive()."
)


def lost_commands(recording: Recording, section: Section, findings: Findings) -> None:
    for step, event in enumerate(recording.events(section.first, section.stop), section.first):
        for command, why, count in _losses(recording, step, event):
            if command.op in ("add", "set") and why != "cycle":
                findings.add(
                    "command-lost",
                    (command.site, why),
                    step,
                    partial(_words, recording, step, command, why),
                    count,
                )


def _losses(recording: Recording, step: int, event: ev.Event) -> list[tuple[ev.Command, str, int]]:
    match event:
        case ev.CommandDropped():
            return [(event.command, event.why, 1)]
        case ev.BatchFolded() if dead := {number for number, fate, _ in event.fates if fate == "target-dead"}:
            entries = recording.state_at(step).queue.entries
            return [(c, "target-dead", 1) for c in entries if isinstance(c, ev.Command) and c.number in dead]
        case ev.BulkApplied() if event.dead:
            state = recording.state_at(step)
            bulk = state.queue.entries[state.taken - 1]
            assert isinstance(bulk, ev.BulkCommand)
            first = int(bulk.entities[state.storage.index.are_alive(bulk.entities).argmin()])
            return [
                (
                    ev.Command(0, bulk.op, first, bulk.id, None, False, bulk.system, bulk.site),
                    "entity-dead",
                    event.dead,
                )
            ]
    return []


def _words(recording: Recording, step: int, command: ev.Command, why: str) -> tuple[str, str]:
    names = recording.catalog
    dead = command.entity if why == "entity-dead" else target_of(command.id, command.values)
    result = f"deletes {names.entity(command.entity)} instead" if why == "dies-with-target" else "is dropped"
    what = (
        f"“{wording.action(names, command)}” for {names.entity(command.entity)}, from "
        f"{wording.at(names, command.system, command.site)}, {result}: {_death(recording, step, dead)}."
    )
    return what, _CURE


def _death(recording: Recording, before: int, entity: int) -> str:
    names = recording.catalog
    for step in range(before, recording.first_step, -1):
        event = recording.event(step)
        if (isinstance(event, ev.EntityDeleted) and event.entity == entity) or (
            isinstance(event, ev.EntitiesDeleted) and entity in event.entities
        ):
            state = recording.state_at(step)
            cause = state.queue.entries[state.taken - 1] if state.taken else None
            deleter = wording.at(names, cause.system if cause else state.system, event.site)
            if not event.cascade_from:
                return f"{deleter} deleted {names.entity(entity)} first"
            top = cause.entity if isinstance(cause, ev.Command) else event.cascade_from
            through = f", through {names.entity(event.cascade_from)}" if top != event.cascade_from else ""
            return (
                f"{deleter} deleted {names.entity(top)} first, "
                f"and the cascade took {names.entity(entity)}{through}"
            )
    return f"{names.entity(entity)} was deleted before the first step that is held"
