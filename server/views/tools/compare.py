"""Two settings of one scene, summed up over the frames on the timeline, and their first difference."""

import weakref
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

from ecstep.analysis.world_differences import Example, WorldComparer
from ecstep.narration import wording

from ...sources.run import Run
from ...sources.settings import Settings, as_text
from ...viewer.first_difference import difference_search
from ...viewer.moment import Moment
from ..queue.step_log import byte_size
from ..tables.layout import layout
from ..tables.memory import tallies

MOST_EXAMPLES = 8
_LABELS = {"staged": "Staged", "immediate": "Immediate", "parent": "Parent"}


class Found(NamedTuple):
    heading: str
    text: str
    step: int | None  # on the left


@dataclass
class Comparison:
    labels: tuple[str, str]
    found: list[Found]  # in the callbacks, in the world, or both, in that order
    verdict: str  # where no difference was found, and what was not searched
    share: float  # of the search that is done
    totals: list[tuple[str, str, str]]
    examples: list[Example]
    count: int  # of the differences at the end of the timeline
    caveat: str  # about those

    @property
    def first_step(self) -> int | None:
        return self.found[0].step if self.found else None


def comparison(left: Moment, right: Moment, last: int) -> Comparison:
    """The search for the first difference ends with frame `last`."""
    other = weakref.ref(right.recording)  # remembering a result must not keep a retired run in memory
    on_timeline = left.remember(
        "comparison",
        (left.span, other, right.span),
        lambda: (_rows(left, right), _final_differences(left, right)),
    )
    labels = _label(left.run, right.run.settings), _label(right.run, left.run.settings)
    return Comparison(labels, *_first_differences(left, right, last), on_timeline[0], *on_timeline[1])


def _rows(left: Moment, right: Moment) -> list[tuple[str, str, str]]:
    ours, theirs = _totals(left), _totals(right)
    return [(name, ours[name], theirs[name]) for name in ours if name in theirs]


def _first_differences(left: Moment, right: Moment, last: int) -> tuple[list[Found], str, float]:
    search = difference_search(left, right, last)
    in_callbacks, in_world = (
        one if one and one.at.frame <= last else None for one in (search.in_callbacks, search.in_world)
    )
    found: list[Found] = []
    for one in filter(None, (in_callbacks, in_world)):
        step = left.remember(
            ("difference", len(found)), one.at, partial(left.recording.outline.step_of, one.at)
        )
        found.append(Found("Then the worlds differ." if found else "First difference.", one.text, step))
    if in_world:
        return found, "", 1
    searched = min(last, search.next_frame - 1)
    same = "The entities, their ids and their values are the same" if found else "No difference"
    sentences = [f"{same} from the set-up to the end of {_frame(searched)}."] if searched >= 0 else []
    if searched < last:
        sentences.append("Later frames have not been searched yet.")
    return found, " ".join(sentences), (searched + 1) / (last + 1)


def _frame(number: int) -> str:
    return f"frame {number:,}" if number else "the set-up"


def _final_differences(left: Moment, right: Moment) -> tuple[list[Example], int, str]:
    """What only one side declares is another way to store a state, so it is named and not counted."""
    storages = (side.recording.state_at(side.span[1] - 1).storage for side in (left, right))
    found = list(WorldComparer(left.catalog, right.catalog).differences(*storages))
    counted = [one for one in found if not one.one_sided]
    examples = list(islice((example for one in counted for example in one.examples), MOST_EXAMPLES))
    caveats = []
    sorts = [one.sort for one in found]
    if "name" in sorts or sorts.count("alive") > 1:
        caveats.append(
            "Entities are matched by number, and the two runs may have given out numbers differently."
        )
    if one_sided := [*dict.fromkeys(one.one_sided for one in found if one.one_sided)]:
        caveats.append(f"This leaves out {wording.listed(one_sided)}, which only one side declares.")
    ours, theirs = left.sections[-1].frame, right.sections[-1].frame
    if ours != theirs:
        caveats.append(f"The left is taken after {_frame(ours)}, and the right after {_frame(theirs)}.")
    return examples, sum(one.total for one in counted), " ".join(caveats)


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
        elif name == "time-step":
            words.append(f"time step {run.time_step}" if run.time_step else "the scene's time step")
        elif name == "edits":
            words.append("with edits" if value else "without edits")
        else:
            words.append(f"{name}: {as_text(value) or 'none'}")
    return ", ".join(words) or "The same settings"
