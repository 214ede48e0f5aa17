"""A lecturer's course: the scenes among some files and folders, in order, each with a name of its own."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from typing import TypeAlias

from ..sources.files import Stamp, stamp_of
from ..sources.kinds import SOURCES, scene_in
from ..sources.scene import Scene

MOST_SCENES = 200
MOST_FILES = 1_000  # that are looked into in one folder, which is done again on each save

_SUFFIXES = tuple(kind.suffix for kind in SOURCES)
_Place: TypeAlias = tuple[int, list[str | int], str]  # which argument, and where in it if it is a folder


def may_be_scene(name: str) -> bool:
    """By its name alone. Hidden files, drafts, and the lock files and backups of editors are not."""
    return name.lower().endswith(_SUFFIXES) and not name.startswith((".", "_", "#", "~"))


def order_of(name: str) -> tuple[list[str | int], str]:
    """Numbers count by their value, so 2 comes before 10."""
    parts = re.split(r"([0-9]+)", name.rsplit(".", 1)[0].casefold())
    return [int(part) if n % 2 else part for n, part in enumerate(parts)], name


def name_for(file: Path, taken: Collection[str]) -> str:
    """The name of a user's file in an address: the first of these that is free."""
    numbered = (f"{file.name}-{number}" for number in count(2))
    names = chain((file.stem, file.name, f"{file.parent.name}-{file.stem}"), numbered)
    return next(name for name in names if name not in taken)


class Course:
    def __init__(self, paths: Sequence[Path], taken_names: Collection[str], is_limited: bool = True) -> None:
        """The limits are for a course that is served, whose every page lists all its scenes."""
        self._is_limited = is_limited
        self._paths = [path.absolute() for path in paths]
        self.folders = [path for path in self._paths if path.is_dir()]
        self.scenes: list[Scene] = []
        # A scene whose file has gone stays here, since a tab may show it, and the file may come back.
        self.by_name: dict[str, Scene] = {}
        self.left_out: dict[Path, str] = {}  # files that might be taken for scenes, each with the reason
        self.warnings: list[str] = []
        self._taken_names = taken_names
        self._by_file: dict[Path, Scene] = {}
        self._places: dict[Scene, _Place] = {}
        self._reasons: dict[Path, tuple[Stamp, str]] = {}
        self.refresh()

    def refresh(self) -> None:
        """Look at the folders again. A scene keeps its name for as long as the course is served."""
        self.left_out, self.warnings = {}, []
        places: dict[Path, _Place] = {}
        for argument, file in self._files():
            if self._is_limited and len(places) == MOST_SCENES and file not in places:
                self.warnings.append(
                    f"A course holds {MOST_SCENES} scenes, so {file.name} and those after it are left out."
                )
                break
            places.setdefault(file, (argument, *order_of(file.name)))
        # A Python scene is named first, so that a recording saved beside it does not take over its links.
        for file in sorted(places, key=lambda file: file.suffix.lower() != ".py"):
            if file not in self._by_file:
                name = name_for(file, {*self.by_name, *self._taken_names})
                scene = self._by_file[file] = scene_in(file, name)
                scene.is_in_course = True
                self.by_name[scene.name], self._places[scene] = scene, places[file]
        self.scenes = [self._by_file[file] for file in places]
        if self.readme() is None:
            self.warnings.append("README.md is not UTF-8 text, so it is not shown. Save it as UTF-8.")

    def readme(self) -> str | None:
        """The README.md in the first folder. It is empty if there is none, and None if it is not UTF-8."""
        try:
            for file in self.folders[0].iterdir() if self.folders else ():
                if file.name.lower() == "readme.md" and file.is_file():
                    return file.read_text(encoding="utf-8-sig")
        except OSError:
            pass
        except UnicodeDecodeError:
            return None
        return ""

    def file_of(self, scene: Scene) -> Path:
        """Its place in the course, which may be a link to `scene.path`."""
        return next(file for file, other in self._by_file.items() if other is scene)

    def following(self, scene: Scene, forward: bool) -> list[Scene]:
        """The scenes after this one, or those before it, the nearest first."""
        place = self._places[scene]
        if forward:
            return [other for other in self.scenes if self._places[other] > place]
        return [other for other in reversed(self.scenes) if self._places[other] < place]

    def _files(self) -> Iterator[tuple[int, Path]]:
        for argument, path in enumerate(self._paths):
            if path not in self.folders:
                yield argument, path
                continue
            for file in self._candidates_in(path):
                # A scene stays one while it is half written, and then says what is wrong with it.
                if file not in self._by_file and (reason := self._why_no_scene(file)):
                    self.left_out[file] = reason
                else:
                    yield argument, file

    def _candidates_in(self, folder: Path) -> list[Path]:
        try:
            with os.scandir(folder) as entries:
                names = [entry.name for entry in entries if may_be_scene(entry.name)]
        except OSError as error:
            self.warnings.append(f"Cannot read the folder {folder.name}: {error.strerror}.")
            return []
        names.sort(key=order_of)
        if self._is_limited and names[MOST_FILES:]:
            self.warnings.append(
                f"Only {MOST_FILES:,} files of a folder are looked at, "
                f"so {names[MOST_FILES]} and those after it are left out."
            )
            del names[MOST_FILES:]
        return [file for name in names if not (file := folder / name).is_dir()]

    def _why_no_scene(self, file: Path) -> str:
        stamp = stamp_of(file)
        if file not in self._reasons or self._reasons[file][0] != stamp:
            self._reasons[file] = stamp, _why_no_scene(file)
        return self._reasons[file][1]


def _why_no_scene(file: Path) -> str:
    if re.search("[\ud800-\udfff]", file.name):  # how Python spells bytes that it cannot decode
        return "for a name that is not valid UTF-8"
    if not file.is_file():
        return "for being a broken link or no ordinary file"
    try:
        reasons = [kind.why_not_one(file) for kind in SOURCES if kind.suffix == file.suffix.lower()]
        return reasons[0] if all(reasons) else ""
    except OSError:
        return ""  # it may well be a scene, and opening it says why it cannot be read
