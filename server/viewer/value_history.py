"""The values that one field of one entity has had."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from ecstep.analysis.field_names import NamedField
from ecstep.analysis.history import EntitySet, is_same
from ecstep.analysis.value_changes import Change, changes_in, values_of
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
    frame = recording.outline.section_at(step).frame
    steps = recording.outline.steps_of(frame, frame)
    return frame + (step - steps.start) / len(steps)


def lasting(recording: Recording, turns: list[Turn]) -> list[Turn]:
    """Leave out the zero that a new component has until the rest of its `set` writes it."""
    section_at = recording.outline.section_at
    return [
        turn
        for turn, after in zip_longest(turns, turns[1:])
        if not (
            turn.old is None and after and after.new is not None and after.step < section_at(turn.step).stop
        )
    ]


def value_history(moment: Moment, entity: int, named: NamedField, stop: int) -> ValueHistory:
    recording, among = moment.recording, EntitySet(frozenset({entity}))

    def search(steps: range) -> Iterator[Turn]:
        for change in changes_in(recording, steps, named, among):
            if isinstance(change, Change) and not is_same(change.old, change.new):
                yield Turn(change.step, time_of(recording, change.step), change.old, change.new)

    found = trail(moment, ("values", entity, named), search, stop)
    first, turns = max(found.first, recording.first_step), found.before(stop)
    if turns:
        value = turns[0].old
    else:
        value = next(iter(values_of(moment.state.storage, entity, named).values()), None)
    return ValueHistory(turns, Turn(first, time_of(recording, first), value, value), found.stop)
