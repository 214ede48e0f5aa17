"""Why a system does or does not get an entity, and why a sync point is or is not there."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from .. import events as ev
from ..ecs.pipeline.schedule import queues, reads
from ..events import unpack
from ..events.ids import EVERY, NO_ID, ids_overlap
from ..events.registry import Registry
from ..narration import narrate, wording
from ..query.terms_on_ids import matches as query_matches
from ..query.terms_on_ids import mentions
from ..recording.catalog import Catalog
from ..recording.recording import Recording
from ..storage.storage import Storage
from .facts import added_id, annotation_for, ids_after
from .obstacles import where_terms_lie, why_skipped, why_sources_fail, why_terms_fail

_MOST_COMMANDS = 5


class Reason(NamedTuple):
    text: str
    step: int | None = None  # where to look


def why_entity(recording: Recording, step: int, system: ev.SystemDeclared, entity: int) -> list[Reason]:
    """Say whether the query matches at this step, what it did when the system ran, and what will change."""
    names, storage = recording.catalog, recording.state_at(step).storage
    name = names.entity(entity)
    if system.beyond:
        return [Reason(f"{system.name}'s query uses {system.beyond}, so ecstep cannot say whom it gets.")]
    if not any(term.on_entity for term in system.terms):
        return [Reason(f"{system.name}'s query asks for no entity, so it gets none.")]
    if not storage.index.is_alive(entity):
        reasons = [Reason(f"{name} is not alive at this step, so no system gets it.")]
        return reasons + _when_it_ran(recording, step, system, entity, False)
    obstacles = _obstacles(names, storage, system, entity)
    reasons = [Reason(f"{system.name} does not get {name}: {obstacle}.") for obstacle in obstacles]
    sources = where_terms_lie(names, storage, system.terms, storage.ids_of(entity), entity)
    every = wording.period(system)
    timer = [Reason(f"But {system.name} has a timer, and runs only {every}.")] if every else []
    return [
        *(
            reasons
            or [Reason(f"{system.name} gets {name}: every term holds."), *map(Reason, sources), *timer]
        ),
        *_when_it_ran(recording, step, system, entity, not obstacles),
        *_after_the_merge(recording, step, system, entity, not obstacles),
    ]


def gets(names: Catalog, storage: Storage, system: ev.SystemDeclared, entity: int) -> bool:
    return any(term.on_entity for term in system.terms) and not _obstacles(names, storage, system, entity)


def _obstacles(names: Catalog, storage: Storage, system: ev.SystemDeclared, entity: int) -> list[str]:
    """Return what keeps the system's query from matching the entity."""
    if not storage.index.is_alive(entity):
        return ["the entity was not alive"]
    ids = storage.ids_of(entity)
    if skipped := why_skipped(names, system.terms, ids, entity):
        return [skipped]
    failing = why_terms_fail(names, storage, system.terms, ids, entity)
    failing += why_sources_fail(names, storage, system.terms)
    return failing or ([] if ids else ["it has no ids, so it is in no table"])


def _when_it_ran(
    recording: Recording, step: int, system: ev.SystemDeclared, entity: int, matches: bool
) -> list[Reason]:
    """If the system has had its turn in this frame, the answer then may have been another."""
    names, current = recording.catalog, recording.outline.section_at(step)
    turns = [
        one.first
        for one in recording.outline.of_frames(current.frame, current.frame)
        if one.first < current.first
        and isinstance(one.opener, ev.SystemStarted | ev.SystemSkipped)
        and one.opener.system == system.system
        and not (isinstance(one.opener, ev.SystemSkipped) and one.opener.why == "timer")
    ]
    if not turns:
        return []
    obstacles = _obstacles(names, recording.state_at(turns[-1]).storage, system, entity)
    if matches != bool(obstacles):
        return []
    then = f"did not get it then: {obstacles[0]}" if matches else "got it then"
    return [Reason(f"But {system.name} has already had its turn in this frame, and {then}.", turns[-1])]


