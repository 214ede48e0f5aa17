"""A Python file with a `scene` function, such as a lesson."""

import ast
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from ..files import Stamp, stamp_of
from ..notes import Notes, scene_function
from ..run import Run
from ..scene import Launcher, Scene


class PythonScene(Scene):
    badge = "py"
    is_read_by_server = False

    @classmethod
    def reads(cls, suffix: str, first_bytes: bytes) -> bool:
        return suffix == ".py"

    def notes(self) -> Notes:
        return Notes.of(_docstring(self.path, stamp_of(self.path)), self.name)

    async def start(self, launcher: Launcher, texts: Mapping[str, str], is_checked: bool) -> Run:
        return await launcher.run_python(self, texts, is_checked)


@lru_cache(maxsize=64)  # every view lists the titles of all scenes
def _docstring(path: Path, _stamp: Stamp) -> str:
    try:
        function = scene_function(path.read_bytes())
    except OSError:
        return ""
    return (function and ast.get_docstring(function)) or ""
