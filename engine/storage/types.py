"""What a command does to a set of ids. This is the one place that folds a type."""

from functools import lru_cache

from ..events import ANNOUNCEMENTS
from ..events.ids import EVERY, Id, IdPattern, ids_overlap
from ..events.registry import Registry


@lru_cache(maxsize=1024)
def type_after(ids: frozenset[Id], op: str, id_: IdPattern, registry: Registry) -> frozenset[Id]:
    """`op` is any but delete."""
    kind = id_[0]
    if op in ANNOUNCEMENTS:
        return ids
    if op == "clear":
        return frozenset()
    if op == "remove":
        gone = (id_, (registry.depth, EVERY)) if kind == registry.parent else (id_,)
        return frozenset(other for other in ids if not any(ids_overlap(other, pattern) for pattern in gone))
    if kind == registry.depth and (registry.parent, 0) not in ids:
        return ids  # it was queued for an entity that has since lost its Parent
    displaced = {kind} if registry.kinds[kind].spec.exclusive else set()
    # An entity is in one hierarchy at most.
    if kind == registry.parent:
        displaced.add(registry.child_of)
    elif kind == registry.child_of:
        displaced |= {registry.parent, registry.depth}
    if displaced:
        ids = frozenset([other for other in ids if other[0] not in displaced])
    return ids | {id_}
