"""A recording as a file: a header, and then blocks of events. docs/recording-format.md gives the format."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import msgspec

from .. import events as ev
from ..errors import EcsError
from . import codec, format_1, format_2
from .blocks import Block, BlockFile, Format
from .checks import Damage, TooLarge
from .replacing import replace_whole

VERSION = 3
MAGIC = b"\x89ECSTEP\n"
MOST_BYTES = 8 * 2**30  # of the file, and of its events before compression
MOST_BLOCK_BYTES = 256 * 2**20
_SLACK = 0.999  # compression can add a little
_FRAME_MARKS = {ev.FrameStarted, ev.FrameEnded}
_HEADER = struct.Struct("<8sI")
_BLOCK = struct.Struct("<III")  # bytes stored, bytes when inflated or 0 if not compressed, CRC-32
_END = bytes(_BLOCK.size)
_FORMAT_1_SIZES = struct.Struct("<QQ")  # bytes stored, and bytes when inflated


def size_text(size: int) -> str:
    return f"{size / 2**30:g} GB" if size >= 2**30 else f"{size / 2**20:g} MB"


def _check_head(block: Block) -> None:
    if max(block.size, block.detail) > MOST_BLOCK_BYTES:
        raise TooLarge(f"one block holds {size_text(MOST_BLOCK_BYTES)} at most")


FORMAT = Format(
    MAGIC,
    VERSION,
    _HEADER,
    _BLOCK,
    _END,
    zlib.crc32,
    _check_head,
    MOST_BYTES,
    title="format",
    making="Save",
    if_foreign="is not an ecstep recording. Make one with record(world) and save().",
    if_newer="Upgrade ecstep.",
    if_too_large=f"a recording holds {size_text(MOST_BYTES)} at most",
)


def write(path: Path, frames: Iterable[list[ev.Event]], is_cut_short: bool = False) -> None:
    try:
        replace_whole(path, _parts(frames, is_cut_short))
    except OSError as error:
        raise EcsError(f"Cannot save {path}: {error.strerror}.") from None


def _parts(frames: Iterable[list[ev.Event]], is_cut_short: bool) -> Iterator[bytes]:
    yield _HEADER.pack(MAGIC, VERSION)
    total = 0
    for data in chain.from_iterable(map(_bodies, frames)):
        if (total := total + _BLOCK.size + len(data)) > _SLACK * MOST_BYTES:
            raise EcsError(
                f"This recording is larger than the {size_text(MOST_BYTES)} that a file may hold. "
                "Record fewer frames."
            )
        body = zlib.compress(data, 1)
        yield _BLOCK.pack(len(body), len(data), zlib.crc32(body)) + body
    if not is_cut_short:
        yield _END


def _bodies(events: list[ev.Event]) -> Iterator[bytes]:
    if len(data := codec.encode(events)) <= _SLACK * MOST_BLOCK_BYTES:
        yield data
    elif len(events) == 1:
        raise EcsError(
            f"One step of this recording is larger than the {size_text(MOST_BLOCK_BYTES)} that a file "
            "allows for it. Record fewer entities."
        )
    else:
        del data
        yield from _bodies(events[: len(events) // 2])
        yield from _bodies(events[len(events) // 2 :])


class Reader:
    """Yields a file's events, a few whole frames at a time. Raises EcsError for a file that is not sound."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_cut_short = False  # it has no end mark, so the events stop after its last whole frame
        self.share_read = 0.0

    def __iter__(self) -> Iterator[list[ev.Event]]:
        with FORMAT.open(self.path) as file:
            try:
                if (version := file.checked_version()) == 1:
                    yield self._format_1(file)
                else:
                    yield from self._whole_frames(self._blocks(file, version))
            except (zlib.error, msgspec.MsgspecError, ValueError, TypeError, RecursionError) as error:
                raise Damage(error) from None

    def _format_1(self, file: BlockFile) -> list[ev.Event]:
        if file.size < (start := _HEADER.size + _FORMAT_1_SIZES.size):
            raise FORMAT.truncation(self.path, " inside its header")
        stored, size = _FORMAT_1_SIZES.unpack(file.read(_HEADER.size, _FORMAT_1_SIZES.size))
        if max(stored, size) > MOST_BLOCK_BYTES:
            raise TooLarge(f"a recording holds {size_text(MOST_BLOCK_BYTES)} at most")
        if file.size < start + stored:
            raise FORMAT.truncation(self.path, f": it has {file.size:,} of {start + stored:,} bytes")
        return format_1.migrate(_inflate(file.read(start, stored), size))

    def _blocks(self, file: BlockFile, version: int) -> Iterator[list[ev.Event]]:
        """All heads are read first, so that a file past the limit is refused at once."""
        blocks, total, start = [], 0, _HEADER.size
        while isinstance(found := file.block_at(start), Block):
            if (total := total + max(found.size, found.detail, _BLOCK.size)) > MOST_BYTES:
                raise TooLarge(FORMAT.if_too_large)
            blocks.append(found)
            start = found.stop
        self.is_cut_short = found != "closed"
        decode = format_2.migrate if version == 2 else codec.decode
        for block in blocks:
            body, self.share_read = file.body_of(block), block.stop / file.size
            yield decode(_inflate(body, block.detail) if block.detail else body)

    def _whole_frames(self, blocks: Iterable[list[ev.Event]]) -> Iterator[list[ev.Event]]:
        """A writer may end a block inside a frame, and then crash."""
        unfinished: list[ev.Event] = []
        has_snapshot = False
        for events in blocks:
            has_snapshot = has_snapshot or ev.Snapshot in map(type, events)
            last = next((at for at in reversed(range(len(events))) if type(events[at]) in _FRAME_MARKS), None)
            if last is None and unfinished:
                unfinished += events
                continue
            stop = last if last is not None and type(events[last]) is ev.FrameStarted else len(events)
            yield unfinished + events[:stop]
            unfinished = events[stop:]
        if not self.is_cut_short:
            yield unfinished
        elif not has_snapshot:
            raise FORMAT.truncation(self.path, " before its first step")


def _inflate(body: bytes, size: int) -> bytes:
    inflater = zlib.decompressobj()
    data = inflater.decompress(body, size + 1)
    if len(data) != size or not inflater.eof:
        raise Damage("its size is not the one in its header")
    return data
