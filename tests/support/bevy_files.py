"""Bevy traces as files: the committed ones, and others written from the records of `bevy_records`."""

import functools
import struct

import msgspec

from ecstep.adapters.bevy.reader import BevyReader
from ecstep.adapters.bevy.records import BY_TAG
from support.bevy import TRACES
from support.bevy_records import BALL, SPOT, Game, query
from support.traces import block, read_all

HEADER = b"\x89ECSBVY\n" + struct.pack("<IIQ", 1, 0x1301, 1)


def read_trace(path):
    return read_all(BevyReader(path))


@functools.cache
def recorded(name):
    return read_trace(TRACES / f"{name}.trace")


def raw_record(tag, fields):
    return struct.pack("<BI", tag, len(fields)) + fields


def packed(records):
    return b"".join(raw_record(BY_TAG.index(type(one)) + 1, msgspec.msgpack.encode(one)) for one in records)


def walking(frames=3, speed=1):
    """The system `walk` moves one ball, and its commands spawn another in frame 2."""
    game = Game()
    walk = game.system("game::walk", query(writes=[SPOT]), role="commands")
    game.build([walk])
    game.put(20, {SPOT: 0})
    for frame in range(1, frames + 1):
        with game.frame():
            with game.running(walk):
                game.put(20, {SPOT: frame * speed}, line=4)
            with game.applying(walk):
                if frame == 2:
                    game.put(21, {SPOT: 9, BALL: ()}, line=4)
    return [*map(packed, game.blocks)]


def write(path, bodies, ending=None):
    path.write_bytes(HEADER + b"".join(map(block, bodies)) + (ending or block(b"")))
    return path
