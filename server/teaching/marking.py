"""Keep handed-in files apart: each runs in a copy of the original's folder, and never in its own."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from ..problems import Problem
from ..sources.files import Stamp, stamp_of
from ..sources.scene import Original, Scene

# An original may lie in a home folder. What does not fit is linked.
MOST_FILES_COPIED, MOST_BYTES_COPIED = 2_000, 200 * 2**20


def _entries(folder: Path, left_out: Collection[Path]) -> list[Path]:
    with suppress(OSError):
        return [one for one in folder.iterdir() if one not in left_out and one.name != "__pycache__"]
    return []


def _tree(path: Path, left_out: Collection[Path] = ()) -> Iterator[Path]:
    """The path itself and all below it. A link is not followed."""
    yield path
    if not path.is_symlink():
        for entry in _entries(path, left_out):
            yield from _tree(entry, left_out)


def _link(link: Path, target: Path) -> None:
    with suppress(OSError):  # Windows allows links only to some users
        link.symlink_to(target, target.is_dir())


class Copies:
    """The work has one copy and the check another. Both are made anew once anything has written to them."""

    def __init__(self, original: Path, handed_in: Collection[Path]) -> None:
        """`handed_in` are files and folders, which the copies leave out."""
        self._original, self._folder = original, original.parent
        self._left_out = {path.parent.resolve() / path.name for path in handed_in} - {original, self._folder}
        self._copied: list[Path] = []
        self._linked: list[Path] = []
        self._choose_what_to_copy()
        self._make_copies()

    @property
    def shared(self) -> list[str]:
        """The names of what was too much to copy, and is linked."""
        return sorted(one.name for one in self._linked if not one.name.startswith("."))

    def prepare(self, work: Scene) -> None:
        if self._stamps() != self._stamps_as_made:
            self.close()
            self._make_copies()
        work.folder, work.original = self._copy("work"), Original(self._original, self._copy("check"))

    def close(self) -> None:
        self._scratch.cleanup()

    def _choose_what_to_copy(self) -> None:
        trees = [
            list(islice(_tree(entry, self._left_out), MOST_FILES_COPIED + 1))
            for entry in _entries(self._folder, self._left_out)
        ]
        room = MOST_BYTES_COPIED
        for size, tree in sorted((sum((stamp_of(one) or (0, 0))[1] for one in tree), tree) for tree in trees):
            is_hidden_folder = tree[0].name.startswith(".") and tree[1:]  # such as .git and .venv
            if size > room or len(self._copied) + len(tree) > MOST_FILES_COPIED or is_hidden_folder:
                self._linked.append(tree[0])
            else:
                self._copied += tree
                room -= size

    def _copy(self, whose: str) -> Path:
        return Path(self._scratch.name, whose, self._folder.name)

    def _make_copies(self) -> None:
        self._scratch = TemporaryDirectory(prefix="ecstep-marking-", ignore_cleanup_errors=True)
        try:
            self._fill(self._copy("work"))
            self._fill(self._copy("check"))
        except OSError as error:
            raise Problem(f"Cannot copy the folder of {self._original.name} for marking: {error}.") from None
        self._stamps_as_made = self._stamps()

    def _fill(self, copy: Path) -> None:
        copy.mkdir(parents=True)
        for path in self._copied:
            place = copy / path.relative_to(self._folder)
            if path.is_file() and os.access(path, os.R_OK):
                shutil.copy2(path, place)
            elif path.is_dir() and not path.is_symlink():
                place.mkdir()
            else:
                _link(place, path)
        for path in self._linked:
            _link(copy / path.name, path)
        for path in _entries(self._folder.parent, {self._folder, *self._left_out}):  # as in ../common
            _link(copy.parent / path.name, path)

    def _stamps(self) -> dict[Path, Stamp]:
        return {one: None if one.is_symlink() else stamp_of(one) for one in _tree(Path(self._scratch.name))}
