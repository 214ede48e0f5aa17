"""Divide the bytes of a value among the columns of a recording, so that none that can change is left out."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ...events.fields import Array, Values
from ...events.ids import RAW_FIELD, dtype_of
from ...events.layouts import (
    Bytes,
    Layout,
    Member,
    Members,
    Part,
    Repeated,
    Scalar,
    Text,
    is_sound,
    leaf_count,
    leaf_layouts,
    read,
)

TEXT_BYTES = 128  # of a column for texts that lie outside the value
_MOST_IN_ARRAY = 4  # a longer array is one column, whose elements are its parts
_MOST_IN_STRUCT = 64  # the same for a nested struct, or an array of strings
_MOST_COLUMNS = 512
_WORD = 4
_NUMBER = Scalar("uint64")


class KnownText(NamedTuple):
    start: bytes
    is_cut: bool


class ValueColumns:
    """Each description adds the members that those before it leave out. What is then left is kept as bytes.

    `unknown_as` is the type of number that those bytes are shown as. `texts` has the numbered texts, whose
    columns hold `text_bytes`. If moving a value runs code, its bytes of no known meaning are `unsteady`.
    """

    def __init__(
        self,
        size: int,
        descriptions: Sequence[Layout] = (),
        unknown_as: Scalar | None = None,
        texts: Mapping[int, KnownText] | None = None,
        moves_by_code: bool = False,
        text_bytes: int = TEXT_BYTES,
    ) -> None:
        self.size, self._texts, self._text_bytes = size, {} if texts is None else texts, text_bytes
        parts = _parts_of(size, descriptions)
        self.is_raw = parts == [Part("", 0, Bytes(size))]
        self._parts: dict[str, Part] = {}
        for part in parts:
            name = RAW_FIELD if self.is_raw else part.path.removeprefix(".") or f"bytes_at_{part.offset}"
            while name in self._parts:  # as when a member hides one of its base class
                name += "_"
            self._parts[name] = part
        self.names = [*self._parts]
        layouts = {name: part.layout for name, part in self._parts.items()}
        self.is_partly_unknown = any(not one.path and _is_unknown(one.layout) for one in parts)
        self.unsteady = {name for name, one in layouts.items() if moves_by_code and not _is_steady(one)}
        self.types = {} if self.is_raw else {name: _type_of(one, text_bytes) for name, one in layouts.items()}
        shown = {name: _as_shown(one, unknown_as, text_bytes) for name, one in layouts.items()}
        self.layouts = tuple((name, one) for name, one in shown.items() if one)
        self._computed = [name for name, one in layouts.items() if _is_computed(one)]
        formats = [
            "u1" if _is_computed(one) else dtype_of(_type_of(one, text_bytes)) for one in layouts.values()
        ]
        spec: Any = {"names": self.names, "formats": formats, "offsets": [part.offset for part in parts]}
        self._dtype = np.dtype(spec | {"itemsize": size})

    def columns(self, data: bytes | bytearray) -> dict[str, Array]:
        """Most are views of the data."""
        if not self.names:
            return {}
        rows = np.frombuffer(data, self._dtype)
        columns = {name: rows[name] for name in self.names}
        for name in self._computed:
            columns[name] = self._compute(name, data)
        return columns

    def value(self, data: bytes) -> Values:
        if not self.names:
            return {}
        values = dict(zip(self.names, np.frombuffer(data, self._dtype).item(), strict=True))
        return values | {name: self._compute(name, data).item() for name in self._computed}

    def _compute(self, name: str, data: bytes | bytearray) -> Array:
        _, offset, layout = self._parts[name]
        is_text = isinstance(layout, Text)
        column: Array = read(np.frombuffer(data, f"V{self.size}"), offset, _NUMBER if is_text else layout)
        if not is_text:
            return column
        numbers, places = np.unique(column, return_inverse=True)
        texts = [self._text_in_column(one) for one in numbers.tolist()]
        return np.array(texts, f"S{self._text_bytes}").view(f"V{self._text_bytes}")[places]

    def _text_in_column(self, number: int) -> bytes:
        """A text that is cut or lost keeps its number, so that a change to the rest of it is a change too."""
        text, is_cut = self._texts.get(number, (b"", bool(number)))
        if not is_cut and len(text) <= self._text_bytes:
            return text
        start = text[: self._text_bytes - 12].decode(errors="ignore") + "…"
        return start.encode().ljust(self._text_bytes - 8, b"\0") + number.to_bytes(8)


def _parts_of(size: int, descriptions: Sequence[Layout]) -> list[Part]:
    """A stretch that no description covers has no path."""
    is_taken, is_padding = np.zeros(size, bool), np.zeros(size, bool)
    parts: list[Part] = []
    for layout in filter(None, (_clipped(one, size) for one in descriptions)):
        top = Part.of("", 0, layout)
        top = top if isinstance(top.layout, Members) else top._replace(path="value")
        found = [*islice(_columns(top), _MOST_COLUMNS + 1)]
        found = found if len(found) <= _MOST_COLUMNS else [top._replace(path="value")]
        found = [one for one in found if not is_taken[_bytes(one)].any()]
        for one in found:
            is_taken[_bytes(one)] = True
        _mark_padding(layout, is_padding)
        parts = sorted(parts + found, key=lambda one: one.offset) if parts and found else parts + found
    edges = np.flatnonzero(np.diff(is_taken | is_padding, prepend=True, append=True)).tolist()
    alignment = max((one.size for part in parts for one in _scalars(part.layout)), default=1)
    gaps = [one for at in zip(edges[::2], edges[1::2], strict=True) for one in _gap(*at, alignment, parts)]
    return sorted(parts + gaps, key=lambda one: one.offset) if gaps else parts


def _bytes(part: Part) -> slice:
    return slice(part.offset, part.offset + part.layout.size)


def _clipped(layout: Layout, room: int, depth: int = 30) -> Layout | None:
    """Reflection that was written by hand may claim more than the value holds."""
    if is_sound(layout, room, depth):
        return layout
    if isinstance(layout, Repeated) and is_sound(layout.element, room, depth - 1) and layout.count > 0:
        return Repeated(layout.element, room // layout.element.size)
    if not isinstance(layout, Members) or depth < 1 or (room := min(room, layout.size)) < 1:
        return None
    inner = (
        (one, _clipped(one.layout, room - one.offset, depth - 1)) for one in layout.members if one.offset >= 0
    )
    return Members(room, tuple(Member(one.name, one.offset, kept) for one, kept in inner if kept))


def _columns(part: Part) -> Iterator[Part]:
    layout = part.layout
    is_short_array = isinstance(layout, Repeated) and leaf_count(layout) <= _MOST_IN_ARRAY
    has_strings = any(isinstance(one, Text) and one.is_numbered for one in leaf_layouts(layout))
    is_small = (isinstance(layout, Members) or has_strings) and leaf_count(layout) <= _MOST_IN_STRUCT
    if isinstance(layout, Repeated | Members) and (is_short_array or is_small or not part.path):
        for inner in part.inner():
            yield from _columns(inner)
    else:
        yield part


def _scalars(layout: Layout) -> Iterator[Scalar]:
    """A string counts as the pointer that it holds."""
    leaves = (_NUMBER if isinstance(one, Text) and one.is_numbered else one for one in leaf_layouts(layout))
    return (one for one in leaves if isinstance(one, Scalar))


def _mark_padding(layout: Layout, is_padding: Array) -> None:
    if isinstance(layout, Members):
        is_between = np.full(layout.size, layout.is_complete)
        for one in layout.members:
            is_between[one.offset : one.offset + one.layout.size] = False
            _mark_padding(one.layout, is_padding[one.offset :])
        is_padding[: layout.size] |= is_between
    elif isinstance(layout, Repeated) and isinstance(layout.element, Members | Repeated):
        _mark_padding(layout.element, of_element := np.zeros(layout.element.size, bool))
        is_padding[: layout.size] |= np.tile(of_element, layout.count)


def _gap(start: int, stop: int, alignment: int, parts: list[Part]) -> list[Part]:
    """Bytes that alignment would explain may still hold a small member, so they are a column too."""
    following = [one.size for part in parts if part.offset == stop for one in _scalars(part.layout)]
    needed = max(following, default=alignment)
    if stop - start < needed and not stop % needed:
        return [Part("", start, Bytes(stop - start, may_be_padding=True))]
    aligned = start + -start % _WORD
    if start < aligned <= stop - _WORD:  # so that the rest can be read as numbers
        return [
            Part("", start, Bytes(aligned - start, may_be_padding=True)),
            Part("", aligned, Bytes(stop - aligned)),
        ]
    return [Part("", start, Bytes(stop - start))]


def _is_unknown(layout: Layout) -> bool:
    return isinstance(layout, Bytes) and not layout.may_be_padding


def _is_steady(layout: Layout) -> bool:
    """Moving a struct member by member leaves its padding behind."""
    if isinstance(layout, Members):
        is_full = sum(one.layout.size for one in layout.members) >= layout.size
        return is_full and all(_is_steady(one.layout) for one in layout.members)
    return _is_steady(layout.element) if isinstance(layout, Repeated) else not isinstance(layout, Bytes)


def _is_computed(layout: Layout) -> bool:
    if isinstance(layout, Scalar):
        return layout.type == "bool" or bool(layout.bits)
    return isinstance(layout, Text) and layout.is_numbered


def _type_of(layout: Layout, text_bytes: int) -> str:
    if isinstance(layout, Scalar):
        return layout.type
    return f"bytes{text_bytes if _is_computed(layout) else layout.size}"


def _as_shown(layout: Layout, unknown_as: Scalar | None, text_bytes: int) -> Layout | None:
    """Return what the recording says of a column beyond its type."""
    if isinstance(layout, Scalar):
        return Scalar(layout.type, layout.constants, layout.is_flags) if layout.constants else None
    if _is_unknown(layout):
        count = layout.size // unknown_as.size if unknown_as else 0
        return Repeated(unknown_as, count) if unknown_as and count else None
    if isinstance(layout, Text) and layout.is_numbered:
        return Text(text_bytes, is_code=layout.is_code)
    return layout
