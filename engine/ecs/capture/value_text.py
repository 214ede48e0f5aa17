"""A short text for any value, made without running any of the program's own code.

So nothing here calls repr, len, isinstance or getattr on a value of an unknown type, or hashes that type: a
class or its metaclass can take over each of those. Types are told apart by id, and values are read through
the methods of their built-in base.

In a text, an entity is its number, such as #12, and a string stands in quotes.
"""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from itertools import islice, repeat
from random import Random
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np

from ...events.ids import Kind
from ...storage.names import unnamed_label
from ...storage.observing import EventKind
from ..handles.columns import Columns
from ..handles.entity import Entity, Row
from ..handles.entity_column import EntityColumn
from ..handles.enum_column import EnumColumn
from ..handles.iterator import Iter
from ..handles.observer_iter import ObserverIter
from ..handles.selection import Selection
from ..handles.traced import TracedColumn
from ..handles.views import Query
from ..world import World
from .array_text import (
    FIRST,
    LAST,
    MORE,
    MOST_ITEMS,
    column_text,
    columns_text,
    component_text,
    entities_text,
    numbers_text,
    plain_name,
    rows_texts,
)

MOST_CHARACTERS = 80  # of a string
MOST_WIDTH = 240  # a container shows no further item once its text is this long
MOST_DEPTH = 3  # of containers within containers
_MOST_REMEMBERED = 512  # items of an array

_name_of = vars(type)["__name__"].__get__
_bases_of = vars(type)["__mro__"].__get__
_arguments_of = vars(BaseException)["args"].__get__
_attributes_of = vars(type)["__dict__"].__get__


def text_of(value: object) -> str:
    try:
        return _text(value, MOST_DEPTH)
    except Exception:  # such as a RecursionError, or a dict that another thread is changing
        return MORE


def _text(value: Any, depth: int) -> str:
    cls = type(value)
    if constant_text := CONSTANT_TEXTS.get(id(cls)):
        return constant_text(value)
    if exact_text := _EXACT_TEXTS.get(id(cls)):
        return exact_text(value, depth)
    name = _identifier(_name_of(cls))
    if issubclass(cls, type):
        return f"<class {_identifier(_name_of(value))}>"
    if issubclass(cls, Enum):
        return f"{name}.{_identifier(dict(_attributes(value)).get('_name_'))}"
    if issubclass(cls, tuple) and type(fields := _class_attribute(cls, "_fields")) is tuple:
        return _record(name, zip(map(_identifier, fields), tuple.__iter__(value), strict=False), depth)
    for base, text in _BASE_TEXTS:
        if issubclass(cls, base):
            return f"{name}({text(value, depth)})"
    public = [] if cls is Random else [one for one in _attributes(value) if not one[0].startswith("_")]
    return _record(name, public, depth) if public else f"<{name}>"


def _identifier(name: object) -> str:
    return name[:MOST_CHARACTERS] if type(name) is str and name.isidentifier() else "?"


def _string(value: str | bytes) -> str:
    return repr(value[:MOST_CHARACTERS]) + (MORE if len(value) > MOST_CHARACTERS else "")


def _integer(value: int) -> str:
    return repr(value) if value.bit_length() <= 128 else f"<int of {value.bit_length()} bits>"


def _rows(it: Iter) -> str:
    count = it._stop - it._start
    return "1 row" if count == 1 else f"{count} rows"


# Containers


def _joined(texts: Iterable[str], count: int, shown: int) -> str:
    """`texts` stand for `shown` of the container's `count` items."""
    kept: list[str] = []
    width = 0
    for text in texts:
        if width > MOST_WIDTH:
            return f"{', '.join(kept).removesuffix(', ' + MORE)}, {MORE} {count} in all"
        kept.append(text)
        width += len(text)
    return ", ".join(kept) + (f"; {count} in all" if shown < count else "")


