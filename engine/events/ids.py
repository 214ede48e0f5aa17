"""What an entity can have: components, tags and the pairs of relationships."""

from typing import Annotated, Any, Literal, NoReturn, Self, TypeAlias

import numpy as np
from msgspec import Meta, Struct

from ..errors import EcsError, UnknownFieldError
from .enums import EnumType
from .fields import Field, FieldPart, Values, enums_among
from .layouts import MOST_VALUE_BYTES, Layout, Members, Part, Repeated, leaf_count

# A kind's number and a target. The target of a component or tag is 0, which is no entity.
Id: TypeAlias = Annotated[tuple[int, int], "id"]
IdPattern: TypeAlias = Annotated[tuple[int, int], "pattern"]  # an id, a pair with a wildcard, or NO_ID

NO_ID: IdPattern = (-1, 0)
EVERY = -1  # the * of a query: one match for each pair
ANY = -2  # the _ of a query: one match however many pairs
RAW_FIELD = "bytes"

FieldType: TypeAlias = Annotated[
    str, Meta(pattern=r"^(bool|entity|u?int(8|16|32|64)|float(16|32|64)|bytes[1-9][0-9]{0,6})\Z")
]
Role: TypeAlias = Literal["component", "tag", "relationship"]
OnInstantiate: TypeAlias = Literal["override", "inherit", "dont_inherit"]


class KindSpec(Struct, frozen=True, omit_defaults=True):
    """A declaration as plain data, so that a recording can hold it."""

    name: str
    role: Role
    fields: tuple[tuple[str, FieldType], ...] = ()
    dont_fragment: bool = False
    exclusive: bool = False
    deletes_with_target: bool = False
    store: Literal["", "objects", "presence"] = ""  # a DontFragment kind that ecstep.stores declared
    path: str = ""  # its full name in a program on another engine
    built_in: Literal["", "Parent", "ParentDepth", "ChildOf", "IsA", "Prefab", "Disabled"] = ""
    size: Annotated[int, Meta(ge=0, le=MOST_VALUE_BYTES)] = 0  # the bytes of a value without known fields
    singleton: Annotated[int, Meta(ge=0)] = 0  # the one entity that may hold this component
    on_instantiate: OnInstantiate = "override"  # whether an instance copies it, shares it or does neither
    skipped: bool = False  # as with Prefab, a query skips its tables unless a term names it
    layouts: tuple[tuple[str, Layout], ...] = ()  # of the fields that are enums, texts, arrays or structs
    counter: str = ""  # the field that counts its changes, where the others do not show all of its value
    is_resource: bool = False  # the world has at most one, on an entity of its own
    holds_messages: bool = False  # it is a resource in which messages wait
    of_engine: bool = False  # and not of the game. Views fold it away, and answers do not.


def dtype_of(type_: FieldType) -> "np.dtype[Any]":
    return np.dtype("uint64" if type_ == "entity" else type_.replace("bytes", "V"))


