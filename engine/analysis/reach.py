"""Two ways not to read a long recording at once: look only nearby, or read it a page at a time."""

from abc import ABC, abstractmethod

from .. import events as ev
from ..recording.recording import Recording

_NEAR_PAGES = 8


def near_start(recording: Recording, step: int) -> int:
    """Return the first step of a frame, as far before this step as an answer that cannot wait may look."""
    pages = recording.pages
    return pages.all[max(pages.number_at(step) - _NEAR_PAGES, 0)].first


class Reading(ABC):
    """One question to all of a recording, which may grow. It is answered a page at a time."""

    kinds: frozenset[type[ev.Event]]

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.stop = 0

    @property
    def is_complete(self) -> bool:
        return self.stop >= len(self.recording)

    def go_on(self) -> None:
        pages = self.recording.pages
        steps = range(self.stop, pages.all[pages.number_at(self.stop)].stop)
        self._take(list(self.recording.scan(steps, self.kinds)))
        self.stop = steps.stop

    @abstractmethod
    def _take(self, events: list[tuple[int, ev.Event]]) -> None: ...
