"""The steps of one frame, while they are being worked out.

What a callback has queued is only learned from the merge that follows. So each callback keeps a slot,
which is filled later, and causes and numbers are settled when the frame is complete.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias, TypeVar

from ... import events as ev
from ...recording.checks import TooLarge

MOST_STEPS = 600_000  # of one frame, which then takes most of a recording's budget
MOST_COPIED_BYTES = 256 * 2**20  # of one frame, in values that the file does not hold

E = TypeVar("E", bound=ev.Event)
Slot: TypeAlias = "list[ev.Event | _Siblings | Slot]"
Key: TypeAlias = tuple[int, int]  # of an author: its worker, and a number that the reader chooses


class Author(NamedTuple):
    """A callback or a run of an observer, which may have queued something."""

    system: int
    start: ev.Event
    slot: Slot
    worker: int = 0
    round: int = 0


class _Siblings(NamedTuple):
    events: Sequence[ev.Event]
    cause: ev.Event


_NUMBERED = {
    kind
    for kind in ev.ALL_EVENTS
    if issubclass(
        kind,
        ev.Enqueued | ev.BulkEnqueued | ev.BulkApplied | ev.SyncPoint | ev.SystemStarted | ev.SystemSkipped,
    )
}


class Steps:
    def __init__(self) -> None:
        self._begin()

    def _begin(self) -> None:
        self.declarations: Slot = []  # they come before the frame's other steps
        self._all: Slot = [self.declarations]
        self._end = self._all  # where steps go unless a slot is named
        self.last: ev.Event | None = None
        self._causes: dict[int, ev.Event] = {}
        self._following: dict[int, Slot] = {}
        self._count = self._copied = 0
        self.site = 0  # of the steps that are added from now on

    def count_copy(self, size: int) -> None:
        self._copied += size
        if self._copied > MOST_COPIED_BYTES:
            raise TooLarge(f"a frame may copy {MOST_COPIED_BYTES >> 20} MB from prefabs at most")

    def add(self, event: E, cause: ev.Event | None = None, slot: "Slot | None" = None) -> E:
        self._count += 1
        if self._count > MOST_STEPS:
            raise _too_many()
        if slot is None:
            slot, self.last = self._end, event
        slot.append(event)
        if self.site:
            event.site = self.site
        if cause:
            self._causes[id(event)] = cause
        return event

    def add_all(self, events: Sequence[ev.Event], cause: ev.Event) -> None:
        """This is for many plain steps, such as callbacks. `cause_of` may not know them."""
        if len(events) == 1:
            self.add(events[0], cause)
            return
        self._count += len(events)
        if self._count > MOST_STEPS:
            raise _too_many()
        self._end.append(_Siblings(events, cause))
        self.slot_after(cause)  # so that its place is noted
        self.last = events[-1]

    def cause_of(self, event: ev.Event | None) -> ev.Event | None:
        return self._causes.get(id(event))

    def slot(self) -> Slot:
        slot: Slot = []
        self._end.append(slot)
        return slot

    def slot_after(self, event: ev.Event) -> Slot:
        """Return the slot that directly follows this step. Few steps need one, so it is made on demand."""
        return self._following.setdefault(id(event), [])

    def redirect(self, slot: Slot) -> Slot:
        """Let steps go into this slot, and return where they went so far.

        Those in an earlier slot must not depend on any that follow it.
        """
        end, self._end = self._end, slot
        return end

    def finish(self) -> list[ev.Event]:
        """Return the steps in order, and start on the next frame."""
        order = _Order(self._causes, self._following)
        order.add(self._all)
        number, is_merging = 0, False
        for event in order.numbered:
            if isinstance(event, ev.Enqueued | ev.BulkEnqueued):
                event.command.number = number + 1
                number += ev.size_of(event.command)
            elif isinstance(event, ev.BulkApplied):
                if isinstance(cause := self.cause_of(event), ev.BulkEnqueued):
                    event.number = cause.command.number
            elif isinstance(event, ev.SyncPoint | ev.SystemStarted | ev.SystemSkipped):
                number, is_merging = 0 if is_merging else number, isinstance(event, ev.SyncPoint)
                if isinstance(event, ev.SyncPoint):
                    event.commands = number
        self._begin()
        return order.events


class _Order:
    """Lays slots end to end, and gives each step the distance to its cause, if that came before it."""

    def __init__(self, causes: dict[int, ev.Event], following: dict[int, Slot]) -> None:
        self.events: list[ev.Event] = []
        self.numbered: list[ev.Event] = []  # those that bear on the numbers of commands
        self._causes, self._following = causes, following
        self._places: dict[int, int] = {}
        self._notable = {*map(id, causes.values()), *following}

    def add(self, slot: Slot) -> None:
        events, places = self.events, self._places
        for item in slot:
            if isinstance(item, ev.Event):
                if cause := self._causes.get(key := id(item)):
                    item.cause = len(events) - places.get(id(cause), len(events))
                if type(item) in _NUMBERED:
                    self.numbered.append(item)
                events.append(item)
                if key in self._notable:
                    self._note(key)
            elif isinstance(item, _Siblings):
                self._add_siblings(item)
            elif item:
                self.add(item)

    def _add_siblings(self, siblings: _Siblings) -> None:
        events, notable, first = self.events, self._notable, self._places[id(siblings.cause)]
        distance = len(events) - first
        for event in siblings.events:
            event.cause = distance
            events.append(event)
            distance += 1
            if id(event) in notable:
                self._note(id(event))
                distance = len(events) - first

    def _note(self, key: int) -> None:
        self._places[key] = len(self.events) - 1
        if key in self._following:
            self.add(self._following[key])


def _too_many() -> TooLarge:
    return TooLarge(f"a frame may have {MOST_STEPS:,} steps at most")
