"""Which tables of a trace are the game's. In flecs, components, systems and modules are entities too.

An entity can be both, as when a module and the player have one name. It then counts as the game's.
"""

from collections.abc import Mapping, Sequence

from .. import vocabulary as flecs
from .records import Form, IdRecord, TermFlag, Trait

_IDENTIFIER = "flecs.core.Identifier"
_CONSTANT = "flecs.core.constant"
_FROM_SCRIPT = ("flecs.script.Script", "flecs.script.ScriptTemplate")  # as pairs, these say who made it
# Ids of flecs that any entity of a game may have. Any other marks a declaration, such as a component.
_ORDINARY = {
    *flecs.STRUCTURAL,
    flecs.PREFAB,
    flecs.DISABLED,
    flecs.IS_A,
    flecs.ORDERED_CHILDREN,
    "flecs.core.SlotOf",
    "flecs.core.TreeSpawner",
    "flecs.doc.Description",
}


def is_name(record: IdRecord, names: Mapping[int, str]) -> bool:
    return record.path == _IDENTIFIER and names.get(record.second) == "Name"


def is_of_game(type_: Sequence[IdRecord], names: Mapping[int, str]) -> bool:
    """Say whether a table holds more than flecs's own entities and the program's bare declarations."""
    if any(_is_own(one) and not _only_declares(one, type_) for one in type_):
        return True
    if any(one.path == flecs.CHILD_OF and one.traits & Trait.BUILT_IN_TARGET for one in type_):
        return False
    if any(
        one.path in (flecs.PREFAB, flecs.IS_A) and not one.traits & Trait.BUILT_IN_TARGET for one in type_
    ):
        return True  # it may inherit the game's data, or pass it on
    return all(_is_ordinary(one) or is_name(one, names) for one in type_)


def shown_of(type_: Sequence[IdRecord], names: Mapping[int, str]) -> list[IdRecord]:
    """A singleton, or an entity with a C++ type, is shown without what declares the type and names it."""
    if not any(one.path == flecs.COMPONENT for one in type_):
        return list(type_)
    own = [one for one in type_ if _is_own(one)]
    namespaces = {scope for one in own for scope in one.path.split(".")[-2:-1]}
    has_parent = not any(one.path == flecs.CHILD_OF and names.get(one.second) in namespaces for one in type_)
    return [
        one
        for one in type_
        if one in own or (_is_ordinary(one) and (has_parent or one.path != flecs.CHILD_OF))
    ]


def is_asked_for(type_: Sequence[IdRecord], terms: Sequence[tuple[IdRecord, int]]) -> bool:
    """Say whether a query matches the table by the table's own ids."""
    has_matched = has_alternative = False
    for wanted, flags in terms:
        if flags & TermFlag.OPTIONAL or not flags & TermFlag.THIS:
            continue
        has_alternative |= bool(flags & TermFlag.SELF) and any(_fits(one, wanted) for one in type_)
        if flags & TermFlag.OR:
            continue
        if has_alternative == bool(flags & TermFlag.NOT):
            return False
        has_matched, has_alternative = has_matched or has_alternative, False
    return has_matched


def _fits(record: IdRecord, wanted: IdRecord) -> bool:
    is_wildcard = wanted.form in (Form.EVERY_TARGET, Form.ANY_TARGET) and record.form == Form.PAIR
    return record == wanted or (is_wildcard and record.first == wanted.first)


def _is_own(record: IdRecord) -> bool:
    """Of flecs's ids, only Parent and a pair with one of the game's components have a recorded value."""
    return not record.traits & Trait.BUILT_IN or (bool(record.size) and record.path != flecs.PARENT)


def _is_ordinary(record: IdRecord) -> bool:
    is_from_script = record.path in _FROM_SCRIPT and bool(record.second)
    return record.path in _ORDINARY or is_from_script


def _only_declares(record: IdRecord, type_: Sequence[IdRecord]) -> bool:
    """In C++, a module has an instance of its struct, which is mostly empty, and a constant has its enum."""
    paths = {one.path for one in type_}
    if _CONSTANT in paths:
        return record.path == _CONSTANT or any(one.second == record.first for one in type_)
    is_empty = record.size == 1 and not record.traits & Trait.HAS_REFLECTION
    return is_empty and {flecs.MODULE, flecs.COMPONENT} <= paths
