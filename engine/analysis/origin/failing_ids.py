"""The ids that keep a query from matching an entity, each as a question for Origin."""

from collections.abc import Iterator

from ...events.ids import EVERY
from ...events.terms import Term
from ...query.terms_on_ids import ancestors, failing_singletons, failing_terms, find, skipped_ids
from ...storage.storage import Storage
from .question import Question


def failing_ids(storage: Storage, step: int, terms: tuple[Term, ...], entity: int) -> Iterator[Question]:
    """Without an entity, only the terms with a fixed source count."""
    yield from (Question(step, term.source, term.ids[0]) for term in failing_singletons(terms, storage))
    if not entity:
        return
    if not storage.index.is_alive(entity):
        yield Question(step, entity)
        return
    ids, registry = storage.ids_of(entity), storage.registry
    yield from (Question(step, entity, id_) for id_ in sorted(skipped_ids(registry, terms) & ids))
    for term in failing_terms(storage, terms, ids, entity):
        found = find(storage, term, ids)
        if found and term.toggle and term.operator != "not":
            yield from (Question(step, entity, term.toggle, name) for name in registry.fields_of(term.toggle))
        elif found:
            yield Question(step, found.source or entity, found.id)
        elif term.up != "ChildOf":
            yield from (Question(step, entity, id_) for id_ in term.ids)
        elif parent := next(ancestors(storage, ids), 0):
            yield Question(step, parent, term.ids[0])
        else:
            yield Question(step, entity, (registry.child_of, EVERY))
