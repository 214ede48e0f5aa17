"""The actions that do more than move: continue to a breakpoint, and edit the run."""

import time

import msgspec

from ecstep import events as ev
from ecstep.ecs.edits import Edit
from ecstep.recording.outline import Anchor

from ..problems import Problem
from ..room.limits import Refused
from ..scenes.settings import edits_in
from ..views.answers import breakpoint_steps
from .viewer import Viewer

MOST_FRAMES_SEARCHED = 200
_END = 10**9  # an offset past the end of any part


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


async def add_edit(viewer: Viewer, edit: Edit) -> None:
    before, settings = viewer.anchor, viewer.run.settings
    await _branch(
        viewer, [*edits_in(settings), edit], Anchor(edit.frame, "after" if edit.frame else "setup", _END)
    )
    last = viewer.run.recording.event(viewer.step)
    if isinstance(last, ev.EditRefused | ev.Failed):
        await viewer.show(viewer.run.scene, settings.texts(), before)
        raise Problem(
            last.problem
            if isinstance(last, ev.EditRefused)
            else "The scene stops before that edit can be made."
        )


async def undo_edit(viewer: Viewer, position: int) -> None:
    edits = edits_in(viewer.run.settings)
    if not 0 <= position < len(edits):
        raise Problem("There is no such edit to undo.")
    del edits[position]
    await _branch(viewer, edits, viewer.anchor)


async def _branch(viewer: Viewer, edits: list[Edit], anchor: Anchor) -> None:
    text = msgspec.json.encode(edits).decode() if edits else ""
    await viewer.show(viewer.run.scene, {**viewer.run.settings.texts(), "edits": text}, anchor)
