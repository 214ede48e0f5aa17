"""While a viewer does nothing, take the open tools and the search for findings further through the run."""

import asyncio
import time
from collections.abc import Callable
from weakref import WeakKeyDictionary

from .cures import cures_of
from .findings import survey_of, work_in
from .first_difference import compare_further, other_side_at_work
from .horizon import horizon
from .lookup import open_readings
from .moment import Moment, kept_with
from .search import FOUND
from .trail import HAS_LEFT_OFF, trails_of
from .viewer import Viewer
from .watches import WATCHED

LEFT_FOR_LATER = "left for later"  # a key of the memo: an iterator that yields True for each piece of a view
REPORT_SECONDS = 1.0  # after this long the page is brought up to date
# A key press may have to wait for a piece of a frame. So larger frames wait until the tab asks for them.
MOST_WORK_UNASKED = 3_000
_BETWEEN_PAUSES = 0.002
_SOON = 0.05  # longer than the pauses of a held key
_TRAILS_OF_A_TAB = 2  # an entity's steps, and the values of one field


class _Pieces:
    def __init__(self) -> None:
        self.done = 0
        self.shown: WeakKeyDictionary[Viewer, int] = WeakKeyDictionary()


def seconds_until_search(viewer: Viewer, usual: float) -> float:
    return _SOON if viewer.run.memo.pop(HAS_LEFT_OFF, False) else usual


async def search_further(viewer: Viewer, is_needed: Callable[[], bool]) -> bool:
    """Stop as soon as `is_needed` says so. Return whether there is something new to show."""
    if not viewer.is_open:
        return False
    moment = viewer.moment()
    # All viewers of a run share its searches, so what one has found is news for the others too.
    pieces = kept_with(viewer.run, "pieces searched", _Pieces)
    stop, deadline, pause = horizon(viewer, moment), time.monotonic() + REPORT_SECONDS, 0.0
    is_finishing_view = False
    while (now := time.monotonic()) < deadline:
        if now > pause:
            await viewer.runs.give_way()
            if is_needed():
                return False
            pause = time.monotonic() + _BETWEEN_PAUSES
        if next(moment.memo.get(LEFT_FOR_LATER, iter(())), False) or (
            _search_trails(viewer, moment, stop) or _read_directory(viewer) or compare_further(viewer, moment)
        ):
            pieces.done, is_finishing_view = pieces.done + 1, True
        elif is_finishing_view and not other_side_at_work(viewer):
            break  # to show it at once
        elif _search_findings(viewer, moment, stop):
            pieces.done += 1
        elif work := other_side_at_work(viewer):
            await asyncio.wait([work], timeout=_BETWEEN_PAUSES)
        else:
            break
    cures = cures_of(viewer.run)
    if viewer.options["show-tool"] == "findings" and not viewer.runs.serves_guests:
        cures.try_advice(viewer.run, stop)
    shown, pieces.shown[viewer] = pieces.shown.get(viewer, 0), pieces.done + cures.news
    return shown < pieces.shown[viewer]


def _search_trails(viewer: Viewer, moment: Moment, stop: int) -> bool:
    trails = trails_of(moment)
    found = trails.get((FOUND, viewer.options["find-entity"]))
    if found and found.go_on(0):  # the log ends at the current step
        return True
    shown = [*filter(None, (trails.get((WATCHED, pin)) for pin in viewer.options.pins("value")))]
    if viewer.options["show-tool"] == "history":
        others = [one for question, one in trails.items() if question[0] not in (FOUND, WATCHED)]
        shown += others[-_TRAILS_OF_A_TAB:]
    # In turns, so that they share the pages that they read.
    return any(one.go_on(stop) for one in sorted(shown, key=lambda one: len(one.searched)))


def _read_directory(viewer: Viewer) -> bool:
    if readings := open_readings(viewer.run):
        readings[-1].go_on()
    return bool(readings)


def _search_findings(viewer: Viewer, moment: Moment, stop: int) -> bool:
    survey, outline = survey_of(viewer.run), viewer.run.recording.outline
    if survey.stop >= stop:
        return False
    frame = outline.frame_at(survey.stop)
    is_asked_for = viewer.options["show-tool"] == "findings"
    if not is_asked_for and work_in(moment, outline.steps_of(frame, frame)) > MOST_WORK_UNASKED:
        return False
    survey.go_on()
    return True
