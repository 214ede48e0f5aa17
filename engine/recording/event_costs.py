"""Estimates of what events cost a recording: memory to hold them, and time to replay them."""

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
_HOLDS_ARRAYS = {
    ev.Snapshot,
    ev.ColumnWritten,
    ev.ColumnRead,
    ev.MembersTested,
    ev.RowsMoved,
    ev.EntitiesSpawned,
    ev.EntitiesDeleted,
    ev.ChildrenLinked,
    ev.BulkEnqueued,
    ev.EffectsExpected,
    ev.RowsReordered,
    ev.Unexplained,
}
HEAVY = _HOLDS_ARRAYS | {ev.TableCreated, ev.BulkUnpacked, ev.CellWritten}


def _array_bytes(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes + _ARRAY_OVERHEAD
    if isinstance(value, ev.StoreData):  # a snapshot may hold very many
        return sum([array.nbytes + _ARRAY_OVERHEAD for array in (value.entities, *value.columns)])
    if isinstance(value, Struct):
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


def work_of(event: ev.Event) -> int:
    """The time to replay a HEAVY event, where any other takes 1. Touching a table may mean copying it."""
    match event:
        case ev.RowsMoved():
            return 30 * len(np.unique(event.tables)) + len(event.entities) // 30
        case ev.EntitiesDeleted():
            return 30 + len(event.entities) // 10
        case ev.ChildrenLinked():
            return len(event.children) // 5
        case ev.ColumnWritten():
            return 6 + event.count // (1_000 if event.scattered is None else 300)
        case ev.EntitiesSpawned():
            return 10 + event.count // 100
        case ev.BulkUnpacked():
            return event.commands
    return 5
