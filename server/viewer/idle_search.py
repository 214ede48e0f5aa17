"""While a viewer does nothing, search more of the run for findings and for the open history."""

import time
from collections.abc import Callable

from .findings import survey_of, work_in
from .horizon import horizon
from .moment import Moment
from .trail import trails_of
from .viewer import Viewer

REPORT_SECONDS = 1.0  # after this long the page is brought up to date
# A key press may have to wait for a piece of a frame. So larger frames wait until the tab asks for them.
MOST_WORK_UNASKED = 3_000
_BETWEEN_PAUSES = 0.002
_TRAILS_OF_A_TAB = 2  # an entity's steps, and the values of one field


async def search_further(viewer: Viewer, is_needed: Callable[[], bool]) -> bool:
    """Stop as soon as `is_needed` says so. Return whether there is something new to show."""
    if not viewer.is_open or viewer.step < viewer.run.recording.first_step:
        return False
    moment, has_news = viewer.moment(), False
    stop, deadline, pause = horizon(viewer, moment), time.monotonic() + REPORT_SECONDS, 0.0
    while (now := time.monotonic()) < deadline:
        if now > pause:
            await viewer.runs.give_way()
            if is_needed():
                return False
            pause = time.monotonic() + _BETWEEN_PAUSES
        if not (_search_history(viewer, stop) or _search_findings(viewer, moment, stop)):
            break
        has_news = True
    return has_news


def _search_history(viewer: Viewer, stop: int) -> bool:
    steps = range(viewer.run.recording.first_step, stop)
    if viewer.options["show-tool"] == "history" and steps:
        for trail in list(trails_of(viewer.run).values())[-_TRAILS_OF_A_TAB:]:
            if not trail.covers(steps):
                trail.grow_toward(steps)
                return True
    return False


def _search_findings(viewer: Viewer, moment: Moment, stop: int) -> bool:
    survey, outline = survey_of(viewer.run), viewer.run.recording.outline
    if survey.next_step >= stop:
        return False
    frame = outline.frame_at(survey.next_step)
    is_asked_for = viewer.options["show-tool"] == "findings"
    if not is_asked_for and work_in(moment, outline.steps_of(frame, frame)) > MOST_WORK_UNASKED:
        return False
    survey.go_on()
    return True
