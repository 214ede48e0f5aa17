"""A field as a viewer names it, such as Health.hp or (Eats, Apple).amount."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from ..errors import EcsError, suggestion
from ..events.fields import Field
from ..events.ids import Id, Kind
from ..events.layouts import Repeated
from ..narration import access_facts, say, wording
from ..query.spelling import or_composed
from ..recording.catalog import Catalog
from ..storage.storage import Storage

Find: TypeAlias = Callable[[str], Sequence[int]]  # the entities that a name, path or number may mean

_PAIR = re.compile(r"\(([^,]*),(.*)\)", re.DOTALL)


class UnknownEntity(EcsError):
    """No entity has had this name so far, though one may be created later."""


class NamedField(NamedTuple):
    field: Field  # as its component or relationship declares it
    targets: frozenset[int] | None = None  # of a pair; None stands for any

    @property
    def kind(self) -> int:
        return self.field.id[0]

    def covers(self, id_: Id) -> bool:
        return id_[0] == self.field.id[0] and (self.targets is None or id_[1] in self.targets)


def entities_called(text: str, catalog: Catalog, find: Find) -> frozenset[int]:
    if not (found := find(text)):
        raise UnknownEntity(f"No entity is called “{text}” so far.{suggestion(text, catalog.bearers)}")
    return frozenset(found)


def kinds_by_spelling(catalog: Catalog) -> dict[str, Kind]:
    registry = catalog.registry
    kinds = {path: found[0] for path, found in registry.imported.items()} | registry.by_name
    kinds |= {path.replace(".", "::"): found[0] for path, found in registry.imported.items() if "." in path}
    return kinds


def resource_named(text: str, catalog: Catalog) -> Kind | None:
    """Return the resource that a text such as Score.kills starts with."""
    kinds = kinds_by_spelling(catalog)
    kind = kinds.get(_split(text, kinds)[0])
    return kind if kind and kind.spec.is_resource else None


def entities_with(text: str, catalog: Catalog, storage: Storage) -> list[int]:
    """Where few entities have names, a component such as Ball stands for those that have it."""
    kind = kinds_by_spelling(catalog).get(text) if catalog.holds("access") else None
    tables = (one for one in storage.tables.values() if kind and kind.id in one.ids)
    return sorted(entity for table in tables for entity in table.entities[: table.count].tolist())


def whole_value(kind: Kind, name: str) -> Field | None:
    """An enum stands for its variant, and a wrapper for its one member. `name` is "" for the kind itself."""
    if not kind.spec.path:
        return None
    if name == "0" and [*kind.fields] == ["value"]:  # as in ChildOf.0
        name = ""
    start = name and f"{name}."
    inner = {one.removeprefix(start): field for one, field in kind.fields.items() if one.startswith(start)}
    if len(inner) == 1 and (only := inner.get("0") or inner.get("value")):
        return only
    return inner["variant"] if "variant" in inner and inner["variant"].constants else None


def named_field(text: str, catalog: Catalog, find: Find) -> NamedField:
    """A relationship without a target, or with the target *, stands for all of its pairs."""
    return or_composed(lambda spelling: _named_field(spelling, catalog, find), text)


def _named_field(text: str, catalog: Catalog, find: Find) -> NamedField:
    registry, kinds = catalog.registry, kinds_by_spelling(catalog)
    owner, name = _split(text, kinds)
    pair = None if owner in kinds else _PAIR.fullmatch(owner)  # another engine's pair may be a kind itself
    kind_name, target = (pair[1].strip(), pair[2].strip()) if pair else (owner, "*")
    if kind_name not in kinds:
        hint = registry.suggestion(kind_name, registry.by_name)
        raise EcsError(f"“{kind_name}” is no {registry.sorts('component or relationship')}.{hint}")
    kind = kinds[kind_name]
    if pair and not kind.is_relationship:
        raise EcsError(f"{kind.name} is no relationship, so it has no target.")
    if not kind.fields:
        raise EcsError(f"{kind.name} holds no values.")
    if not (field := kind.find(name) or whole_value(kind, name)):
        raise EcsError(_why_no_field(catalog, kind, owner, name))
    return NamedField(field, None if target == "*" else entities_called(target, catalog, find))


def _why_no_field(catalog: Catalog, kind: Kind, owner: str, name: str) -> str:
    if lack := say(access_facts.OnlyCounted(kind.index), catalog):
        counter = f"{owner}.{kind.spec.counter}"
        return f"The fields of {owner} are not recorded, as it lacks {lack}. {counter} counts its changes."
    inner = [one for one in kind.fields.values() if name and one.name.startswith(f"{name}.")]
    fields = wording.listed([f"{owner}.{_with_range(one)}" for one in inner or kind.fields.values()], 8)
    if inner or not name:
        return f"“{owner}{name and f'.{name}'}” names no {'single ' if inner else ''}field. It has {fields}."
    hint = (
        suggestion(f"{owner}.{name}", [f"{owner}.{one}" for one in kind.fields])
        if len(kind.fields) > 8
        else ""
    )
    return f"{kind.name} has no field “{name}”. It has {fields}.{hint}"


def _split(text: str, kinds: dict[str, Kind]) -> tuple[str, str]:
    """Both a component's path and a nested field's name hold dots, so each dot is tried."""
    if text in kinds or _PAIR.fullmatch(text) or "." not in text:
        return text, ""
    splits = [(text[: dot.start()].strip(), text[dot.end() :].strip()) for dot in re.finditer(r"\.", text)]
    splits = [(owner, re.sub(r"\s*([][.])\s*", r"\1", name)) for owner, name in reversed(splits)]
    known = [(owner, name) for owner, name in splits if owner in kinds or _PAIR.fullmatch(owner)]
    found = [(owner, name) for owner, name in known if owner in kinds and kinds[owner].find(name)]
    return (found or known or splits)[0]


def _with_range(field: Field) -> str:
    """Such as cells[0] to cells[999]."""
    if not isinstance(field.layout, Repeated):
        return field.name
    return f"{field.name}[0] to [{field.layout.count - 1}]"
