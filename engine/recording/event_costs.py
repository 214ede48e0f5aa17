"""Estimates of the memory that events take. `Event.work` is the time to replay one."""

from itertools import chain
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from .. import events as ev

_EVENT_BYTES = 330  # an event with its numbers, its command and its share of the outline, rounded up
_READ_BYTES = 220
_SCOPE_BYTES = 330  # with its dict and its share of the tuple
_TEXT_OVERHEAD = 90
_ARRAY_OVERHEAD = 300
_HOLDS_ARRAYS = set(filter(ev.holds_arrays, ev.ALL_EVENTS))


def _array_bytes(value: Any) -> int:
    if type(value) is ev.ColumnWritten:  # by far the commonest
        rows = 0 if value.scattered is None else value.scattered.nbytes + _ARRAY_OVERHEAD
        return value.old.nbytes + value.new.nbytes + 2 * _ARRAY_OVERHEAD + rows
    if isinstance(value, np.ndarray):
        return value.nbytes + _ARRAY_OVERHEAD
    if isinstance(value, ev.StoreData):  # a snapshot may hold very many
        return sum([array.nbytes + _ARRAY_OVERHEAD for array in (value.entities, *value.columns)])
    if isinstance(value, ev.Event):
        value = astuple(value)[: -len(ev.Event.__struct_fields__)]  # what all events have holds no array
    elif isinstance(value, Struct):
        value = astuple(value)
    elif isinstance(value, dict):
        value = tuple(value.values())
    return sum(map(_array_bytes, value)) if isinstance(value, tuple) else 0


def bytes_of(events: list[ev.Event]) -> int:
    return bare_bytes_of(events) + _captured_bytes(events)


def _captured_bytes(events: list[ev.Event]) -> int:
    scopes = [scope.values for event in events if event.locals for scope in event.locals]
    printed = [one.text for event in events if event.output for one in event.output]
    texts = [*chain.from_iterable(map(dict.values, scopes)), *printed]
    characters = len("".join(texts).encode(errors="replace"))
    return _SCOPE_BYTES * (len(scopes) + len(printed)) + _TEXT_OVERHEAD * len(texts) + characters


def bare_bytes_of(events: list[ev.Event]) -> int:
    """Leave out variables and output, which may differ between two runs that do the same."""
    large = [event for event in events if type(event) in _HOLDS_ARRAYS or event.reads]
    arrays = sum([_array_bytes(event) for event in large if type(event) in _HOLDS_ARRAYS])
    return arrays + _READ_BYTES * sum([len(event.reads) for event in large]) + _EVENT_BYTES * len(events)
