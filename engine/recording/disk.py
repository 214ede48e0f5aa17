"""Where a recording keeps what does not fit in memory: compressed pieces in one file."""

import sys
import tempfile
import weakref
from collections.abc import Iterable
from functools import partial
from threading import Lock
from typing import IO, NamedTuple

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_QUICK: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.checksum_flag: 1,
}
Unreadable = zstd.ZstdError


class Disk:
    """By default its file is temporary. That has no name, so it is private, and gone even after a kill."""

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self._file = file or tempfile.TemporaryFile(buffering=0, prefix="ecstep-")  # noqa: SIM115
        self._lock = Lock()
        self._end = self._file.seek(0, 2)
        self.close = weakref.finalize(self, self._file.close)

    def put(self, data: bytes) -> "Piece":
        """Raises OSError if the disk is full. The earlier pieces stay whole."""
        return self._append(zstd.compress(data, options=_QUICK))

    def put_joined(self, parts: Iterable[bytes]) -> "Piece":
        """Do the same for data that comes in parts, of which only one is held at a time."""
        return self._append(b"".join(map(partial(zstd.compress, options=_QUICK), parts)))

    def copy(self, piece: "Piece") -> "Piece":
        return self._append(piece.disk._packed(piece.start, piece.size))

    def get(self, start: int, size: int) -> bytes:
        return zstd.decompress(self._packed(start, size))

    def _append(self, packed: bytes) -> "Piece":
        with self._lock:
            start, left = self._file.seek(self._end), memoryview(packed)
            while left:
                left = left[self._file.write(left) :]
            self._end += len(packed)
        return Piece(self, start, len(packed))

    def _packed(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


class Piece(NamedTuple):
    disk: Disk
    start: int
    size: int

    def read(self) -> bytes:
        return self.disk.get(self.start, self.size)
