"""The steps at which a condition on a value becomes true."""

from typing import NamedTuple

import numpy as np

from ..events.fields import Value
from ..events.ids import Id
from ..recording.recording import Recording
from .conditions import Condition
from .value_changes import Change, Changes, changes_in


class ValueStop(NamedTuple):
    step: int
    id: Id
    entity: int  # the first for which it becomes true
    value: Value
    entities: int


def value_stops(recording: Recording, steps: range, condition: Condition) -> list[ValueStop]:
    """`steps` must be whole sections of the outline.

    `set` first adds a component with zeros and then writes it. So a value that an entity gains with an id
    does not count if it is written over in the same system, merge or set-up.
    """
    search, section_stop = _Search(condition), 0
    for change in changes_in(recording, steps, condition.field, condition.among):
        if change.step >= section_stop and (search.gained or not change.is_write):
            search.end_section()
            section_stop = recording.outline.section_at(change.step).stop
        if isinstance(change, Change):
            search.take(change)
        else:
            search.take_many(change)
    search.end_section()
    return [search.stops[step] for step in sorted(search.stops)]


class _Search:
    def __init__(self, condition: Condition) -> None:
        self._holds = condition.holds
        self.stops: dict[int, ValueStop] = {}
        # Gained values that change the answer, and may still be written over. None if it became false.
        self.gained: dict[tuple[Id, int], tuple[int, Value] | None] = {}

    def take(self, change: Change) -> None:
        was = change.old is not None and bool(self._holds(change.old))
        if change.new is not None:
            self._judge(change, change.entity, was, bool(self._holds(change.new)), change.new)

    def take_many(self, changes: Changes) -> None:
        now = self._holds(changes.new)
        was = np.zeros_like(now) if changes.old is None else self._holds(changes.old)
        if changes.is_write and not self.gained:
            if count := int(np.count_nonzero(risen := now & ~was)):
                first = risen.argmax()
                entity, value = changes.entities.item(first), changes.new.item(first)
                self._stop(ValueStop(changes.step, changes.id, entity, value, count))
            return
        picks = slice(None) if changes.is_write else now != was
        for one in zip(
            *(array[picks].tolist() for array in (changes.entities, was, now, changes.new)), strict=True
        ):
            self._judge(changes, *one)

    def _judge(self, change: Change | Changes, entity: int, was: bool, now: bool, value: Value) -> None:
        key = change.id, entity
        if change.is_write:
            if key in self.gained:
                was = self.gained.pop(key) is None
            if now and not was:
                self._stop(ValueStop(change.step, change.id, entity, value, 1))
        elif now != was:
            self._settle(key)
            self.gained[key] = (change.step, value) if now else None

    def _settle(self, key: tuple[Id, int]) -> None:
        if gain := self.gained.pop(key, None):
            self._stop(ValueStop(gain[0], *key, gain[1], 1))

    def end_section(self) -> None:
        for key in list(self.gained):
            self._settle(key)

    def _stop(self, stop: ValueStop) -> None:
        known = self.stops.get(stop.step)
        self.stops[stop.step] = known._replace(entities=known.entities + stop.entities) if known else stop
