"""Keeps the indexes of files that take long to read, in the user's own cache folder."""

import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from .index_file import open_index, write_index
from .recording import DEFAULT_BUDGET, Recording

MOST_BYTES = 4 * 2**30  # of all indexes together. Those that were used longest ago go first.
LEAST_BYTES = 4 * 2**20  # of a recording in memory. A smaller one is read again in a moment.
_ABANDONED_SECONDS = 60  # an index that is being written grows all the time
_SAMPLE_BYTES = 2**16
_OURS = re.compile(r"[0-9a-f]{24}-[0-9a-f]{24}\.index|tmp\w+\.partial")  # the user may name any folder


class CachedIndex:
    """Make this before reading the file, so that a change during the reading is noticed too."""

    def __init__(self, folder: Path | None, file: Path, variant: str = "") -> None:
        """`variant` tells apart the recordings that one file can give. Without a folder, nothing is kept."""
        self._folder, self._file = folder, file
        self._owner = _digest(os.path.realpath(file), variant)
        self.note_change()

    def note_change(self) -> None:
        """The file as it is now is the one that will have been read."""
        self._stamp = _stamp_of(self._file)

    @property
    def _name(self) -> str:
        return f"{self._owner}-{_digest(self._stamp, _version_of_engine())}.index"

    def open(self, budget: int = DEFAULT_BUDGET) -> tuple[Recording, bytes] | None:
        """Return the recording and its note, unless the file or ecstep has changed since."""
        if not (folder := self._folder):
            return None
        with suppress(OSError):
            self._tidy(folder)
            os.utime(folder / self._name)
        return open_index(folder / self._name, budget)

    def keep(self, recording: Recording, note: bytes = b"") -> Iterator[float]:
        """Write a little each time that it is asked. Where that fails, the file is simply read again."""
        folder = self._folder
        if not folder or recording.nbytes < LEAST_BYTES or _stamp_of(self._file) != self._stamp:
            return
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor, name = tempfile.mkstemp(".partial", dir=folder)
            try:
                with os.fdopen(descriptor, "wb") as file:
                    yield from write_index(recording, file, note)
                if _stamp_of(self._file) == self._stamp:
                    Path(name).replace(folder / self._name)
            finally:
                Path(name).unlink(missing_ok=True)
            self._tidy(folder)

    def _tidy(self, folder: Path) -> None:
        room, name = MOST_BYTES, self._name
        facts = {path: path.stat() for path in folder.iterdir() if _OURS.fullmatch(path.name)}
        for path in sorted(facts, key=lambda path: -facts[path].st_mtime):
            if path.suffix == ".partial":
                is_useless = time.time() - facts[path].st_mtime > _ABANDONED_SECONDS
            else:
                is_useless = path.name.startswith(self._owner) and path.name != name
            if is_useless or (room := room - facts[path].st_size) < 0:
                path.unlink()


def _stamp_of(file: Path) -> object:
    """Some file systems keep times coarsely, so both ends of the file count as well."""
    try:
        with file.open("rb") as opened:
            facts, start = os.fstat(opened.fileno()), opened.read(_SAMPLE_BYTES)
            opened.seek(max(facts.st_size - _SAMPLE_BYTES, 0))
            return facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, start, opened.read(_SAMPLE_BYTES)
    except OSError:
        return None  # whoever reads the file says what is wrong


@cache
def _version_of_engine() -> str:
    """Any change to the engine may change what a file gives."""
    return _digest([path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))])


def _digest(*facts: object) -> str:
    return sha256(repr(facts).encode()).hexdigest()[:24]
