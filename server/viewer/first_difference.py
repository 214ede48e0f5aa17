"""The search for where a run first differs from the one that it is compared with."""

import asyncio
from weakref import WeakKeyDictionary

from ecstep.analysis.comparison import DifferenceSearch
from ecstep.analysis.pairing import LEFT
from ecstep.storage.names import unnamed_label

from ..sources.run import Run
from .horizon import horizon
from .moment import Moment, kept_with
from .running_ahead import run_ahead, under_way
from .search import selection
from .trail import HAS_LEFT_OFF, seconds_for
from .view_options import ViewOptions
from .viewer import Viewer

_FRAMES_AHEAD = 50


def _searches(run: Run) -> WeakKeyDictionary[Run, DifferenceSearch]:
    """They must not keep a retired run in memory. The one that was asked for last stands last."""
    return kept_with(run, "difference searches", WeakKeyDictionary)


def wanted_difference(viewer: Viewer) -> int:
    return int(viewer.options["difference-number"] or 1)


def last_to_compare(viewer: Viewer, moment: Moment, other: Run) -> int:
    last = moment.recording.outline.frame_at(horizon(viewer, moment) - 1)
    return _last_of_both(other, last) if other.is_over else last


def with_partner(viewer: Viewer, other: Run) -> ViewOptions:
    """The options for another file, which selects the partner of the selected entity."""
    options = viewer.options.only("fold-tables", "pin-tables", "show-engine")
    entity, search = selection(viewer.moment(), viewer.options).single, _searches(viewer.run).get(other)
    if entity and search and search.pairing:
        return options.with_text("inspect-entity", unnamed_label(search.pairing.partner(LEFT, entity)))
    return options


def _last_of_both(other: Run, last: int) -> int:
    return min(last, other.recording.outline.last_frame if other.is_over else other.frames_done)


def difference_search(left: Moment, right: Moment, last: int, wanted: int) -> DifferenceSearch:
    """It has come as far toward this frame as there is time for."""
    searches = _searches(left.run)
    known = searches.pop(right.run, None)
    search = searches[right.run] = known or DifferenceSearch(left.run.scene is not right.run.scene)
    is_near = search.next_frame >= left.sections[0].frame  # so it keeps up with a viewer who steps on
    if seconds := seconds_for(left, known is None):
        search.advance(left.recording, right.recording, _last_of_both(right.run, last), seconds, wanted)
    if is_near:
        shown = min(left.sections[-1].frame, right.sections[-1].frame)
        search.advance(left.recording, right.recording, shown, wanted=wanted)
    ends = [side.run.is_over and side.run.frames_done < search.next_frame for side in (left, right)]
    if len(search.in_worlds) < wanted:
        if search.next_frame <= last:
            left.memo[HAS_LEFT_OFF] = True
        elif any(ends):
            search.finish(left.recording, right.recording, all(ends))
    return search


def compare_further(viewer: Viewer, moment: Moment) -> bool:
    """Search one more frame, or let the other side run toward it. Return whether one was searched."""
    searches = list(_searches(viewer.run).items())
    if not (viewer.options["compare"] and searches):
        return False
    other, search = searches[-1]
    last, wanted = last_to_compare(viewer, moment, other), wanted_difference(viewer)
    if len(search.in_worlds) >= wanted or search.next_frame > last:
        return False
    run_ahead(viewer.runs, other, min(search.next_frame + _FRAMES_AHEAD, last))
    if search.next_frame > _last_of_both(other, last):
        return False
    search.advance(viewer.run.recording, other.recording, _last_of_both(other, last), 0, wanted)
    return True


def other_side_at_work(viewer: Viewer) -> "asyncio.Task[None] | None":
    others = list(_searches(viewer.run)) if viewer.options["compare"] else []
    return under_way(others[-1]) if others else None
