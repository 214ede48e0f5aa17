"""Where the marks were at the start of each recent frame, and the area that they need."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ecstep.events import ENTITY
from ecstep.events.fields import Array
from ecstep.storage.storage import Storage

from ...viewer.idle_search import LEFT_FOR_LATER
from ...viewer.moment import Moment
from ...viewer.trail import HAS_LEFT_OFF
from .colouring import ByField, Colouring, Span
from .fields import Axes
from .marks import Area, Marks, marks_of
from .rows import Rows, all_rows

DEFAULT_FRAMES = 20
PICTURE = "world picture"  # a key of the memo
MOST_POINTS = 5_000  # that are sent and drawn
_MOST_SAMPLED = 100_000  # positions that are held to find out who has moved
_MOST_REPLAYED = 20_000  # steps
_REPLAYED_AT_ONCE = 3_000  # steps. After a jump, longer trails are drawn when the viewer is idle.
_CROWDED_FRAMES = 10
_MANY_TABLES = 300


class Sample(NamedTuple):
    entities: Array
    x: Array
    y: Array
    keys: Array  # of the colouring

    def only(self, wanted: Array) -> "Sample":
        return Sample(*(column[wanted] for column in self))


class Reach(NamedTuple):
    """The room that some marks need in the picture, and on its scale of colours."""

    area: Area | None
    span: Span | None

    @classmethod
    def of_all(cls, reaches: Iterable["Reach"]) -> "Reach":
        all_ = list(reaches)
        areas, spans = (
            np.array([one.area for one in all_ if one.area]),
            [one.span for one in all_ if one.span],
        )
        area = Area.around(areas[:, ::2], areas[:, 1::2]) if len(areas) else None
        return cls(area, (min(map(min, spans)), max(map(max, spans))) if spans else None)


class Trails(NamedTuple):
    """`x` and `y` have a row for each frame and a last one for now. NaN means that it had no mark then."""

    entities: Array
    x: Array
    y: Array
    keys: Array
    is_cut: bool  # a limit has made them shorter than the viewer asked
    is_alone: bool  # the others have made way, so that the selected entity has its whole trail

    @property
    def frames(self) -> int:
        return len(self.x) - 1


def reach_of_timeline(moment: Moment, axes: Axes, colouring: Colouring, is_crowded: bool) -> Reach:
    """It is the same for all steps on the timeline, so that the picture holds still while they are taken.

    A crowd, or a world of many tables, is measured only at the timeline's end, since each look at it is slow.
    """

    def reach_at(step: int) -> Reach:
        marks = marks_of(all_rows(moment, moment.recording.state_at(step).storage), axes)
        return Reach(
            marks.area, colouring.span(colouring.keys(marks.rows)) if isinstance(colouring, ByField) else None
        )

    def measure() -> Reach:
        starts = [section.first for section in moment.sections if section.kind == "frame"]
        is_slow = is_crowded or len(moment.state.storage.tables) > _MANY_TABLES
        return Reach.of_all(map(reach_at, [*([] if is_slow else starts), moment.span[1] - 1]))

    return moment.remember("world reach", (axes, colouring.choice, moment.span, is_crowded), measure)


def trails_of(
    moment: Moment, axes: Axes, colouring: Colouring, now: Sample, marks: Marks, frames: int, selected: int
) -> Trails:
    """Of the entities that have moved, including those that have lost their mark since."""
    if marks.is_crowded:
        now = now.only(now.entities == selected)
    affordable = (
        (_CROWDED_FRAMES if selected else 0) if marks.is_crowded else _MOST_SAMPLED // max(1, marks.count)
    )
    starts = _frame_starts(moment, frames)
    steps = [step for step in starts[:affordable] if starts[0] - step <= _MOST_REPLAYED][::-1]

    def sample_of(storage: Storage) -> Sample:
        then = marks_of(Rows.of(storage, _lineage(storage, selected) if marks.is_crowded else None), axes)
        sample = Sample(then.entities, then.x, then.y, colouring.keys(then.rows))
        return sample.only(sample.entities == selected) if marks.is_crowded else sample

    def take(missing: list[int]) -> Iterator[bool]:
        for state in moment.recording.passing_states(missing):
            held[state.step] = sample_of(state.storage)
            yield True

    def take_rest(missing: list[int]) -> Iterator[bool]:
        yield from take(missing)
        moment.memo.pop(PICTURE, None)

    version = axes, colouring.choice, selected if marks.is_crowded else None
    held: dict[int, Sample] = moment.remember("world samples", version, dict)
    held[moment.step] = now
    for step in held.keys() - steps:
        del held[step]
    missing = [step for step in steps if step not in held]
    if missing and missing[-1] - missing[0] > _REPLAYED_AT_ONCE:
        missing = [step for step in missing if step >= moment.span[0]]
    all(take(missing))
    later = [step for step in steps if step not in held]
    moment.memo[LEFT_FOR_LATER] = take_rest(later) if later else iter(())
    if later:
        moment.memo[HAS_LEFT_OFF] = True
    samples = [held[step] for step in steps if not later or step > later[-1]]
    return _join([*samples, now], len(steps) < len(starts) or bool(later), selected)


def _lineage(storage: Storage, entity: int) -> Array:
    found = []
    while entity not in found and storage.index.is_alive(entity):
        found.append(entity)
        entity = storage.parent_of(entity)
    return np.array(found, ENTITY)


def _frame_starts(moment: Moment, frames: int) -> list[int]:
    """The first steps of this frame and of those before it, the latest first."""
    outline, last = moment.recording.outline, moment.section.frame
    first = max(last - frames, outline.first_frame) + 1  # the set-up has no start
    return [outline.steps_of(frame, frame).start for frame in reversed(outline.numbers_of(first, last))]


def _join(samples: list[Sample], is_cut: bool, selected: int) -> Trails:
    entities = np.sort(np.concatenate([sample.entities for sample in samples]))
    entities = np.delete(entities, np.flatnonzero(entities[1:] == entities[:-1]))
    x, y = np.full((2, len(samples), len(entities)), np.nan)
    keys = np.zeros(len(entities))
    for row, sample in enumerate(samples):
        found = entities.searchsorted(sample.entities)
        x[row, found], y[row, found], keys[found] = sample.x, sample.y, sample.keys
    has_moved = (np.fmax.reduce(x) > np.fmin.reduce(x)) | (np.fmax.reduce(y) > np.fmin.reduce(y))
    movers = np.flatnonzero(has_moved)
    is_alone = len(movers) * len(samples) > MOST_POINTS and selected in entities[movers].tolist()
    if is_alone:
        movers = np.flatnonzero(entities == selected)
    kept = max(3, MOST_POINTS // max(1, len(movers)))
    if kept < len(samples):
        is_cut, movers = True, movers[~np.isnan(x[-kept:, movers]).all(axis=0)]
    return Trails(entities[movers], x[-kept:, movers], y[-kept:, movers], keys[movers], is_cut, is_alone)
