"""The directory of a run as a view may use it, which is without a long wait."""

import time
from collections.abc import Awaitable, Callable

from ecstep.analysis.directory import Directory, Readings
from ecstep.analysis.reach import Reading

from ..sources.run import Run
from .moment import Moment, kept_with
from .trail import BRIEF_SECONDS, HAS_LEFT_OFF

FIRST_SECONDS = 0.1  # of processor time, when a question is new
LATER_SECONDS = 0.002
_MOST_OPEN = 20


def _readings(run: Run) -> Readings:
    return kept_with(run, "directory", lambda: Readings(run.recording))


def directory_of(run: Run) -> Directory:
    """Its answers are complete, however long they take."""
    return Directory(run.recording, _readings(run))


def open_readings(run: Run) -> list[Reading]:
    """Those that views have had to leave unfinished, the latest last."""
    readings = kept_with(run, "open readings", list[Reading])
    readings[:] = [one for one in readings[-_MOST_OPEN:] if not one.is_complete]
    return readings


class Lookup(Directory):
    """Its answers hold for the current step, and for as much of the run as has been read."""

    def __init__(self, moment: Moment) -> None:
        super().__init__(moment.recording, _readings(moment.run))
        self._moment = moment
        self.unfinished: set[Reading] = set()  # behind the answers that it has given

    def _read(self, reading: Reading) -> None:
        if reading in self.unfinished or reading.is_complete:
            return
        moment, waiting = self._moment, open_readings(self._moment.run)
        if moment.searches_when_idle:
            seconds = 0 if reading in waiting else min(FIRST_SECONDS, BRIEF_SECONDS)
        else:
            seconds = LATER_SECONDS if reading in waiting else FIRST_SECONDS
        while not reading.is_complete and moment.seconds_looked_up < seconds:
            started = time.thread_time()
            reading.go_on()
            moment.seconds_looked_up += time.thread_time() - started
        if not reading.is_complete:
            self.unfinished.add(reading)
            moment.memo[HAS_LEFT_OFF] = True
            waiting[:] = [*(one for one in waiting if one is not reading), reading]

    def _has_existed(self, entity: int) -> bool:
        return self._moment.state.storage.index.is_alive(entity) or super()._has_existed(entity)

    def _parents_of(self, entity: int) -> set[int]:
        storage = self._moment.state.storage
        now = {storage.parent_of(entity)} if storage.index.is_alive(entity) else set()
        return super()._parents_of(entity) | now


async def finish_readings(run: Run, give_way: Callable[[], Awaitable[None]]) -> None:
    while readings := open_readings(run):
        await give_way()
        if not readings[-1].is_complete:
            readings[-1].go_on()
