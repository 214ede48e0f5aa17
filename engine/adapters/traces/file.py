"""A trace as a file: a header, and then one block for each frame. docs/trace-format.md gives the format."""

import struct
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from pathlib import Path
from threading import Lock
from typing import BinaryIO, NamedTuple, cast

import numpy as np

from ...errors import EcsError
from ...recording.blocks import Block, BlockFile, Format
from ...recording.checks import Damage, TooLarge, require
from ...recording.file import MOST_BYTES, size_text
from ...recording.locks import is_held
from .endings import NOTES, Ending
from .ring import Ring, copy_of, lane_size, read_lane

SUFFIX = ".trace"
MOST_FRAME_BYTES = 128 * 2**20
MOST_RECORDS = 2_000_000  # of one frame
HEADER = struct.Struct("<8sIIQ")  # the magic bytes, the format, the engine's version, a number for this run
BLOCK = struct.Struct("<IIQ")  # the body's size, that size XOR SIZE_CHECK, the body's checksum
SIZE_CHECK = 0xEC57E9B1
OPEN_MARK = struct.pack("<II", 0, 0x4E45504F)  # starts the head of the block that is not finished
_NOTE = struct.Struct("<II")
RECORD = struct.Struct("<BI")  # its tag, and the size of its fields


def start_of(path: Path) -> bytes:
    """Return as many bytes as a header has, or none if the file cannot be read."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(HEADER.size)
    return b""


def checksum(body: bytes) -> int:
    """Fletcher's sums over 64-bit words, which cost the program a tenth of what a CRC would."""
    sums = np.frombuffer(body, "<u8").cumsum(dtype=np.uint64)
    total, of_sums = int(sums[-1]) if len(sums) else 0, int(sums.sum(dtype=np.uint64))
    return total ^ ((of_sums << 32 | of_sums >> 32) % 2**64)


def _check_head(block: Block) -> None:
    if block.size ^ block.detail != SIZE_CHECK or block.size % 8:
        raise Damage(f"no block starts at byte {block.start:,}")
    if block.size > MOST_FRAME_BYTES:
        raise TooLarge(f"a frame holds {MOST_FRAME_BYTES >> 20} MB at most")


def trace_format(magic: bytes, version: int, title: str, if_newer: str) -> Format:
    return Format(
        magic,
        version,
        HEADER,
        BLOCK,
        BLOCK.pack(0, SIZE_CHECK, 0),
        checksum,
        _check_head,
        MOST_BYTES,
        title=title,
        making="Record",
        if_foreign="is not a trace from one of ecstep's recorders, or was compressed or copied as text. "
        "Set ECSTEP_TRACE to make one.",
        if_newer=if_newer,
        if_too_large=f"a trace holds {size_text(MOST_BYTES)} at most. Set ECSTEP_FRAMES to record less",
    )


class _Lane(BlockFile):
    """One lane of a ring, as if it were the whole file."""

    def __init__(self, format_: Format, path: Path, file: BinaryIO, lap: int) -> None:
        file.seek(0)
        super().__init__(format_, path, file)
        self._lap, self.size = lap, lane_size(self.size, lap)

    def read(self, offset: int, size: int) -> bytes:
        return read_lane(self._file, self._lap, offset, size)


class Place(NamedTuple):
    lap: int  # 0 unless the file is a ring
    offset: int


