"""What the recording shows of one system in one frame: whether it was called, and with an entity's row."""

from typing import NamedTuple

from .. import events as ev
from ..narration import facts, say, wording
from ..narration.dialect import dialect
from ..recording.recording import Recording
from ..recording.sections import Section
from .reach import near_start
from .row_replay import RowReplay


class Turn(NamedTuple):
    start: Section  # that of the frame
    section: Section | None  # None if the system has no step in that frame
    given_at: int | None = None  # the first callback that has the entity's row
    is_seen: bool = True  # false if the system runs, but its rows are inferred or unknown


def turn_of(recording: Recording, step: int, system: ev.SystemDeclared, entity: int) -> Turn | None:
    """Return None if the recording ends before it shows what becomes of the system."""
    start = _frame_asked_about(recording, step, system)
    if start is None:
        return None
    sections = recording.outline.of_frames(start.frame, start.frame)
    own = [one for one in sections if one.system == system.system]
    if not own:
        has_ended = sections[-1].kind == "between" or isinstance(
            recording.event(sections[-1].stop - 1), ev.FrameEnded
        )
        return Turn(start, None) if has_ended else None
    # A system that wakes after it was skipped has two sections, and so may one that is run by hand.
    turns = [_turn(recording, start, one, entity) for one in own]
    return max(reversed(turns), key=lambda turn: turn.given_at is not None)


def _frame_asked_about(recording: Recording, step: int, system: ev.SystemDeclared) -> Section | None:
    """It is the step's own frame, or the next for the set-up and for a system that has just been declared."""
    outline = recording.outline
    section = outline.section_at(step)
    is_new = section.first <= recording.catalog.declared_at.get(system.system, -1) <= step
    if section.kind == "setup" or (section.kind == "between" and is_new):
        following = outline.neighbour(step, "frame", True)
        return None if following is None else outline.section_at(following)
    return outline.of_frames(section.frame, section.frame)[0]


def _turn(recording: Recording, start: Section, section: Section, entity: int) -> Turn:
    if isinstance(section.opener, ev.SystemSkipped):
        return Turn(start, section)
    replay, is_seen = RowReplay(recording, range(section.first + 1, section.stop)), False
    for step, call in replay.events([ev.CallbackStarted]):
        if isinstance(call, ev.CallbackStarted):
            storage, is_seen = replay.storage, not call.is_matched
            is_in_table = storage.index.is_alive(entity) and storage.table_of(entity).id == call.table
            if is_in_table and call.start <= storage.row_of(entity) < call.start + call.count:
                return Turn(start, section, step, is_seen)
    return Turn(start, section, None, is_seen)


def why_not_called(recording: Recording, turn: Turn, system: ev.SystemDeclared) -> str:
    """Return what keeps the system from running in that frame, whatever its query matches, or ""."""
    frame, every = f"frame {turn.start.frame:,}", wording.period(system)
    not_due = f"it has a timer, runs only {every}, and is not due in {frame}" if every else ""
    if turn.section:
        opener = turn.section.opener
        return not_due if isinstance(opener, ev.SystemSkipped) and opener.why == "timer" else ""
    if recording.catalog.declared_at.get(system.system, -1) > turn.start.first:
        return "it is not declared yet"
    if not system.phase:
        phase = dialect(recording.catalog).phase
        return f"it has no {phase}, so it never runs by itself, and the program does not run it in {frame}"
    if once := say(facts.RunsOnce(system.phase), recording.catalog):
        return once
    return why_disabled(recording, turn.start.first, system) or why_cut_short(recording, turn) or not_due


def why_cut_short(recording: Recording, turn: Turn) -> str:
    steps = recording.outline.steps_of(turn.start.frame, turn.start.frame)
    events = recording.events(steps.start, turn.section.stop if turn.section else steps.stop)
    has_failed = any(isinstance(event, ev.Failed) for event in events)
    return f"an error stops frame {turn.start.frame:,} first" if has_failed else ""


def why_disabled(recording: Recording, step: int, system: ev.SystemDeclared) -> str:
    """That is recorded only at the start of each frame, so those on either side of the step are asked."""
    outline, since = recording.outline, 0
    frame = outline.frame_at(step)
    steps = range(near_start(recording, step), outline.steps_of(frame, frame).stop)
    for section in outline.sections(steps, forward=False):
        if isinstance(section.opener, ev.FrameStarted):
            if system.system not in section.opener.disabled:
                break
            since = section.frame
    if since:
        or_earlier = " or earlier" if outline.steps_of(since, since).start == steps.start else ""
        return f"it is disabled in frame {frame:,}" + (
            f", and has been since frame {since:,}{or_earlier}" if since < frame else ""
        )
    following = outline.neighbour(step, "frame", True)
    start = None if following is None else recording.event(following)
    if isinstance(start, ev.FrameStarted) and system.system in start.disabled:
        return f"it is disabled by the start of frame {start.frame:,}"
    return ""
