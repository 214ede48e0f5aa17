"""The panels of all parts of the screen, declared on the data that the parts' folders make."""

from collections.abc import Mapping

from markupsafe import Markup

from ...viewer.compare import SideBySide
from ..render import render
from . import code, queue, schedule, shell, tables, timeline, tools, world
from .screen import Screen

_MODULES = (shell, timeline, schedule, code, tools, world, tables, queue)
PANELS = {name: panel for module in _MODULES for name, panel in module.part.panels.items()}


def screen_of(side_by_side: SideBySide, is_public: bool = False) -> Screen:
    """A public one leaves out a scene's errors."""
    viewer, other = side_by_side.viewer, side_by_side.other
    screen = Screen(viewer, viewer.moment(is_public), viewer.options)
    if other and not screen.is_playing:
        # The two runs number their tables differently, so the other takes only what names entities and types.
        options = other.options.only("inspect-entity", "fold-tables", "pin-tables")
        screen.other = Screen(other, other.moment(is_public), options, side="other-")
        screen.other.moment.hides_caption = screen.moment.hides_caption
    return screen


def panels(side_by_side: SideBySide, is_public: bool = False) -> dict[str, Markup]:
    screen = screen_of(side_by_side, is_public)
    return {name: one.render(screen) for name, one in PANELS.items() if one.in_play or not screen.is_playing}


def as_partials(panels: Mapping[str, str]) -> str:
    """For htmx, which morphs each into the element with its name."""
    return str(render("shell/partials", panels=panels))
