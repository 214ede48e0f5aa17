"""The panels that are sent while frames play: those of the picture, the strip and the number of the frame."""

from markupsafe import Markup

from ...viewer.findings import findings_so_far
from ...viewer.horizon import horizon
from ...viewer.viewer import Viewer
from ..render import render
from ..timeline.strip import strip
from ..withholding import is_asking
from .panel import WORLD_PANELS, world_context


def playing_panels(viewer: Viewer) -> dict[str, Markup] | None:
    """None unless frames are playing in a world view."""
    if not viewer.is_playing:
        return None
    moment = viewer.moment()
    context = {"moment": moment, **world_context(viewer, moment)}
    if context["world"] is None:
        return None
    panels = {name: render(f"world/{name}", **context) for name in WORLD_PANELS}
    found = findings_so_far(moment, horizon(viewer, moment))
    return panels | {
        "caption": render("world/world-playing", **context),
        "strip": render("timeline/strip", strip=None if is_asking(viewer) else strip(viewer, moment, found)),
    }
