"""What an entity has at a step, and what a query's terms make of that."""

from collections.abc import Iterable

from .. import events as ev
from ..events.ids import CHILD_OF, PARENT, Id, Registry, ids_overlap
from ..events.terms import Term
from ..recording.catalog import Catalog
from ..storage.graph import type_with, type_without
from ..storage.index import SLOT
from ..storage.names import Names
from ..storage.storage import Storage


def exists(storage: Storage, entity: int) -> bool:
    """Unlike is_alive, this is also right for an id that has not been given out yet."""
    index = storage.index
    return 0 < entity & SLOT < index.size and index.is_alive(entity) and entity & SLOT not in index.free


def names_at(storage: Storage, catalog: Catalog) -> Names:
    names, free = Names(storage), set(storage.index.free)
    for entity, name in catalog.names.items():
        if entity & SLOT < storage.index.size and entity & SLOT not in free:
            names.give(entity, name)
    return names


def ids_of(storage: Storage, entity: int) -> frozenset[Id]:
    """Its type and its sparse ids. A Parent also counts as the ChildOf pair that queries see."""
    table = storage.table_of(entity)
    ids = set(table.ids)
    for kind, sparse in storage.sparse.items():
        if entity in sparse.rows:
            ids.update((kind, target) for target in sparse.targets.get(entity, (0,)))
    if table.has_parent:
        ids.add((CHILD_OF, storage.parent_of(entity)))
    return frozenset(ids)


def ids_after(ids: frozenset[Id], commands: Iterable[ev.Command], registry: Registry) -> frozenset[Id] | None:
    """With these commands applied in order. None if one deletes the entity."""
    for command in commands:
        if command.op == "delete":
            return None
        if command.op == "clear":
            ids = frozenset()
        elif command.op == "remove":
            ids = type_without(ids, command.id)
            if command.id[0] == PARENT:
                ids = type_without(ids, (CHILD_OF, -1))
        else:
            ids = type_with(ids, command.id, registry) | {added_id(command)}
    return ids


def added_id(command: ev.Command) -> Id:
    """The id that a query would ask for, which for a Parent is its ChildOf pair."""
    return (
        (CHILD_OF, int(command.values["value"])) if command.id[0] == PARENT and command.values else command.id
    )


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


def term_text(catalog: Catalog, term: Term) -> str:
    return ("!" if term.operator == "not" else "") + " || ".join(map(catalog.id, term.ids))


def annotation_for(catalog: Catalog, id_: Id) -> str:
    return f"[out] {catalog.id((id_[0], -1) if id_[1] else id_)}()"
