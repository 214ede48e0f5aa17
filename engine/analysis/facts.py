"""What an entity has at a step, and what a query's terms make of that."""

from collections.abc import Iterable

from .. import events as ev
from ..events.ids import EVERY, Id
from ..events.registry import Registry
from ..events.terms import Term
from ..narration import say
from ..recording.catalog import Catalog
from ..storage import inheritance
from ..storage.names import Names
from ..storage.storage import Storage
from ..storage.types import type_after


def names_at(storage: Storage, catalog: Catalog) -> Names:
    names = Names(storage)
    for entity, name in catalog.names.items():
        names.give(entity, name)
    return names


def ids_after(storage: Storage, ids: frozenset[Id], commands: Iterable[ev.Command]) -> frozenset[Id] | None:
    """Apply these commands in order to what `ids_of` gave. Return None if one deletes the entity."""
    registry = storage.registry
    for command in commands:
        if command.op == "delete":
            return None
        is_new_base = command.op == "add" and command.id[0] == registry.is_a and command.id not in ids
        if is_new_base:  # its sparse ids count here too
            brought = inheritance.copied(storage, ids, command.id[1])
            ids = type_after(ids, "add", command.id, registry).union(brought)
        else:
            ids = inheritance.ids_after(storage, ids, command.op, command.id)
        if command.id[0] == registry.parent:  # its ChildOf pair comes and goes with it
            ids = type_after(ids, "remove", (registry.child_of, EVERY), registry)
            ids |= {added_id(command, registry)} if command.op != "remove" else set()
    return ids


def added_id(command: ev.Command, registry: Registry) -> Id:
    """Return the id that a query would ask for, which for a Parent is its ChildOf pair."""
    if command.id[0] == registry.parent and command.values and registry.child_of >= 0:
        return registry.child_of, int(command.values["value"])
    return command.id


def term_text(catalog: Catalog, term: Term) -> str:
    return say(term, catalog)
