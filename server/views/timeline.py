"""The pipeline as it ran: a segment for each system and sync point of two frames."""

from dataclasses import dataclass
from itertools import groupby

from ecstep import events as ev
from ecstep.narration import narrate
from ecstep.recording.outline import Section

from ..viewer.moment import Moment
from .lanes import Lane, lanes


@dataclass
class Segment:
    kind: str
    label: str
    note: str
    title: str
    first: int
    steps: int
    done: int
    is_current: bool
    marks: list[tuple[str, str]]  # a sign, and what it means
    lanes: list[Lane]


def timeline(moment: Moment, marks: list[tuple[int, str, str]]) -> list[tuple[int, list[Segment]]]:
    """`marks` has a step, a sign and a meaning for each finding, difference and failure."""
    by_frame = groupby(moment.sections, key=lambda section: section.frame)
    return [
        (frame, [_segment(moment, section, marks) for section in sections]) for frame, sections in by_frame
    ]


def _segment(moment: Moment, section: Section, marks: list[tuple[int, str, str]]) -> Segment:
    event, catalog = section.opener, moment.catalog
    kind: str = section.kind
    label, note, title = "", "", narrate(event, catalog).caption
    if isinstance(event, ev.SystemStarted | ev.SystemSkipped):
        label = catalog.system(event.system)
        if isinstance(event, ev.SystemSkipped):
            kind, note = "system skipped", "inactive" if event.why == "inactive" else "no rows"
    elif isinstance(event, ev.SyncPoint):
        kind, label = ("sync", f"{event.commands:,}") if event.commands else ("sync idle", "")
    elif kind == "frame":
        label = f"Frame {section.frame:,}"
    elif kind == "setup":
        label, title = "Set-up", "What the scene does before its first frame."
    else:
        label, title = "Between frames", "What the scene does between two frames."
    steps = section.stop - section.first
    done = min(max(moment.step + 1 - section.first, 0), steps)
    own = {sign: meaning for step, sign, meaning in marks if section.first <= step < section.stop}
    is_current = section is moment.section
    return Segment(
        kind,
        label,
        note,
        title,
        section.first,
        steps,
        done,
        is_current,
        [*own.items()],
        lanes(moment, section),
    )
