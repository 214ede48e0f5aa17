"""The scenes on offer: the lessons, their exercises, and the user's own file or course."""

from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from ecstep.narration.wording import listed

from ..problems import UnknownScene, quoted
from ..sources.kinds import PythonScene, scene_in
from ..sources.scene import Scene
from .course import Course, name_for
from .curriculum import EXERCISES, LESSON_ORDER, exercise_file, lesson_file

__all__ = ["LESSON_ORDER", "Library"]

_MOST_NAMES_LISTED = 40


class BuiltInExercise(NamedTuple):
    scene: Scene  # for looking at. A student works on a copy of its file.
    lesson: Scene


class Library:
    has_editor = False  # whether the page itself can change a scene, as in a static site

    def __init__(self, *paths: Path) -> None:
        """One file is served by itself. A folder, or several files and folders, make a course.

        A single file is named before the lessons, and a course's files after them.
        """
        is_course = len(paths) > 1 or any(path.is_dir() for path in paths)
        self._single: list[Scene] = (
            [] if is_course else [scene_in(path, name_for(path, ())) for path in paths]
        )
        self._by_name = {scene.name: scene for scene in self._single}
        self.lessons = [self._add_built_in(name, lesson_file(name)) for name in LESSON_ORDER]
        self.exercises = {
            name: BuiltInExercise(
                self._add_built_in(f"exercise-{name}", exercise_file(name)),
                self.lessons[LESSON_ORDER.index(lesson)],
            )
            for name, lesson in EXERCISES.items()
        }
        self.extras: list[Scene] = []  # in the menu, but in no series
        self.course = Course(paths, self._by_name) if is_course else None

    def _add_built_in(self, name: str, path: Path) -> Scene:
        name = f"built-in-{name}" if name in self._by_name else name
        scene = self._by_name[name] = PythonScene(name, path, is_lesson=True)
        return scene

    @property
    def own(self) -> list[Scene]:
        return self.course.scenes if self.course else self._single

    @property
    def first_url(self) -> str:
        return self._single[0].url if self._single else "/"

    def refresh(self) -> None:
        """Take in the files that were added to a course's folders, or removed from them."""
        if self.course:
            self.course.refresh()

    def find(self, name: str) -> Scene:
        if scene := self._by_name.get(name) or (self.course and self.course.by_name.get(name)):
            return scene
        names = [scene.name for scene in self.own + self.lessons]
        close = get_close_matches(name, names, n=1)
        hint = (
            f"Did you mean {close[0]}?" if close else f"The scenes are {listed(names, _MOST_NAMES_LISTED)}."
        )
        raise UnknownScene(f"There is no scene called {quoted(name)}. {hint}")

    def is_in_series(self, scene: Scene) -> bool:
        """Whether it is one of the lessons or of the course, through which a clicker goes in order."""
        return scene in self.lessons or bool(self.course and scene.is_in_course)

    def following(self, scene: Scene, forward: bool) -> list[Scene]:
        """The rest of its series in one direction, the nearest first."""
        if scene in self.lessons:
            position = self.lessons.index(scene)
            return self.lessons[position + 1 :] if forward else self.lessons[:position][::-1]
        return self.course.following(scene, forward) if self.course and scene.is_in_course else []

    def exercise_after(self, scene: Scene) -> Scene | None:
        """The next built-in one, or the next of the course."""
        built_in = [one.scene for one in self.exercises.values()]
        if scene in built_in:
            return next(iter(built_in[built_in.index(scene) + 1 :]), None)
        return next((one for one in self.following(scene, forward=True) if one.looks_like_exercise), None)

    def beside(self, scene: Scene, forward: bool) -> Scene | None:
        """The next lesson, or the one before."""
        return next(iter(self.following(scene, forward)), None)
