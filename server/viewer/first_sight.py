"""Where a recording opens if it starts with the engine's own work, and the address names no step."""

from ecstep import events as ev

from ..sources.run import Run
from .engine_parts import engine_parts, is_engines
from .findings import findings
from .moment import Moment


def first_sight(run: Run, start: int, is_guests: bool = False) -> tuple[int, str]:
    """Return the step and the tool of an early finding, or else the game's first step after its set-up."""
    recording = run.recording
    if not engine_parts(recording.catalog).exist:
        return start, ""
    frame = recording.outline.frame_at(start)
    frames = [2, 1] if frame == 1 else [frame]  # frame 1 starts without the game's entities
    sections = (one for number in frames for one in recording.outline.of_frames(number, number))
    running = (one for one in sections if isinstance(one.opener, ev.SystemStarted))
    step = next((one.first for one in running if not is_engines(recording, one)), start)
    found = findings(Moment(run, step, is_guests=is_guests))
    return (found[0].step, "findings") if found else (step, "")
