"""How a type of the program lies in memory, as reflection or debug information describes it.

A description may be partial: the bytes that it leaves out are kept as bytes. It is plain data for msgspec.
"""

import re
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from msgspec import Meta, Struct

ScalarType: TypeAlias = Annotated[str, Meta(pattern=r"^(bool|entity|u?int(8|16|32|64)|float(16|32|64))\Z")]
MOST_VALUE_BYTES = 2**20 + 8  # and a digest of the rest
MOST_DEPTH = 32


class _Layout(Struct, frozen=True, tag=True, tag_field="layout", omit_defaults=True):
    pass


class Scalar(_Layout, frozen=True):
    """A number, a bool or an entity. With constants it is an enum, or a set of flags."""

    type: ScalarType
    constants: tuple[tuple[str, int], ...] = ()
    is_flags: bool = False
    bits: tuple[int, int] | None = None  # of a bit field: the lowest bit in the number, and how many

    @property
    def dtype(self) -> "np.dtype[Any]":
        return np.dtype("uint64" if self.type == "entity" else self.type)

    @property
    def size(self) -> int:
        return self.dtype.itemsize


class Text(_Layout, frozen=True):
    """Characters that lie in the value itself, and end at the first zero."""

    size: int
    is_numbered: bool = False  # instead, it starts with the number of a text that the reader was given
    is_code: bool = False  # it spells a value that is no string, so it is shown without quotes


class Bytes(_Layout, frozen=True):
    """A member whose meaning is not known, such as a pointer, a union or a container."""

    size: int
    may_be_padding: bool = False  # so it is shown only when it changes


class Repeated(_Layout, frozen=True):
    element: "Layout"
    count: int

    @property
    def size(self) -> int:
        return self.element.size * self.count


class Member(Struct, frozen=True):
    name: str  # "" for a base class or an anonymous struct, whose members then count as the owner's
    offset: int
    layout: "Layout"


class Members(_Layout, frozen=True):
    size: int
    members: tuple[Member, ...]
    is_complete: bool = False  # so what lies between the members is padding


Layout: TypeAlias = Scalar | Text | Bytes | Repeated | Members


class Part(NamedTuple):
    path: str  # from the start of a value, such as .points[3].x
    offset: int
    layout: Layout

    @classmethod
    def of(cls, path: str, offset: int, layout: Layout) -> "Part":
        """A wrapper whose only member has no name, such as a handle to an entity, stands for that member."""
        match layout:
            case Members(_, (Member("", at, inner),)):
                return cls.of(path, offset + at, inner)
        return cls(path, offset, layout)

    def element(self, index: int) -> "Part":
        assert isinstance(self.layout, Repeated)
        inner = self.layout.element
        return Part.of(f"{self.path}[{index}]", self.offset + index * inner.size, inner)

    def inner(self) -> Iterator["Part"]:
        """Its elements or members."""
        if isinstance(self.layout, Repeated):
            yield from map(self.element, range(self.layout.count))
        for name, offset, layout in _members(self.layout):
            yield Part.of(f"{self.path}.{name}", self.offset + offset, layout)

    def leaves(self) -> Iterator["Part"]:
        if isinstance(self.layout, Repeated | Members):
            for part in self.inner():
                yield from part.leaves()
        else:
            yield self

    def find(self, path: str) -> "Part | None":
        if path == self.path:
            return self
        rest = path[len(self.path) :]
        if isinstance(self.layout, Repeated):
            index = re.match(r"\[(0|[1-9][0-9]{0,8})\]", rest)
            is_inside = index and int(index[1]) < self.layout.count
            return self.element(int(index[1])).find(path) if index and is_inside else None
        found = (one.find(path) for one in self.inner() if path.startswith(one.path))
        return next(filter(None, found), None)


def _members(layout: Layout) -> Iterator[tuple[str, int, Layout]]:
    for member in layout.members if isinstance(layout, Members) else ():
        if member.name or not isinstance(member.layout, Members):
            yield member.name or "value", member.offset, member.layout
        else:
            yield from ((name, member.offset + at, one) for name, at, one in _members(member.layout))


def leaf_count(layout: Layout) -> int:
    if isinstance(layout, Repeated):
        return layout.count * leaf_count(layout.element)
    return sum(leaf_count(one.layout) for one in layout.members) if isinstance(layout, Members) else 1


def leaf_layouts(layout: Layout) -> Iterator[Layout]:
    """One element stands for an array."""
    if isinstance(layout, Repeated):
        yield from leaf_layouts(layout.element)
    elif isinstance(layout, Members):
        yield from (leaf for one in layout.members for leaf in leaf_layouts(one.layout))
    else:
        yield layout


def is_sound(layout: Layout, room: int, depth: int = MOST_DEPTH) -> bool:
    """Say whether every part has a size and lies within its owner."""
    if not depth:
        return False
    match layout:
        case Repeated(element, count):
            return count > 0 and is_sound(element, room // count, depth - 1)
        case Members(size, members):
            inside = (
                one.offset >= 0 and is_sound(one.layout, size - one.offset, depth - 1) for one in members
            )
            return 0 < size <= room and all(inside)
        case Scalar(_, constants, _, bits):
            lowest, count = bits or (0, 1)
            is_whole_number = layout.dtype.kind != "f" or not (bits or constants)
            return layout.size <= room and is_whole_number and 0 <= lowest < lowest + count <= 8 * layout.size
    return (8 if isinstance(layout, Text) and layout.is_numbered else 1) <= layout.size <= room


def read(rows: Any, offset: int, layout: Layout) -> Any:
    """Return one part of each value in a column of bytes, as a column of numbers or else of bytes."""
    stored = layout.dtype if isinstance(layout, Scalar) else f"V{layout.size}"
    spec: Any = {"names": ["part"], "formats": [stored], "offsets": [offset], "itemsize": rows.itemsize}
    column = rows.view(np.dtype(spec))["part"]
    if not isinstance(layout, Scalar):
        return column
    if layout.type == "bool":
        column = column.view("u1")
    if layout.bits:  # shifting a signed number back extends its sign
        spare = 8 * layout.size - layout.bits[1]
        column = column << column.dtype.type(spare - layout.bits[0]) >> column.dtype.type(spare)
    return column != 0 if layout.type == "bool" else column  # in C, a bool's byte may hold anything


def read_one(data: bytes, offset: int, layout: Layout) -> Any:
    if not isinstance(layout, Scalar):
        return data[offset : offset + layout.size]
    if not layout.bits and layout.type != "bool":  # ten times as quick, and a card shows hundreds
        return np.frombuffer(data, layout.dtype, 1, offset).item()
    return read(np.frombuffer(data, f"V{len(data)}"), offset, layout).item()
