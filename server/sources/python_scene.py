"""A Python file with a `scene` function, such as a lesson."""

import ast
import re
import symtable
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..problems import BrokenScene
from .files import Stamp, stamp_of
from .notes import Notes, scene_function
from .run import Run
from .source import Launcher, Source
from .source_text import source_of

_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_EXERCISE = re.compile(r"\nEXERCISE\b[^=]*= *(ecstep\.)?Exercise\(")


class _Reading(NamedTuple):
    """What a file says without being run."""

    notes: Notes
    problem: str = ""
    is_exercise: bool = False


class PythonScene(Source):
    suffix = ".py"
    badge = "py"
    runs_as_code = True

    _last_reading: tuple[Stamp, _Reading] | None = None  # every view lists the titles of all scenes

    @classmethod
    def reads(cls, suffix: str, first_bytes: bytes) -> bool:
        return suffix == cls.suffix

    @classmethod
    def why_not_one(cls, path: Path) -> str:
        return "" if _declares_scene(path.read_bytes()) else "for having no function called scene"

    def notes(self) -> Notes:
        return self._reading().notes

    @property
    def problem(self) -> str:
        return super().problem or self._reading().problem

    @property
    def looks_like_exercise(self) -> bool:
        return self._reading().is_exercise

    async def start(self, launcher: Launcher, texts: Mapping[str, str], is_checked: bool) -> Run:
        version = self.version
        try:
            run = await launcher.run_python(self, texts, is_checked)
        except BrokenScene as problem:
            self.note_problem(version, str(problem))
            raise
        run.notes = self.with_stop(run.notes)
        return run

    def _reading(self) -> _Reading:
        stamp = stamp_of(self.path)
        if self._last_reading is None or self._last_reading[0] != stamp:
            self._last_reading = stamp, _read(self.path, self.name)
        return self._last_reading[1]


def _read(path: Path, name: str) -> _Reading:
    try:
        source = source_of(path)
        if function := scene_function(source):
            return _Reading(
                Notes.of(ast.get_docstring(function) or "", name), "", bool(_EXERCISE.search(source))
            )
        ast.parse(source)
        problem = "" if _declares_scene(path.read_bytes()) else f"{path.name} has no function called scene."
    except BrokenScene as error:
        problem = str(error)
    except _UNPARSABLE as error:
        line = f":{error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        problem = f"{path.name}{line}: {type(error).__name__}: {getattr(error, 'msg', error)}"
    return _Reading(Notes.of("", name), problem)


def _declares_scene(source: bytes) -> bool:
    """Whether the file defines, assigns or imports that name. If it does not parse, whether it tries to."""
    text = source.replace(b"\0", b"")  # a scene saved as UTF-16 is a broken scene, and no helper
    if b"scene" not in text:
        return False
    try:
        symbols = symtable.symtable(source, "", "exec").get_symbols()  # type: ignore[arg-type]
    except _UNPARSABLE:
        return re.search(rb"def\s+scene\b", text) is not None
    return any(one.get_name() == "scene" and (one.is_assigned() or one.is_imported()) for one in symbols)
