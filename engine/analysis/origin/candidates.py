"""The systems and observers that could change something: by their source, their deeds or their query."""

from typing import NamedTuple

from ... import events as ev
from ...events.ids import NO_ID, Id
from ...events.terms import Term
from ...query.terms_on_ids import mentions
from ...recording.catalog import Catalog
from ...recording.recording import Recording
from ...recording.touched import entities_of
from ..findings.source.component_use import Change
from ..findings.source.sources import Sources
from ..why import gets
from .authors import author_of, concerns
from .question import Question

_ACTS = ev.with_effect("queues", "writes")


class Candidate(NamedTuple):
    system: ev.SystemDeclared
    is_own: bool  # it would change an entity that its query gives it
    sites: tuple[int, ...] = ()  # of the lines that would


class _Deed(NamedTuple):
    system: int
    op: str  # that of a command, or "write"
    id: Id
    field: str


class Deeds:
    """What each system was seen to do to any entity in some steps, with one example of each."""

    def __init__(self, recording: Recording, steps: range) -> None:
        self.examples: dict[_Deed, int] = {}
        run, system = -1, ev.NO_SYSTEM
        for step, event in recording.scan(steps, _ACTS):
            if isinstance(event, ev.Enqueued | ev.BulkEnqueued):
                command = event.command
                self.examples[_Deed(command.system, command.op, command.id, "")] = step
            elif isinstance(event, ev.CellWritten | ev.ColumnWritten) and event.cause:
                if step - event.cause != run:
                    run = step - event.cause
                    system = getattr(recording.event(run), "system", ev.NO_SYSTEM) if run >= 0 else system
                self.examples[_Deed(system, "write", event.id, event.field)] = step


def candidates(
    recording: Recording, sources: Sources, deeds: Deeds, asked: Question, is_held: bool
) -> list[Candidate]:
    """For a field, those that could write it. For an id, those that could give it or take it away."""
    names, found = recording.catalog, dict[int, Candidate]()
    shown = set()  # the systems whose source shows all that they change
    for system in names.systems:
        if use := sources.component_use(system.site):
            shown |= set() if use.handed_on else {system.system}
            if changes := [one for one in use.changes if _fits(recording, system, one, asked, is_held)]:
                file = system.site - ev.split_site(system.site)[1]
                sites = tuple(file + one.line for one in changes)
                found[system.system] = Candidate(system, all(one.named.is_own for one in changes), sites)
    for deed, step in deeds.examples.items():
        event = recording.event(step)
        if deed.system in (ev.NO_SYSTEM, *found) or not _is_like(names, deed, event, asked, is_held):
            continue
        system, is_own = names.systems[deed.system], True
        if isinstance(event, ev.Enqueued | ev.BulkEnqueued):
            if deed.system in shown:  # so it was a command for some other entity
                continue
            entity = int(next(iter(entities_of(event.command)), 0))
            is_own = bool(system.beyond) or gets(names, recording.rows_at(step), system, entity)
        found[deed.system] = Candidate(system, is_own, author_of(recording, step).sites)
    for system in names.systems:
        if system.system not in shown | found.keys() and asked.id != NO_ID:
            terms = [term for term in system.terms if mentions(term, asked.id) and _may_write(term, asked)]
            if terms:
                found[system.system] = Candidate(system, any(term.on_entity for term in terms))
    return [found[number] for number in sorted(found)]


def _may_write(term: Term, asked: Question) -> bool:
    if term.source not in (0, asked.entity):
        return False
    if asked.field and term.on_entity and term.operator != "not":
        return term.access in ("default", "out", "inout")
    return term.access in ("out", "inout") and (not term.on_entity or term.operator == "not")


def _is_like(names: Catalog, deed: _Deed, event: ev.Event, asked: Question, is_held: bool) -> bool:
    if isinstance(event, ev.Enqueued | ev.BulkEnqueued):
        return deed.id[0] == asked.id[0] and concerns(names, event.command, asked, not is_held)
    return bool(asked.field) and (deed.id, deed.field) == (asked.id, asked.column(names).whole.name)


def _fits(
    recording: Recording, system: ev.SystemDeclared, change: Change, asked: Question, is_held: bool
) -> bool:
    names, named = recording.catalog, change.named.component
    if change.entity not in (None, names.names.get(asked.entity)):
        return False
    if asked.id == NO_ID:
        return is_held and change.verb == "delete"
    kind = names.registry.kinds[asked.id[0]]
    if isinstance(named, int):
        is_meant = any(mentions(term, asked.id) for term in system.terms[named:][:1])
    else:
        is_meant = named == kind.name
    if asked.field:
        return is_meant and change.verb in ("write", "set") and change.field in ("*", asked.field)
    if is_held:
        return is_meant and (change.verb == "remove" or (kind.spec.exclusive and change.verb != "write"))
    return is_meant and change.verb in ("add", "set")
