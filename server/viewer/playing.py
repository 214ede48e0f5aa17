"""Playing: it stops at breakpoints, and frames are run ahead so that the picture does not wait for them."""

from .breakpoints import hits_of_all, stop_at
from .compare import SideBySide
from .frame_window import FrameWindow
from .running_ahead import run_ahead
from .viewer import Unit, Viewer

_FRAMES_AHEAD = 16
_BYTES_AHEAD = 4 * 2**20  # so a large world runs fewer frames ahead


async def play(side_by_side: SideBySide, unit: Unit) -> None:
    """Take one step of play, or as much of it as leads to a breakpoint."""
    viewer = side_by_side.viewer
    if viewer.has_hit_breakpoint:  # quick play sends several steps at once
        return
    origin, stops = viewer.step, hits_of_all(viewer)
    await side_by_side.move(unit, forward=True)
    if passed := [step for step in stops + hits_of_all(viewer) if origin < step <= viewer.step]:
        await stop_at(viewer, min(passed))
        viewer.notice = viewer.notice or "Play has stopped at a breakpoint."
        viewer.has_hit_breakpoint = True
    elif unit == "frame":
        _play_by_frame(viewer)


def _play_by_frame(viewer: Viewer) -> None:
    """The viewer is then sent only the panels of the picture."""
    if viewer.runs.serves_guests:  # they share whole views, and may cause no work in the background
        return
    viewer.is_playing = True
    run, window = viewer.run, FrameWindow.around(viewer.anchor.frame)
    frame_bytes = run.recording.nbytes / max(1, run.frames_done - run.first_frame)
    ahead = min(_FRAMES_AHEAD, max(2, int(_BYTES_AHEAD / frame_bytes)))
    if not run.has_run(window.last + ahead // 2):
        run_ahead(viewer.runs, run, window.last + ahead)
