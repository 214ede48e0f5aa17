"""Short texts for arrays of numbers and for a callback's columns, and a quick test for a change."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from struct import Struct
from typing import Any, TypeAlias

import numpy as np

from ...events.enums import constant_text
from ...events.fields import Array, Field
from ...events.ids import Kind
from ...storage.names import unnamed_label
from ..handles.columns import Columns
from ..handles.traced import TracedColumn

MOST_ITEMS = 8  # of a longer sequence, the FIRST and the LAST few are shown
FIRST, LAST = 5, 2
MORE = "..."
_ENDS = np.array([*range(FIRST), *range(-LAST, 0)])
MOST_COMPARED = 4_096  # items of an array. In a longer one, only a change to those that are shown is seen.
_STRUCT_CODES = {
    np.dtype(name): code
    for name, code in zip(
        ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"], "?bBhHiIqQefd", strict=True
    )
}

# A component or the code of a dtype, the number of rows, and the bytes of each column in turn.
# An array of several dimensions has its shape in place of the number, and gets its text from `text_of`.
Fingerprint: TypeAlias = tuple[Any, ...]

_bytes_of = np.ndarray.tobytes  # a traced column's own methods would report a read


def plain_name(name: str) -> str:
    """The name of a component may be any text, and must not pass for an entity or leave a quote open."""
    return name if name.isidentifier() else repr(name)


@lru_cache(maxsize=256)
def _pattern(count: int, item: str) -> str:
    if count <= MOST_ITEMS:
        return f"[{', '.join([item] * count)}]"
    return f"[{', '.join([item] * FIRST + [MORE] + [item] * LAST)}; {count} in all]"


def _shown(array: Array) -> tuple[Any, ...]:
    array = np.ndarray.view(array, np.ndarray)
    return tuple(
        array.tolist() if len(array) <= MOST_ITEMS else array[:FIRST].tolist() + array[-LAST:].tolist()
    )


def _gap(dtype: "np.dtype[Any]") -> str:
    return "%.6g" if dtype.kind == "f" else "%s"


def _label(entity: int) -> str:
    return unnamed_label(entity) if entity else "None"


def numbers_text(array: Array) -> str:
    return _pattern(len(array), _gap(array.dtype)) % _shown(array)


def rows_texts(array: Array) -> Iterator[str]:
    """Yield the texts of the shown rows of a plain array of two dimensions, and MORE for the others."""
    count, width = array.shape
    pattern = _pattern(width, _gap(array.dtype))
    shown = array if count <= MOST_ITEMS else array[_ENDS]
    for at, row in enumerate((shown if width <= MOST_ITEMS else shown[:, _ENDS]).tolist()):
        if at == FIRST and count > MOST_ITEMS:
            yield MORE
        yield pattern % tuple(row)


def entities_text(ids: Array) -> str:
    return _pattern(len(ids), "%s") % tuple(map(_label, _shown(ids)))


def columns_text(columns: Columns) -> str:
    component = columns._component
    pairs = zip(component.fields.values(), columns._views.values(), strict=True)
    return component_text(component, [column_text(field, view) for field, view in pairs][:MOST_ITEMS])


def column_text(field: Field, view: Array) -> str:
    if layout := field.constants:
        names = (plain_name(constant_text(layout, one)) for one in _shown(view))
        return _pattern(len(view), "%s") % tuple(names)
    return entities_text(view) if field.holds_entity else numbers_text(view)


def component_text(component: Kind, texts: list[str]) -> str:
    """`texts` are those of its first MOST_ITEMS fields."""
    return _component_pattern(component) % tuple(texts)


@lru_cache(maxsize=1024)
def _component_pattern(component: Kind) -> str:
    name, *fields = [plain_name(one).replace("%", "%%") for one in (component.name, *component.fields)]
    parts = [f"{field}=%s" for field in fields[:MOST_ITEMS]]
    return f"{name}({', '.join(parts + ([MORE] if len(fields) > MOST_ITEMS else []))})"


def _array_fingerprint(array: Array) -> Fingerprint:
    dtype, size, dimensions = array.dtype, array.size, array.ndim
    if not dimensions or size > MOST_COMPARED or dtype not in _STRUCT_CODES:
        return ()
    return dtype.char, size if dimensions == 1 else array.shape, _bytes_of(array)


def _columns_fingerprint(columns: Columns) -> Fingerprint:
    own, count, contents = columns.__dict__, 0, b""
    for view in own["_views"].values():
        if (count := len(view)) > MOST_COMPARED:
            return ()
        contents += _bytes_of(view)
    return (own["_component"], count, contents) if own["_views"] and not own["_component"].enums else ()


def text_of_fingerprint(fingerprint: Fingerprint) -> str:
    """Return the same text as the functions above, several times more quickly."""
    what, count, contents = fingerprint
    pattern, unpack, entity_places = _layout(what, count)
    if not entity_places:
        return pattern % unpack(contents)
    items = list(unpack(contents))
    for place in entity_places:
        items[place] = _label(items[place])
    return pattern % tuple(items)


@lru_cache(maxsize=1024)
def _layout(what: Kind | str, count: int) -> tuple[str, Callable[[bytes], tuple[Any, ...]], list[int]]:
    """Return a text with gaps, what picks the shown items out of the bytes, and which are entities."""
    if isinstance(what, str):
        dtype = np.dtype(what)
        return _pattern(count, _gap(dtype)), Struct(f"={_picks(dtype, count)}").unpack_from, []
    fields = list(what.fields.values())[:MOST_ITEMS]
    patterns = [_pattern(count, _gap(field.dtype)) for field in fields]
    each = count if count <= MOST_ITEMS else FIRST + LAST
    places = [
        at * each + item for at, field in enumerate(fields) if field.holds_entity for item in range(each)
    ]
    picks = "".join(_picks(field.dtype, count) for field in fields)
    pattern = _component_pattern(what).replace("%%", "%%%%") % tuple(patterns)
    return pattern, Struct(f"={picks}").unpack_from, places


def _picks(dtype: "np.dtype[Any]", count: int) -> str:
    code, passed = _STRUCT_CODES[dtype], (count - FIRST - LAST) * dtype.itemsize
    return f"{count}{code}" if count <= MOST_ITEMS else f"{FIRST}{code}{passed}x{LAST}{code}"


# Each is quicker than the text, and sees a change to any item. It is empty where there is none to be had.
FINGERPRINTS: dict[int, Callable[[Any], Fingerprint]] = {
    id(np.ndarray): _array_fingerprint,
    id(TracedColumn): _array_fingerprint,
    id(Columns): _columns_fingerprint,
}
