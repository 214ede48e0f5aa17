"""What has been learned from a program. It is kept beside its trace, so that it outlasts a rebuild."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct

from .....events.base import LINE_BITS
from .....events.layouts import Layout

SUFFIX = ".source"
MOST_BYTES = 64 * 2**20
MOST_SPARES = 200
_START = b'{"format":"ecstep source 1"'
_Name: TypeAlias = Annotated[str, Meta(max_length=8_192)]


class Place(Struct, frozen=True, omit_defaults=True):
    file: _Name = ""
    line: Annotated[int, Meta(ge=0, lt=1 << LINE_BITS)] = 0
    function: _Name = ""
    is_in_context: bool = False  # no place: the function there only calls the one that its context holds

    def __post_init__(self) -> None:
        if self.file and not self.line:
            raise ValueError("a place has no line")


class SourceFile(Struct, frozen=True, omit_defaults=True):
    text: str
    is_newer: bool = False  # than the program, when it was read


class Build(Struct, omit_defaults=True):
    """The answers for one build id. Addresses are those of the file, wherever it was loaded."""

    callbacks: dict[int, Place | None] = {}
    calls: dict[int, Place | None] = {}
    layouts: dict[str, Layout | None] = {}  # by size and symbol
    sources: dict[str, SourceFile] = {}

    def add(self, other: "Build") -> None:
        self.callbacks |= other.callbacks
        self.calls |= other.calls
        self.layouts |= other.layouts
        trusted = {file: one for file, one in self.sources.items() if not one.is_newer}
        self.sources |= other.sources | trusted


class _Kept(Struct):
    format: Literal["ecstep source 1"]
    builds: dict[str, Build]


def kept_beside(trace: Path) -> Path:
    return trace.with_name(trace.name + SUFFIX)


@contextmanager
def regular_file(path: Path) -> Iterator[IO[bytes]]:
    """Raises OSError for anything else. A pipe would never end, and even opening a device can do harm."""
    if "\0" in str(path) or not stat.S_ISREG(path.stat().st_mode):
        raise OSError("it is no regular file")
    with path.open("rb") as file:
        yield file


def reason_of(error: OSError) -> str:
    return error.strerror.lower() if error.strerror else str(error)


def stamp_of(path: Path) -> int:
    with suppress(OSError, ValueError):
        status = path.stat()
        return hash((status.st_ctime_ns, status.st_ino, status.st_size))
    return 0


def load(path: Path) -> dict[str, Build]:
    """Raises ValueError for a file that cannot be used. One that is missing holds nothing."""
    try:
        with regular_file(path) as file:
            data = file.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise ValueError(f"it is larger than {MOST_BYTES >> 20} MB")
        return msgspec.json.decode(data, type=_Kept).builds
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise ValueError(reason_of(error)) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise ValueError("it is damaged, or is not one that this release of ecstep wrote") from None


def save(path: Path, builds: dict[str, Build]) -> None:
    """Raises OSError. It never replaces a file of another kind or version."""
    data = msgspec.json.encode(_Kept("ecstep source 1", builds))
    if len(data) > MOST_BYTES:
        raise OSError(f"it would be larger than {MOST_BYTES >> 20} MB")
    with suppress(FileNotFoundError), regular_file(path) as old:
        if not (_START).startswith(old.read(len(_START))):
            raise OSError("another file has that name")
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder:
        (new := Path(folder, "new")).write_bytes(data)
        new.replace(path)


def save_spare(folder: Path, build_id: str, build: Build) -> None:
    """A copy in the user's cache serves a trace that is renamed, or whose folder is read-only."""
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        save(spare_of(folder, build_id), {build_id: build})
        for old in sorted(folder.glob(f"build-*{SUFFIX}"), key=os.path.getmtime)[:-MOST_SPARES]:
            old.unlink()


def spare_of(folder: Path, build_id: str) -> Path:
    return folder / f"build-{build_id[:128]}{SUFFIX}"
