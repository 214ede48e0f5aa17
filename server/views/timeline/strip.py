"""The strip of the whole run. It has a fixed number of columns, so its size does not grow with the run."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import count, groupby, pairwise
from typing import NamedTuple

from ...sources.time_step import TIME_STEP, spelled
from ...viewer.findings import RunFindings
from ...viewer.frames import FEW_FRAMES, shows_strip
from ...viewer.horizon import drawn_until, hides_future
from ...viewer.moment import Moment
from ...viewer.viewer import Viewer
from ..tools.findings import frames_named

MOST_COLUMNS = 250
_ROUND_LENGTHS = (100, 150, 200, 300, 400, 500, 750)  # and these times each power of ten


class Part(NamedTuple):
    """Some frames, as a share of the strip in per cent."""

    kind: str
    left: float
    width: float


class Strip(NamedTuple):
    frame: int
    first: int  # the frame at its left end, which is that of the set-up
    last: int  # the frame at its right end, which need not have run
    columns: int
    parts: list[Part]
    marks: dict[str, list[tuple[int, int]]]  # for each kind, the first column and the width of each mark
    summary: str
    reading: str  # how far the run has read its file, while there is more
    time_step: str  # of the current frame; empty if there is none
    can_set_time_step: bool


def strip(viewer: Viewer, moment: Moment, surveyed: RunFindings, is_export: bool = False) -> Strip | None:
    run, outline = viewer.run, moment.recording.outline
    if not (shows_strip(viewer) or (is_export and run.frames_done > FEW_FRAMES)):
        return None
    done = outline.last_frame  # an export holds fewer frames than have run
    has_clock = run.scene.runs_as_code or run.dt_of(done) != 0
    if not run.is_over:
        done = min(done, max(run.frames_done, moment.sections[-1].frame))
    is_whole = is_export or (run.is_over and not (run.scene.can_run_further and hides_future(viewer)))
    first = outline.first_frame
    last = max(done, first + 1) if is_whole else run.last_frame_ahead or first + _round_length(done - first)
    stop, columns, span = drawn_until(viewer, moment), min(last - first, MOST_COLUMNS), range(first, last)
    drawn = outline.frame_at(stop - 1)
    edges = moment.remember("strip edges", (span, done), lambda: _edges(moment, span, columns))
    marks = {kind: _marks(steps, edges, stop) for kind, steps in _marked_steps(moment, surveyed).items()}
    searched = [range(one.start, min(one.stop, drawn + 1)) for one in surveyed.frames if one.start <= drawn]
    frames = {
        "run": [range(first, done + 1)],
        "unsearched": _gaps(searched, range(first, done + 1)),
    }
    return Strip(
        moment.section.frame,
        first,
        last,
        columns,
        [_part(kind, one, span) for kind, ranges in frames.items() for one in ranges],
        {kind: found for kind, found in marks.items() if found},
        _summary(viewer, done, frames["unsearched"]),
        "" if is_export else run.reading,
        spelled(run.dt_of(max(moment.section.frame, 1))) if has_clock else "",
        TIME_STEP in run.scene.switches and not is_export,
    )


def _round_length(frames: int) -> int:
    """It grows in a few jumps, so that the marks hold still while the scene plays."""
    lengths = (length * 10**power for power in count() for length in _ROUND_LENGTHS)
    return int(next(length for length in lengths if length > frames))


def _edges(moment: Moment, span: range, columns: int) -> list[int]:
    """Return the first step of each column, and the step after them. The first is centred on the set-up."""
    firsts = (span.start - (1 - 2 * column) * len(span) // (2 * columns) for column in range(columns + 2))
    return [moment.recording.outline.steps_of(frame, frame).start for frame in firsts]


def _marked_steps(moment: Moment, surveyed: RunFindings) -> dict[str, Sequence[int]]:
    outline = moment.recording.outline
    return {
        "frequent": surveyed.steps["frequent"],
        "spawns": outline.spawns,
        "deletions": outline.deletions,
        "notes": surveyed.steps["note"],
        "warnings": surveyed.steps["warning"],
    }


def _marks(steps: Sequence[int], edges: list[int], stop: int) -> list[tuple[int, int]]:
    counts = [bisect_left(steps, min(edge, stop)) for edge in edges] if steps else []
    marks, column = [], 0
    for is_marked, neighbours in groupby(before < after for before, after in pairwise(counts)):
        width = len(list(neighbours))
        if is_marked:
            marks.append((column, width))
        column += width
    return marks


def _gaps(covered: list[range], whole: range) -> list[range]:
    ends = [whole.start, *(end for one in covered for end in (one.start, one.stop)), whole.stop]
    gaps = (range(max(start, whole.start), stop) for start, stop in zip(ends[::2], ends[1::2], strict=True))
    return [gap for gap in gaps if gap]


def _part(kind: str, frames: range, span: range) -> Part:
    shares = ((end - 0.5 - span.start) / len(span) for end in (frames.start, frames.stop))
    left, right = (round(100 * min(max(share, 0), 1), 1) for share in shares)
    return Part(kind, left, round(right - left, 1))


def _summary(viewer: Viewer, done: int, unsearched: list[range]) -> str:
    sentences = [f"The run so far ends with frame {done:,}."]
    if hides_future(viewer):
        sentences.append("The marks end at the current step.")
    elif unsearched:
        sentences.append(f"Dotted, and not yet searched for findings: {frames_named(unsearched)}.")
    return " ".join(sentences)
