"""The scenes on offer. Their titles and notes are read without running them."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from urllib.parse import quote

from ecstep import Stop
from ecstep.recording.file import MAGIC

from ..problems import UnknownScene, quoted
from .tour_steps import TourStep, steps_of_tour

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
    "presence",
    "dispatch",
)


_MOST_WATCHED = 500


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _is_json(path: Path) -> bool:
    """By its first bytes, since what curl or a redirect wrote may have any name."""
    start = b""
    with suppress(OSError), path.open("rb") as file:
        start = file.read(64)
    if path.suffix.lower() == ".py" or start.startswith(MAGIC):
        return False
    return path.suffix.lower() == ".json" or start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")


def scene_function(source: str | bytes) -> ast.FunctionDef | None:
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError):
        return None
    found = [node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == "scene"]
    return found[-1] if found else None


@dataclass(frozen=True)
class Notes:
    """A scene's docstring: its first line, its next paragraph, and all after the first line. And its tour."""

    title: str
    summary: str
    markdown: str
    tour_steps: Sequence[TourStep] = ()  # known only once the scene has been run

    @property
    def parts(self) -> list[str]:
        """What is shown, and what follows a line of `---`: that stays folded until it is asked for."""
        return self.markdown.split("\n\n---\n", 1)

    @classmethod
    def of(cls, docstring: str, fallback_title: str, tour: Sequence[Stop] = ()) -> "Notes":
        title, _, rest = docstring.strip().partition("\n")
        rest = rest.strip()
        title = title.lstrip("# ").rstrip(".") or fallback_title
        return cls(title, rest.partition("\n\n")[0], rest, steps_of_tour(tour))


@lru_cache(maxsize=64)
def _docstring(path: Path, _stamp: object) -> str:
    """Every view lists the titles of all scenes."""
    try:
        function = scene_function(path.read_bytes())
    except OSError:
        return ""
    return (function and ast.get_docstring(function)) or ""


@dataclass(frozen=True)
class Scene:
    name: str
    path: Path
    is_lesson: bool = False
    is_flecs: bool = False  # a world that flecs saved as JSON

    @property
    def url(self) -> str:
        return f"/scene/{quote(self.name, safe='')}"

    @property
    def is_saved(self) -> bool:
        """Whether it is a saved recording, which cannot be run again."""
        return self.path.suffix.lower() != ".py" and not self.is_flecs

    @property
    def version(self) -> int:
        """Changes when the file is saved, or a helper or package that lies beside it."""
        files = [self.path]
        if not (self.is_lesson or self.is_saved or self.is_flecs):
            folder = self.path.parent
            with suppress(OSError):
                packages = (marker.parent.glob("*.py") for marker in folder.glob("*/__init__.py"))
                files += islice(chain(folder.glob("*.py"), chain.from_iterable(packages)), _MOST_WATCHED)
        return hash(frozenset(map(_stamp, files)))

    @property
    def size(self) -> int:
        return (_stamp(self.path) or (0, 0))[1]

    def notes(self) -> Notes:
        if self.is_flecs:
            return Notes(self.path.name, "A world saved by flecs: see what fragments its tables.", "")
        return Notes.of("" if self.is_saved else _docstring(self.path, _stamp(self.path)), self.name)


class Library:
    def __init__(self, *files: Path) -> None:
        self.lessons = [
            Scene(name, LESSON_FOLDER / f"{name.replace('-', '_')}.py", is_lesson=True)
            for name in LESSON_ORDER
        ]
        self.own = [
            Scene(
                file.name if file.stem in LESSON_ORDER else file.stem, file.resolve(), is_flecs=_is_json(file)
            )
            for file in files
        ]
        self._by_name = {scene.name: scene for scene in self.own + self.lessons}

    @property
    def first_url(self) -> str:
        return self.own[0].url if self.own else "/"

    def find(self, name: str) -> Scene:
        if name not in self._by_name:
            close = get_close_matches(name, self._by_name, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"The scenes are {', '.join(self._by_name)}."
            raise UnknownScene(f"There is no scene called {quoted(name)}. {hint}")
        return self._by_name[name]

    def beside(self, scene: Scene, forward: bool) -> Scene | None:
        """The next lesson, or the one before."""
        position = self.lessons.index(scene) + (1 if forward else -1) if scene.is_lesson else -1
        return self.lessons[position] if 0 <= position < len(self.lessons) else None
