"""What an entity can have: components, tags and the pairs of relationships."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias

import numpy as np
from msgspec import Struct

from ..errors import EcsError, UnknownFieldError, suggestion
from .fields import Field, Values

# (kind, target). The target of a component or tag is 0, which is no entity.
Id: TypeAlias = tuple[int, int]

NO_ID: Id = (-1, 0)
EVERY = -1  # the * of a query: one match for each pair
ANY = -2  # the _ of a query: one match however many pairs

_SKIPPED_BY_QUERIES = ("flecs.core.Prefab", "flecs.core.Disabled", "flecs.core.NotQueryable")


class KindSpec(Struct, frozen=True, array_like=True):
    """A declaration as plain data, so that a recording can hold it."""

    name: str
    role: Literal["component", "tag", "relationship"]
    fields: tuple[tuple[str, str], ...] = ()
    dont_fragment: bool = False
    exclusive: bool = False
    deletes_with_target: bool = False
    store: Literal["", "objects", "presence"] = ""  # a DontFragment kind that ecstep.stores declared
    flecs_path: str = ""  # only in a world that was saved by flecs


class Kind:
    """A declared component, tag or relationship."""

    __slots__ = ("fields", "id", "index", "is_relationship", "name", "sparse", "spec")

    def __init__(self, index: int, spec: KindSpec) -> None:
        self.index = index
        self.spec = spec
        self.id: Id = (index, 0)
        self.name = spec.name
        self.sparse = spec.dont_fragment
        self.is_relationship = spec.role == "relationship"
        self.fields = {name: Field(index, spec.name, name, np.dtype(dtype)) for name, dtype in spec.fields}

    def field(self, name: str) -> Field:
        if name not in self.fields:
            known = f"Its fields are {', '.join(self.fields)}." if self.fields else "It holds no data."
            raise UnknownFieldError(f"{self.name} has no field {name!r}. {known}")
        return self.fields[name]

    def fit(self, values: dict[str, Any]) -> Values:
        """Check the values, and convert them in place to their fields' own types."""
        for name, value in values.items():
            field = self.fields.get(name) or self.field(name)
            if type(value) is not field.native or not field.low <= value <= field.high:
                values[name] = field.fit(value)
        return values

    def __repr__(self) -> str:
        return self.name


class WildcardType:
    def __repr__(self) -> str:
        return "Wildcard"


Wildcard = WildcardType()
Parent = Kind(0, KindSpec("Parent", "component", (("value", "int64"),)))
ParentDepth = Kind(1, KindSpec("ParentDepth", "relationship", exclusive=True))
ChildOf = Kind(2, KindSpec("ChildOf", "relationship", exclusive=True, deletes_with_target=True))
BUILT_IN = (Parent, ParentDepth, ChildOf)
PARENT, DEPTH, CHILD_OF = Parent.index, ParentDepth.index, ChildOf.index
PARENT_VALUE = Parent.fields["value"]


def targets_entity(id_: Id) -> bool:
    """False for components, tags and wildcards, and for ParentDepth, whose target is a number."""
    return id_[1] > 0 and id_[0] != DEPTH


def ids_overlap(a: Id, b: Id) -> bool:
    return a[0] == b[0] and (a[1] == b[1] or a[1] < 0 or b[1] < 0)


def type_order(ids: Iterable[Id]) -> tuple[Id, ...]:
    """Components and tags as declared, then Parent, then pairs."""
    return tuple(sorted(ids, key=lambda id_: (id_[1] != 0, id_[0] == PARENT, id_)))


class Registry:
    """The kinds that one world has declared."""

    def __init__(self) -> None:
        self.kinds: list[Kind] = list(BUILT_IN)
        self.by_name = {kind.name: kind for kind in BUILT_IN}
        self.known = {Parent, ChildOf}
        self.plain: set[Kind] = set()  # own components and tags, which need no further check
        # Of a world from flecs: its kinds by name and by path, and the tags whose tables queries skip.
        self.imported: dict[str, list[Kind]] = {}
        self.skipping: set[int] = set()

    def declare(self, spec: KindSpec) -> Kind:
        if not isinstance(spec.name, str) or not spec.name:
            raise EcsError(f"A {spec.role} needs a name as text, not {spec.name!r}.")
        if spec.name in self.by_name and not spec.flecs_path:  # there, a tag may also be a relationship
            raise EcsError(f"{spec.name} is already declared. Reuse it, or choose another name.")
        kind = self.by_name[spec.name] = Kind(len(self.kinds), spec)
        self.kinds.append(kind)
        self.known.add(kind)
        if not kind.is_relationship:
            self.plain.add(kind)
        if spec.flecs_path:
            for spelling in {spec.name, spec.flecs_path.replace("\\.", ".")}:
                self.imported.setdefault(spelling, []).append(kind)
            if spec.flecs_path in _SKIPPED_BY_QUERIES:
                self.skipping.add(kind.index)
        return kind

    def check(self, kind: object) -> Kind:
        if not isinstance(kind, Kind):
            hint = suggestion(kind, self.by_name) if isinstance(kind, str) else ""
            raise EcsError(
                f"Expected a component, tag or relationship, not {kind!r}. Pass what world.component(), "
                f"world.tag() or world.relationship() returned, not its name in quotes.{hint}"
            )
        if kind not in self.known:
            raise EcsError(f"{kind.name} belongs to another world. Declare it in this one.")
        return kind

    def label(self, id_: Id, entity_label: Callable[[int], str]) -> str:
        if id_ == NO_ID:
            return "*"
        name, target = self.kinds[id_[0]].name, id_[1]
        if target == 0:
            return name
        if target < 0:
            return f"({name}, {'*' if target == EVERY else '_'})"
        return f"({name}, @{target})" if id_[0] == DEPTH else f"({name}, {entity_label(target)})"
