"""The scenes as links, for the start page and the menu under a scene's title."""

from typing import NamedTuple

from ...sources.scene import Scene
from ...teaching.library import Library


class SceneLink(NamedTuple):
    url: str
    title: str
    summary: str
    badge: str
    number: int | None  # in its series, from 1
    is_lesson: bool


def _link(scene: Scene, number: int | None) -> SceneLink:
    notes = scene.notes()
    return SceneLink(scene.url, notes.title, notes.summary, scene.badge, number, scene.is_lesson)


def link_to(library: Library, scene: Scene) -> SceneLink:
    series = library.own if scene.is_in_course else library.lessons
    return _link(scene, series.index(scene) + 1 if scene in series else None)


def scene_links(library: Library) -> list[SceneLink]:
    """The user's own scenes come first."""
    own = [_link(scene, number if library.course else None) for number, scene in enumerate(library.own, 1)]
    own += [_link(scene, None) for scene in library.extras]
    return own + [_link(scene, number) for number, scene in enumerate(library.lessons, 1)]
