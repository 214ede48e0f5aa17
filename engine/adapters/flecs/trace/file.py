"""A trace as a file: a header, and then one block for each frame. docs/trace-format.md gives the format."""

import os
import struct
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from ....errors import EcsError
from ....recording.checks import Damage, TooLarge

VERSION = 1
SUFFIX = ".trace"
MAGIC = b"\x89ECSTRC\n"
MOST_BYTES = 1024 * 2**20
MOST_FRAME_BYTES = 128 * 2**20
HEADER = struct.Struct("<8sIIQ")  # the magic bytes, the format, flecs's version, a number for this run
BLOCK = struct.Struct("<IIQ")  # the body's size, that size XOR SIZE_CHECK, the body's checksum
SIZE_CHECK = 0xEC57E9B1

# What follows the blocks that have been read: another, the end mark, nothing, or a part of a block.
Ending: TypeAlias = Literal["more", "closed", "open", "cut"]


def start_of(path: Path) -> bytes:
    """Return as many bytes as a header has, or none if the file cannot be read."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(HEADER.size)
    return b""


def is_trace(suffix: str, first_bytes: bytes) -> bool:
    """One that is empty or foreign still counts by its name, so that it is refused as a trace."""
    return first_bytes.startswith(MAGIC) or (suffix == SUFFIX and not first_bytes.lstrip().startswith(b"{"))


def checksum(body: bytes) -> int:
    """Fletcher's sums over 64-bit words, which cost the program a tenth of what a CRC would."""
    sums = np.frombuffer(body, "<u8").cumsum(dtype=np.uint64)
    total, of_sums = int(sums[-1]) if len(sums) else 0, int(sums.sum(dtype=np.uint64))
    return total ^ ((of_sums << 32 | of_sums >> 32) % 2**64)


def refusal(path: Path, cause: Exception) -> EcsError:
    if isinstance(cause, TooLarge):
        return EcsError(f"{path.name} is too large: {cause}.")
    return EcsError(f"{path.name} is damaged: {str(cause)[:300]}. Record or copy it again.")


class TraceFile:
    """Reads block by block. The program may still be writing, so the file is opened anew for each."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = HEADER.size
        self.header = self._read(0, HEADER.size)
        self.ending: Ending = "more"
        self.end: tuple[int, Ending] | None = None  # where to stop, though the file may have grown since
        name = path.name
        if not self.header:
            raise EcsError(f"{name} is empty. Record it again.")
        if not MAGIC.startswith(self.header[: len(MAGIC)]):
            raise EcsError(f"{name} is not a trace from ecstep.h. Set ECSTEP_TRACE to make one.")
        if len(self.header) < HEADER.size:
            raise EcsError(f"{name} is truncated inside its header. Record or copy it again.")
        _, version, flecs, _ = HEADER.unpack(self.header)
        if version > VERSION:
            raise EcsError(
                f"{name} is in trace format {version}, which is newer than this ecstep's {VERSION}. "
                "Upgrade ecstep, or record with the header that `ecstep header` prints."
            )
        if not version:
            raise refusal(path, Damage("there is no trace format 0"))
        self.flecs_version = f"{flecs >> 16}.{flecs >> 8 & 255}.{flecs & 255}"

    def next_block(self) -> bytes | None:
        """Return None if no further block is whole. `ending` then says why."""
        if self.end and self.offset == self.end[0]:
            self.ending = self.end[1]
            return None
        block = self._next_block()
        if block is None and self.end:
            raise EcsError(f"{self.path.name} was overwritten while it was being read.")
        return block

    def rewound(self) -> "TraceFile":
        """Return another reader of the same run's blocks, from the first."""
        other = copy(self)
        other.offset, other.ending = HEADER.size, "more"
        return other

    def _next_block(self) -> bytes | None:
        is_same_run = self._read(0, HEADER.size) == self.header
        head = self._read(self.offset, BLOCK.size + 1) if is_same_run else b""
        if len(head) < BLOCK.size:
            self.ending = "cut" if head else "open"
            return None
        size, check, expected = BLOCK.unpack_from(head)
        if size ^ check != SIZE_CHECK or size % 8:
            raise Damage(f"no block starts at byte {self.offset:,}")
        if size > MOST_FRAME_BYTES:
            raise TooLarge(f"a frame holds {MOST_FRAME_BYTES >> 20} MB at most")
        body = self._read(self.offset + BLOCK.size, size)
        if len(body) < size:
            self.ending = "cut"
            return None
        if checksum(body) != expected:
            raise Damage(f"the block at byte {self.offset:,} does not match its checksum")
        if not size:
            if len(head) > BLOCK.size:
                raise Damage("it goes on after its end mark")
            self.ending = "closed"
            return None
        self.offset += BLOCK.size + size
        self.ending = "more"
        return body

    def _read(self, offset: int, size: int) -> bytes:
        try:
            with self.path.open("rb") as file:
                if os.fstat(file.fileno()).st_size > MOST_BYTES:
                    limit = f"a trace holds {MOST_BYTES >> 20:,} MB at most. Set ECSTEP_FRAMES to record less"
                    raise refusal(self.path, TooLarge(limit))
                file.seek(offset)
                return file.read(size)
        except OSError as error:
            raise EcsError(f"Cannot read {self.path}: {error.strerror}.") from None
