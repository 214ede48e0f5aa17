"""What an entity's queued commands mean for the systems that look for it."""

from collections.abc import Sequence

from ... import events as ev
from ...events.ids import Id
from ...events.registry import Registry
from ...events.terms import Term
from ...query.terms_on_ids import failing_terms, mentions
from ...recording.catalog import Catalog
from ..facts import added_id, ids_after


def gives(command: ev.Command, term: Term, registry: Registry) -> Id | None:
    """Return the id by which the command would satisfy the term, if it would."""
    ids = (command.id, added_id(command, registry)) if command.op in ("add", "set") else ()
    return next((id_ for id_ in ids if mentions(term, id_)), None)


def awaited(
    terms: Sequence[Term], ids: frozenset[Id], waiting: list[ev.Command], registry: Registry
) -> list[tuple[ev.Command, Term]]:
    """If a query misses the entity only because adds are still queued, return those with their terms."""
    lacking = [term for term in failing_terms(terms, ids) if term.operator == "and"] if waiting else []
    if not lacking or (then := ids_after(ids, waiting, registry)) is None or failing_terms(terms, then):
        return []
    return [(command, term) for command in waiting for term in lacking if gives(command, term, registry)]


def changes_state(names: Catalog, system: int, ids: frozenset[Id], commands: list[ev.Command]) -> bool:
    """Say whether the system takes away an id that its own query needs, as a state machine does."""
    then = ids_after(ids, [one for one in commands if one.system == system], names.registry)
    needed = [term for term in names.systems[system].terms if term.on_entity and term.operator == "and"]
    return then is not None and any(mentions(term, id_) for id_ in ids - then for term in needed)
