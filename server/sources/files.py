"""The files that a scene is made of, and whether any of them has changed."""

from pathlib import Path
from stat import S_ISDIR
from typing import TypeAlias

Stamp: TypeAlias = tuple[int, int] | None


def stamp_of(path: Path) -> Stamp:
    """A file's modification time and size, or None if it is missing. For a folder, only existence counts."""
    try:
        status = path.stat()
    except OSError:
        return None
    return (0, 0) if S_ISDIR(status.st_mode) else (status.st_mtime_ns, status.st_size)


class SceneFiles:
    """It starts with the scene's own file, and grows as runs of the scene import others."""

    def __init__(self, path: Path) -> None:
        self._stamps = {path: stamp_of(path)}
        self._version = 0

    @property
    def paths(self) -> list[Path]:
        return list(self._stamps)

    def add(self, path: Path, stamp: Stamp) -> None:
        """Note that a run read this file when it had this stamp."""
        if self._stamps.get(path, stamp) != stamp:
            self._version += 1
        self._stamps[path] = stamp

    def version(self) -> int:
        """A number that rises when a file changes. Runs with the same version ran the same code."""
        for path in self.paths:
            self.add(path, stamp_of(path))
        return self._version
