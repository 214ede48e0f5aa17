"""The records of a trace's command queue. docs/trace-format.md has their layout."""

import struct
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ....events.fields import Array
from ....recording.checks import require

_HEAD = struct.Struct("<IIII")
CALL_DEPTH = 12  # return addresses


class Action(IntEnum):
    ADD = 0
    REMOVE = 1
    SET = 2
    SET_AT_ONCE = 3
    ENSURE = 4
    EMPLACE = 5
    MODIFIED = 6
    DELETE = 7
    CLEAR = 8
    EMIT = 9
    CLONE = 10
    BULK_NEW = 11
    NAME = 12
    DELETE_WITH = 13
    REMOVE_ALL = 14
    ENABLE = 15
    DISABLE = 16


# These are bits.
FIRST_OF_BATCH, ENTITY_DEAD, TARGET_DEAD, ENDS_BATCH, CUTS_BATCH_OF_INSTANCE = 1, 2, 4, 8, 16


class Queues(NamedTuple):
    is_readable: int


class Raw(NamedTuple):
    action: int
    flags: int
    id: int
    call: int
    size: int  # of its value
    entity: int
    system: int


_FIELDS = np.dtype([*zip(Raw._fields, ("<u2", "<u2", "<u4", "<u4", "<u4", "<u8", "<u8"), strict=True)])


class Queued(NamedTuple):
    """What one callback, or one run of an observer, has queued."""

    worker: int
    serial: int
    commands: Array  # with the fields of Raw
    calls: list[tuple[int, ...]]  # the return addresses of each call that has queued some, innermost first
    values: bytes

    def singly(self) -> Iterator[tuple[Raw, bytes]]:
        at = 0
        for raw in map(Raw._make, self.commands.tolist()):
            yield raw, self.values[at : (at := at + raw.size)]


def queued_in(data: memoryview) -> Queued:
    worker, serial, count, call_count = _HEAD.unpack_from(data)
    commands = np.frombuffer(data, _FIELDS, count, _HEAD.size)
    at = _HEAD.size + commands.nbytes
    addresses = np.frombuffer(data, "<u8", call_count * CALL_DEPTH, at).reshape(-1, CALL_DEPTH)
    values = bytes(data[at + addresses.nbytes :])
    require(count and commands["size"].sum() == len(values), "the values of commands have the wrong size")
    require(commands["action"].max() <= max(Action), "a command is of no known kind")
    return Queued(worker, serial, commands, [tuple(filter(None, one)) for one in addresses.tolist()], values)
