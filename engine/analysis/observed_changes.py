"""What happens to an entity that an observer's terms are about, and the step at which each would fire."""

from collections.abc import Iterator
from typing import NamedTuple

from .. import events as ev
from ..events.ids import Id
from ..events.terms import Term
from ..query.terms_on_ids import mentions
from ..recording.recording import Recording
from ..storage.inheritance import inherited


class Change(NamedTuple):
    """Something that happens to one id of the entity, and could be an event."""

    step: int
    turn: int  # the step at which it fires, which is a later one if it is queued
    event: str  # OnAdd, OnRemove, OnSet, or a custom event
    id: Id
    old: frozenset[Id]
    new: frozenset[Id]
    is_shared: bool = False  # the id is inherited


class ObservedChanges:
    def __init__(self, recording: Recording, observer: ev.SystemDeclared, entity: int) -> None:
        self.recording, self.observer, self.entity = recording, observer, entity

    def terms_on(self, id_: Id) -> list[Term]:
        return [term for term in self.observer.terms if term.on_entity and mentions(term, id_)]

    def _ids_at(self, step: int) -> frozenset[Id]:
        storage = self.recording.state_at(max(step, 0)).storage
        return storage.ids_of(self.entity) if storage.index.is_alive(self.entity) else frozenset()

    def at(self, step: int) -> Iterator[Change]:
        event = self.recording.event(step)
        if (announced := _announcement(event)) and self.terms_on(announced[1]):
            ids = self._ids_at(turn := self._turn_of(step))
            if self.recording.state_at(turn).storage.index.is_alive(self.entity):  # or else it is dropped
                yield Change(step, turn, *announced, ids, ids)
        if type(event) in _CHANGE_IDS:
            old, new = self._ids_at(step - 1), self._ids_at(step)
            for kind, ids in (("OnRemove", old - new), ("OnAdd", new - old)):
                yield from (
                    Change(step, step, kind, id_, old, new) for id_ in sorted(ids) if self.terms_on(id_)
                )
            storage = self.recording.state_at(step).storage
            before, after = inherited(storage, old).keys(), inherited(storage, new).keys()
            for kind, ids in (
                ("OnRemove", frozenset(before - after - new)),
                ("OnAdd", frozenset(after - before - old)),
            ):
                yield from (
                    Change(step, step, kind, id_, old, new, True) for id_ in sorted(ids) if self.terms_on(id_)
                )

    def _turn_of(self, step: int) -> int:
        """Return the step at which a set or an announcement fires, which for a queued one is its turn."""
        event = self.recording.event(step)
        if not isinstance(event, ev.Enqueued):
            return step
        frame = self.recording.outline.frame_at(step)
        stop = self.recording.outline.steps_of(frame, frame).stop
        for later, other in enumerate(self.recording.events(step + 1, stop), step + 1):
            if isinstance(other, ev.CommandApplied | ev.CommandFolded | ev.CommandDropped | ev.BatchGathered):
                number = other.at if isinstance(other, ev.BatchGathered) else other.command.number
                if number == event.command.number:
                    return self._end_of_turn(later, step)
        return step

    def _end_of_turn(self, step: int, queued_at: int) -> int:
        """It ends with the next turn or, outside a sync point, where the program itself goes on."""
        turns = ev.CommandApplied | ev.CommandFolded | ev.CommandDropped | ev.BatchGathered | ev.QueueStarted
        stop = self.recording.outline.section_at(step).stop
        for at, event in enumerate(self.recording.events(step + 1, stop), step + 1):
            if isinstance(event, turns | ev.QueueSwept) or not event.cause or at - event.cause < queued_at:
                return at - 1
        return stop - 1


_CHANGE_IDS = ev.with_effect("changes ids") | {ev.ValueSet}  # a value may be a Parent


def _announcement(event: ev.Event) -> tuple[str, Id] | None:
    """Return the event and the id, if this step makes or queues a set, a `modified` or an `emit`."""
    if isinstance(event, ev.Announced):
        return event.why, event.id
    if isinstance(event, ev.ValueSet) and event.when == "direct":
        return "OnSet", event.id
    if isinstance(event, ev.Enqueued) and event.command.op in ("set", "modified", "emit"):
        return event.command.event or "OnSet", event.command.id
    return None
