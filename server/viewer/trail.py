"""What a search of the whole run has found so far. It grows from the timeline, a stretch at a time."""

import time
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Generic, Protocol, TypeVar

from ecstep.recording.recording import Recording

from ..sources.run import Run
from .moment import Moment

FIRST_SECONDS = 0.4  # of processor time, when the question is new
LATER_SECONDS = 0.01  # for each view after that
_MOST_KEPT = 12


class _AtStep(Protocol):
    @property
    def step(self) -> int: ...


T = TypeVar("T", bound=_AtStep)


class Trail(Generic[T]):
    def __init__(self, recording: Recording, search: Callable[[range], Iterable[T]], steps: range) -> None:
        self._recording = recording
        self._search = search
        self.start_at(steps)

    def start_at(self, steps: range) -> None:
        self.first, self.stop = steps.start, steps.stop
        self._found = list(self._search(steps))

    def before(self, stop: int) -> list[T]:
        return self._found[self._position(self._recording.first_step) : self._position(stop)]

    def _position(self, step: int) -> int:
        return bisect_left(self._found, step, key=lambda one: one.step)

    def covers(self, steps: range) -> bool:
        return self.first <= steps.start and steps.stop <= self.stop

    def grow_toward(self, steps: range) -> None:
        """Search one more stretch, the past first."""
        recording = self._recording
        if self.first < recording.first_step:
            del self._found[: self._position(recording.first_step)]
            self.first, self.stop = recording.first_step, max(self.stop, recording.first_step)
        if self.first > steps.start:
            first = max(recording.stretch_from(self.first, forward=False), steps.start)
            self._found[:0] = self._search(range(first, self.first))
            self.first = first
        elif self.stop < steps.stop:
            stop = min(recording.stretch_from(self.stop, forward=True), steps.stop)
            self._found += self._search(range(self.stop, stop))
            self.stop = stop

    def grow_for(self, seconds: float, steps: range) -> None:
        deadline = time.thread_time() + seconds
        while not self.covers(steps) and time.thread_time() < deadline:
            self.grow_toward(steps)


def trails_of(run: Run) -> dict[Hashable, Trail[Any]]:
    """The one that was asked for last stands last."""
    trails: dict[Hashable, Trail[Any]] = run.memo.setdefault("trails", {})
    return trails


def trail(moment: Moment, question: Hashable, search: Callable[[range], Iterable[T]], stop: int) -> Trail[T]:
    """It always covers the timeline, and as much of the run before `stop` as there is time for."""
    trails, timeline = trails_of(moment.run), range(*moment.span)
    found = trails.pop(question, None)
    seconds = LATER_SECONDS if found else FIRST_SECONDS
    trails[question] = found = found or Trail(moment.recording, search, timeline)
    if len(trails) > _MOST_KEPT:
        del trails[next(iter(trails))]
    found.grow_for(FIRST_SECONDS, timeline)
    if not found.covers(timeline):
        found.start_at(timeline)
    found.grow_for(seconds, range(moment.recording.first_step, stop))
    return found
