"""Find entities by name, path or number, and the steps that concern them."""

from bisect import bisect_left
from functools import cached_property
from typing import NamedTuple

from ecstep import events as ev
from ecstep.analysis.directory import Directory
from ecstep.analysis.history import EntitySet, Mention, describe, mentions
from ecstep.narration import wording
from ecstep.recording.touched import entities_of
from ecstep.storage.names import has_path

from ..sources.run import Run
from .moment import Moment
from .view_options import ViewOptions

# Earlier frames are searched until one of these is reached. A large world's frame takes more work.
MOST_FRAMES_SEARCHED = 500
MOST_WORK = 100_000
_ENTITIES_PER_STEP_OF_WORK = 25
_MOST_PATHS_CHECKED = 1_000


def directory(moment: Moment) -> Directory:
    return directory_of(moment.run)


def directory_of(run: Run) -> Directory:
    found: Directory = run.memo.setdefault("directory", Directory(run.recording))
    return found


class Search:
    """Names may repeat, so a search may find several entities. Deleted ones count, as they have a past.

    `purpose` keeps what is remembered for one field apart from that of another.
    """

    def __init__(self, moment: Moment, text: str, purpose: str = "search") -> None:
        self.moment = moment
        self.text = text
        self.purpose = purpose
        self.bearers = moment.remember(purpose, (text, len(moment.recording)), self._find)  # at any step

    def _find(self) -> EntitySet:
        return EntitySet(frozenset(directory(self.moment).find(self.text) if self.text else ()))

    @cached_property
    def _alive(self) -> list[int]:
        array = self.bearers.array
        alive: list[int] = array[self.moment.state.storage.index.are_alive(array)].tolist()
        return alive

    @cached_property
    def living(self) -> list[int]:
        """Those that are alive at this step. Of those that have had a path, the ones that have it now."""
        names, storage = self.moment.catalog.names, self.moment.state.storage
        if "." not in self.text or not 1 < len(self._alive) <= _MOST_PATHS_CHECKED:
            return self._alive
        there = [e for e in self._alive if has_path(e, self.text, names, lambda e: [storage.parent_of(e)])]
        return there or self._alive

    @cached_property
    def entities(self) -> frozenset[int]:
        if len(self.living) == len(self._alive):
            return self.bearers.entities
        return self.bearers.entities - set(self._alive).difference(self.living)

    @property
    def alive(self) -> int:
        """The first of them that is alive at this step, or 0. It is where to look, and no answer."""
        return self.living[0] if self.living else 0

    @property
    def single(self) -> int:
        """The entity that is meant beyond doubt: the only one, or the only one alive. Otherwise 0."""
        candidates = self.living or self.entities
        return next(iter(candidates)) if len(candidates) == 1 else 0

    @cached_property
    def _wanted(self) -> EntitySet:
        return self.bearers if self.entities is self.bearers.entities else EntitySet(self.entities)

    def concerns(self, command: ev.Command | ev.BulkCommand) -> bool:
        return self._wanted.meets(entities_of(command))

    def past(self) -> "Past":
        return past(self.moment, self._wanted, self.purpose)


class Past(NamedTuple):
    """The steps about some entities, from `first_step` to the end of the timeline."""

    mentions: list[Mention]
    first_step: int
    texts: dict[int, str]  # those that have been asked for

    def before(self, step: int) -> int:
        return bisect_left(self.mentions, step, key=lambda one: one.step)

    def text(self, moment: Moment, step: int, entity: int) -> str:
        if step not in self.texts:
            self.texts[step] = describe(moment.recording, step, entity)
        return self.texts[step]


def past(moment: Moment, wanted: EntitySet, purpose: str) -> Past:
    """Each frame is searched once, so moving on costs only the new frames."""
    known: dict[range, list[Mention]] = moment.remember((purpose, "frames"), wanted.entities, dict)
    texts: dict[int, str] = moment.remember((purpose, "texts"), wanted.entities, dict)

    def search() -> Past:
        frames = _frames_to_search(moment)
        found = {
            steps: known[steps]
            if steps in known
            else mentions(moment.recording, wanted, steps.start, steps.stop)
            for steps in frames
        }
        known.clear()
        known.update(found)
        return Past([one for steps in frames for one in found[steps]], frames[0].start, texts)

    version = wanted.entities, moment.span, moment.recording.first_step
    return moment.remember((purpose, "past"), version, search)


def _frames_to_search(moment: Moment) -> list[range]:
    """Return the steps of each frame, earliest first. Those of the timeline are always among them."""
    outline, stop = moment.recording.outline, moment.span[1]
    frame_work = len(moment.recording.state_at(stop - 1).storage.index) // _ENTITIES_PER_STEP_OF_WORK
    frames: list[range] = []
    work = 0
    while stop > moment.recording.first_step:
        frame = outline.frame_at(stop - 1)
        steps = range(outline.of_frames(frame, frame)[0].first, stop)
        work += len(steps) + frame_work
        if stop <= moment.span[0] and (work > MOST_WORK or len(frames) == MOST_FRAMES_SEARCHED):
            break
        frames.append(steps)
        stop = steps.start
    return frames[::-1]


def left_out(moment: Moment, found: Past, created: int | None, count: int, one: str, many: str) -> str:
    """Say that `count` earlier ones are not shown, and which frames were not searched, if any matter."""
    recording, sentences = moment.recording, []
    frame = recording.outline.frame_at(found.first_step)
    if created is None or created < found.first_step:
        if found.first_step > recording.first_step:
            sentences.append(f"Frames before {frame:,} were not searched.")
        elif recording.first_step:
            sentences.append(f"Frames before {frame:,} are no longer held.")
    if count:
        sentences.append(f"{wording.counted(count, f'earlier {one}', f'earlier {many}')} left out.")
    return " ".join(sentences)


def selection(moment: Moment, options: ViewOptions) -> Search:
    return Search(moment, options["inspect-entity"], "inspected")
