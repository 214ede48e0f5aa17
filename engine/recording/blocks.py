"""What recordings and traces have in common as files: a header, blocks with checksums, and an end mark."""

import os
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, TypeAlias

from ..errors import EcsError
from .checks import Damage, TooLarge, require

# What follows the last whole block: the end mark, nothing, or a part of a block.
Ending: TypeAlias = Literal["closed", "open", "cut"]
_VERSION = struct.Struct("<I")


class Block(NamedTuple):
    start: int  # of its head
    stop: int
    size: int  # of its body
    detail: int  # what this means is up to the format
    checksum: int


@dataclass(frozen=True)
class Format:
    magic: bytes
    version: int  # the newest
    header: struct.Struct  # it starts with the magic bytes and the version
    head: struct.Struct  # of a block: its size, its detail and its checksum
    end_mark: bytes
    checksum: Callable[[bytes], int]
    check_head: Callable[[Block], None]  # raises Damage
    most_bytes: int

    # The words of its errors.
    title: str  # as in "is in trace format 2"
    making: str  # as in "Record it again"
    if_foreign: str
    if_newer: str
    if_too_large: str

    def refusal(self, path: Path, cause: Damage, where: str = "") -> EcsError:
        if isinstance(cause, TooLarge):
            return EcsError(f"{path.name} is too large: {where}{cause}.")
        return EcsError(f"{path.name} is damaged: {where}{str(cause)[:300]}. {self.making} or copy it again.")

    def truncation(self, path: Path, how: str) -> EcsError:
        return EcsError(f"{path.name} is truncated{how}. {self.making} or copy it again.")

    @contextmanager
    def open(self, path: Path) -> Iterator["BlockFile"]:
        with self.refusing(path), path.open("rb") as file:
            yield BlockFile(self, path, file)

    @contextmanager
    def refusing(self, path: Path, where: str = "") -> Iterator[None]:
        """Damage that is found meanwhile, also by the caller, becomes an EcsError that names the file."""
        try:
            yield
        except OSError as error:
            raise EcsError(f"Cannot read {path}: {error.strerror}.") from None
        except Damage as damage:
            raise self.refusal(path, damage, where) from None


class BlockFile:
    def __init__(self, format_: Format, path: Path, file: BinaryIO) -> None:
        self._format, self._path, self._file = format_, path, file
        self.size = os.fstat(file.fileno()).st_size
        self.header = file.read(format_.header.size)

    def read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)

    def checked_version(self) -> int:
        """Refuse the file unless this ecstep can read its format and its size."""
        format_, name = self._format, self._path.name
        if not self.header:
            raise EcsError(f"{name} is empty. {format_.making} it again.")
        if not format_.magic.startswith(self.header[: len(format_.magic)]):
            raise EcsError(f"{name} {format_.if_foreign}")
        if len(self.header) < format_.header.size:
            raise format_.truncation(self._path, " inside its header")
        version: int = _VERSION.unpack_from(self.header, len(format_.magic))[0]
        if version > format_.version:
            raise EcsError(
                f"{name} is in {format_.title} {version}, "
                f"which is newer than this ecstep's {format_.version}. {format_.if_newer}"
            )
        require(version, f"there is no {format_.title} 0")
        if self.size > format_.most_bytes:
            raise TooLarge(format_.if_too_large)
        return version

    def block_at(self, start: int) -> Block | Ending:
        """Only its head is read."""
        format_, body_start = self._format, start + self._format.head.size
        if len(head := self.read(start, format_.head.size)) < format_.head.size:
            return "cut" if head else "open"
        if head == format_.end_mark:
            require(self.size <= body_start, "it goes on after its end mark")
            return "closed"
        size, detail, checksum = format_.head.unpack(head)
        format_.check_head(block := Block(start, body_start + size, size, detail, checksum))
        return block if block.stop <= self.size else "cut"

    def body_of(self, block: Block) -> bytes:
        body = self.read(block.stop - block.size, block.size)
        if len(body) < block.size or self._format.checksum(body) != block.checksum:
            raise Damage(f"the block at byte {block.start:,} does not match its checksum")
        return body
