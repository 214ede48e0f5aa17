"""The single edits of a schedule that a search for a cure tries, the likeliest first."""

from collections.abc import Iterator, Sequence
from itertools import chain

from .. import events as ev
from ..ecs.edits import Edit, ScheduleVerb
from ..recording.recording import Recording
from .schedule import running_order, schedule_edit

_FRAMES_LOOKED_AT = 100  # to see who never runs


def candidates(recording: Recording, frame: int, suspects: Sequence[int]) -> Iterator[Edit]:
    """First come the edits among the suspects. Then come all others, starting with those that never ran."""
    catalog, outline = recording.catalog, recording.outline
    steps = outline.steps_of(max(frame - _FRAMES_LOOKED_AT, outline.first_frame), frame)
    ran, off = set[int](), set[int]()
    for _, event in recording.scan(steps, {ev.SystemStarted, ev.ObserverStarted, ev.FrameStarted}):
        if isinstance(event, ev.FrameStarted):
            off.update(event.disabled)
        elif isinstance(event, ev.SystemStarted | ev.ObserverStarted):
            ran.add(event.system)
    labels = {
        one.system: label
        for label, one in catalog.labelled_systems().items()
        if one.system not in off and catalog.declared_at.get(one.system, 0) < steps.stop
    }
    order = [one.system for one in running_order(catalog).values() if one.system in labels]
    places = {number: place for place, number in enumerate(order)}
    swapped: set[frozenset[int]] = set()

    def changes(number: int) -> Iterator[Edit]:
        system = catalog.systems[number]
        takes: dict[ScheduleVerb, object] = {
            "sync": places.get(number),  # the first has nothing before it
            "untimed": system.interval or system.rate,
            "immediate": number in places and not system.immediate,
            "off": True,
        }
        return (schedule_edit(recording, verb, labels[number]) for verb in takes if takes[verb])

    def moves(number: int, others: Sequence[int]) -> Iterator[Edit]:
        shifts = [places[one] - places[number] for one in others if one in places and number in places]
        for shift in sorted(filter(None, shifts), key=abs):
            other = order[places[number] + shift]
            if abs(shift) == 1:  # it is all the same which of two neighbours moves
                if frozenset((number, other)) in swapped:
                    continue
                swapped.add(frozenset((number, other)))
            where = "after" if shift > 0 else "before"
            yield schedule_edit(recording, "move", labels[number], where, labels[other])

    named = [one for one in suspects if one in labels]
    others = sorted((one for one in labels if one not in named), key=lambda one: one in ran)
    idle, busy = [one for one in others if one not in ran], [one for one in others if one in ran]
    for number in named:
        yield from chain(moves(number, named), changes(number))
    for number in idle:
        yield from chain(changes(number), moves(number, order))
    for number in named:
        yield from moves(number, others)
    for number in busy:
        yield from chain(changes(number), moves(number, named))
    for number in busy:
        yield from moves(number, others)
