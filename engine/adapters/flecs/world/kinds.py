"""Decide what each id of the file becomes: a component, a tag or a relationship, and under which name."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from ....events.fields import Array
from ....events.ids import HIERARCHY, Disabled, IsA, KindSpec, OnInstantiate, Prefab, Role
from .. import vocabulary as flecs
from ..notes import Loss, Notes
from ..vocabulary import last_name
from .entries import Entry
from .roles import traits_of
from .tree import Tree

_CARRIED_TRAITS = {
    "DontFragment",
    "Exclusive",
    "Union",
    "(OnDeleteTarget, Delete)",
    "(OnInstantiate, Inherit)",
    "(OnInstantiate, Override)",
    "(OnInstantiate, DontInherit)",
}


class Use(NamedTuple):
    """In flecs one entity may serve both alone and as a relationship. Here those are two kinds."""

    path: str
    in_pair: bool


# These take the place of the World's own, so that they keep their paths and their order in a type.
_SHARED_WITH_ECSTEP = {
    Use(flecs.PREFAB, False): Prefab,
    Use(flecs.DISABLED, False): Disabled,
    Use(flecs.IS_A, True): IsA,
}
ALWAYS = (*_SHARED_WITH_ECSTEP, Use(flecs.NAME, False))


def split_pair(text: str, tree: Tree) -> tuple[str, str] | None:
    """The two paths in `(Owes,Bob)`. Names may hold commas, and flecs does not escape them."""
    if not (text.startswith("(") and text.endswith(")")) or tree.find(text):
        return None
    halves = [(text[1:at], text[at + 1 : -1].lstrip()) for at, char in enumerate(text) if char == ","]

    def likelihood(pair: tuple[str, str]) -> tuple[bool, bool]:
        return tree.find(pair[0]) is not None, pair[0].count("<") == pair[0].count(">")

    return max(halves, key=likelihood, default=None)


def unused_declarations(hidden: dict[Entry, Loss], used: Iterable[Use]) -> list[Use]:
    """No entity has these, but a query may still name them."""
    paths = {use.path for use in used}
    return [
        Use(entry.path, in_pair)
        for entry, why in hidden.items()
        if why is Loss.DECLARATION and entry.path not in paths and flecs.MODULE not in entry.tags
        if flecs.COMPONENT in entry.components or traits_of(entry)
        for in_pair in ((False,) if _holds_data(entry) else (False, True))
    ]


def holds_own_data(relationship: str, tree: Tree) -> bool:
    """In flecs, the data of a pair whose relationship is a tag has the type of its target."""
    entry = tree.find(relationship)
    return not flecs.is_built_in(relationship) and (entry is None or _holds_data(entry))


def _holds_data(entry: Entry) -> bool:
    layout = entry.components.get(flecs.COMPONENT)
    return isinstance(layout, dict) and bool(layout.get("size"))


def in_order(uses: Iterable[Use], tree: Tree) -> list[Use]:
    """The game's own as flecs numbered them, then flecs's, and the name last."""

    def rank(use: Use) -> tuple[bool, bool, float, Use]:
        entry, is_built_in = tree.find(use.path), flecs.is_built_in(use.path)
        return use.path == flecs.NAME, is_built_in, entry.id if entry and not is_built_in else 2**32, use

    return sorted(set(uses), key=rank)


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """The last name of each path, or the whole path where that would be ambiguous."""
    names = {path: path if "|" in path or path[:1] == "(" else last_name(path) or path for path in paths}
    names[flecs.NAME] = flecs.NAME_TAG
    reserved = {kind.name for kind in HIERARCHY}
    everyone = Counter([*names.values(), *reserved])
    # The game's own ids need not give way to those of flecs, apart from the few that every world has.
    always = {use.path for use in ALWAYS}
    rivals = {path: name for path, name in names.items() if path in always or not flecs.is_built_in(path)}
    bearers = Counter([*rivals.values(), *reserved])
    for path, name in names.items():
        if (bearers if path in rivals else everyone)[name] > 1:
            names[path] = f"::{path}" if path in reserved else path
    return names


def spec_of(
    use: Use, name: str, columns: dict[str, Array] | None, has_several: bool, tree: Tree, notes: Notes
) -> KindSpec:
    """`columns` is None for an id that no entity lists as a component."""
    if use in _SHARED_WITH_ECSTEP:
        return replace(_SHARED_WITH_ECSTEP[use].spec, name=name, path=use.path)
    entry = None if flecs.is_built_in(use.path) else tree.find(use.path)
    traits = set(traits_of(entry)) if entry else set()
    is_sparse = bool(traits & {"DontFragment", "Union"})
    for trait in traits - _CARRIED_TRAITS - ({"Sparse"} if is_sparse else set()):
        notes.lose(Loss.TRAIT, f"{trait} on {name}")
    role: Role = "relationship" if use.in_pair else "tag"
    if not use.in_pair and (columns is not None or (entry and _holds_data(entry))):
        role = "component"
    on_instantiate: OnInstantiate = "inherit" if "(OnInstantiate, Inherit)" in traits else "override"
    if "(OnInstantiate, DontInherit)" in traits or use.path == flecs.NAME:
        on_instantiate = "dont_inherit"
    return KindSpec(
        name,
        role,
        tuple((field, column.dtype.name) for field, column in (columns or {}).items()),
        dont_fragment=is_sparse,
        exclusive=use.in_pair and not has_several and bool(traits & {"Exclusive", "Union"}),
        deletes_with_target=use.in_pair and "(OnDeleteTarget, Delete)" in traits,
        path=use.path,
        skipped=use.path == flecs.NOT_QUERYABLE,
        on_instantiate=on_instantiate,
    )
