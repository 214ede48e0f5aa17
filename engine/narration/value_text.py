"""One value as text: a number, an entity, an enum, a string, an array, or bytes of no known meaning."""

import re
from collections.abc import Iterator
from itertools import islice
from os.path import commonprefix

import numpy as np

from ..events.enums import constant_text
from ..events.fields import Field, Value
from ..events.layouts import Bytes, Layout, Members, Part, Repeated, Scalar, Text, read_one
from ..recording.catalog import Catalog

_MOST_BYTES = 64
_MOST_BYTES_IN_CHANGE = 16
_MOST_CHARACTERS, _MOST_IN_LONG_TEXT = 128, 1024
_BEFORE_CHANGE = 24  # characters of a long text
_MOST_ELEMENTS = 16
_FIRST_ELEMENTS = 4  # of a longer array
_MOST_CHANGES = 3
_WORD = 4
_ENTITY = Scalar("entity")


def number(value: Value, digits: int = 6) -> str:
    if isinstance(value, bytes):
        return value[:_MOST_BYTES].hex(" ", -_WORD) + (" …" if len(value) > _MOST_BYTES else "")
    if isinstance(value, float) and not (value.is_integer() and abs(value) < 1e9):
        return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{digits}g}")
    return str(value).lower() if isinstance(value, bool) else str(int(value))


def change(old: Value, new: Value) -> tuple[str, str]:
    """Return both, with as many digits as it takes to tell them apart."""
    pairs = ((number(old, digits), number(new, digits)) for digits in range(6, 18))
    return next((pair for pair in pairs if pair[0] != pair[1]), (number(old), number(new)))


def value_text(catalog: Catalog, field: Field, value: Value) -> str:
    return _text(catalog, _ENTITY if field.holds_entity else field.layout, value)


def long_text(field: Field, value: Value) -> str:
    """Return more of a text that `value_text` cuts short."""
    if not (isinstance(field.layout, Text) and isinstance(value, bytes)):
        return ""
    text = _decoded(value)
    return _shown(text, field.layout.is_code, _MOST_IN_LONG_TEXT) if len(text) > _MOST_CHARACTERS else ""


def change_texts(catalog: Catalog, field: Field, old: Value, new: Value) -> tuple[str, str]:
    """Of a wide value, only the first parts that differ are given, as in [17]=0 and [17]=1."""
    layout = _ENTITY if field.holds_entity else field.layout
    parts = [*islice(changed_parts(field, old, new), _MOST_CHANGES + 1)]
    if not (parts and isinstance(old, bytes) and isinstance(new, bytes)):
        return _pair(catalog, layout, old, new)
    olds, news = [], []
    for path, offset, inner in parts[:_MOST_CHANGES]:
        was, now = _pair(catalog, inner, read_one(old, offset, inner), read_one(new, offset, inner))
        olds.append(f"{path.removeprefix(field.name)}={was}")
        news.append(f"{path.removeprefix(field.name)}={now}")
    more = ["…"] if len(parts) > _MOST_CHANGES else []
    return " ".join(olds + more), " ".join(news + more)


def only_change(field: Field, old: Value, new: Value) -> str:
    """Return the name of the one part that differs, or else the field's."""
    parts = [*islice(changed_parts(field, old, new), 2)]
    return parts[0].path if len(parts) == 1 else field.name


