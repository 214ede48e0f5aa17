"""Two settings of one scene, summed up over the frames on the timeline."""

from dataclasses import dataclass

from ecstep.analysis.comparison import Difference, ValueDifference, differing_values, first_difference

from ..scenes.run import Run
from ..scenes.settings import Settings, as_text
from ..viewer.moment import Moment
from .layout import layout
from .memory import tallies
from .step_log import byte_size

MOST_FRAMES_COMPARED = 50
_LABELS = {"staged": "Staged", "immediate": "Immediate", "parent": "Parent"}


@dataclass
class Comparison:
    labels: tuple[str, str]
    first: Difference | None
    first_step: int | None  # on the left
    first_frame: int
    totals: list[tuple[str, str, str]]
    values: list[ValueDifference]
    value_count: int


def comparison(left: Moment, right: Moment) -> Comparison:
    return left.remember("comparison", (left.span, right.run.key, right.span), lambda: _compare(left, right))


def _compare(left: Moment, right: Moment) -> Comparison:
    last = left.sections[-1].frame
    start = max(left.run.first_frame, right.run.first_frame, last - MOST_FRAMES_COMPARED)
    first = first_difference(left.recording, right.recording, start, last)
    step = left.recording.outline.step_of(first.at) if first else None
    ours, theirs = _totals(left), _totals(right)
    values, count = differing_values(left.recording, left.span[1] - 1, right.recording, right.span[1] - 1)
    totals = [(name, ours[name], theirs[name]) for name in ours if name in theirs]
    labels = _label(left.run, right.run.settings), _label(right.run, left.run.settings)
    return Comparison(labels, first, step, start, totals, values, count)


def _totals(moment: Moment) -> dict[str, str]:
    ends = {section.frame: section.stop - 1 for section in moment.sections}
    states = [moment.recording.state_at(step) for step in ends.values()]
    frames = [state for state in states if state.frame]
    totals = {
        "Tables": f"{len(states[-1].tables):,}",
        "Callbacks": f"{sum(state.callbacks for state in frames):,}",
        "Moves": f"{sum(state.moves for state in frames):,}",
        "Bytes": byte_size(states[-1].nbytes),
    }
    if layout(moment).traces_reads:
        counted = tallies(moment)
        totals["Rows visited"] = f"{sum(tally.visited for tally in counted):,}"
        totals["Lines touched"] = f"{sum(tally.lines for tally in counted):,}"
    return totals


def _label(run: Run, other: Settings) -> str:
    """What sets it apart from the other."""
    theirs, words = other.by_name(), []
    for name, value in run.settings.by_name().items():
        if value == theirs[name]:
            continue
        if (name, value) == ("hierarchy", "childof"):
            words.append(run.childof_label)
        elif name in ("commands", "hierarchy"):
            words.append(_LABELS[str(value)])
        elif name == "edits":
            words.append("with edits" if value else "without edits")
        else:
            words.append(f"{name}: {as_text(value) or 'none'}")
    return ", ".join(words) or "The same settings"
