"""The timeline of two frames, and the strip of the whole run above it."""

from typing import NamedTuple

from ..timeline.lanes import lane_names
from ..timeline.segments import FrameRun, Mark, frame_runs
from ..timeline.strip import Strip, strip
from ..withholding import is_question_ahead
from .panel import Part
from .screen import Screen

part = Part("timeline")


class Timeline(NamedTuple):
    runs: list[FrameRun]
    lane_names: list[str]


def _with_marks(screen: Screen, marks: list[Mark], hides_future: bool) -> Timeline:
    if screen.compared and screen.compared.first_step is not None:
        marks = [*marks, (screen.compared.first_step, "≠", "the difference that Compare names")]
    return Timeline(frame_runs(screen.moment, screen.options, marks, hides_future), lane_names(screen.moment))


@part.panel("timeline", in_question=lambda screen: _with_marks(screen, [], hides_future=True))
def _timeline(screen: Screen) -> Timeline:
    """A mark says that something goes wrong there, which is what many a question to come asks."""
    run, stop = screen.moment.run, screen.guide.tour_step if screen.guide and screen.guide.is_here else None
    marks = [
        (step, "!" if one.severity == "warning" else "i", one.kind)
        for one in screen.findings
        for step in one.steps
    ]
    if run.failure:
        marks.append((len(run.recording) - 1, "×", f"the {run.scene.subject} stopped here"))
    if stop and stop.is_before_question:
        marks = []
    elif is_question_ahead(screen.viewer):
        marks = [mark for mark in marks if mark[0] <= screen.moment.step]
    return _with_marks(screen, marks, bool(stop and stop.withholds_the_future))


@part.panel("strip", in_play=True)
def _strip(screen: Screen) -> Strip | None:
    return strip(screen.viewer, screen.moment, screen.run_findings, screen.exported is not None)
