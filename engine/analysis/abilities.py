"""What a system was able to touch in each of its runs, where a recording holds "access" and "ordering"."""

from collections.abc import Iterator
from typing import NamedTuple

from .. import events as ev
from ..events.ids import Id, IdPattern, Kind, ids_overlap
from ..events.terms import Term
from ..narration import access_facts, say, wording
from ..narration.dialect import dialect
from ..query.access import writable
from ..query.terms_on_ids import failing_terms
from ..recording.catalog import Catalog
from ..recording.recording import Recording
from ..recording.sections import Section
from ..storage.storage import Storage
from .field_names import whole_value
from .obstacles import why_skipped
from .reach import near_start
from .turns import Turn, why_cut_short


class SystemRun(NamedTuple):
    """One turn of a system. It has more sections if it goes on after phases that it has run itself."""

    sections: list[Section]

    @property
    def first(self) -> int:
        return self.sections[0].first

    @property
    def skip(self) -> ev.SystemSkipped | None:
        opener = self.sections[0].opener
        return opener if isinstance(opener, ev.SystemSkipped) else None

    def steps(self) -> Iterator[range]:
        return (range(one.first, one.stop) for one in self.sections)

    def calls(self, recording: Recording) -> list[tuple[int, ev.CallbackStarted]]:
        found = recording.scan(next(self.steps()), {ev.CallbackStarted})
        return [(step, call) for step, call in found if isinstance(call, ev.CallbackStarted)]

    def queries_with(self, recording: Recording, entity: int) -> dict[int, int]:
        """Return the queries that were able to get the entity, each with the step that shows it."""
        if not (calls := self.calls(recording)):
            return {}
        storage = recording.rows_at(calls[0][0])
        table = storage.table_of(entity).id if storage.index.is_alive(entity) else None
        return {call.query: step for step, call in calls if call.table == table}


def runs_in(recording: Recording, frame: int, system: int) -> list[SystemRun]:
    runs: list[SystemRun] = []
    for section in recording.outline.of_frames(frame, frame):
        if section.system == system:
            if runs and isinstance(section.opener, ev.SystemStarted) and section.opener.resumed:
                runs[-1].sections.append(section)
            else:
                runs.append(SystemRun([section]))
    return runs


def run_near(runs: list[SystemRun], step: int) -> SystemRun:
    """Return the last that has begun by this step, or else the first."""
    return next((one for one in reversed(runs) if one.first <= step), runs[0])


def last_start(recording: Recording, step: int, system: int) -> Section | None:
    """Return where the system last started before this step, if that is not far."""
    sections = recording.outline.sections(range(near_start(recording, step), step), forward=False)
    starts = (one for one in sections if isinstance(one.opener, ev.SystemStarted) and not one.opener.resumed)
    return next((one for one in starts if one.system == system), None)


# Access


def has_whole_world(system: ev.SystemDeclared) -> bool:
    return bool(system.any_access) and (system.immediate or not system.query)


def queries_of(system: ev.SystemDeclared) -> tuple[tuple[Term, ...], ...]:
    """A query may have no terms, so only its text tells it from none."""
    return system.queries if any(system.queries) or (system.query and not has_whole_world(system)) else ()


def can_write(terms: tuple[Term, ...], id_: IdPattern) -> bool:
    return any(ids_overlap(one, id_) for one in writable(terms))


def resource_of(storage: Storage, entity: int) -> Id | None:
    """Return the resource that this entity is there to hold."""
    ids = storage.ids_of(entity) if storage.index.is_alive(entity) else ()
    return next((one for one in ids if storage.registry.kinds[one[0]].spec.is_resource), None)


def absent_resource(names: Catalog, storage: Storage, entity: int) -> Kind | None:
    """Without its resource, an entity keeps only that one's name, and the id that marks such entities."""
    kind = names.registry.by_name.get(names.names.get(entity, ""))
    is_bare = not storage.index.is_alive(entity) or len(storage.ids_of(entity)) <= 1
    return kind if kind and kind.spec.is_resource and is_bare and not holder_of(storage, kind.id) else None


