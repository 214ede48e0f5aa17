"""The scenes as links, for the index page and the menu under a scene's title."""

from typing import NamedTuple

from ..scenes.library import Library
from ..scenes.scene import Scene


class SceneLink(NamedTuple):
    url: str
    title: str
    summary: str
    badge: str
    number: int | None  # of a lesson, from 1


def link_to(library: Library, scene: Scene) -> SceneLink:
    notes, number = scene.notes(), library.lessons.index(scene) + 1 if scene in library.lessons else None
    return SceneLink(scene.url, notes.title, notes.summary, scene.badge, number)


def scene_links(library: Library) -> list[SceneLink]:
    """The user's own scenes come first."""
    return [link_to(library, scene) for scene in library.own + library.lessons]
