"""Why a system does or does not get an entity, and why a sync point is or is not there."""

from typing import NamedTuple

from .. import events as ev
from ..ecs.pipeline.schedule import queues, reads
from ..events import unpack
from ..events.ids import NO_ID, ids_overlap
from ..narration import narrate, wording
from ..recording.recording import Recording
from ..recording.touched import entities_of
from .facts import added_id, annotation_for, failing_terms, ids_after, ids_of, mentions, term_text


class Reason(NamedTuple):
    text: str
    step: int | None = None  # where to look


def why_entity(recording: Recording, step: int, system: ev.SystemDeclared, entity: int) -> list[Reason]:
    names, state = recording.catalog, recording.state_at(step)
    name = names.exactly(entity)
    if not state.storage.index.is_alive(entity):
        return [Reason(f"{name} is not alive at this step, so no system gets it.")]
    if not any(term.on_entity for term in system.terms):
        return [Reason(f"{system.name}'s query asks for no entity, so it gets none.")]
    ids = ids_of(state.storage, entity)
    asked = {kind for term in system.terms for kind, _ in term.ids}
    if skipped := [names.kind(kind) for kind, _ in ids if kind in names.registry.skipping - asked]:
        return [Reason(f"{system.name} does not get {name}: queries skip {skipped[0]} unless they name it.")]
    failing = failing_terms(system.terms, ids)
    reasons = [
        Reason(
            f"{system.name} does not get {name}: the term {term_text(names, term)} fails, "
            f"because {name} {'has' if term.operator == 'not' else 'lacks'} that."
        )
        for term in failing
    ]
    if not failing:
        verdict = (
            f"gets {name}: every term holds"
            if ids
            else f"does not get {name}: it has no ids, so it is in no table"
        )
        reasons.append(Reason(f"{system.name} {verdict}."))
    pending = [
        command
        for entry in state.waiting
        if entity in entities_of(entry)
        for command in unpack(entry)
        if command.entity == entity
    ]
    landing = (state.sync and recording.outline.section_at(step).first) or recording.outline.neighbour(
        step, "sync", True
    )
    for command in pending:
        if command.id == NO_ID or any(
            mentions(term, added_id(command, names.registry)) for term in system.terms if term.on_entity
        ):
            who = wording.at(names, command.system, command.site)
            text = (
                f"“{wording.action(names, command)}” from {who} is in the queue, "
                f"and lands {_landing(recording, landing)}."
            )
            reasons.append(Reason(text, landing))
    if pending and landing:
        after = recording.state_at(recording.outline.section_at(landing).stop - 1).storage
        promised = ids_after(ids, pending, names.registry)
        will_match = after.index.is_alive(entity) and not failing_terms(system.terms, ids_of(after, entity))
        if will_match == bool(failing):
            reasons.append(
                Reason(
                    f"After that merge, {system.name} will {'get' if failing else 'no longer get'} {name}."
                )
            )
        elif failing and promised is not None and not failing_terms(system.terms, promised):
            reasons.append(
                Reason(f"But a later command undoes it, so even then {system.name} will not get {name}.")
            )
    return reasons


def _landing(recording: Recording, step: int | None) -> str:
    sync = None if step is None else recording.event(step)
    if not isinstance(sync, ev.SyncPoint):
        return "at the next sync point"
    if sync.reader != ev.NO_SYSTEM:
        return f"at the sync point before {recording.catalog.system(sync.reader)}"
    return "at the end of the frame"


def why_sync(recording: Recording, step: int) -> list[Reason]:
    """About the sync point that this step is in, or the gap before the system that it is in."""
    names, outline = recording.catalog, recording.outline
    section = outline.section_at(step)
    opener = section.opener
    if isinstance(opener, ev.SyncPoint):
        return [Reason(narrate(opener, names).caption)]
    if not isinstance(opener, ev.SystemStarted | ev.SystemSkipped):
        return []
    system = names.systems[opener.system]
    since: list[ev.SystemDeclared] = []
    for other in reversed(
        [one for one in outline.of_frames(section.frame, section.frame) if one.first < section.first]
    ):
        if isinstance(other.opener, ev.SyncPoint) and not since:
            return [
                Reason(
                    f"There is a sync point before {system.name}. {narrate(other.opener, names).caption}",
                    other.first,
                )
            ]
        if not isinstance(other.opener, ev.SystemStarted | ev.SystemSkipped):
            break
        since.append(names.systems[other.opener.system])
    if not since:
        return [
            Reason(f"There is no sync point before {system.name}: it comes first, so nothing is queued yet.")
        ]
    announced = [names.id(term.ids[0]) for writer in since for term in writer.terms if queues(term)]
    because = "no system since the last merge announces a change with [out]"
    if announced:
        because = (
            f"it does not read {wording.listed(announced)}, or the system that announces that is inactive"
        )
    reasons = [Reason(f"There is no sync point before {system.name}: {because}.")]
    wanted = [id_ for term in system.terms if reads(term) for id_ in term.ids]
    waiting = recording.state_at(section.first).waiting
    for writer, id_ in dict.fromkeys((entry.system, entry.id) for entry in waiting):
        if any(ids_overlap(id_, one) for one in wanted) and len(reasons) < 4:
            reasons.append(
                Reason(
                    f"Yet {names.system(writer)} has queued changes to {names.id(id_)}, "
                    f"which {system.name} reads. "
                    f"Add {annotation_for(names, id_)} to {names.system(writer)}'s query to get one."
                )
            )
    return reasons
