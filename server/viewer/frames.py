"""Go to a frame by its number."""

import re

from ..problems import Problem, quoted
from .address import start_of
from .missing_frames import why_not_at
from .viewer import Viewer

_NUMBER = re.compile(r"[0-9]{1,12}|[0-9]{1,3}(,[0-9]{3}){1,3}")
FEW_FRAMES = 6  # within these, a lesson has no use for the strip


def shows_strip(viewer: Viewer) -> bool:
    """A scene with a time step of its own is meant to run for many frames."""
    run, frame = viewer.run, viewer.anchor.frame
    if viewer.options["show-strip"] or frame > FEW_FRAMES:
        return True
    return not (run.scene.is_lesson or run.scene.has_report) or run.dt_of(max(frame, 1)) not in (1, None)


async def go_to_frame(viewer: Viewer, typed: int | str) -> None:
    """The scene runs further if it must."""
    text = str(typed).strip()
    if not _NUMBER.fullmatch(text):
        raise Problem(f"A frame is a whole number such as 250, or 0 for the set-up, not {quoted(text)}.")
    frame, had_strip = int(text.replace(",", "")), shows_strip(viewer)
    await viewer.show_again(start_of(frame))
    if had_strip and not shows_strip(viewer):  # it must not vanish under the pointer
        viewer.options = viewer.options.with_text("show-strip", "true")
    if viewer.anchor.frame != frame:
        viewer.notice = viewer.notice or why_not_at(viewer.run, frame)
