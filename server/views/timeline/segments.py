"""The pipeline as it ran: a segment for each system and sync point of two frames."""

from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import NamedTuple, TypeAlias

from ecstep import events as ev
from ecstep.narration import narrate
from ecstep.narration.dialect import dialect
from ecstep.narration.wording import listed
from ecstep.recording.sections import Section

from ...viewer.moment import Moment
from ...viewer.passing_over import is_idle, is_passed_over
from ...viewer.view_options import ViewOptions
from ..window import window
from .lanes import Lane, lanes

MOST_SEGMENTS = 24  # of one frame
FEW_SYSTEMS = 14  # a frame with no more has room for its idle ones
_SKIP_NOTES = {
    "inactive": "inactive",
    "timer": "waits",
    "condition": "skipped",
    "parameter": "skipped",
    "phase": "no run",
}
_ENGINES = "engine"

# The step, sign and meaning of a finding, a difference or a failure.
Mark: TypeAlias = tuple[int, str, str]


@dataclass
class Segment:
    kind: str
    first: int
    steps: int
    done: int
    label: str = ""
    note: str = ""
    title: str = ""
    phase: str = ""
    is_current: bool = False
    marks: list[tuple[str, str]] = field(default_factory=list)  # a sign, and what it means
    lanes: list[Lane] = field(default_factory=list)


class Stretch(NamedTuple):
    """The segments of one phase, or those between two phases."""

    phase: str
    segments: list[Segment]


class FrameRun(NamedTuple):
    is_current: bool
    stretches: list[Stretch]


def skip_note(event: ev.SystemSkipped) -> str:
    return _SKIP_NOTES.get(event.why, "no rows")


def frame_runs(
    moment: Moment, options: ViewOptions, marks: list[Mark], is_asking: bool = False
) -> list[FrameRun]:
    """While a question is asked, the segments that are still to come do not say what will happen in them."""
    phases = {system.phase for system in moment.catalog.systems if system.role == "system"}
    runs, folded = [], {} if is_asking else _folded(moment, options)
    for frame, sections in groupby(moment.sections, key=lambda section: section.frame):
        segments = _segments(moment, list(sections), folded, marks, is_asking)
        stretches = _by_phase(segments) if len(phases) > 1 else [Stretch("", segments)]
        runs.append(FrameRun(frame == moment.section.frame, stretches))
    return runs


def _folded(moment: Moment, options: ViewOptions) -> dict[int, str]:
    """Say why each folded system is so, by its first step. A lesson folds only what stepping passes over."""
    recording, chosen = moment.recording, options.only("skip-systems", "mute-systems")

    def find() -> dict[int, str]:
        engines = moment.engine_sections
        systems = [one for one in moment.sections if one.kind == "system" and one.first not in engines]
        is_crowded = len({one.key for one in systems}) > FEW_SYSTEMS and not moment.run.scene.is_lesson
        passed = {one.first: "skipped" for one in systems if is_passed_over(recording, one, chosen)}
        foldable = (one for one in systems if is_crowded or one.first in passed)
        idle = {one.first: "idle" for one in foldable if is_idle(recording, one)}
        return passed | idle | dict.fromkeys(engines, _ENGINES)

    return moment.remember("folded systems", (moment.span, chosen, moment.folds_engine), find)


def _segments(
    moment: Moment, sections: list[Section], folded: dict[int, str], marks: list[Mark], is_asking: bool
) -> list[Segment]:
    """A long frame has its start, the parts around this step, and a segment for the rest on each side."""

    def is_folded(section: Section) -> bool:
        return section.first in folded and section is not moment.unfolded

    def stretch_of(section: Section) -> int | str:
        if not is_folded(section):
            return section.first
        return "" if folded[section.first] == _ENGINES else phase_of(moment, section)

    start, *rest = sections
    stretches = groupby(rest, stretch_of)
    parts = [list(part) for _, part in stretches]
    near = bisect_right(parts, moment.step, key=lambda part: part[0].first) - 1
    shown = window(len(parts), max(near, 0), MOST_SEGMENTS)
    earlier, later = ([*chain(*side)] for side in (parts[: shown.start], parts[shown.stop :]))
    segments = [
        _fold(moment, part, folded) if is_folded(part[0]) else _segment(moment, part[0], is_asking)
        for part in ([start], *parts[shown.start : shown.stop])
    ]
    if earlier:
        segments.insert(1, _several(moment, earlier, "earlier"))
    if later:
        segments.append(_several(moment, later, "later"))
    for one in segments:
        own = {sign: meaning for step, sign, meaning in marks if 0 <= step - one.first < one.steps}
        one.marks = [*own.items()]
    return segments


