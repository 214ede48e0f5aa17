"""Two runs, summed up over the frames on the timeline, and their first difference."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

from ecstep.analysis.comparison import Difference, DifferenceSearch
from ecstep.analysis.pairing import ByNameAndOrder
from ecstep.analysis.world_differences import Example, WorldComparer
from ecstep.narration import wording
from ecstep.narration.dialect import dialect
from ecstep.narration.wording import frame_name

from ...sources.run import Run
from ...sources.scene import Scene
from ...sources.settings import as_text
from ...viewer.engine_parts import engine_parts
from ...viewer.first_difference import difference_search, last_to_compare, wanted_difference
from ...viewer.horizon import hides_future, share_read
from ...viewer.moment import Moment
from ...viewer.viewer import Viewer
from ..queue.step_log import byte_size
from ..tables.layout import layout
from ..tables.memory import tallies

MOST_EXAMPLES = 8
_LABELS = {"staged": "Staged", "immediate": "Immediate", "parent": "Parent"}


class Found(NamedTuple):
    heading: str
    text: str
    step: int | None  # on the left
    entity: int  # on the left, or 0
    what: str


class Answer(NamedTuple):
    found: list[Found]  # in the callbacks, in the world, or both, in that order
    verdict: str  # where no difference was found, and what was not searched
    share: float  # of the search that is done
    number: int  # of the difference that was asked for
    has_next: bool  # to look for
    can_run_further: bool
    remarks: Sequence[str]


@dataclass
class Comparison:
    labels: tuple[str, str]
    columns: tuple[str, str]  # of the counts, where the names of files would be too long
    answer: Answer
    totals: list[tuple[str, str, str]]
    examples: list[Example]
    count: int  # of the differences at the end of the timeline
    caveat: str  # about those

    @property
    def first_step(self) -> int | None:
        return self.answer.found[0].step if self.answer.found else None


def comparison(viewer: Viewer, left: Moment, right: Moment) -> Comparison:
    other = weakref.ref(right.recording)  # remembering a result must not keep a retired run in memory
    on_timeline = left.remember(
        "comparison",
        (left.span, other, right.span),
        lambda: (_rows(left, right), _final_differences(left, right)),
    )
    labels = _label(viewer, left.run, right.run), _label(viewer, right.run, left.run)
    columns = labels if left.run.scene is right.run.scene else ("Left", "Right")
    return Comparison(labels, columns, _answer(viewer, left, right), on_timeline[0], *on_timeline[1])


def _rows(left: Moment, right: Moment) -> list[tuple[str, str, str]]:
    ours, theirs = _totals(left), _totals(right)
    return [(name, ours[name], theirs[name]) for name in ours if name in theirs]


def _answer(viewer: Viewer, left: Moment, right: Moment) -> Answer:
    last, number = last_to_compare(viewer, left, right.run), wanted_difference(viewer)
    search = difference_search(left, right, last, number)
    asked = search.in_callbacks if number == 1 else None, next(iter(search.in_worlds[number - 1 :]), None)
    in_callbacks, in_world = (one if one and one.at.frame <= last else None for one in asked)
    headings = ["First difference." if number == 1 else f"Difference {number:,}.", "Then the worlds differ."]
    found = [*map(partial(_found, left), headings, filter(None, (in_callbacks, in_world)))]
    if in_world:
        return Answer(found, "", 1, number, True, False, search.remarks())
    share = min(search.next_frame / (last + 1), 1) * share_read(viewer)
    same = search.sameness if found else "No difference"
    sentences = _verdict(search, "Nothing else begins to differ" if number > 1 else same, last, left, right)
    if share < 1:
        sentences.append("Later frames have not been searched yet.")
    can_run = share == 1 and not (hides_future(viewer) or left.run.is_over or right.run.is_over)
    return Answer(found, " ".join(sentences), share, number, False, can_run, search.remarks())


def _found(left: Moment, heading: str, one: Difference) -> Found:
    step = left.remember(("difference", heading), one.at, partial(left.recording.outline.step_of, one.at))
    return Found(heading, one.text, step, one.entities[0], one.what)


def _verdict(search: DifferenceSearch, same: str, last: int, left: Moment, right: Moment) -> list[str]:
    if not (scope := search.scope(last)):
        return ["The two runs have no frame in common."] if search.next_frame > last else []
    sentences = [f"{same} {scope}."]
    if left.run.scene is not right.run.scene:
        sentences += [
            f"{run.scene.path.name} ends there, so later frames are not compared."
            for run, other in ((left.run, right.run), (right.run, left.run))
            if run.is_over and run.frames_done < min(search.next_frame, other.frames_done)
        ]
    return sentences


def _final_differences(left: Moment, right: Moment) -> tuple[list[Example], int, str]:
    """What only one side declares is another way to store a state, so it is named and not counted."""
    storages = (side.recording.state_at(side.span[1] - 1).storage for side in (left, right))
    is_one_scene = left.run.scene is right.run.scene
    pairing = None if is_one_scene else ByNameAndOrder(left.catalog.names, right.catalog.names)
    found = list(WorldComparer(left.catalog, right.catalog, pairing).differences(*storages))
    counted = [one for one in found if not one.one_sided]
    examples = list(islice((example for one in counted for example in one.examples), MOST_EXAMPLES))
    caveats = []
    sorts = [one.sort for one in found]
    if is_one_scene and ("name" in sorts or sorts.count("alive") > 1):
        caveats.append(
            "Entities are matched by number, and the two runs may have given out numbers differently."
        )
    if one_sided := [*dict.fromkeys(one.one_sided for one in found if one.one_sided)]:
        caveats.append(f"This leaves out {wording.listed(one_sided)}, which only one side declares.")
    ours, theirs = left.sections[-1].frame, right.sections[-1].frame
    if ours != theirs:
        caveats.append(
            f"The left is taken after {frame_name(ours)}, and the right after {frame_name(theirs)}."
        )
    return examples, sum(one.total for one in counted), " ".join(caveats)


def _totals(moment: Moment) -> dict[str, str]:
    ends = {section.frame: section.stop - 1 for section in moment.sections}
    states = [moment.recording.state_at(step) for step in ends.values()]
    frames = [state for state in states if state.frame]
    tables = f"{dialect(moment.catalog).table.capitalize()}s"
    totals = {
        tables: f"{len(states[-1].tables):,}",
        "Callbacks": f"{sum(state.callbacks for state in frames):,}",
        "Moves": f"{sum(state.moves for state in frames):,}",
        "Bytes": byte_size(states[-1].nbytes),
    }
    if moment.catalog.holds("access"):  # its callbacks and its columns are the reader's, and not the engine's
        del totals["Callbacks"], totals["Bytes"]
        totals[tables] = f"{len(engine_parts(moment.catalog).rows_of_entities(states[-1].tables)):,}"
    if layout(moment).traces_reads:
        counted = tallies(moment)
        totals["Rows visited"] = f"{sum(tally.visited for tally in counted):,}"
        totals["Lines touched"] = f"{sum(tally.lines for tally in counted):,}"
    return totals


def file_label(scene: Scene, viewer: Viewer) -> str:
    """Two open files may have one name, and then their names in an address tell them apart."""
    namesakes = sum(one.path.name == scene.path.name for one in viewer.library.own)
    return scene.name if namesakes > 1 else scene.path.name


def _label(viewer: Viewer, run: Run, other: Run) -> str:
    """What sets it apart from the other."""
    if run.scene is not other.scene:
        return file_label(run.scene, viewer)
    theirs, words = other.settings.by_name(), []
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
