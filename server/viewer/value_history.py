"""The values that one field of one entity has had."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ecstep.analysis.field_names import NamedField
from ecstep.analysis.history import EntitySet, is_same
from ecstep.analysis.value_changes import Change, Changes, changes_in, values_of
from ecstep.events.fields import Value
from ecstep.recording.recording import Recording

from .moment import Moment
from .trail import trail


class Turn(NamedTuple):
    """A step at which the value becomes another. It is None while the entity lacks the field."""

    step: int
    time: float  # the frame, plus the share of its steps that lie before this one
    old: Value | None
    new: Value | None


class ValueHistory(NamedTuple):
    turns: list[Turn]
    start: Turn  # the value at the first step that was searched
    stop: int  # the step after the last


def time_of(recording: Recording, step: int) -> float:
    frame = recording.outline.frame_at(step)
    steps = recording.outline.steps_of(frame, frame)
    return frame + (step - steps.start) / len(steps)


def _turns(recording: Recording, changes: Iterable[Change | Changes]) -> Iterator[Turn]:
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
    for one in joined:
        if not is_same(one.old, one.new):
            yield Turn(one.step, time_of(recording, one.step), one.old, one.new)


def value_history(moment: Moment, entity: int, named: NamedField, stop: int) -> ValueHistory:
    recording, among = moment.recording, EntitySet(frozenset({entity}))

    def search(steps: range) -> Iterator[Turn]:
        return _turns(recording, changes_in(recording, steps, named, among))

    found = trail(moment, ("values", entity, named), search, stop)
    first, turns = max(found.first, recording.first_step), found.before(stop)
    if turns:
        value = turns[0].old
    else:
        value = next(iter(values_of(moment.state.storage, entity, named).values()), None)
    return ValueHistory(turns, Turn(first, time_of(recording, first), value, value), found.stop)
