"""How much of a run the tools that cover all of it may show."""

from ..sources.run import Run
from .moment import Moment
from .viewer import Viewer


def hides_future(viewer: Viewer) -> bool:
    """A class is to predict what comes, however far someone has already run the scene."""
    return viewer.run.scene.is_lesson or bool(viewer.options["tour-stop"] or viewer.hold)


def complete_steps(run: Run) -> range:
    """The steps of whole frames. Another viewer may be waiting for the rest of a later one."""
    recording = run.recording
    stop = len(recording) if run.is_over else recording.outline.steps_of(0, run.frames_done).stop
    return range(stop)


def horizon(viewer: Viewer, moment: Moment) -> int:
    """The step after the last that a list may show. The frames on the timeline are never hidden."""
    return moment.span[1] if hides_future(viewer) else max(moment.span[1], complete_steps(viewer.run).stop)


def share_read(viewer: Viewer) -> float:
    """How much the tools can see so far of a file that is still being read."""
    run = viewer.run
    if hides_future(viewer) or not run.reading:
        return 1
    first, last = run.first_frame, run.last_frame_ahead
    return min((run.frames_done - first) / (last - first) if last else 1, 0.99)


def drawn_until(viewer: Viewer, moment: Moment) -> int:
    """The same for a picture, which would give a step away at a glance."""
    return moment.step + 1 if hides_future(viewer) else horizon(viewer, moment)
