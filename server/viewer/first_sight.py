"""Where a recording opens if it starts with the engine's own work, and the address names no step."""

from ecstep import events as ev

from ..sources.run import Run
from .engine_parts import engine_parts, is_engines
from .findings import findings
from .moment import Moment


def first_sight(run: Run, start: int, is_guests: bool = False) -> tuple[int, str]:
    """Return a step and a tool: those of an early finding, or else the game's first system with entities."""
    recording, parts = run.recording, engine_parts(run.recording.catalog)
    if not parts.exist:
        return start, ""
    frame = recording.outline.frame_at(start)
    is_empty = not any(one.count and parts.is_games(one.id) for one in recording.state_at(start).tables)
    sections = recording.outline.of_frames(frame + is_empty, frame + 1) or recording.outline.of_frames(
        frame, frame
    )
    running = (one for one in sections if isinstance(one.opener, ev.SystemStarted))
    step = next((one.first for one in running if not is_engines(recording, one)), start)
    found = findings(Moment(run, step, is_guests=is_guests))
    return (found[0].step, "findings") if found else (step, "")
