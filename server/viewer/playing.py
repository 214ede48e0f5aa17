"""Playing by frame: frames are run ahead of the viewer, so that the picture does not wait for them."""

import asyncio

from .frame_window import FrameWindow
from .viewer import Viewer

_FRAMES_AHEAD = 16
_BYTES_AHEAD = 4 * 2**20  # so a large world runs fewer frames ahead


def keep_playing(viewer: Viewer) -> None:
    """Call this after each step of play. The viewer is then sent only the panels of the picture."""
    if viewer.runs.serves_guests:  # they share whole views, and may cause no work in the background
        return
    viewer.is_playing = True
    run, window = viewer.run, FrameWindow.around(viewer.anchor.frame)
    frame_bytes = run.recording.nbytes / max(1, run.frames_done - run.first_frame)
    ahead = min(_FRAMES_AHEAD, max(2, int(_BYTES_AHEAD / frame_bytes)))
    under_way = run.memo.get("running ahead")
    if not run.has_run(window.last + ahead // 2) and (under_way is None or under_way.done()):
        work = viewer.runs.advance(run, window.last + ahead, keep_from=window.first)
        run.memo["running ahead"] = asyncio.create_task(work)
