"""What an entity gets from its bases, which are the targets of its IsA pairs and their own bases.

An id is either copied into each instance, or stays on the base and is shared, or is not passed on at all.
These functions take a set of ids, so they also answer for a type that an entity does not have yet.
"""

from collections.abc import Collection, Iterable, Iterator

from ..events.ids import EVERY, Id, IdPattern
from .storage import Storage
from .types import type_after


def bases(storage: Storage, ids: Iterable[Id]) -> list[int]:
    """Return them in the order in which they are searched: oldest first, each followed by its own."""
    is_a = storage.registry.is_a
    found: dict[int, None] = {}
    pending = [target for kind, target in ids if kind == is_a]
    pending.sort(reverse=True)
    while pending:
        if (base := pending.pop()) not in found and storage.index.is_alive(base):
            found[base] = None
            if (table := storage.table_of(base)).has_base:
                pending += reversed(table.targets(is_a))
    return list(found)


def base_with(storage: Storage, ids: Collection[Id], id_: IdPattern) -> int:
    """Return the first base that owns this id and passes it on, or 0."""
    if id_[0] in storage.registry.uninherited:
        return 0
    kind, target = id_
    if target <= 0 or not storage.registry.kinds[kind].spec.exclusive:
        for base in bases(storage, ids):
            if storage.has(base, id_):
                return base
        return 0
    # The nearest pair of an exclusive relationship hides all others.
    is_hidden = any(other[0] == kind and other != id_ for other in ids)
    base = 0 if is_hidden else base_with(storage, ids, (kind, EVERY))
    return base if base and storage.has(base, id_) else 0


def owner_of(storage: Storage, entity: int, id_: IdPattern) -> int:
    """Return the entity itself if it owns the id, or the base from which it inherits it, or 0."""
    if storage.has(entity, id_):
        return entity
    is_shared = storage.registry.kinds[id_[0]].is_inherited and storage.table_of(entity).has_base
    return base_with(storage, storage.ids_of(entity), id_) if is_shared else 0


def passed_on(storage: Storage, ids: Iterable[Id]) -> dict[Id, int]:
    """Return each id that the bases pass on, whether copied or shared, with the first base that owns it."""
    registry, found = storage.registry, dict[Id, int]()
    for base in bases(storage, ids):
        for id_ in sorted(storage.ids_of(base), key=registry.rank):
            if id_[0] not in registry.uninherited and id_[0] != registry.is_a:
                found.setdefault(id_, base)
    return found


def inherited(storage: Storage, ids: frozenset[Id]) -> dict[Id, int]:
    """Return the ids that an entity with these ids shares and does not override, each with its base."""
    kinds = storage.registry.kinds
    shared = (id_ for id_ in passed_on(storage, ids) if kinds[id_[0]].is_inherited and id_ not in ids)
    return {id_: base for id_ in shared if (base := base_with(storage, ids, id_))}


def copied(storage: Storage, ids: frozenset[Id], base: int) -> Iterator[Id]:
    """Yield the ids that a new pair with this base brings along. An exclusive pair is never replaced."""
    kinds, held = storage.registry.kinds, {kind for kind, _ in ids}
    for id_ in passed_on(storage, [(storage.registry.is_a, base)]):
        kind = kinds[id_[0]]
        if not (kind.is_inherited or id_ in ids or (kind.spec.exclusive and id_[0] in held)):
            held.add(id_[0])
            yield id_


def ids_after(storage: Storage, ids: frozenset[Id], op: str, id_: IdPattern) -> frozenset[Id]:
    """Return the type that a command leads to, with what an IsA pair or a prefab as parent brings along."""
    registry = storage.registry
    after = type_after(ids, op, id_, registry)
    if op == "add" and id_ not in ids:
        if id_[0] == registry.is_a:
            return after.union(one for one in copied(storage, ids, id_[1]) if one[0] not in storage.sparse)
        if id_[0] == registry.child_of and storage.is_prefab(id_[1]):
            return after | {(registry.prefab, 0)}
    return after
