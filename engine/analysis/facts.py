"""What an entity has at a step, and what a query's terms make of that."""

from collections.abc import Iterable

from .. import events as ev
from ..events.ids import EVERY, Id
from ..events.registry import Registry
from ..events.terms import Term
from ..recording.catalog import Catalog
from ..storage.names import Names
from ..storage.storage import Storage
from ..storage.types import type_after


def names_at(storage: Storage, catalog: Catalog) -> Names:
    names = Names(storage)
    for entity, name in catalog.names.items():
        names.give(entity, name)
    return names


def ids_after(ids: frozenset[Id], commands: Iterable[ev.Command], registry: Registry) -> frozenset[Id] | None:
    """Apply these commands in order to what `ids_of` gave. Return None if one deletes the entity."""
    for command in commands:
        if command.op == "delete":
            return None
        ids = type_after(ids, command.op, command.id, registry)
        if command.id[0] == registry.parent:  # its ChildOf pair comes and goes with it
            ids = type_after(ids, "remove", (registry.child_of, EVERY), registry)
            ids |= {added_id(command, registry)} if command.op != "remove" else set()
    return ids


def added_id(command: ev.Command, registry: Registry) -> Id:
    """Return the id that a query would ask for, which for a Parent is its ChildOf pair."""
    if command.id[0] == registry.parent and command.values:
        return registry.child_of, int(command.values["value"])
    return command.id


def term_text(catalog: Catalog, term: Term) -> str:
    return ("!" if term.operator == "not" else "") + " || ".join(map(catalog.id, term.ids))


def annotation_for(catalog: Catalog, id_: Id) -> str:
    return f"[out] {catalog.id((id_[0], -1) if id_[1] else id_)}()"
