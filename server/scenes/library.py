"""The scenes on offer: the lessons, and the files that the user named."""

from difflib import get_close_matches
from pathlib import Path

from ..problems import UnknownScene, quoted
from .scene import Scene
from .sources import PythonScene, scene_in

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
    "observers",
    "observer-traps",
    "threads",
)


class Library:
    def __init__(self, *files: Path) -> None:
        self.lessons: list[Scene] = [
            PythonScene(name, LESSON_FOLDER / f"{name.replace('-', '_')}.py", is_lesson=True)
            for name in LESSON_ORDER
        ]
        self.own = [scene_in(file, file.name if file.stem in LESSON_ORDER else file.stem) for file in files]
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
        position = LESSON_ORDER.index(scene.name) + (1 if forward else -1) if scene.is_lesson else -1
        return self.lessons[position] if 0 <= position < len(self.lessons) else None
