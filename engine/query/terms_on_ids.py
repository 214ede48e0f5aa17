"""What an entity has, as one set of ids, and what a query's terms make of such a set."""

from collections.abc import Iterable

from ..events.ids import Id, ids_overlap
from ..events.registry import Registry
from ..events.terms import Term
from ..storage.storage import Storage


def ids_of(storage: Storage, entity: int) -> frozenset[Id]:
    """Return its type and its sparse ids. A Parent also counts as the ChildOf pair that queries see."""
    table = storage.table_of(entity)
    if not (storage.sparse or table.has_parent):
        return table.ids
    others = [
        (kind, target)
        for kind, sparse in storage.sparse.items()
        if entity in sparse.rows
        for target in sparse.targets.get(entity, (0,))
    ]
    if table.has_parent and storage.registry.child_of >= 0 and (parent := storage.parent_of(entity)):
        others.append((storage.registry.child_of, parent))
    return table.ids.union(others) if others else table.ids


def mentions(term: Term, id_: Id) -> bool:
    return any(ids_overlap(wanted, id_) for wanted in term.ids)


def failing_terms(terms: Iterable[Term], ids: frozenset[Id]) -> list[Term]:
    return [
        term
        for term in terms
        if term.on_entity
        and term.operator != "optional"
        and any(mentions(term, id_) for id_ in ids) == (term.operator == "not")
    ]


def failing_singletons(terms: Iterable[Term], storage: Storage) -> list[Term]:
    return [
        term
        for term in terms
        if term.source
        and term.operator != "optional"
        and (storage.index.is_alive(term.source) and storage.has(term.source, term.ids[0]))
        == (term.operator == "not")
    ]


def holds_value(term: Term, registry: Registry) -> bool:
    """Like flecs, this takes a wildcard pair to hold one, since some pair might. ChildOf never does."""
    return term.operator != "not" and any(
        registry.kinds[kind].spec.role == "component" or (target < 0 and kind != registry.child_of)
        for kind, target in term.ids
    )
