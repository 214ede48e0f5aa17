"""A trace that keeps only its last frames. It has two lanes, which the program fills in turns."""

import shutil
import struct
import tempfile
from pathlib import Path
from typing import IO, NamedTuple

from ...recording.checks import require

CHUNK = 65_536
MARK = struct.pack("<II", 0, 0x474E4952)
_RING_START = 24
_RING = struct.Struct("<8sQQ")  # the mark, how many frames to keep, how often the lane has changed
_LANES_START = _RING_START + _RING.size
_MOST_COPIES = 5


class Ring(NamedTuple):
    frames: int
    laps: int

    @classmethod
    def of(cls, file: IO[bytes]) -> "Ring | None":
        file.seek(_RING_START)
        data = file.read(_RING.size)
        if len(data) < _RING.size or not data.startswith(MARK):
            return None
        ring = cls(*_RING.unpack(data)[1:])
        require(ring.frames, "it keeps 0 frames")
        return ring


def lane_size(file_size: int, lap: int) -> int:
    """How much of this lap's lane the file has room for. Old records may follow those of the lap."""
    pairs, rest = divmod(max(file_size - _LANES_START, 0), 2 * CHUNK)
    return pairs * CHUNK + min(max(rest - lap % 2 * CHUNK, 0), CHUNK)


def read_lane(file: IO[bytes], lap: int, offset: int, size: int) -> bytes:
    parts, stop = [], offset + size
    while offset < stop:
        chunk, into = divmod(offset, CHUNK)
        file.seek(_LANES_START + (2 * chunk + lap % 2) * CHUNK + into)
        parts.append(file.read(wanted := min(CHUNK - into, stop - offset)))
        if len(parts[-1]) < wanted:
            break
        offset += wanted
    return b"".join(parts)


def copy_of(path: Path) -> IO[bytes] | None:
    """A running program would overwrite what is being read. Return None if it outruns even a copy."""
    with path.open("rb", buffering=0) as file:
        for _ in range(_MOST_COPIES):
            before, copy = Ring.of(file), tempfile.TemporaryFile()  # noqa: SIM115 (the caller keeps it)
            file.seek(0)
            shutil.copyfileobj(file, copy, 2**20)
            copy.flush()
            if Ring.of(file) == before:
                return copy
            copy.close()
    return None