def phase_of(moment: Moment, section: Section) -> str:
    opener = section.opener
    assert isinstance(opener, ev.SystemStarted | ev.SystemSkipped)
    phase = moment.catalog.systems[opener.system].phase or "no phase"
    return f"{phase}, run {opener.repeat + 1:,}" if opener.repeat else phase


def _spanning(moment: Moment, kind: str, first: int, stop: int) -> Segment:
    return Segment(kind, first, stop - first, done=min(max(moment.step + 1, first), stop) - first)


def _several(moment: Moment, sections: list[Section], where: str) -> Segment:
    segment = _spanning(moment, "several", sections[0].first, sections[-1].stop)
    segment.label = f"{len(sections):,} {where}"
    segment.title = f"{segment.label} systems and sync points. Drag across them to go to one."
    return segment


def _fold(moment: Moment, sections: list[Section], why: dict[int, str]) -> Segment:
    segment = _spanning(moment, "fold", sections[0].first, sections[-1].stop)
    if why[sections[0].first] == _ENGINES:
        return _of_engine(moment, segment, sections)
    segment.label = f"{len(sections):,}"
    segment.note = "idle" if all(why[one.first] == "idle" for one in sections) else "skipped"
    segment.title = f"{segment.note.capitalize()}: {listed([one.key for one in sections], 12)}."
    segment.phase = phase_of(moment, sections[0])
    return segment


def _of_engine(moment: Moment, segment: Segment, sections: list[Section]) -> Segment:
    names, engine = [one.key for one in sections if one.kind == "system"], dialect(moment.catalog).engine
    segment.kind, segment.label = "fold engine", f"{len(names or sections):,}"
    segment.title = f"Folded away as {engine}'s own: {listed(names, 6) or 'work outside its systems'}."
    return segment


def _segment(moment: Moment, section: Section, is_asking: bool) -> Segment:
    event, catalog, subject = section.opener, moment.catalog, moment.run.scene.subject
    segment = _spanning(moment, section.kind, section.first, section.stop)
    segment.title, segment.is_current = narrate(event, catalog).caption, section is moment.section
    segment.lanes = lanes(moment, section)
    is_withheld = is_asking and not segment.done
    if isinstance(event, ev.SystemStarted | ev.SystemSkipped):
        segment.label, segment.phase = catalog.system(event.system), phase_of(moment, section)
        if isinstance(event, ev.SystemSkipped) and not is_withheld:
            segment.kind, segment.note = "system skipped", skip_note(event)
    elif isinstance(event, ev.SyncPoint):
        if is_withheld:
            segment.kind = "sync withheld"
        elif event.commands:
            segment.label = f"{event.commands:,}"
        else:
            segment.kind = "sync idle"
    elif section.kind == "frame":
        segment.label = f"Frame {section.frame:,}"
    elif section.kind == "setup":
        segment.label, segment.title = "Set-up", f"What the {subject} does before its first frame."
    else:
        segment.label, segment.title = "Between frames", f"What the {subject} does between two frames."
    if is_asking and (is_withheld or section.first == moment.step):
        segment.title, segment.lanes = segment.label or "Sync point", []
    return segment


def _by_phase(segments: list[Segment]) -> list[Stretch]:
    """A sync point between two systems of one phase belongs to that phase."""
    runs = [list(group) for _, group in groupby(segments, key=lambda one: one.phase)]
    for before, between, after in zip(runs, runs[1:], runs[2:], strict=False):
        if not between[0].phase and before[0].phase == after[0].phase:
            for one in between:
                one.phase = before[0].phase
    return [Stretch(phase, list(group)) for phase, group in groupby(segments, key=lambda one: one.phase)]
