"""A replay that follows only where entities lie, which is several times quicker than a full one."""

from collections.abc import Collection, Iterator

from .. import events as ev
from ..recording.recording import Recording
from ..recording.replay import apply

PLACES_ROWS = ev.with_effect("declares", *ev.CHANGE_STORAGE)  # a declaration may add a sparse set


class RowReplay:
    """Its storage has the rows as they are just before the step that `events` has yielded last.

    Values are out of date, apart from those of the writes that the caller applies.
    """

    def __init__(self, recording: Recording, steps: range) -> None:
        self._recording = recording
        self._steps = range(max(steps.start, 1), steps.stop)
        self._state = recording.state_at(self._steps.start - 1).fork()
        self._is_applied = False
        self.storage = self._state.storage

    def events(self, kinds: Collection[type[ev.Event]]) -> Iterator[tuple[int, ev.Event]]:
        """Yield the steps of these kinds, and those that place rows. Step 0 changes nothing."""
        wanted, steps = PLACES_ROWS.union(kinds), self._steps
        for step, event in enumerate(self._recording.events(steps.start, steps.stop), steps.start):
            if type(event) in wanted:
                self._is_applied = False
                yield step, event
                if not self._is_applied and type(event) in PLACES_ROWS:
                    apply(self._state, event)

    def apply(self, event: ev.Event) -> None:
        """Apply the event that was yielded last, to see the storage after it."""
        apply(self._state, event)
        self._is_applied = True
