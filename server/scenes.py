"""The scenes on offer. Their titles and notes are read without running them."""

import ast
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import quote

from .problems import UnknownScene, quoted

LESSON_FOLDER = Path(__file__).parent / "lessons"
LESSON_ORDER = (
    "tables",
    "commands",
    "stale-rows",
    "sync-points",
    "batching",
    "factions",
    "hierarchy",
    "fragmentation",
)


def scene_function(source: str | bytes) -> ast.FunctionDef | None:
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError):
        return None
    found = [node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == "scene"]
    return found[-1] if found else None


@dataclass(frozen=True)
class Notes:
    """A scene's docstring: its first line, its next paragraph, and all after the first line."""

    title: str
    summary: str
    markdown: str

    @classmethod
    def of(cls, docstring: str, fallback_title: str) -> "Notes":
        title, _, rest = docstring.strip().partition("\n")
        rest = rest.strip()
        return cls(title.lstrip("# ").rstrip(".") or fallback_title, rest.partition("\n\n")[0], rest)


@dataclass(frozen=True)
class Scene:
    name: str
    path: Path
    is_lesson: bool = False

    @property
    def url(self) -> str:
        return f"/scene/{quote(self.name, safe='')}"

    @property
    def version(self) -> int:
        """Changes when the file is saved, so that reloading the page runs the new code."""
        try:
            return self.path.stat().st_mtime_ns
        except OSError:
            return 0

    def notes(self) -> Notes:
        try:
            function = scene_function(self.path.read_bytes())
        except OSError:
            function = None
        return Notes.of((function and ast.get_docstring(function)) or "", self.name)


class Library:
    def __init__(self, *files: Path) -> None:
        self.lessons = [
            Scene(name, LESSON_FOLDER / f"{name.replace('-', '_')}.py", is_lesson=True)
            for name in LESSON_ORDER
        ]
        self.own = [
            Scene(file.name if file.stem in LESSON_ORDER else file.stem, file.resolve()) for file in files
        ]
        self._by_name = {scene.name: scene for scene in self.own + self.lessons}

    def find(self, name: str) -> Scene:
        if name not in self._by_name:
            close = get_close_matches(name, self._by_name, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"The scenes are {', '.join(self._by_name)}."
            raise UnknownScene(f"There is no scene called {quoted(name)}. {hint}")
        return self._by_name[name]

    def after(self, scene: Scene) -> Scene | None:
        later = self.lessons[self.lessons.index(scene) + 1 :] if scene.is_lesson else []
        return later[0] if later else None
