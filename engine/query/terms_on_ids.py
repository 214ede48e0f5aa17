"""What a query's terms make of one set of ids, and of the bases and ancestors that those ids name."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..events.ids import Id, IdPattern, ids_overlap
from ..events.registry import Registry
from ..events.terms import Term
from ..storage.inheritance import base_with, owner_of
from ..storage.storage import Storage


class Found(NamedTuple):
    id: IdPattern  # which of the term's ids
    source: int  # the entity that owns it, or 0 if the ids themselves hold it


def mentions(term: Term, id_: Id) -> bool:
    return any(ids_overlap(wanted, id_) for wanted in term.ids)


def required_kinds(terms: Iterable[Term]) -> set[int]:
    """Return the kinds that an entity itself may need in order to match."""
    needed = (term for term in terms if term.on_entity and term.own and term.operator == "and")
    return {kind for term in needed for kind, _ in term.ids}


def find(storage: Storage, term: Term, ids: frozenset[Id]) -> Found | None:
    """Search for a term, starting from what `Storage.ids_of` gave. This ignores the term's operator."""
    if term.source:
        if not storage.index.is_alive(term.source):
            return None
        ids = storage.ids_of(term.source)
    for wanted in term.ids:
        if term.own and (wanted in ids or (wanted[1] < 0 and any(kind == wanted[0] for kind, _ in ids))):
            return Found(wanted, term.source)
        if term.up == "IsA":
            if storage.registry.kinds[wanted[0]].is_inherited and (base := base_with(storage, ids, wanted)):
                return Found(wanted, base)
        elif term.up:
            for ancestor in ancestors(storage, ids):
                if owner := owner_of(storage, ancestor, wanted):
                    return Found(wanted, owner)
    return None


def ancestors(storage: Storage, ids: Iterable[Id]) -> Iterator[int]:
    """Yield the parent that these ids name, then its parent, and so on."""
    child_of = storage.registry.child_of
    ancestor = next((target for kind, target in ids if kind == child_of), 0)
    for _ in range(len(storage.index)):  # a recording from elsewhere may hold a ring of parents
        if not (ancestor and storage.index.is_alive(ancestor)):
            return
        yield ancestor
        ancestor = storage.parent_of(ancestor)


def is_itself(registry: Registry, term: Term, entity: int) -> bool:
    """As in flecs, (IsA, Tank) also matches Tank."""
    return term.own and bool(term.up) and (registry.is_a, entity) in term.ids


def failing_terms(storage: Storage, terms: Iterable[Term], ids: frozenset[Id], entity: int = 0) -> list[Term]:
    """Return the terms on the entity that do not hold for these ids."""
    return [term for term in terms if _fails(storage, term, ids, entity)]


def _fails(storage: Storage, term: Term, ids: frozenset[Id], entity: int) -> bool:
    if not term.on_entity or term.operator == "optional":
        return False
    has = bool(find(storage, term, ids) or is_itself(storage.registry, term, entity))
    if has and term.toggle:
        has = not is_toggled_off(storage, term, entity)
    return has == (term.operator == "not")


def is_toggled_off(storage: Storage, term: Term, entity: int) -> bool:
    """Only another engine's queries have toggles."""
    if not (term.toggle and entity and storage.index.is_alive(entity) and storage.has(entity, term.toggle)):
        return False
    return not all(storage.read(entity, term.toggle).values())


def failing_singletons(terms: Iterable[Term], storage: Storage) -> list[Term]:
    """Return the terms on a singleton or another fixed source that do not hold."""
    return [
        term
        for term in terms
        if term.source
        and term.operator != "optional"
        and bool(find(storage, term, frozenset())) == (term.operator == "not")
    ]


def skipped_ids(registry: Registry, terms: Iterable[Term]) -> set[Id]:
    """As in flecs, prefabs and disabled entities match only a query that names their tag."""
    named = {kind for term in terms if term.on_entity and term.own for kind, _ in term.ids}
    return {(kind, 0) for kind in registry.skipping - named}


def matches(storage: Storage, terms: tuple[Term, ...], ids: frozenset[Id], entity: int = 0) -> bool:
    """Say whether a query takes an entity with these ids, if its fixed sources hold."""
    for term in terms:
        if _fails(storage, term, ids, entity):
            return False
    return skipped_ids(storage.registry, terms).isdisjoint(ids)


def holds_value(term: Term, registry: Registry) -> bool:
    """Like flecs, this takes a wildcard pair to hold one, since some pair might. ChildOf and IsA never do."""
    return term.operator != "not" and any(
        registry.kinds[kind].spec.role == "component"
        or registry.kinds[kind].fields
        or (target < 0 and kind not in (registry.child_of, registry.is_a))
        for kind, target in term.ids
    )
