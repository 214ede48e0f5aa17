"""Words for why a query's terms hold or fail for an entity, through its prefabs and its parents."""

from ..events.ids import Id
from ..events.terms import Term
from ..narration import facts, say, wording
from ..narration.dialect import dialect
from ..query.terms_on_ids import (
    ancestors,
    failing_singletons,
    failing_terms,
    find,
    is_toggled_off,
    skipped_ids,
)
from ..recording.catalog import Catalog
from ..storage.inheritance import bases, owner_of
from ..storage.storage import Storage
from .facts import term_text


def why_skipped(names: Catalog, terms: tuple[Term, ...], ids: frozenset[Id], entity: int) -> str:
    """Return "" unless the entity is a prefab or disabled, and the query does not name that tag."""
    registry, name = names.registry, names.entity(entity)
    for kind, _ in sorted(skipped_ids(registry, terms) & ids):
        tag = names.kind(kind)
        state = {registry.prefab: "is a prefab", registry.disabled: "is disabled"}.get(kind, f"has {tag}")
        return wording.sentences(f"{name} {state}, and a query skips it", say(facts.Skipped(tag), names))
    return ""


def why_terms_fail(
    names: Catalog, storage: Storage, terms: tuple[Term, ...], ids: frozenset[Id], entity: int
) -> list[str]:
    return [
        f"the term {term_text(names, term)} fails, because {why_fails(names, storage, term, ids, entity)}"
        for term in failing_terms(storage, terms, ids, entity)
    ]


def why_sources_fail(names: Catalog, storage: Storage, terms: tuple[Term, ...]) -> list[str]:
    reasons = []
    for term in failing_singletons(terms, storage):
        label, source = names.id(term.ids[0]), names.entity(term.source)
        if is_singleton(names, term):
            state = "set" if term.operator == "not" else "not set"
            reasons.append(f"the {dialect(names).singleton} {label} is {state}")
        else:
            state = "has that" if term.operator == "not" else "lacks that"
            state = state if storage.index.is_alive(term.source) else "is not alive"
            reasons.append(f"the term {term_text(names, term)} fails, because {source} {state}")
    return reasons


def is_singleton(names: Catalog, term: Term) -> bool:
    return bool(term.source) and term.source == names.spec(term.ids[0]).singleton


def why_fails(names: Catalog, storage: Storage, term: Term, ids: frozenset[Id], entity: int) -> str:
    name, wanted = names.entity(entity), term.ids[0]
    if term.operator == "not":
        found = find(storage, term, ids)
        return (
            _where_found(names, storage, term, ids, entity) if found and found.source else f"{name} has that"
        )
    if find(storage, term, ids) and is_toggled_off(storage, term, entity):
        return f"{name}'s {names.id(wanted)} is toggled off"
    if term.up == "ChildOf":
        above = [names.entity(one) for one in ancestors(storage, ids)]
        own = f"{name} lacks that, and " if term.own else ""
        if not above:
            return f"{own}{'it' if own else name} has no parent"
        whose = "its" if own else f"{name}'s"
        if len(above) == 1:
            return f"{own}{whose} parent {above[0]} lacks {'it too' if own else 'that'}"
        return f"{own}none of {whose} ancestors, {wording.listed(above)}, has {'it' if own else 'that'}"
    prefabs = bases(storage, ids)
    if wanted[0] == names.registry.is_a:
        return f"{name} is no instance of {names.entity(wanted[1]) if wanted[1] > 0 else 'anything'}"
    holder = next((base for base in prefabs for one in term.ids if storage.has(base, one)), 0)
    if holder and not term.up:
        why = say(facts.NotPassedOn(wanted, holder), names)
        return f"{name} lacks that{why and f'. {why}'}"
    if not term.up or (term.own and not prefabs):
        return f"{name} lacks that"
    if not prefabs:
        return f"{name} has no prefab"
    listed = wording.listed([names.entity(base) for base in prefabs])
    return f"{name} {'lacks that, and ' if term.own else ''}does not inherit it from {listed}"


def where_terms_lie(
    names: Catalog, storage: Storage, terms: tuple[Term, ...], ids: frozenset[Id], entity: int
) -> list[str]:
    """Return a sentence for each term that the entity matches through another entity."""
    return [
        f"The term {term_text(names, term)} is found on another entity: "
        f"{_where_found(names, storage, term, ids, entity)}."
        for term in terms
        if term.on_entity and term.up and term.operator != "not"
        if (found := find(storage, term, ids)) and found.source
    ]


def _where_found(names: Catalog, storage: Storage, term: Term, ids: frozenset[Id], entity: int) -> str:
    found = find(storage, term, ids)
    assert found
    name, owner, label = names.entity(entity), names.entity(found.source), names.id(found.id)
    if term.up == "IsA":
        return f"{name} inherits {label} from {owner}"
    steps, ancestor = next(
        (at, one) for at, one in enumerate(ancestors(storage, ids)) if owner_of(storage, one, found.id)
    )
    has = f"has {label}" if ancestor == found.source else f"inherits {label} from {owner}"
    return f"{name}'s {'ancestor' if steps else 'parent'} {names.entity(ancestor)} {has}"
