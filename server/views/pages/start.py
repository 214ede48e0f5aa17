"""The start page: the user's own scenes, the lessons by theme, and their exercises."""

from itertools import pairwise
from typing import Any, NamedTuple

from markdown_it import MarkdownIt

from ...sources.scene import Scene
from ...teaching.course import Course
from ...teaching.curriculum import LESSON_ORDER, THEMES
from ...teaching.library import Library
from ..render import render
from ..shell.scene_list import SceneLink, link_to
from .scene import Role

_PRIVATE_PROBLEM = "It cannot be opened. Only the presenter sees why."
_README_CHARACTERS = 4_000
_markdown = MarkdownIt()


class Tile(NamedTuple):
    link: SceneLink
    file: str
    problem: str
    label: str
    is_solved: bool


class Cover(NamedTuple):
    title: str
    summary: str


def _cover(course: Course) -> Cover:
    """The README's heading, and its first paragraph that has words, which one of badges has not."""
    firsts: dict[str, str] = {}
    for opening, inline in pairwise(_markdown.parse((course.readme() or "")[:_README_CHARACTERS])):
        words = "".join(one.content for one in inline.children or () if one.type in ("text", "code_inline"))
        if opening.level == 0 and words.strip():
            firsts.setdefault(opening.tag, inline.content)
    return Cover(firsts.get("h1") or "This course", firsts.get("p", ""))


def _tile(library: Library, scene: Scene, role: Role) -> Tile:
    problem = _PRIVATE_PROBLEM if role.is_guest and scene.problem else scene.problem
    label = "Broken" if problem else "Exercise" if scene.looks_like_exercise else ""
    return Tile(link_to(library, scene), scene.path.name, problem, label, scene.is_solved)


def start_page(library: Library, role: Role) -> str:
    return render("pages/index", **start_context(library, role))


def start_context(library: Library, role: Role) -> dict[str, Any]:
    lessons = {name: link_to(library, one) for name, one in zip(LESSON_ORDER, library.lessons, strict=True)}
    warnings = library.course.warnings if library.course and not role.is_guest else []
    return {
        "role": role,
        "course": library.course,
        "warnings": [text.encode(errors="replace").decode() for text in warnings],  # they may name any file
        "cover": library.course and _cover(library.course),
        "own": [_tile(library, scene, role) for scene in library.own],
        "lessons": lessons,
        "exercises": [
            (name, link_to(library, one.scene), link_to(library, one.lesson))
            for name, one in library.exercises.items()
        ],
        "themes": [(theme, [lessons[name] for name in theme.lessons]) for theme in THEMES],
    }
