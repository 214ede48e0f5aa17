"""Whole pages, and the fragment that brings the plots."""

from typing import NamedTuple

from ...sources.scene import Scene
from ...teaching.library import Library
from ...viewer.address import Address
from ...viewer.compare import SideBySide
from ..panels import PANELS, panels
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


def shell_page(library: Library, role: Role, address: Address | None = None) -> str:
    """With empty panels, for its socket to fill. With no address, it follows the presenter."""
    scene = library.find(address.scene) if address else None
    title = scene.notes().title if scene else "Lecture"
    empty = dict.fromkeys(PANELS, "") | {
        "title": render("shell/title", links=scene_links(library), scene=scene, title=title)
    }
    return render(
        "shell/scene", role=role, scene=scene, title=title, address=address, notice="", panels=empty
    )


def problem_page(title: str, message: str, scene: Scene | None, retries: bool = False) -> str:
    return render("pages/problem", title=title, message=message, scene=scene, retries=retries)
