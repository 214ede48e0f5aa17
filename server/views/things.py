"""What to call an entity that has no name."""

from ecstep.events.ids import Id
from ecstep.recording.catalog import Catalog

_MOST_TAGS = 2


def thing_of(catalog: Catalog, type_: tuple[Id, ...]) -> str:
    """Return its prefab, what it is part of, its tags, or else the component that was declared last."""
    registry = catalog.registry
    bases = [target for kind, target in type_ if kind == registry.is_a and target]
    if bases:
        return catalog.name(bases[0])
    parents = [catalog.name(target) for kind, target in type_ if kind == registry.child_of and target]
    if parents and catalog.bearers[parents[0]] > 2:  # a rare name may be that of a folder
        return f"{parents[0]} part"
    kinds = [registry.kinds[kind] for kind, target in sorted(type_) if not target]
    own = [kind for kind in kinds if not kind.spec.built_in]
    # The engine's own modules, such as its geometry, say less than the game's.
    engine = {kind.spec.path.partition(".")[0] for kind in registry.kinds if kind.spec.built_in} - {""}
    telling = [kind for kind in own if kind.spec.path.partition(".")[0] not in engine] or own
    if tags := [kind.name for kind in telling if kind.spec.role == "tag"]:
        return ", ".join(tags[:_MOST_TAGS])
    is_child = any(kind in (registry.child_of, registry.parent) for kind, _ in type_)
    name = telling[-1].name if own else "Entity"
    return f"{name} (child)" if is_child and len(own) < 2 else name
