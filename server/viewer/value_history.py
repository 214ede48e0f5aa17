"""The values that one field of one entity has had."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ecstep.analysis.field_names import NamedField
from ecstep.analysis.history import EntitySet, is_same
from ecstep.analysis.value_changes import Change, Changes, changes_in, values_of
from ecstep.events.fields import Array, Value
from ecstep.recording.recording import Recording

from .moment import Moment
from .trail import STEP, idle_trail, position_in, trail

_COLUMNS, _MOST_TURNS_A_COLUMN = 200, 10


class Turn(NamedTuple):
    """A step at which the value becomes another. It is None while the entity lacks the field."""

    step: int
    time: float  # the frame, plus the share of its steps that lie before this one
    old: Value | None
    new: Value | None


class ValueHistory(NamedTuple):
    recording: Recording
    turns: Array  # a record for each
    start: Turn  # the value at the first step that was searched
    stop: int  # the step after the last
    share: float  # of the run that has been searched

    def before(self, step: int) -> int:
        return position_in(self.turns["step"], step)

    def turn(self, position: int) -> Turn:
        step, had, old, has, new = self.turns[position].item()
        return Turn(step, time_of(self.recording, step), old if had else None, new if has else None)

    def at(self, step: int) -> Turn | None:
        position = self.before(step + 1) - 1
        return self.turn(position) if position >= self.before(step) else None

    def outline(self, count: int, columns: int = 0) -> list[Turn]:
        """The first few turns. Of very many, only those that shape a plot: its peaks, gaps and ends."""
        turns, outline = self.turns[:count], self.recording.outline
        columns = columns or _COLUMNS
        if count <= _MOST_TURNS_A_COLUMN * columns:
            return [*map(self.turn, range(count))]
        if turns["new"].dtype.kind not in "biuf":
            return []
        first, last = turns["step"][[0, -1]].tolist()
        frames = np.linspace(outline.frame_at(first), outline.frame_at(last), columns, dtype=int).tolist()
        edges = [outline.steps_of(frame, frame).start for frame in frames]
        edges += np.linspace(first, last + 1, columns, dtype=int).tolist()  # a frame may have many turns
        is_drawn = turns["has"] & np.isfinite(turns["new"])
        lows, highs = (np.where(is_drawn, turns["new"], beyond) for beyond in (np.inf, -np.inf))
        kept = {0, int((turns["has"] & ~is_drawn).argmax())}
        for start, stop in pairwise(np.unique(turns["step"].searchsorted(edges)).tolist()):
            picks = lows[start:stop].argmin(), highs[start:stop].argmax(), is_drawn[start:stop].argmin()
            kept.update([stop - 1, *(start + int(pick) for pick in picks)])
        return [*map(self.turn, sorted(kept))]


def time_of(recording: Recording, step: int) -> float:
    frame = recording.outline.frame_at(step)
    steps = recording.outline.steps_of(frame, frame)
    return frame + (step - steps.start) / len(steps)


def _turns(recording: Recording, changes: Iterable[Change | Changes]) -> Iterator[Change]:
    """A component comes with zeros, which do not count if they are written over in the same section."""
    joined: list[Change] = []
    for change in changes:
        assert isinstance(change, Change)
        last = joined[-1] if joined else None
        is_first_write = last and not last.is_write and change.is_write and last.id == change.id
        if last and is_first_write and change.step < recording.outline.section_at(last.step).stop:
            if not is_same(change.old, change.new):
                joined[-1] = change._replace(old=last.old)
        else:
            joined.append(change)
    return (one for one in joined if not is_same(one.old, one.new))


def value_history(
    moment: Moment, entity: int, named: NamedField, stop: int, idle_question: tuple[str, str] | None = None
) -> ValueHistory:
    """With an `idle_question`, it is left to the idle search, and may not reach the current step yet."""
    recording, among, dtype = moment.recording, EntitySet(frozenset({entity})), named.field.dtype
    layout, zero = (
        [STEP, ("had", bool), ("old", dtype), ("has", bool), ("new", dtype)],
        np.zeros(1, dtype).item(),
    )

    def search(steps: range) -> Array:
        turns = _turns(recording, changes_in(recording, steps, named, among))
        return np.array([(one.step, *stored(one.old), *stored(one.new)) for one in turns], layout)

    def stored(value: Value | None) -> tuple[bool, Value]:
        return (False, zero) if value is None else (True, value)

    if idle_question:
        found = idle_trail(moment, idle_question, search, stop, (entity, named))
    else:
        found = trail(moment, ("values", entity, named), search, stop)
    first, turns = found.searched.start, found.before(stop) if found.searched else np.array([], layout)
    if len(turns):
        value = turns["old"].item(0) if turns["had"][0] else None
    else:
        value = next(iter(values_of(moment.state.storage, entity, named).values()), None)
    start = Turn(first, time_of(recording, first), value, value)
    return ValueHistory(recording, turns, start, found.searched.stop, found.share_before(stop))
