"""The steps of one frame, while they are being worked out.

What a callback has queued is only learned from the merge that follows. So each callback keeps a slot,
which is filled later, and causes and numbers are settled when the frame is complete.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias, TypeVar

from ... import events as ev
from ...recording.checks import TooLarge

MOST_STEPS = 600_000  # of one frame, which then takes most of a recording's budget

E = TypeVar("E", bound=ev.Event)
Slot: TypeAlias = "list[ev.Event | Slot]"
Key: TypeAlias = tuple[int, int]  # of an author: its worker, and a number that the reader chooses


class Author(NamedTuple):
    """A callback or a run of an observer, which may have queued something."""

    system: int
    start: ev.Event
    slot: Slot
    worker: int = 0
    round: int = 0


class Steps:
    def __init__(self) -> None:
        self._begin()

    def _begin(self) -> None:
        self.declarations: Slot = []  # they come before the frame's other steps
        self._all: Slot = [self.declarations]
        self._end = self._all  # where steps go unless a slot is named
        self.last: ev.Event | None = None
        self._causes: dict[int, ev.Event] = {}
        self._count = 0

    def add(self, event: E, cause: ev.Event | None = None, slot: "Slot | None" = None) -> E:
        self._count += 1
        if self._count > MOST_STEPS:
            raise TooLarge(f"a frame may have {MOST_STEPS:,} steps at most")
        if slot is None:
            slot, self.last = self._end, event
        slot.append(event)
        if cause:
            self._causes[id(event)] = cause
        return event

    def cause_of(self, event: ev.Event | None) -> ev.Event | None:
        return self._causes.get(id(event))

    def slot(self) -> Slot:
        slot: Slot = []
        self._end.append(slot)
        return slot

    @contextmanager
    def into(self, slot: Slot) -> Iterator[None]:
        """Meanwhile, steps go into this earlier slot. They must not depend on any that follow it."""
        end, self._end = self._end, slot
        yield
        self._end = end

    def finish(self) -> list[ev.Event]:
        """Return the steps in order, and start on the next frame."""
        events, places = list(_flat(self._all)), dict[int, int]()
        number, is_merging = 0, False
        for place, event in enumerate(events):
            cause = self._causes.get(id(event))
            event.cause = place - places.get(id(cause), place)
            places[id(event)] = place
            if isinstance(event, ev.Enqueued | ev.BulkEnqueued):
                event.command.number = number + 1
                number += ev.size_of(event.command)
            elif isinstance(event, ev.BulkApplied) and isinstance(cause, ev.BulkEnqueued):
                event.number = cause.command.number
            elif isinstance(event, ev.SyncPoint | ev.SystemStarted | ev.SystemSkipped):
                number, is_merging = 0 if is_merging else number, isinstance(event, ev.SyncPoint)
                if isinstance(event, ev.SyncPoint):
                    event.commands = number
        self._begin()
        return events


def _flat(slot: Slot) -> Iterator[ev.Event]:
    for item in slot:
        if isinstance(item, list):
            yield from _flat(item)
        else:
            yield item
