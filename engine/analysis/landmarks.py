"""The steps of a growing recording at which entities are created and deleted."""

from bisect import bisect_left

from .. import events as ev
from ..recording.recording import Recording

_CREATES_OR_DELETES = ev.defining("created", "deleted")


class Landmarks:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.spawns: list[int] = []
        self.deletions: list[int] = []
        self._read_to = 0

    def catch_up(self) -> None:
        recording = self.recording
        start, self._read_to = max(self._read_to, recording.first_step), len(recording)
        for step, event in enumerate(recording.events(start, self._read_to), start):
            if type(event) not in _CREATES_OR_DELETES:
                continue
            if len(event.created):
                self.spawns.append(step)
            elif len(event.deleted):
                self.deletions.append(step)
        for steps in (self.spawns, self.deletions):
            del steps[: bisect_left(steps, recording.first_step)]
