"""The layout of a type, found by the symbol that flecs has for it."""

import re

from elftools.dwarf.die import DIE

from .....events.layouts import Bytes, Layout, Member, Members, Repeated, Scalar, Text
from .elf import DebugInfo, linked, name_of, value_of, without_aliases
from .skim import FUNCTION, Scope

MOST_PARTS, MOST_DEPTH = 2_000, 24  # of one type. What lies beyond stays bytes.
_MOST_CANDIDATES = 32
_NUMBERS = {
    2: "bool",
    4: "float",
    5: "int",
    6: "int",
    7: "uint",
    8: "uint",
    16: "uint",
}  # by encoding
_KNOWN = {"float32", "float64", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))}
_ANONYMOUS = re.compile(r"(\{anonymous\}|\(anonymous ?namespace\))\.")
_FUNCTION = re.compile(r"^[^<]*\(.*\)[\w&>]*\.")  # as in GCC's main().Local


def layout_named(info: DebugInfo, symbol: str, size: int) -> Layout | None:
    """Return None unless the types of that name and size agree, since a guess could show wrong values."""
    wanted = _plain(symbol)
    stem = re.sub(r"<.*>(?=\.)", "", wanted).partition("<")[0].rpartition(".")[2]
    named = [(_path(one), one) for one in info.skim.types.get(stem.encode(), {}).values()]
    # A symbol leaves out the template arguments that have their default.
    defaults = re.escape(wanted).replace(">", "(,[^<>]*+(<[^<>]*+>[^<>]*+)*+)?+>")
    scopes = [one for path, one in named if path == wanted] or [
        one for path, one in named if re.fullmatch(defaults, path)
    ]
    types = [info.entry(one.offset) for one in scopes[:_MOST_CANDIDATES]]
    layouts = {layout for one in types if (layout := _Reader(info).layout(one)).size == size}
    return layouts.pop() if len(layouts) == 1 and Bytes(size) not in layouts else None


def _plain(name: str) -> str:
    """Compilers and versions of flecs spell one type in several ways."""
    name = _ANONYMOUS.sub("", "".join(name.replace("::", ".").split()))
    return _FUNCTION.sub("", name.removeprefix("."))


def _path(scope: Scope | None) -> str:
    names: list[bytes] = []
    while scope and scope.tag != FUNCTION and len(names) < MOST_DEPTH:
        names, scope = [scope.name, *names], scope.owner
    return _plain(b".".join(filter(None, names)).decode(errors="replace"))


class _Reader:
    def __init__(self, info: DebugInfo) -> None:
        self._info = info
        self._room = MOST_PARTS

    def layout(self, type_: DIE | None, depth: int = 0) -> Layout:
        self._room -= 1
        aliases, size = [*without_aliases(type_)], self._size(type_)
        if not size or self._room < 0 or depth > MOST_DEPTH:
            return Bytes(size)
        if size == 8 and "ecs_entity_t" in map(name_of, aliases):
            return Scalar("entity")
        match (type_ := aliases[-1]).tag:
            case "DW_TAG_base_type":
                return _number(value_of(type_, "encoding"), size)
            case "DW_TAG_enumeration_type":
                return self._enum(type_, size, depth)
            case "DW_TAG_array_type":
                return self._array(type_, depth)
            case "DW_TAG_structure_type" | "DW_TAG_class_type":
                return self._struct(type_, size, depth)
        return Bytes(size)

    def _counts(self, array: DIE) -> list[int]:
        ranges = self._info.children(array, "subrange_type")
        bounds = [(value_of(one, "count"), value_of(one, "upper_bound")) for one in ranges]
        return [count or (0 if last is None else last + 1) for count, last in bounds]

    def _size(self, type_: DIE | None) -> int:
        """It is 0 for a type that is only declared."""
        types = [*without_aliases(type_)]
        if not types:
            return 0
        if types[-1].tag != "DW_TAG_array_type":
            is_pointer = types[-1].tag in ("DW_TAG_pointer_type", "DW_TAG_reference_type")
            return int(value_of(types[-1], "byte_size") or (8 if is_pointer else 0))
        size = self._size(linked(types[-1]))
        for count in self._counts(types[-1]):
            size *= count
        return size

    def _enum(self, enum: DIE, size: int, depth: int) -> Layout:
        number = self.layout(under, depth + 1) if (under := linked(enum)) else _number(5, size)
        constants = [
            (name_of(one), int(value_of(one, "const_value")))
            for one in self._info.children(enum, "enumerator")
        ]
        if not isinstance(number, Scalar):
            return number
        return Scalar(number.type, tuple(constants[:MOST_PARTS]))

    def _array(self, array: DIE, depth: int) -> Layout:
        counts, element = self._counts(array)[:MOST_DEPTH], linked(array)
        is_text = name_of([*without_aliases(element)][-1]) == "char"
        layout = Text(counts.pop()) if is_text and counts else self.layout(element, depth + 1)
        for count in reversed(counts):
            layout = Repeated(layout, count)
        return layout

    def _struct(self, struct: DIE, size: int, depth: int) -> Layout:
        parts = self._info.children(struct, "member", "inheritance")
        parts = [one for one in parts if not value_of(one, "declaration")]  # as a static member is
        names, kind = [*map(name_of, parts)], name_of(struct).partition("<")[0]
        if names == ["world_", "id_"] and size == 16:  # flecs::id, which is all that a flecs::entity holds
            return Members(size, (Member("", 8, Scalar("entity")),), is_complete=True)
        if kind == "array" and names in (["_M_elems"], ["__elems_"]):
            return self.layout(linked(parts[0]), depth + 1)
        if any(re.match(r"_M_|__\w+_$", name) for name in names):  # the standard library's insides
            return Bytes(size)
        members = [self._member(one, depth) for one in parts[:MOST_PARTS]]
        known = [one for one in members if one]
        filled = [one for one in known if one.layout != Members(1, (), is_complete=True)]
        if filled == [Member("", 0, Bytes(size))]:
            return Bytes(size)
        return Members(size, tuple(filled), is_complete=len(known) == len(parts))

    def _member(self, member: DIE, depth: int) -> Member | None:
        layout, offset = self.layout(linked(member), depth + 1), value_of(member, "data_member_location") or 0
        if layout == Bytes(0) or not isinstance(offset, int):  # a virtual base has no fixed place
            return None
        if count := value_of(member, "bit_size"):
            bits = 8 * self._size(linked(member))
            first = value_of(member, "data_bit_offset")
            if first is None:  # DWARF 4 counts from the highest bit
                first = 8 * offset + bits - value_of(member, "bit_offset") - count
            if not isinstance(layout, Scalar) or first % bits + count > bits:
                return None
            offset = first // bits * bits // 8
            layout = Scalar(layout.type, layout.constants, bits=(first % bits, count))
        return Member(re.sub(r"^_vptr.*", "vptr", name_of(member)), offset, layout)


def _number(encoding: int, size: int) -> Layout:
    kind = _NUMBERS.get(encoding)
    if kind == "bool" and size == 1:
        return Scalar("bool")
    return Scalar(name) if (name := f"{kind}{8 * size}") in _KNOWN else Bytes(size)
