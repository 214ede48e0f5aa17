"""A trace as a file: a header, and then one block for each frame. docs/trace-format.md gives the format."""

import struct
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Literal

import numpy as np

from ....errors import EcsError
from ....recording.blocks import Block, Ending, Format
from ....recording.checks import Damage, TooLarge
from ....recording.file import MOST_BYTES, size_text

VERSION = 2
SUFFIX = ".trace"
MAGIC = b"\x89ECSTRC\n"
MOST_FRAME_BYTES = 128 * 2**20
HEADER = struct.Struct("<8sIIQ")  # the magic bytes, the format, flecs's version, a number for this run
BLOCK = struct.Struct("<IIQ")  # the body's size, that size XOR SIZE_CHECK, the body's checksum
SIZE_CHECK = 0xEC57E9B1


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


def _check_head(block: Block) -> None:
    if block.size ^ block.detail != SIZE_CHECK or block.size % 8:
        raise Damage(f"no block starts at byte {block.start:,}")
    if block.size > MOST_FRAME_BYTES:
        raise TooLarge(f"a frame holds {MOST_FRAME_BYTES >> 20} MB at most")


FORMAT = Format(
    MAGIC,
    VERSION,
    HEADER,
    BLOCK,
    BLOCK.pack(0, SIZE_CHECK, 0),
    checksum,
    _check_head,
    MOST_BYTES,
    title="trace format",
    making="Record",
    if_foreign="is not a trace from ecstep.h. Set ECSTEP_TRACE to make one.",
    if_newer="Upgrade ecstep, or record with the header that `ecstep header` prints.",
    if_too_large=f"a trace holds {size_text(MOST_BYTES)} at most. Set ECSTEP_FRAMES to record less",
)


class TraceFile:
    """Reads block by block. The program may still be writing, so the file is opened anew for each."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = HEADER.size
        self.ending: Ending | Literal["more"] = "more"  # what follows the blocks that have been read
        self.end: tuple[int, Ending | Literal["more"]] | None = None  # where to stop, even if it has grown
        with FORMAT.open(path) as file:
            file.checked_version()
            self.header = file.header
        flecs = HEADER.unpack(self.header)[2]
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
        with FORMAT.open(self.path) as file:
            is_same_run = file.header == self.header and file.checked_version()
            block = file.block_at(self.offset) if is_same_run else "open"
            if not isinstance(block, Block):
                self.ending = block
                return None
            body = file.body_of(block)
        self.offset, self.ending = block.stop, "more"
        return body