def changed_parts(field: Field, old: Value, new: Value) -> Iterator[Part]:
    """Yield nothing for a value that is best shown whole. Unknown bytes go by their offset, as in +32."""
    if not (isinstance(old, bytes) and isinstance(new, bytes) and len(old) == len(new)) or old == new:
        return
    is_wide, has_found = isinstance(field.layout, Repeated | Members), False
    for part in _differing(Part(field.name, 0, field.layout), old, new) if field.layout and is_wide else ():
        has_found = True
        yield part
    is_long = len(old) > _MOST_BYTES_IN_CHANGE and not isinstance(field.layout, Text)
    if not has_found and (is_wide or is_long):
        differing = np.flatnonzero(np.frombuffer(old, np.uint8) != np.frombuffer(new, np.uint8))
        for at in map(int, np.unique(differing // _WORD) * _WORD):
            yield Part(f"{field.name}+{at}", at, Bytes(min(_WORD, len(old) - at)))


def _differing(part: Part, old: bytes, new: bytes) -> Iterator[Part]:
    _, offset, layout = part
    if isinstance(layout, Repeated):
        a, b = (np.frombuffer(one, f"V{layout.element.size}", layout.count, offset) for one in (old, new))
        for index in map(int, np.flatnonzero(a != b)):
            yield from _differing(part.element(index), old, new)
    elif isinstance(layout, Members):
        for inner in part.inner():
            yield from _differing(inner, old, new)
    elif old[offset : offset + layout.size] != new[offset : offset + layout.size]:
        is_bit_field = isinstance(layout, Scalar) and layout.bits
        if not is_bit_field or read_one(old, offset, layout) != read_one(new, offset, layout):
            yield part


def _pair(catalog: Catalog, layout: Layout | None, old: Value, new: Value) -> tuple[str, str]:
    if isinstance(old, float):
        return change(old, new)
    if isinstance(layout, Text) and isinstance(old, bytes) and isinstance(new, bytes):
        texts = _decoded(old), _decoded(new)
        same = len(commonprefix(texts))  # noqa: RUF071 - they are no paths
        if texts[0] != texts[1] and same >= _MOST_CHARACTERS:
            texts = f"…{texts[0][same - _BEFORE_CHANGE :]}", f"…{texts[1][same - _BEFORE_CHANGE :]}"
        was, now = (_shown(one, layout.is_code) for one in texts)
        return was, f"{now}, with other bytes after that" if was == now and old != new else now
    return _text(catalog, layout, old), _text(catalog, layout, new)


def _text(catalog: Catalog, layout: Layout | None, value: Value) -> str:
    if isinstance(layout, Scalar) and isinstance(value, int):
        if layout.type == "entity":
            return catalog.entity(value) if value > 0 else "none"
        return constant_text(layout, value) if layout.constants else number(value)
    if isinstance(layout, Text) and isinstance(value, bytes) and not layout.is_numbered:
        return _shown(_decoded(value), layout.is_code)
    if isinstance(layout, Repeated | Members) and isinstance(value, bytes):
        return _contents(catalog, Part("", 0, layout), value, _MOST_ELEMENTS)[0]
    return number(value)


def _decoded(data: bytes) -> str:
    return data.partition(b"\0")[0].decode(errors="backslashreplace")


def _shown(text: str, is_code: bool, most: int = _MOST_CHARACTERS) -> str:
    shown = "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text[:most])
    shown += "…" if len(text) > most else ""
    return shown if is_code and text else f'"{shown}"'


def _contents(catalog: Catalog, part: Part, data: bytes, room: int) -> tuple[str, int]:
    """Such as [1, 0, 0, 0, … 996 more] or {x=1, y=2}. Also return for how many values there is still room."""
    path, offset, layout = part
    if not isinstance(layout, Repeated | Members):
        return _text(catalog, layout, read_one(data, offset, layout)), room - 1
    if isinstance(layout, Repeated) and isinstance(one := layout.element, Scalar) and _is_plain(one):
        shown = min(layout.count if layout.count <= room else _FIRST_ELEMENTS, room)
        numbers = np.frombuffer(data, one.dtype, shown, offset).tolist()  # the quick way for most arrays
        return f"[{_with_rest([*map(number, numbers)], layout.count)}]", room - shown
    count = layout.count if isinstance(layout, Repeated) else len([*part.inner()])
    texts: list[str] = []
    for inner in islice(part.inner(), count if count <= room else _FIRST_ELEMENTS):
        if room > 0:
            text, room = _contents(catalog, inner, data, room)
            texts.append(text if isinstance(layout, Repeated) else f"{inner.path[len(path) + 1 :]}={text}")
    inside = _with_rest(texts, count)
    return f"[{inside}]" if isinstance(layout, Repeated) else f"{{{inside}}}", room


def _is_plain(layout: Scalar) -> bool:
    return layout.type not in ("bool", "entity") and not (layout.constants or layout.bits)


def _with_rest(texts: list[str], count: int) -> str:
    return ", ".join(texts + ([f"… {count - len(texts):,} more"] if count > len(texts) else []))
