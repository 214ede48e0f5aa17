"""Tell the game's entities from those that only describe it: in flecs, nearly everything is an entity."""

from .. import vocabulary as flecs
from ..notes import Loss
from .entries import Entry
from .tree import Tree

_RUNNABLE = frozenset({"flecs.system.System", "flecs.core.Observer", "flecs.core.Query"})
_DECLARING = frozenset(
    {flecs.COMPONENT, flecs.MODULE, "flecs.meta.member", "flecs.pipeline.Phase", "flecs.pipeline.Pipeline"}
)
_CONSTANTS = ("(flecs.core.constant,", "(flecs.meta.constant,")
# What flecs gives to ordinary entities, as opposed to traits.
_ORDINARY = frozenset({flecs.IS_A, flecs.PREFAB, flecs.DISABLED, flecs.ORDERED_CHILDREN, *flecs.STRUCTURAL})


def hidden_entries(tree: Tree) -> dict[Entry, Loss]:
    """One that holds the game's data, as a singleton does, stays: queries find it in flecs too."""
    owned: set[Entry | None] = set()
    hidden = {}
    for entry in sorted(tree.entries, key=tree.depths.__getitem__):
        if (entry.name == "flecs" and not entry.parent) or tree.parents.get(entry) in owned:
            owned.add(entry)
        if not all(map(flecs.is_built_in, entry.components)):
            continue
        if why := Loss.BUILT_IN if entry in owned else _why_hidden(entry):
            hidden[entry] = why
    return hidden


def _why_hidden(entry: Entry) -> Loss | None:
    ids = {*entry.tags, *entry.pairs, *entry.components}
    if ids & _RUNNABLE:
        return Loss.SYSTEM
    if ids & _DECLARING or any(id_.startswith(_CONSTANTS) for id_ in entry.components):
        return Loss.DECLARATION
    only_traits = all(map(flecs.is_built_in, ids)) and not ids & _ORDINARY
    return Loss.DECLARATION if only_traits and traits_of(entry) else None


def traits_of(entry: Entry) -> list[str]:
    """Such as `Exclusive` or `(OnDelete, Panic)`."""
    core = "flecs.core."
    other = _ORDINARY | _DECLARING | _RUNNABLE
    tags = [tag.removeprefix(core) for tag in entry.tags if tag.startswith(core) and tag not in other]
    return tags + [
        f"({relationship.removeprefix(core)}, {target.removeprefix(core)})"
        for relationship in entry.pairs
        if relationship.startswith(core) and relationship not in other
        for target in entry.targets(relationship)
    ]


def constant_value(entry: Entry) -> int | None:
    """The number that an enum's constant stands for."""
    values = (value for id_, value in entry.components.items() if id_.startswith(_CONSTANTS))
    return next((value for value in values if type(value) is int), None)