class TraceFile:
    """Reads block by block. The program may still be writing, so the file is opened anew for each."""

    def __init__(self, format_: Format, path: Path, copies: bool = True) -> None:
        """A ring that is being written is read from a copy, unless `copies` is false, as for a short look."""
        self.format, self.path = format_, path
        self.ending = Ending()  # what follows the blocks that have been read
        self.end: tuple[Place, Ending] | None = None  # where to stop, even if it has grown
        self.bytes_read = 0
        self._copy: BinaryIO | None = None  # of a ring that is being written
        self._copy_in_use = Lock()
        with format_.open(path) as file, path.open("rb") as raw:
            file.checked_version()
            self.header, self.ring = file.header, Ring.of(raw)
            if self.ring and copies and is_held(path):
                self._copy = self._copied()
                self.ring = Ring.of(self._copy)
        self._start = Place(max(self.ring.laps - 1, 0), 0) if self.ring else Place(0, HEADER.size)
        self.place = self._start
        version = HEADER.unpack(self.header)[2]
        self.engine_version = f"{version >> 16}.{version >> 8 & 255}.{version & 255}"

    @property
    def is_copy(self) -> bool:
        return self._copy is not None

    def _copied(self) -> BinaryIO:
        if not (copied := copy_of(self.path)):
            raise EcsError(
                f"The program overwrites {self.path.name} faster than it can be read. "
                "End the program first, or make ECSTEP_LAST larger."
            )
        weakref.finalize(self, copied.close)
        return cast(BinaryIO, copied)

    def next_block(self) -> bytes | None:
        """Return None if no further block is whole. `ending` then says why."""
        if self.end and self.place == self.end[0]:
            self.ending = self.end[1]
            return None
        try:
            body = self._next_body()
        except EcsError:  # the program may have been writing the block's head just then
            body = self._next_body()
        if body is None and self.end and self.place != self.end[0]:
            raise EcsError(f"{self.path.name} was overwritten while it was being read.")
        self.ending = self.end[1] if body is None and self.end else self.ending
        return body

    def skim(self) -> Iterator[Place]:
        """Go past all blocks without reading them, and yield where each starts."""
        while True:
            with self._opened() as file:
                lap = self.place.lap
                while isinstance(found := self._found(file), Block):
                    yield self.place
                    self.place = Place(lap, found.stop)
            if not self._changes_lane(found):
                return

    def open_block(self) -> bytes:
        """Return the whole records that follow the open head at which the blocks end."""
        with self._opened() as file:
            data = file.read(self.place.offset + BLOCK.size, MOST_FRAME_BYTES) if file else b""
        at = 0
        while len(data) - at >= RECORD.size and data[at]:
            if (stop := at + RECORD.size + RECORD.unpack_from(data, at)[1]) > len(data):
                break
            at = stop
        return data[:at]

    def has_news(self) -> bool:
        """Whether a further block has been written, or the ending is another by now."""
        with suppress(EcsError), self._opened() as file:
            return self._found(file) != self.ending
        return True

    def at(self, place: Place | None = None) -> "TraceFile":
        """Return another reader of the same run's blocks, from there or from the first."""
        other = copy(self)
        other.place, other.ending = place or self._start, Ending()
        return other

    def _next_body(self) -> bytes | None:
        while True:
            with self._opened() as file:
                if file and isinstance(found := self._found(file), Block):
                    body = file.body_of(found)
                    self.place, self.ending = self.place._replace(offset=found.stop), Ending()
                    self.bytes_read += len(body)
                    return body
            if not self._changes_lane(cast(Ending, found) if file else Ending("open")):
                return None

    def _changes_lane(self, found: Ending) -> bool:
        if self.ring and self.place.lap < self.ring.laps:
            self.place = Place(self.ring.laps, 0)
            return True
        self.ending = found
        return False

    @contextmanager
    def _opened(self) -> Iterator[BlockFile | None]:
        """Yield None if the file holds another run by now."""
        with self.format.refusing(self.path), ExitStack() as stack:
            if self._copy:
                stack.enter_context(self._copy_in_use)
            raw = self._copy or stack.enter_context(self.path.open("rb"))
            file = (
                _Lane(self.format, self.path, raw, self.place.lap)
                if self.ring
                else BlockFile(self.format, self.path, raw)
            )
            yield file if file.header == self.header and file.checked_version() else None

    def _found(self, file: BlockFile | None) -> Block | Ending:
        if not file:
            return Ending("open")
        found = self._head(file)
        if isinstance(found, Ending) and (found.is_live or found.may_be_caught or found.how == "cut"):
            if self._copy or is_held(self.path):
                return found if found.is_live else Ending("running")
            if found.how != "cut":  # unless it has ended since the head was read
                with self._opened() as file:
                    found = self._head(file) if file else Ending("open")
                return Ending("vanished") if isinstance(found, Ending) and found.is_live else found
        return found

    def _head(self, file: BlockFile) -> Block | Ending:
        head = file.read(self.place.offset, BLOCK.size)
        if len(head) == BLOCK.size and head.startswith(OPEN_MARK):
            note, detail = _NOTE.unpack_from(head, len(OPEN_MARK))
            require(note < len(NOTES), "its last block has an unknown note")
            return Ending(NOTES[note], detail)
        found = file.block_at(self.place.offset)
        return found if isinstance(found, Block) else Ending(found)
