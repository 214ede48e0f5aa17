"""Find the steps at which breakpoints stop, and continue to the next one."""

import time

from ecstep.analysis.breakpoints import stops
from ecstep.analysis.history import EntitySet, mentions
from ecstep.recording.outline import Anchor

from ..problems import Problem, Refused
from .findings import findings
from .moment import Moment
from .search import Search
from .view_options import BreakOn
from .viewer import Viewer

MOST_FRAMES_SEARCHED = 200


def breakpoint_steps(moment: Moment, breakpoints: list[tuple[BreakOn, str]]) -> list[int]:
    return sorted({step for on, name in breakpoints for step in hits(moment, on, name)})


def hits(moment: Moment, on: BreakOn, name: str) -> list[int]:
    """Where one breakpoint stops in the frames on the timeline."""
    known: dict[tuple[str, str], list[int]] = moment.remember("hits", moment.span, dict)
    if (on, name) not in known:
        known[on, name] = _stops(moment, on, name)
    return known[on, name]


def bearers_of(moment: Moment, name: str) -> EntitySet:
    """Return every entity that a breakpoint on this name stops for."""
    known: dict[str, EntitySet] = moment.remember("breakpoint bearers", moment.span, dict)
    if name not in known:
        known[name] = Search(moment, name, "breakpoint").bearers
    return known[name]


def _stops(moment: Moment, on: BreakOn, name: str) -> list[int]:
    first, stop = moment.span
    if on == "finding":
        return [
            step for finding in findings(moment) if name in ("any", finding.kind) for step in finding.steps
        ]
    if on == "entity":
        bearers = bearers_of(moment, name)
        return [one.step for one in mentions(moment.recording, bearers, first, stop) if one.is_history]
    return stops(moment.recording, range(first, stop), on, name)


async def continue_to_breakpoint(viewer: Viewer, forward: bool) -> None:
    breakpoints = viewer.options.breakpoints()
    if not breakpoints:
        raise Problem("There is no breakpoint yet. Set one under Breaks.")
    await viewer.recover()
    origin, deadline = viewer.anchor, time.monotonic() + viewer.runs.time_limit
    bound: float = viewer.step
    while True:
        moment = viewer.moment()
        hits = [
            step
            for step in breakpoint_steps(moment, breakpoints)
            if (step > bound if forward else step < bound)
        ]
        if hits:
            await viewer.go_to(hits[0 if forward else -1])
            return
        frame_window = moment.frame_window
        frame = frame_window.last + 1 if forward else frame_window.first - 1
        is_last = viewer.run.is_over and frame > viewer.run.recording.outline.sections[-1].frame
        if (
            is_last
            or frame < viewer.run.first_frame
            or abs(frame - origin.frame) > MOST_FRAMES_SEARCHED
            or time.monotonic() > deadline
        ):
            break
        await viewer.runs.give_way()
        try:
            await viewer.show_again(Anchor(frame, "start", 0))
        except Refused:  # as far as a guest may go
            break
        bound = -1 if forward else float("inf")
    await viewer.show_again(origin)
    span = (
        f"to the end of frame {moment.sections[-1].frame:,}"
        if forward
        else f"back to frame {moment.sections[0].frame:,}"
    )
    viewer.notice = f"No breakpoint is hit from here {span}."