def is_engines_resource(names: Catalog, id_: IdPattern) -> bool:
    return wording.is_resource(names, id_) and names.spec(id_).of_engine


def holder_of(storage: Storage, id_: Id) -> int:
    """Return the entity that holds a resource, or 0."""
    return next((one.entities.item(0) for one in storage.tables.values() if one.count and id_ in one.ids), 0)


def query_name(names: Catalog, system: ev.SystemDeclared, query: int) -> str:
    return say(access_facts.QueryName(system.system, query), names)


class Obstacles(NamedTuple):
    """What keeps a query from matching an entity."""

    text: str = ""
    terms: int = 0  # how many fail


def query_obstacles(names: Catalog, storage: Storage, terms: tuple[Term, ...], entity: int) -> Obstacles:
    name = names.entity(entity)
    if not storage.index.is_alive(entity):
        return Obstacles(f"{name} is not alive", 1)
    ids = storage.ids_of(entity)
    if skipped := why_skipped(names, terms, ids, entity):
        return Obstacles(skipped.rstrip("."), 1)
    failing, labels = [*failing_terms(storage, terms, ids, entity)], dict[str, list[str]]()
    for term in failing:
        verb = "has" if term.operator == "not" else "has none of" if term.ids[1:] else "lacks"
        labels.setdefault(verb, []).extend(map(names.id, term.ids))
    text = ", and ".join(f"{verb} {wording.listed(some, 5)}" for verb, some in labels.items())
    return Obstacles(text and f"{name} {text}", len(failing))


# Why a system does not run


def why_no_run(recording: Recording, frame: int, system: ev.SystemDeclared) -> str:
    """It has no step in this frame. The text goes on from a colon, and has no full stop."""
    sections = recording.outline.of_frames(frame, frame)
    ordered = recording.catalog.orderings.get(system.phase)
    phase = f"its {dialect(recording.catalog).phase} {system.phase}"
    is_run = bool(ordered and not set(ordered.order).isdisjoint(one.system for one in sections))
    cut = why_cut_short(recording, Turn(sections[0], None))
    if is_run:
        return cut or f"it is not part of {phase} then"
    return cut or f"{phase} does not run"


def why_run_is_skipped(names: Catalog, skip: ev.SystemSkipped) -> str:
    if skip.why == "condition":
        return (
            f"its condition {skip.reason} is false"
            if skip.reason
            else "it is skipped, for no recorded reason"
        )
    if skip.why == "parameter":
        return f"it is skipped. {skip.reason or 'One of its parameters is not available'}".rstrip(". ")
    return f"its {dialect(names).phase} {names.systems[skip.system].phase} does not run"


def resources_behind(names: Catalog, skip: ev.SystemSkipped) -> list[Kind]:
    """Return the resources that the false condition looks at."""
    lines = say(access_facts.ConditionReads(skip.reason), names) if skip.why == "condition" else ""
    return [kind for name in lines.splitlines() if (kind := names.registry.by_name.get(name))]


def state_behind(recording: Recording, skip: ev.SystemSkipped, step: int) -> str:
    """Return a sentence on each of those resources, or ""."""
    sentences = (_state_of(recording, kind, step) for kind in resources_behind(recording.catalog, skip))
    return " ".join(filter(None, sentences))


def _state_of(recording: Recording, kind: Kind, step: int) -> str:
    names = recording.catalog
    storage, field = recording.state_at(step).storage, whole_value(kind, "")
    if not (holder := holder_of(storage, kind.id)):
        return f"The resource {kind.name} does not exist then."
    if not field:
        return ""
    value = storage.read(holder, kind.id)[field.name]
    return f"{kind.name} is {wording.field_value(names, kind.id, field.name, value)} then."
