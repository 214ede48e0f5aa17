"""Find where the functions and types of a unit of DWARF lie, so that pyelftools need decode only those.

Decoding every entry with pyelftools would keep a game's first picture waiting for seconds.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from elftools.dwarf.compileunit import CompileUnit

FUNCTION, NAMESPACE = 0x2E, 0x39
_TYPES = {0x02, 0x04, 0x13, 0x16, 0x17}  # class, enum, struct, typedef, union
_NOTED = {*_TYPES, FUNCTION, NAMESPACE, 0x11}  # and the unit itself
_NAME, _LOW_PC, _LINE, _DECLARATION, _RANGES, _STRING_BASE, _ADDRESS_BASE = 3, 17, 59, 60, 85, 114, 115

# Forms have a size in bytes, or one of these.
_LEB, _STRING, _BLOCK = -1, -2, -3
_BLOCK_HEADS = {0x0A: 1, 0x03: 2, 0x04: 4}  # the others start with a LEB128
_STRING_OFFSET, _IMPLICIT = 0x0E, 0x21
_STRING_INDEXES, _ADDRESS_INDEXES = (0x1A, 0x25, 0x26, 0x27, 0x28), (0x1B, 0x29, 0x2A, 0x2B, 0x2C)
_OFFSETS = (_STRING_OFFSET, 0x10, 0x17, 0x1D, 0x1F, 0x1F20, 0x1F21)
_SIZES = {
    form: size
    for size, forms in {
        0: (0x19, _IMPLICIT),
        1: (0x0B, 0x0C, 0x11, 0x25, 0x29),
        2: (0x05, 0x12, 0x26, 0x2A),
        3: (0x27, 0x2B),
        4: (0x06, 0x13, 0x1C, 0x28, 0x2C),
        8: (0x01, 0x07, 0x14, 0x20, 0x24),
        16: (0x1E,),
        _LEB: (0x0D, 0x0F, 0x15, 0x1A, 0x1B, 0x22, 0x23, 0x1F01, 0x1F02),
        _STRING: (0x08,),
        _BLOCK: (*_BLOCK_HEADS, 0x09, 0x18),
    }.items()
    for form in forms
}
_EFFORT = 40  # how often the entries may be gone through. Only damage or malice needs that many.
_MOST_ATTRIBUTES, _MOST_NAME_BYTES = 64, 4_096


class Sections(NamedTuple):
    info: bytes
    abbreviations: bytes
    strings: bytes
    string_offsets: bytes
    addresses: bytes
    lines: bytes
    line_strings: bytes


class Scope(NamedTuple):
    """A function, a namespace or a type."""

    tag: int
    name: bytes
    owner: "Scope | None"
    offset: int


class _Plan(NamedTuple):
    tag: int
    has_children: bool
    attributes: tuple[tuple[int, int, int], ...]  # each with its form and size
    size: int | None  # if no attribute needs a look


def leb128(data: bytes, at: int) -> tuple[int, int]:
    """Return the unsigned number, and where it ends."""
    number = 0
    for shift in range(0, 70, 7):
        number |= (data[at] & 127) << shift
        at += 1
        if data[at - 1] < 128:
            return number, at
    raise ValueError("a number has no end")


class Skim:
    """Raises LookupError or ValueError for damage."""

    def __init__(self, sections: Sections) -> None:
        self.sections = sections
        self._plans = cache(self._plans_at)
        self._effort_left = _EFFORT * (len(sections.info) + 2**20)
        self.starts: dict[int, int] = {}  # the entry of the function that starts at each address
        self.in_pieces: list[int] = []  # the entries of functions that have a list of ranges instead
        self.functions: dict[int, Scope] = {}  # declarations too, by their entry
        # By the name without template arguments, and then by what tells one definition from another.
        self.types: dict[bytes, dict[tuple[object, ...], Scope]] = {}

    def add(self, unit: CompileUnit) -> None:
        data, width = self.sections.info, unit.dwarf_format() // 8
        plans = self._plans(unit["debug_abbrev_offset"], width)
        at, end = unit.cu_die_offset, min(unit.cu_offset + unit.size, len(data))
        owners: list[Scope | None] = [None]
        bases: dict[int, tuple[int, int]] = {}
        while at < end:
            start, code = at, data[at]
            code, at = (code, at + 1) if code < 128 else leb128(data, at)
            if not code:
                del owners[max(len(owners) - 1, 1) :]
                continue
            tag, has_children, attributes, size = plans[code]
            owner = owners[-1]
            if size is None:
                values, at = values_at(data, at, attributes)
                if start == unit.cu_die_offset:
                    bases = values
                elif tag in _NOTED:
                    owner = self._note(tag, start, owner, values, bases, width)
            else:
                at += size
            if has_children:
                owners.append(owner)

    def children(self, unit: CompileUnit, at: int) -> Iterator[tuple[int, int]]:
        """Yield the tag and offset of each. pyelftools follows links for this, which may form a circle."""
        data, depth = self.sections.info, 0
        plans = self._plans(unit["debug_abbrev_offset"], unit.dwarf_format() // 8)
        while True:
            start, (code, at) = at, leb128(data, at)
            if code:
                tag, has_children, attributes, size = plans[code]
                if depth == 1:
                    yield tag, start
                at = values_at(data, at, attributes)[1] if size is None else at + size
            depth += has_children if code else -1
            self.spend(at - start)
            if depth <= 0:
                return

    def spend(self, effort: int) -> None:
        """It is counted in bytes."""
        self._effort_left -= effort
        if self._effort_left < 0:
            raise ValueError("its entries are read again and again")

    def _note(
        self,
        tag: int,
        offset: int,
        owner: Scope | None,
        values: dict[int, tuple[int, int]],
        bases: dict[int, tuple[int, int]],
        width: int,
    ) -> Scope:
        sections = self.sections
        if tag == FUNCTION:
            scope = self.functions[offset] = Scope(tag, b"", owner, offset)
            if _LOW_PC in values:
                form, address = values[_LOW_PC]
                if form in _ADDRESS_INDEXES:
                    address = _number(sections.addresses, bases[_ADDRESS_BASE][1] + 8 * address, 8)
                if address:  # else the linker has dropped it
                    self.starts.setdefault(address, offset)
            elif _RANGES in values:
                self.in_pieces.append(offset)
            return scope
        name = b""
        if _NAME in values:
            form, at = values[_NAME]
            if form in _STRING_INDEXES:
                at = _number(sections.string_offsets, bases[_STRING_BASE][1] + width * at, width)
            data = sections.info if _SIZES.get(form) == _STRING else sections.strings
            name = string_at(data, at)
        scope = Scope(tag, name, owner, offset)
        if name and tag in _TYPES and _DECLARATION not in values:
            key = name, owner and owner.name, values.get(_LINE)  # most units repeat the same headers
            self.types.setdefault(name.partition(b"<")[0], {}).setdefault(key, scope)
        return scope

    def _plans_at(self, at: int, width: int) -> dict[int, _Plan]:
        data, plans = self.sections.abbreviations, {}
        while data[at]:
            code, at = leb128(data, at)
            tag, at = leb128(data, at)
            has_children, at, attributes = bool(data[at]), at + 1, []
            while data[at]:
                name, at = leb128(data, at)
                form, at = leb128(data, at)
                if form == _IMPLICIT:
                    _, at = leb128(data, at)
                attributes.append(attribute(name, form, width))
            if len(attributes) > _MOST_ATTRIBUTES:
                raise ValueError("an entry has too many attributes")
            self.spend(len(attributes) + 1)
            at, sizes = at + 2, [size for _, _, size in attributes]
            is_plain = tag not in _NOTED and min(sizes, default=0) >= 0
            plans[code] = _Plan(tag, has_children, tuple(attributes), sum(sizes) if is_plain else None)
        return plans


def attribute(name: int, form: int, width: int) -> tuple[int, int, int]:
    return name, form, width if form in _OFFSETS else _SIZES[form]


def string_at(data: bytes, at: int) -> bytes:
    return data[at : max(data.find(0, at, at + _MOST_NAME_BYTES), at)]


def _number(data: bytes, at: int, size: int) -> int:
    return int.from_bytes(data[at : at + size], "little")


def values_at(
    data: bytes, at: int, attributes: tuple[tuple[int, int, int], ...]
) -> tuple[dict[int, tuple[int, int]], int]:
    """Return the form and number of each attribute, and where they end. A string's number is its place."""
    values = {}
    for name, form, size in attributes:
        if size >= 0:
            number, at = int.from_bytes(data[at : at + size], "little"), at + size
        elif size == _STRING:
            number, at = at, data.index(0, at) + 1
        else:
            head = _BLOCK_HEADS.get(form)
            number, at = (_number(data, at, head), at + head) if head else leb128(data, at)
            if size == _BLOCK:
                at += number
        values[name] = form, number
    return values, at
