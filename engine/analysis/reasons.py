"""What the answers of Why are made of, and the waiting commands that may decide them."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from .. import events as ev
from ..events import unpack
from ..events.ids import EVERY, NO_ID
from ..events.registry import Registry
from ..events.terms import Term
from ..query.terms_on_ids import mentions
from ..recording.recording import Recording
from .facts import added_id

NO_REASON = "ecstep has no reason for that"


class Reason(NamedTuple):
    text: str
    step: int | None = None  # where to look


def may_decide(command: ev.Command, terms: tuple[Term, ...], registry: Registry) -> bool:
    """Say whether a command could change whether the query matches."""
    if command.op in ev.ANNOUNCEMENTS:
        return False
    if command.id == NO_ID or command.id[0] in (registry.is_a, *registry.skipping):
        return True
    if registry.is_hierarchy(command.id[0]) and any(term.up == "ChildOf" for term in terms):
        return not command.written
    id_ = added_id(command, registry)
    if id_[0] == registry.parent:  # a remove, which takes the ChildOf pair along
        ids = [id_, (registry.child_of, EVERY)]
    else:  # a new target of an exclusive relationship replaces the old one
        replaces = command.op != "remove" and registry.kinds[id_[0]].spec.exclusive
        ids = [command.id, (id_[0], EVERY) if replaces else id_]
    terms = tuple(term for term in terms if term.on_entity and term.operator != "optional")
    if any(term.toggle == command.id for term in terms):
        return True
    return not command.written and any(mentions(term, one) for term in terms for one in ids)


def command_for(entry: ev.Command | ev.BulkCommand, entity: int) -> ev.Command | None:
    """Return the part of a queue's entry that is for this entity, without unpacking a whole Selection."""
    if isinstance(entry, ev.Command):
        return entry if entry.entity == entity else None
    rows = np.flatnonzero(entry.entities == entity)[:1]
    if not len(rows):
        return None
    values = {name: value[rows] if value.ndim else value for name, value in entry.values.items()}
    written = entry.written[rows] if len(entry.written) else entry.written
    return unpack(replace(entry, entities=entry.entities[rows], values=values, written=written))[0]


def sync_place(recording: Recording, step: int | None) -> str:
    """Such as "at the sync point before bury"."""
    sync, names = None if step is None else recording.event(step), recording.catalog
    if step is None or not isinstance(sync, ev.SyncPoint):
        return "at the next sync point"
    if sync.reader != ev.NO_SYSTEM:
        return f"at the sync point before {names.system(sync.reader)}"
    if sync.why == "frame-end":
        return "at the end of the frame"
    if sync.why == "after-immediate":
        return f"at the sync point after {names.system(sync.writer)}"
    last = recording.outline.neighbour(step, "system", False)
    if sync.why == "phase-end" and last is not None:
        return f"at the end of {names.systems[recording.outline.section_at(last).system].phase}"
    return "at the next sync point"
