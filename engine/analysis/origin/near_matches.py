"""The entities that a query matches at another time than the one that counts, or nearly matches."""

from collections.abc import Iterator
from itertools import islice

from ... import events as ev
from ...events.ids import ids_overlap
from ...events.terms import Term
from ...query.terms_on_ids import failing_terms, matches
from ...recording.recording import Recording
from ...storage.storage import Storage

_CHANGES_IDS = ev.with_effect("changes ids")
_MOST_STEPS_TRIED = 20


def newly_matching(
    recording: Recording, terms: tuple[Term, ...], steps: range, forward: bool
) -> Iterator[tuple[int, int]]:
    """Yield steps at which an entity gains or loses one of the terms' ids, and then matches."""
    wanted = [id_ for term in terms if term.on_entity for id_ in term.ids]
    changes = (
        (step, int(event.subjects[0]))
        for step, event in recording.scan(steps, _CHANGES_IDS, forward)
        if len(event.subjects) and not len(event.deleted)
        if any(ids_overlap(one, other) for one in recording.touched(step).ids for other in wanted)
    )
    for step, entity in islice(changes, _MOST_STEPS_TRIED):
        storage = recording.rows_at(step)
        if matches(storage, terms, storage.ids_of(entity), entity):
            yield step, entity


def lacking_least(storage: Storage, terms: tuple[Term, ...]) -> int:
    """Return an entity that has some of the ids that the terms ask for, or 0."""
    wanted = [term for term in terms if term.on_entity and term.operator == "and"]
    firsts = [table.entities.item(0) for table in storage.tables.values() if table.count]
    lacks = [(len(failing_terms(storage, wanted, storage.ids_of(one), one)), one) for one in firsts]
    count, entity = min(lacks, default=(0, 0))
    return entity if count < len(wanted) else 0
