"""Whole pages, and the fragment that brings the plots."""

from typing import TYPE_CHECKING

from ..address import Address
from ..scenes import Library, Scene
from .costs import Plots
from .panels import PANELS, panels
from .render import render

if TYPE_CHECKING:
    from ..pairing import Pairing


def growth_fragment(url: str, plots: Plots, done: int, total: int) -> str:
    return render("plots", plots=plots, more=url if done < total else None, done=done, total=total)


def scene_page(pairing: "Pairing", scene: Scene, address: Address) -> str:
    """With empty panels, if the viewer is not open yet."""
    viewer = pairing.viewer
    return render(
        "scene",
        library=viewer.library,
        scene=scene,
        title=viewer.run.notes.title if viewer.is_open else scene.notes().title,
        address=viewer.address if viewer.is_open else address,
        notice=viewer.notice,
        panels=panels(pairing) if viewer.is_open else dict.fromkeys(PANELS, ""),
    )


def index_page(library: Library) -> str:
    return render("index", library=library)


def problem_page(title: str, message: str, scene: Scene | None, retries: bool = False) -> str:
    return render("problem", title=title, message=message, scene=scene, retries=retries)
