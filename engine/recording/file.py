"""A recording as a file. docs/recordings.md gives the format."""

import os
import struct
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from .. import events as ev
from ..errors import EcsError
from . import codec

VERSION = 1
MAGIC = b"\x89ECSTEP\n"
MOST_BYTES = 256 * 2**20  # before compression
_HEADER = struct.Struct("<8sIQQ")  # magic, version, bytes of the body, and of the events in it


def replace_whole(path: Path, data: bytes) -> None:
    """Whoever reads the path gets the old file or the whole new one."""
    # A folder of its own, so that the file is created with the user's usual permissions.
    with TemporaryDirectory(prefix=".ecstep-", dir=path.parent) as folder:
        with (partial := Path(folder, "partial")).open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)


def write(path: Path, events: list[ev.Event]) -> None:
    data = codec.encode(events)
    if len(data) > MOST_BYTES:
        raise EcsError(
            f"This recording is larger than the {MOST_BYTES >> 20} MB that a file may hold. "
            "Record fewer frames."
        )
    body = zlib.compress(data, 3)
    try:
        replace_whole(path, _HEADER.pack(MAGIC, VERSION, len(body), len(data)) + body)
    except OSError as error:
        raise EcsError(f"Cannot save {path}: {error.strerror}.") from None


def read(path: Path) -> list[ev.Event]:
    try:
        with path.open("rb") as file:
            stored, size = _check_header(path.name, file.read(_HEADER.size), os.fstat(file.fileno()).st_size)
            body = file.read(stored)
    except OSError as error:
        raise EcsError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        inflater = zlib.decompressobj()
        data = inflater.decompress(body, size + 1)
        if len(data) != size or not inflater.eof:
            raise damaged(path, "its size is not the one in its header")
        return codec.decode(data)
    except (zlib.error, msgspec.DecodeError, ValueError, TypeError, RecursionError) as error:
        raise damaged(path, str(error)) from None


def damaged(path: Path, cause: str) -> EcsError:
    return EcsError(f"{path.name} is damaged: {cause[:200]}. Save or copy it again.")


def _check_header(name: str, header: bytes, file_size: int) -> tuple[int, int]:
    if not header:
        raise EcsError(f"{name} is empty. Save it again.")
    if not MAGIC.startswith(header[: len(MAGIC)]):
        raise EcsError(f"{name} is not an ecstep recording. Make one with record(world) and save().")
    if len(header) < _HEADER.size:
        raise EcsError(f"{name} is truncated inside its header. Save or copy it again.")
    _, version, stored, size = _HEADER.unpack(header)
    if version > VERSION:
        raise EcsError(
            f"{name} is in format {version}, which is newer than this ecstep's {VERSION}. Upgrade ecstep."
        )
    if max(size, stored, file_size) > MOST_BYTES:
        raise EcsError(f"{name} is too large: a recording holds {MOST_BYTES >> 20} MB at most.")
    if file_size < _HEADER.size + stored:
        raise EcsError(
            f"{name} is truncated: it has {file_size:,} of {_HEADER.size + stored:,} bytes. "
            "Save or copy it again."
        )
    return stored, size
