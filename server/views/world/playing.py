"""The panels that are sent while frames play: only those of the picture, and the number of the frame."""

from markupsafe import Markup

from ...viewer.viewer import Viewer
from ..render import render
from .panel import WORLD_PANELS, world_context


def playing_panels(viewer: Viewer) -> dict[str, Markup] | None:
    """None unless frames are playing in a world view."""
    if not viewer.is_playing:
        return None
    moment = viewer.moment()
    context = {"moment": moment, **world_context(viewer, moment)}
    if context["world"] is None:
        return None
    panels = {name: render(name, **context) for name in WORLD_PANELS}
    return panels | {"caption": render("world-playing", **context)}