def _items(count: int, first: Iterable[Any], last_first: Iterable[Any], depth: int) -> str:
    if count and not depth:
        return MORE
    if count <= MOST_ITEMS:
        return _joined(map(_text, list(first), repeat(depth - 1)), count, count)
    head, tail = list(islice(first, FIRST)), list(islice(last_first, LAST))[::-1]
    texts = [*(_text(one, depth - 1) for one in head), MORE, *(_text(one, depth - 1) for one in tail)]
    return _joined(texts, count, FIRST + LAST)


def _list(value: Any, depth: int) -> str:
    return f"[{_items(list.__len__(value), list.__iter__(value), list.__reversed__(value), depth)}]"


def _deque(value: Any, depth: int) -> str:
    return f"[{_items(deque.__len__(value), deque.__iter__(value), deque.__reversed__(value), depth)}]"


def _tuple(value: Any, depth: int) -> str:
    count, last = tuple.__len__(value), tuple.__getitem__(value, slice(-LAST, None))
    return f"({_items(count, tuple.__iter__(value), reversed(last), depth)}{',' if count == 1 else ''})"


def _set(value: Any, depth: int) -> str:
    base: Any = set if issubclass(type(value), set) else frozenset
    count, some = base.__len__(value), list(islice(base.__iter__(value), MOST_ITEMS))
    if not count or not depth:
        return f"{{{MORE}}}" if count else "set()"
    texts = sorted([_text(one, depth - 1) for one in some], key=lambda text: (len(text), text))
    return f"{{{_joined(texts + ([MORE] if count > len(some) else []), count, len(some))}}}"


def _dict(value: Any, depth: int) -> str:
    count, some = dict.__len__(value), list(islice(dict.items(value), MOST_ITEMS))
    if count and not depth:
        return f"{{{MORE}}}"
    texts = [f"{_text(key, depth - 1)}: {_text(one, depth - 1)}" for key, one in some]
    return f"{{{_joined(texts + ([MORE] if count > len(some) else []), count, len(some))}}}"


# Objects


def _record(name: str, attributes: Iterable[tuple[str, Any]], depth: int) -> str:
    if not depth:
        return f"{name}({MORE})"
    every = list(attributes)
    texts = [f"{key}={_text(one, depth - 1)}" for key, one in every[:MOST_ITEMS]]
    return f"{name}({_joined(texts + ([MORE] if len(every) > len(texts) else []), len(every), len(texts))})"


def _class_attribute(cls: type, name: str) -> object:
    return next((own[name] for own in map(_attributes_of, _bases_of(cls)) if name in own), None)


def _attributes(value: object) -> list[tuple[str, Any]]:
    """Return what an object stores in its slots and its dict. Properties are code, and are left out."""
    cls, found = type(value), []
    for base in reversed(_bases_of(cls)):
        own = _attributes_of(base)
        for name, slot in own.items() if "__slots__" in own else ():
            if type(slot) is MemberDescriptorType:
                with suppress(AttributeError):
                    found.append((_identifier(name), slot.__get__(value)))
    getter: Any = _class_attribute(cls, "__dict__")
    is_pythons = type(getter) is GetSetDescriptorType or type(getter) is MemberDescriptorType
    if is_pythons and issubclass(type(stored := getter.__get__(value)), dict):
        found += [(_identifier(name), one) for name, one in islice(dict.items(stored), 200)]
    return found


def _array(value: Any, depth: int) -> str:
    array = np.ndarray.view(value, np.ndarray)  # a subclass, such as a traced column, would notice a read
    if array.ndim == 1 and array.dtype.kind in "fiub":
        return numbers_text(array)
    if array.ndim == 2 and array.dtype.kind in "fiub" and depth:
        if depth < MOST_DEPTH and array.size <= _MOST_REMEMBERED:  # its container is read anew at each step
            return _remembered_rows(array.tobytes(), array.dtype, array.shape)
        return _rows_of(array)
    if not array.ndim:
        return _text(array.item(), depth - 1) if depth else MORE
    if array.dtype.kind not in "fiubcOUS":
        return f"<array of {array.size} {array.dtype.name}>"
    return f"[{_items(len(array), array, array[::-1], depth)}]"


