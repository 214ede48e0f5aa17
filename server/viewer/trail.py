"""What a search of the whole run has found so far. It grows from the timeline, a stretch at a time."""

import time
from bisect import bisect_left
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import numpy as np

from ecstep.events.fields import Array
from ecstep.recording.recording import Recording

from .moment import Moment, kept_with

FIRST_SECONDS = 0.4  # of processor time, when the question is new
BRIEF_SECONDS = 0.03  # instead, for all of a view's new questions, where the idle search will go on
LATER_SECONDS = 0.01  # for each view after that, where nothing searches while the viewer is idle
HAS_LEFT_OFF = (
    "has left off"  # a key of the memo: a view is not complete, so the idle search should start soon
)
STEP = "step", np.uint32  # a field of every record
_LEAST_SECONDS = 0.1  # after which it leaves off, if it is far from done
_MOST_KEPT = 24

# It takes the steps of whole frames, and returns an array of records in the order of their steps.
Search = TypeVar("Search", bound=Callable[[range], Array])


class Trail(Generic[Search]):
    """A record takes a few bytes, and no event is kept. A jump loses nothing that was found before it."""

    def __init__(self, recording: Recording, search: Search, version: object) -> None:
        self.search, self.version = search, version
        self.searched = range(0)  # the steps around the timeline
        self._recording = recording
        self._elsewhere: list[range] = []  # searched too, with gaps between
        self._found: list[Array] = []

    def cover(self, timeline: range) -> None:
        if not self.covers(timeline):
            self._elsewhere += filter(None, [self.searched])
            self.searched = range(timeline.start, timeline.start)
            self._join()
            while self.searched.stop < timeline.stop:
                self._search_on(timeline.stop)

    def covers(self, steps: range) -> bool:
        return self.searched.start <= steps.start and steps.stop <= self.searched.stop

    def before(self, stop: int) -> Array:
        """The records of the searched steps before this one."""
        if len(self._found) > 1:
            parts = sorted(filter(len, self._found), key=lambda part: part["step"][0]) or self._found[:1]
            joined = np.concatenate(parts)
            steps = joined["step"]
            self._found = [
                joined if (steps[:-1] <= steps[1:]).all() else joined[steps.argsort(kind="stable")]
            ]
        found = self._found[0]
        ends = (
            position_in(found["step"], end) for end in (self.searched.start, min(stop, self.searched.stop))
        )
        return found[slice(*ends)]

    def share_before(self, stop: int) -> float:
        parts = self.searched, *self._elsewhere
        return sum(len(range(one.start, min(one.stop, stop))) for one in parts) / stop

    def go_on(self, stop: int) -> bool:
        """Search one more stretch before this step, the past first. Return False if none is left."""
        first, last = self.searched.start, self.searched.stop
        if first:
            limit = max((one.stop for one in self._elsewhere if one.stop <= first), default=0)
            self._add(range(max(self._recording.stretch_from(first, forward=False), limit), first))
        elif last < stop:
            self._search_on(min(self._recording.stretch_from(last, forward=True), stop))
        return bool(first) or last < stop

    def _search_on(self, stop: int) -> None:
        last = self.searched.stop
        self._add(range(last, min([stop, *(one.start for one in self._elsewhere if one.start >= last)])))

    def _add(self, steps: range) -> None:
        if len(found := self.search(steps)) or not self._found:
            self._found.append(found)
        self.searched = _both(self.searched, steps)
        self._join()

    def _join(self) -> None:
        searched = self.searched
        for one in [
            one for one in self._elsewhere if one.start <= searched.stop and searched.start <= one.stop
        ]:
            self._elsewhere.remove(one)
            self.searched = _both(self.searched, one)


def _both(one: range, other: range) -> range:
    return range(min(one.start, other.start), max(one.stop, other.stop))


def position_in(steps: Array, step: int) -> int:
    """How many lie before this one. Unlike `searchsorted`, this never copies a field of records."""
    return bisect_left(steps, step)


def trails_of(moment: Moment) -> dict[tuple[Hashable, ...], Trail[Any]]:
    """The one that was asked for last stands last."""
    return kept_with(moment.run, "trails", dict)


def seconds_for(moment: Moment, is_new: bool) -> float:
    """How long a view may search, which keeps its viewer waiting."""
    if not moment.searches_when_idle:
        return FIRST_SECONDS if is_new else LATER_SECONDS
    return min(FIRST_SECONDS, max(BRIEF_SECONDS - moment.seconds_looked_up, 0)) if is_new else 0


def _kept(
    moment: Moment, question: tuple[Hashable, ...], search: Search, version: object
) -> tuple[Trail[Search], bool]:
    """Also say whether it has to start afresh."""
    trails = trails_of(moment)
    found = known = trails.pop(question, None)
    if found is None or (found.version is not version and found.version != version):
        found = Trail(moment.recording, search, version)
    trails[question], found.version = found, version
    if len(trails) > _MOST_KEPT:
        del trails[next(iter(trails))]
    return found, found is not known


def idle_trail(
    moment: Moment, question: tuple[Hashable, ...], search: Search, stop: int, version: object
) -> Trail[Search]:
    """It grows from the start of the run, and a view searches only where no idle search will."""
    found, started = _kept(moment, question, search, version)[0], time.thread_time()
    while (
        not moment.searches_when_idle and time.thread_time() - started < LATER_SECONDS and found.go_on(stop)
    ):
        pass
    if not found.covers(range(stop)):
        moment.memo[HAS_LEFT_OFF] = True
    return found


def trail(
    moment: Moment, question: tuple[Hashable, ...], search: Search, stop: int, version: object = None
) -> Trail[Search]:
    """It always covers the timeline, and as much of the run before `stop` as there is time for."""
    started, seconds = time.thread_time(), seconds_for(moment, question not in trails_of(moment))
    found, is_fresh = _kept(moment, question, search, version)
    if is_fresh:
        seconds = max(seconds, LATER_SECONDS)
    found.cover(range(*moment.span))
    while (spent := time.thread_time() - started) < seconds and found.go_on(stop):
        is_hopeless = spent > 2 * seconds * found.share_before(max(stop, moment.span[1]))
        if is_hopeless and spent > _LEAST_SECONDS:
            break
    if moment.searches_when_idle:
        moment.seconds_looked_up += spent
    if not found.covers(range(stop)):
        moment.memo[HAS_LEFT_OFF] = True
    return found