class Kind:
    """A declared component, tag or relationship."""

    __slots__ = (
        "_pair_fields",
        "_parts",
        "enums",
        "fields",
        "holds_entities",
        "id",
        "index",
        "is_inherited",
        "is_relationship",
        "name",
        "ordinal",
        "sparse",
        "spec",
    )

    def __init__(self, index: int, spec: KindSpec, ordinal: int = 0) -> None:
        self.index = index
        self.ordinal = ordinal  # its place among those that are not built in
        self.spec = spec
        self.id: Id = (index, 0)
        self.name = spec.name
        self.sparse = spec.dont_fragment
        self.is_relationship = spec.role == "relationship"
        self.is_inherited = spec.on_instantiate == "inherit"
        self.enums: dict[str, EnumType] = {}
        self.fields = self._make_fields(0)
        self._parts: dict[tuple[int, str], Field] = {}
        self.holds_entities = any(field.holds_entity for field in self.fields.values())
        self._pair_fields: dict[int, dict[str, Field]] = {}

    def _make_fields(self, target: int) -> dict[str, Field]:
        types = self.spec.fields or (((RAW_FIELD, f"bytes{self.spec.size}"),) if self.spec.size else ())
        id_, is_parent, layouts = (
            (self.index, target),
            self.spec.built_in == "Parent",
            dict(self.spec.layouts),
        )
        fields = {
            name: Field(
                id_, self.name, name, dtype_of(type_), is_parent or type_ == "entity", layouts.get(name)
            )
            for name, type_ in types
        }
        for name, enum in self.enums.items():
            fields[name].enum = enum
        return fields

    def with_enums(self, declared: dict[str, type]) -> Self:
        """From now on, its enum fields take and give the members of the program's own classes."""
        for name, enum in enums_among(declared).items():
            self.fields[name].enum = self.enums[name] = EnumType(enum, self.fields[name].label)
        return self

    def find(self, name: str, target: int = 0) -> Field | None:
        """Return a field, or a part of one such as cells[17]."""
        fields = self.fields_for(target)
        if found := fields.get(name) or self._parts.get((target, name)):
            return found
        for whole in fields.values():
            is_inside = name.startswith(whole.name)
            if is_inside and whole.layout and (part := Part(whole.name, 0, whole.layout).find(name)):
                return self._parts.setdefault((target, name), FieldPart(whole, part))
        return None

    def parts_of(self, field: Field, most: int) -> list[Field]:
        """Return the parts of a field that is an array or a struct of at most so many, or else the field."""
        if not isinstance(field.layout, Repeated | Members) or leaf_count(field.layout) > most:
            return [field]
        names = (part.path for part in Part(field.name, 0, field.layout).leaves())
        return [*filter(None, (self.find(name, field.id[1]) for name in names))]

    def fields_for(self, target: int) -> dict[str, Field]:
        """Each pair of a relationship that holds data has columns of its own, except in a sparse set."""
        if target <= 0 or not self.fields or self.sparse:
            return self.fields
        if target not in self._pair_fields:
            self._pair_fields[target] = self._make_fields(target)
        return self._pair_fields[target]

    def field(self, name: str) -> Field:
        if name not in self.fields:
            known = f"Its fields are {', '.join(self.fields)}." if self.fields else "It holds no data."
            raise UnknownFieldError(f"{self.name} has no field {name!r}. {known}")
        return self.fields[name]

    def add(self, *traits: object) -> NoReturn:
        """In flecs a component is an entity, to which traits are added."""
        raise EcsError(
            f"{self.name} is no entity. Give its traits where it is declared, as in exclusive=True."
        )

    def fit(self, values: dict[str, Any]) -> Values:
        """Check the values, and convert them in place to their fields' own types."""
        for name, value in values.items():
            field = self.fields.get(name) or self.field(name)
            if type(value) is not field.native or not field.low <= value <= field.high or field.enum:
                values[name] = field.fit(value)
        return values

    def __repr__(self) -> str:
        return self.name


class WildcardType:
    def __repr__(self) -> str:
        return "Wildcard"


Wildcard = WildcardType()
# Every World declares these first. A recording may number them otherwise, so ask its Registry.
Parent = Kind(0, KindSpec("Parent", "component", (("value", "int64"),), built_in="Parent"))
ParentDepth = Kind(1, KindSpec("ParentDepth", "relationship", exclusive=True, built_in="ParentDepth"))
ChildOf = Kind(
    2, KindSpec("ChildOf", "relationship", exclusive=True, deletes_with_target=True, built_in="ChildOf")
)
IsA = Kind(3, KindSpec("IsA", "relationship", built_in="IsA", on_instantiate="inherit"))
Prefab = Kind(4, KindSpec("Prefab", "tag", built_in="Prefab", on_instantiate="dont_inherit"))
Disabled = Kind(5, KindSpec("Disabled", "tag", built_in="Disabled"))
HIERARCHY = (Parent, ParentDepth, ChildOf)  # no program may use these names for its own ids
BUILT_IN = (*HIERARCHY, IsA, Prefab, Disabled)


def ids_overlap(a: IdPattern, b: IdPattern) -> bool:
    return a[0] == b[0] and (a[1] == b[1] or a[1] < 0 or b[1] < 0)
