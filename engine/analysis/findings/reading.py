"""Who reads a field in a frame. A read of a system's own columns is no step, so that goes by its query."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from msgspec.structs import replace

from ... import events as ev
from ...events.fields import Array
from ...events.ids import Id
from ...events.terms import Term
from ...query.terms_on_ids import mentions
from ...recording.catalog import Catalog
from ...recording.sections import Section
from ...recording.touched import Entities
from .field_access import access_of
from .frame import Act, Frame
from .source.sources import Sources

Certainty: TypeAlias = Literal["no", "perhaps", "yes"]
_TRACED: set[type[ev.Event]] = {ev.ValueRead, ev.ColumnRead}


class Reading(NamedTuple):
    act: Act
    entities: Entities | None  # None if they are not known
    is_sure: bool
    is_own: bool = False  # each row reads its own value


def reads(names: Catalog, sources: Sources, system: int, term: Term, id_: Id, field: str) -> Certainty:
    """Say whether the system reads the field through this term. The source counts for more than the query."""
    if term.operator == "not" or term.access in ("none", "filter") or not mentions(term, id_):
        return "no"
    access = access_of(names, sources, names.systems[system], id_)
    if field in access.reads:
        return "yes"
    if access.is_complete or term.access == "out":
        return "no"
    return "perhaps" if term.access == "default" else "yes"


class Readers:
    """One check's questions. It remembers what the queries and the source have said."""

    def __init__(self, names: Catalog, sources: Sources) -> None:
        self._names, self._sources = names, sources
        self._known: dict[tuple[int, Id, str], dict[Term, Certainty]] = {}

    def terms(self, system: int, id_: Id, field: str) -> dict[Term, Certainty]:
        """Return the terms through which it may read the field."""
        if (key := (system, id_, field)) not in self._known:
            self._known[key] = {
                term: certainty
                for term in self._names.systems[system].terms
                if term.on_entity or term.source
                if (certainty := reads(self._names, self._sources, system, term, id_, field)) != "no"
            }
        return self._known[key]

    def readings(self, frame: Frame, section: Section, id_: Id, field: str) -> Iterator[Reading]:
        if isinstance(section.opener, ev.SystemStarted):
            yield from self._by_query(frame, section, id_, field)
        for act in frame.acts_of[section.first]:
            match act.event:
                case ev.Read(verb="get") as read if read.id == id_:
                    used = self._sources.fields_used(read.site)
                    if used is None or field in used:
                        yield Reading(act, (read.entity,), True)
                case ev.Read(verb="columns") as read if read.id == id_:
                    table = frame.storage_at(act).tables.get(read.table)
                    named = self._sources.attributes_near(read.site) or ()
                    yield Reading(act, table.entities[: table.count] if table else None, field in named)
                case ev.Read(verb="more"):
                    yield Reading(act, None, False)
        if self._names.spec(id_).store:  # these are read without a query, but in steps
            for step, event in frame.recording.scan(range(section.first, section.stop), _TRACED):
                if isinstance(event, ev.ValueRead | ev.ColumnRead) and (event.id, event.field) == (
                    id_,
                    field,
                ):
                    yield Reading(replace(frame.start_of(section), step=step), None, False)

    def _by_query(self, frame: Frame, section: Section, id_: Id, field: str) -> Iterator[Reading]:
        system = section.system
        terms = self.terms(system, id_, field)
        own = [certainty for term, certainty in terms.items() if term.on_entity and term.own]
        if self._names.systems[system].beyond:
            yield Reading(frame.start_of(section), None, False)
        for act in frame.callbacks(section) if own else ():
            yield Reading(act, frame.own_rows(act), "yes" in own, True)
        for act, term in frame.shared_fields.get(section.first, ()) if terms else ():
            if term in terms and isinstance(act.event, ev.Read):
                yield Reading(act, (act.event.entity,), terms[term] == "yes")


def as_array(entities: Entities) -> Array:
    return np.asarray(entities, ev.ENTITY)
