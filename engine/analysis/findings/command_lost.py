"""command-lost: an add or set comes to nothing, or kills its entity, because of a delete."""

from functools import partial

from ... import events as ev
from ...narration import wording
from ...recording.outline import Section
from ...recording.recording import Recording
from ...recording.state import State
from ...recording.touched import entities_of
from .finding import Findings


def lost_commands(recording: Recording, section: Section, findings: Findings) -> None:
    for step, event in enumerate(recording.events(section.first, section.stop), section.first):
        for command, why, count in _losses(recording, step, event):
            if command.op in ("add", "set") and why != "cycle":
                findings.add(
                    "command-lost",
                    (command.system, command.site, why),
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
                    ev.Command(bulk.number, bulk.op, first, bulk.id, bulk.system, bulk.site),
                    "entity-dead",
                    event.dead,
                )
            ]
    return []


def _words(recording: Recording, step: int, command: ev.Command, why: str) -> tuple[str, str]:
    names = recording.catalog
    dead = command.entity if why == "entity-dead" else names.registry.target_of(command.id, command.values)
    result = f"deletes {names.exactly(command.entity)} instead" if why == "dies-with-target" else "is dropped"
    death, deleter = _death(recording, step, dead)
    what = (
        f"“{wording.action(names, command)}” for {names.exactly(command.entity)}, from "
        f"{wording.at(names, command.system, command.site)}, {result}: {death}."
    )
    check = f"check is_alive() on {names.exactly(dead)} first"
    if deleter == ev.NO_SYSTEM or not command.number:  # it was dead already when the command was made
        return what, f"In {names.system(command.system)}, {check}."
    if deleter == command.system:
        return what, "Skip what this system has just deleted: is_alive() stays true until the merge."
    return what, (
        f"Add [out] *() to {names.system(deleter)}'s query and [in] *() to {names.system(command.system)}'s, "
        f"so that the delete is merged in time, and {check}."
    )


def _delete_taken(state: State, entity: int) -> ev.Command | ev.BulkCommand | None:
    """Return the command whose turn it is. In a stretch of a long queue, that is the entity's own delete."""
    taken = state.queue.entries[: state.taken]
    if state.turn or not taken:
        return taken[-1] if taken else None
    return next((one for one in taken if one.op == "delete" and entity in entities_of(one)), None)


def _death(recording: Recording, before: int, entity: int) -> tuple[str, int]:
    """How it died, and the system that queued its delete if that was in the merge under way."""
    names = recording.catalog
    for step in range(before, recording.first_step, -1):
        event = recording.event(step)
        if not isinstance(event, ev.EntityDeleted | ev.EntitiesDeleted | ev.RowsMoved):
            continue
        if entity not in recording.touched(step).deleted:
            continue
        state = recording.state_at(step)
        cascade_from = 0 if isinstance(event, ev.RowsMoved) else event.cascade_from
        cause = _delete_taken(state, entity)
        who = (
            wording.at(names, cause.system, cause.site)
            if cause
            else wording.at(names, state.system, event.site)
        )
        top = (cause.entity if isinstance(cause, ev.Command) else cascade_from) if cascade_from else entity
        text = f"{who} deleted {names.exactly(top)} first"
        if cascade_from:
            through = f", through {names.exactly(cascade_from)}" if top != cascade_from else ""
            text += f", and the cascade took {names.exactly(entity)}{through}"
        in_this_merge = step >= recording.outline.section_at(before).first
        return text, cause.system if cause and in_this_merge else ev.NO_SYSTEM
    return f"{names.exactly(entity)} was deleted before the first step that is held", ev.NO_SYSTEM