def _rows_of(array: Any) -> str:
    count = len(array)
    return f"[{_joined(rows_texts(array), count, count if count <= MOST_ITEMS else FIRST + LAST)}]"


@lru_cache(maxsize=64)
def _remembered_rows(data: bytes, dtype: "np.dtype[Any]", shape: tuple[int, ...]) -> str:
    return _rows_of(np.ndarray(shape, dtype, data))


def _row(row: Row) -> str:
    values = vars(row)
    component = values["_component"]
    return component_text(
        component, [_text(values[name], 1) for name in islice(component.fields, MOST_ITEMS)]
    )


def _selection(selection: Selection, depth: int) -> str:
    members = selection._members
    first, last = members[:MOST_ITEMS], members[-LAST:][::-1]
    head, tail = ([Entity(selection._core, int(one)) for one in part] for part in (first, last))
    return f"Selection[{_items(len(members), head, tail, 1)}]"


def _by_id(table: dict[Any, Any]) -> dict[int, Any]:
    return {id(cls): entry for cls, entry in table.items()}


# For values that never change, and that may be held without the program noticing.
CONSTANT_TEXTS: dict[int, Callable[[Any], str]] = _by_id(
    {
        **dict.fromkeys([float, bool, complex, type(None)], repr),
        **{np.dtype(code).type: str for code in np.typecodes["AllInteger"] + np.typecodes["AllFloat"] + "?"},
        np.float64: float.__repr__,
        np.str_: lambda value: _string(str.__str__(value)),
        int: _integer,
        str: _string,
        bytes: _string,
        range: lambda value: (
            f"range({', '.join(map(_integer, (value.start, value.stop, value.step)))})".replace(", 1)", ")")
        ),
        Decimal: lambda value: f"{value:.17g}",
        Fraction: lambda value: f"{_integer(value.numerator)}/{_integer(value.denominator)}",
        Entity: lambda entity: unnamed_label(entity._id),
        Row: _row,
        Iter: _rows,
        ObserverIter: _rows,
        Kind: lambda kind: plain_name(kind.name),
        EventKind: lambda event: plain_name(event.name),
    }
)
_EXACT_TEXTS: dict[int, Callable[[Any, int], str]] = _by_id(
    {
        list: _list,
        tuple: _tuple,
        dict: _dict,
        set: _set,
        frozenset: _set,
        np.ndarray: _array,
        TracedColumn: _array,
        Columns: lambda columns, _: columns_text(columns),
        EntityColumn: lambda column, _: entities_text(column._view),
        EnumColumn: lambda column, _: column_text(column._field, column._view),
        Selection: _selection,
        FunctionType: lambda function, _: (
            f"<function {_identifier(function.__name__).replace('?', 'lambda')}>"
        ),
        ModuleType: lambda *_: "<module>",
        World: lambda *_: "<World>",
    }
)
_BASE_TEXTS: list[tuple[type, Callable[[Any, int], str]]] = [
    (list, _list),
    (tuple, _tuple),
    (dict, _dict),
    (set, _set),
    (frozenset, _set),
    (deque, _deque),
    (np.ndarray, _array),
    (int, lambda value, _: _integer(int.__int__(value))),
    (float, lambda value, _: float.__repr__(value)),
    (str, lambda value, _: _string(str.__str__(value))),
    (BaseException, lambda error, depth: _list(list(_arguments_of(error)), depth)[1:-1]),
]
MACHINERY = frozenset(
    map(
        id,
        [
            *(Kind, EventKind, World, Query, Random),
            *(FunctionType, BuiltinFunctionType, MethodType, ModuleType, type),
        ],
    )
)
