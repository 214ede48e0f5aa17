"""Whole pages, and the fragment that brings the plots."""

from typing import NamedTuple

from markupsafe import Markup

from ...sources.scene import Scene
from ...teaching.library import Library
from ...viewer.address import Address
from ...viewer.compare import SideBySide
from ..panels import PANELS, panels
from ..panels.shell import Title
from ..render import render
from ..shell.scene_list import scene_links
from ..tables.costs import Plots


class Role(NamedTuple):
    is_guest: bool = False
    has_room: bool = False


def growth_fragment(url: str, plots: Plots, done: int, total: int) -> str:
    return render("tables/plots", plots=plots, more=url if done < total else None, done=done, total=total)


def scene_page(side_by_side: SideBySide, role: Role) -> str:
    viewer = side_by_side.viewer
    return render(
        "shell/scene",
        role=role,
        scene=viewer.run.scene,
        title=viewer.run.notes.title,
        address=viewer.address,
        notice=viewer.notice,
        panels=panels(side_by_side),
    )


def empty_panels(library: Library, scene: Scene | None, title: str) -> dict[str, Markup]:
    """All but the title, whose menu leads to the other scenes."""
    heading = render("shell/title", title=Title(title, scene_links(library)), scene=scene)
    return dict.fromkeys(PANELS, Markup()) | {"title": heading}


def shell_page(library: Library, role: Role, address: Address | None = None) -> str:
    """With empty panels, for its socket to fill. With no address, it follows the presenter."""
    scene = library.find(address.scene) if address else None
    title = scene.notes().title if scene else "Lecture"
    empty = empty_panels(library, scene, title)
    return render(
        "shell/scene", role=role, scene=scene, title=title, address=address, notice="", panels=empty
    )


def problem_page(title: str, message: str, scene: Scene | None, retries: bool = False) -> str:
    return render("pages/problem", title=title, message=message, scene=scene, retries=retries)
