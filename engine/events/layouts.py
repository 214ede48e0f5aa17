"""How a type of the program lies in memory, as reflection or debug information describes it.

A description may be partial: the bytes that it leaves out are kept as bytes. It is plain data for msgspec.
"""

from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

ScalarType: TypeAlias = Annotated[str, Meta(pattern=r"^(bool|entity|u?int(8|16|32|64)|float(16|32|64))\Z")]


class _Layout(Struct, frozen=True, tag=True, tag_field="layout", omit_defaults=True):
    pass


class Scalar(_Layout, frozen=True):
    """A number, a bool or an entity. With constants it is an enum, or a set of flags."""

    type: ScalarType
    constants: tuple[tuple[str, int], ...] = ()
    is_flags: bool = False
    bits: tuple[int, int] | None = None  # of a bit field: the lowest bit in the number, and how many


class Text(_Layout, frozen=True):
    """Characters that lie in the value itself, and end at the first zero."""

    size: int


class Bytes(_Layout, frozen=True):
    """A member whose meaning is not known, such as a pointer, a union or a container."""

    size: int


class Repeated(_Layout, frozen=True):
    element: "Layout"
    count: int


class Member(Struct, frozen=True):
    name: str  # "" for a base class or an anonymous struct, whose members then count as the owner's
    offset: int
    layout: "Layout"


class Members(_Layout, frozen=True):
    size: int
    members: tuple[Member, ...]
    is_complete: bool = False  # so what lies between the members is padding


Layout: TypeAlias = Scalar | Text | Bytes | Repeated | Members
