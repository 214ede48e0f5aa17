"""A recording as a file: a header, and then blocks of events. docs/recording-format.md gives the format."""

import os
import struct
import zlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from .. import events as ev
from ..errors import EcsError
from . import codec, format_1, format_2
from .checks import Damage, TooLarge
from .replacing import replace_whole

VERSION = 3
MAGIC = b"\x89ECSTEP\n"
MOST_BYTES = 256 * 2**20  # of the file, and of its events before compression
_HEADER = struct.Struct("<8sI")
_BLOCK = struct.Struct("<III")  # bytes stored, bytes when inflated or 0 if not compressed, CRC-32
_END = bytes(_BLOCK.size)
_FORMAT_1_SIZES = struct.Struct("<QQ")  # bytes stored, and bytes when inflated
_TOO_MANY_BYTES = f"a recording holds {MOST_BYTES >> 20} MB at most"


class Contents(NamedTuple):
    events: list[ev.Event]
    is_cut_short: bool  # the file has no end mark, so the events stop after its last whole frame


class _Truncated(Exception):
    """Its text follows the words "is truncated"."""


def write(path: Path, events: list[ev.Event], is_cut_short: bool = False) -> None:
    try:
        replace_whole(path, _parts(events, is_cut_short))
    except OSError as error:
        raise EcsError(f"Cannot save {path}: {error.strerror}.") from None


def _parts(events: list[ev.Event], is_cut_short: bool) -> Iterator[bytes]:
    yield _HEADER.pack(MAGIC, VERSION)
    starts, total = [at for at, event in enumerate(events) if type(event) is ev.FrameStarted], 0
    for start, stop in pairwise([0, *starts, len(events)]):
        data = codec.encode(events[start:stop])
        if (total := total + _BLOCK.size + len(data)) > 0.999 * MOST_BYTES:  # compression can add a little
            raise EcsError(
                f"This recording is larger than the {MOST_BYTES >> 20} MB that a file may hold. "
                "Record fewer frames."
            )
        body = zlib.compress(data, 3)
        yield _BLOCK.pack(len(body), len(data), zlib.crc32(body)) + body
    if not is_cut_short:
        yield _END


def read(path: Path) -> Contents:
    try:
        with path.open("rb") as file:
            version = _version(path.name, file.read(_HEADER.size))
            if (size := os.fstat(file.fileno()).st_size) > MOST_BYTES:
                raise TooLarge(_TOO_MANY_BYTES)
            return _read_format_1(file, size) if version == 1 else _read_blocks(file, version)
    except OSError as error:
        raise EcsError(f"Cannot read {path}: {error.strerror}.") from None
    except _Truncated as how:
        raise EcsError(f"{path.name} is truncated{how}. Save or copy it again.") from None
    except (Damage, zlib.error, msgspec.MsgspecError, ValueError, TypeError, RecursionError) as error:
        raise refusal(path, error) from None


def refusal(path: Path, cause: Exception) -> EcsError:
    if isinstance(cause, TooLarge):
        return EcsError(f"{path.name} is too large: {cause}.")
    return EcsError(f"{path.name} is damaged: {str(cause)[:300]}. Save or copy it again.")


def _version(name: str, header: bytes) -> int:
    if not header:
        raise EcsError(f"{name} is empty. Save it again.")
    if not MAGIC.startswith(header[: len(MAGIC)]):
        raise EcsError(f"{name} is not an ecstep recording. Make one with record(world) and save().")
    if len(header) < _HEADER.size:
        raise _Truncated(" inside its header")
    version: int = _HEADER.unpack(header)[1]
    if version > VERSION:
        raise EcsError(
            f"{name} is in format {version}, which is newer than this ecstep's {VERSION}. Upgrade ecstep."
        )
    if version < 1:
        raise Damage("there is no format 0")
    return version


def _inflate(body: bytes, size: int) -> bytes:
    inflater = zlib.decompressobj()
    data = inflater.decompress(body, size + 1)
    if len(data) != size or not inflater.eof:
        raise Damage("its size is not the one in its header")
    return data


def _read_format_1(file: BinaryIO, file_size: int) -> Contents:
    if len(sizes := file.read(_FORMAT_1_SIZES.size)) < _FORMAT_1_SIZES.size:
        raise _Truncated(" inside its header")
    stored, size = _FORMAT_1_SIZES.unpack(sizes)
    if max(stored, size) > MOST_BYTES:
        raise TooLarge(_TOO_MANY_BYTES)
    if file_size < (whole := file.tell() + stored):
        raise _Truncated(f": it has {file_size:,} of {whole:,} bytes")
    return Contents(format_1.migrate(_inflate(file.read(stored), size)), False)


def _read_blocks(file: BinaryIO, version: int) -> Contents:
    decode = format_2.migrate if version == 2 else codec.decode
    events: list[ev.Event] = []
    total = 0
    while len(head := file.read(_BLOCK.size)) == _BLOCK.size:
        stored, size, checksum = _BLOCK.unpack(head)
        if head == _END:
            if file.read(1):
                raise Damage("it goes on after its end mark")
            return Contents(events, False)
        if (total := total + max(stored, size, _BLOCK.size)) > MOST_BYTES:
            raise TooLarge(_TOO_MANY_BYTES)
        start = file.tell() - _BLOCK.size
        if len(body := file.read(stored)) < stored:
            break
        if zlib.crc32(body) != checksum:
            raise Damage(f"the block at byte {start:,} does not match its checksum")
        events += decode(_inflate(body, size) if size else body)
    return Contents(_whole_frames(events), True)


def _whole_frames(events: list[ev.Event]) -> list[ev.Event]:
    """A writer may end a block inside a frame, and then crash."""
    if not any(type(event) is ev.Snapshot for event in events):
        raise _Truncated(" before its first step")
    for at in reversed(range(len(events))):
        if type(events[at]) is ev.FrameEnded:
            break
        if type(events[at]) is ev.FrameStarted:
            return events[:at]
    return events
