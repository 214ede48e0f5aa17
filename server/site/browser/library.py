"""A site's scenes: the usual ones, which the editor can change, an empty one, and a file of the visitor's."""

import linecache
import os
import re
import shutil
from itertools import count
from pathlib import Path

from ecstep.adapters.flecs.trace.program.kept import kept_beside

from ...sources.kinds import PythonScene, scene_in
from ...sources.scene import Scene
from ...teaching.library import Library

_STARTER = '''def scene(world):
    """My scene

    Change the code, and run it. This text is the docstring of `scene`.
    """
    Position = world.component("Position", x=float)
    Moving = world.tag("Moving")
    world.entity("Ship").set(Position, x=0)

    @world.system("Position, !Moving")
    def Launch(it):
        it[Position].x += 1
        for entity in it:
            entity.add(Moving)
'''
_ENCODING = re.compile(r"\A((?:[ \t\f]*(?:#.*)?\n)??[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+", re.ASCII)


def declared_as_utf8(text: str) -> str:
    """The editor saves UTF-8, which Python would misread under a line such as `# coding: latin-1`."""
    return _ENCODING.sub(r"\1utf-8", text)


class SiteLibrary(Library):
    has_editor = True

    def __init__(self, course: Path | None, scratch: Path) -> None:
        """`scratch` is an empty folder for the visitor's files."""
        super().__init__(*filter(None, [course]))
        self._scratch = scratch
        self._originals: dict[Scene, bytes] = {}
        self._saves = count(1)
        self.refusals: dict[Scene, str] = {}  # for those whose text has hung an earlier engine
        (file := scratch / "blank" / "my_scene.py").parent.mkdir()
        file.write_text(_STARTER, encoding="utf-8")
        self.blank = PythonScene(self._free_name("my-scene"), file)
        self._by_name[self.blank.name] = self.blank
        self.extras = [self.blank]
        self.dropped_name = self._free_name("my-file")

    def copy_course_beside_blank(self) -> None:
        """A student's file opens as the blank scene if its name is not known, and needs the same helpers."""
        if self.course:
            starter = self.blank.path.read_bytes()
            shutil.copytree(self.course.folders[0], self.blank.path.parent, dirs_exist_ok=True)
            self.blank.path.write_bytes(starter)

    def _free_name(self, name: str) -> str:
        while self.course and name in self.course.by_name:
            name += "-2"
        return name

    @property
    def published(self) -> list[Scene]:
        return [*self.own, *self.lessons, *(one.scene for one in self.exercises.values()), self.blank]

    def original_of(self, scene: Scene) -> bytes | None:
        """None unless it has been edited."""
        return self._originals.get(scene)

    def save(self, scene: Scene, content: bytes) -> None:
        """This writes over the scene's file, which in a browser is a copy in memory."""
        original = self._originals.pop(scene, None) or scene.path.read_bytes()
        if content != original:
            self._originals[scene] = original
        self.write(scene.path, content)

    def write(self, path: Path, content: bytes) -> None:
        path.write_bytes(content)
        os.utime(path, (0, next(self._saves)))  # a browser's clock is too coarse to tell two saves apart
        linecache.clearcache()

    def take_dropped(self, filename: str, content: bytes, kept: bytes = b"") -> None:
        """It takes the place of the last one. Its ending never makes it Python code. `kept` is its source."""
        if old := self._by_name.get(self.dropped_name):
            shutil.rmtree(old.path.parent)
        path = self._scratch / "dropped" / (Path(filename).name.strip(".") or "file")
        if path.suffix.lower() == PythonScene.suffix:
            path = path.with_name(f"{path.name}.txt")
        path.parent.mkdir(exist_ok=True)
        self.write(path, content)
        if kept:
            self.write(kept_beside(path), kept)
        self._by_name[self.dropped_name] = scene_in(path, self.dropped_name)
        self.extras = [self.blank, self._by_name[self.dropped_name]]