def _after_the_merge(
    recording: Recording, step: int, system: ev.SystemDeclared, entity: int, matches: bool
) -> list[Reason]:
    names, state, outline = recording.catalog, recording.state_at(step), recording.outline
    if not state.waiting and not state.sync:
        return []
    name = names.entity(entity)
    landing = outline.section_at(step).first if state.sync else outline.neighbour(step, "sync", True)
    pending = [command for entry in state.waiting if (command := _command_for(entry, entity))]
    if state.sync:  # a batch applies commands before their turn
        ids = state.storage.ids_of(entity)
        pending = [] if ids_after(state.storage, ids, pending) == ids else pending
    deciding = [command for command in pending if _may_decide(command, system, names.registry)]
    lands = "lands in this merge" if state.sync else f"lands {_landing(recording, landing)}"
    reasons = [
        Reason(
            f"“{wording.action(names, command)}” from {wording.at(names, command.system, command.site)} "
            f"is in the queue, and {lands}.",
            None if state.sync else landing,
        )
        for command in deciding[:_MOST_COMMANDS]
    ]
    if len(deciding) > _MOST_COMMANDS:
        reasons.append(Reason(f"The queue holds {len(deciding) - _MOST_COMMANDS:,} more of that sort."))
    if landing is None:
        return reasons
    end = outline.section_at(landing).stop - 1
    will_match = not _obstacles(names, recording.state_at(end).storage, system, entity)
    if will_match != matches:
        merge = "this merge" if state.sync else "that merge" if reasons else "the next merge"
        will = "get" if will_match else "no longer get"
        reasons.append(Reason(f"After {merge}, {system.name} will {will} {name}.", None if reasons else end))
    elif deciding and not matches:
        promised = ids_after(state.storage, state.storage.ids_of(entity), pending)
        if promised is not None and query_matches(state.storage, system.terms, promised, entity):
            reasons.append(
                Reason(f"But a later command undoes it, so even then {system.name} will not get {name}.")
            )
    return reasons


def _may_decide(command: ev.Command, system: ev.SystemDeclared, registry: Registry) -> bool:
    """Say whether a command could change whether the system's query matches."""
    if command.op in ev.ANNOUNCEMENTS:
        return False
    if command.id == NO_ID or command.id[0] in (registry.is_a, *registry.skipping):
        return True
    if registry.is_hierarchy(command.id[0]) and any(term.up == "ChildOf" for term in system.terms):
        return not command.written
    id_ = added_id(command, registry)
    if id_[0] == registry.parent:  # a remove, which takes the ChildOf pair along
        ids = [id_, (registry.child_of, EVERY)]
    else:  # a new target of an exclusive relationship replaces the old one
        replaces = command.op != "remove" and registry.kinds[id_[0]].spec.exclusive
        ids = [command.id, (id_[0], EVERY) if replaces else id_]
    terms = [term for term in system.terms if term.on_entity and term.operator != "optional"]
    return not command.written and any(mentions(term, one) for term in terms for one in ids)


def _command_for(entry: ev.Command | ev.BulkCommand, entity: int) -> ev.Command | None:
    """Return the part of a queue's entry that is for this entity, without unpacking a whole Selection."""
    if isinstance(entry, ev.Command):
        return entry if entry.entity == entity else None
    rows = np.flatnonzero(entry.entities == entity)[:1]
    if not len(rows):
        return None
    values = {name: value[rows] if value.ndim else value for name, value in entry.values.items()}
    written = entry.written[rows] if len(entry.written) else entry.written
    return unpack(replace(entry, entities=entry.entities[rows], values=values, written=written))[0]


def _landing(recording: Recording, step: int | None) -> str:
    sync = None if step is None else recording.event(step)
    if not isinstance(sync, ev.SyncPoint):
        return "at the next sync point"
    if sync.reader != ev.NO_SYSTEM:
        return f"at the sync point before {recording.catalog.system(sync.reader)}"
    return "at the next sync point" if sync.why == "unrecorded" else "at the end of the frame"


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
    because = "no system since the last merge announces its commands with a term such as [out] A()"
    if announced:
        because = (
            f"it does not read {wording.listed(announced)}, or the system that announces that is inactive"
        )
    reasons = [Reason(f"There is no sync point before {system.name}: {because}.")]
    wanted = [id_ for term in system.terms if reads(term) for id_ in term.ids]
    waiting = recording.state_at(section.first).waiting
    for writer, id_ in dict.fromkeys(
        (entry.system, entry.id) for entry in waiting if entry.op not in ev.ANNOUNCEMENTS
    ):
        if any(ids_overlap(id_, one) for one in wanted) and len(reasons) < 4:
            reasons.append(
                Reason(
                    f"Yet {names.system(writer)} has queued changes to {names.id(id_)}, "
                    f"which {system.name} reads. "
                    f"Add {annotation_for(names, id_)} to {names.system(writer)}'s query to get one."
                )
            )
    return reasons
