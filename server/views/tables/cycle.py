"""The cycle of observers that an endless chain goes round."""

from typing import NamedTuple

from ecstep import events as ev
from ecstep.narration import wording

from ...viewer.moment import Moment
from ..queue.causes import way_to


class Member(NamedTuple):
    """One observer of a cycle."""

    name: str
    step: int | None  # its last run
    woken_by: str
    queues: str


class Cycle(NamedTuple):
    observers: list[Member]
    rounds: int

    @property
    def path(self) -> str:
        return " → ".join(one.name for one in (*self.observers, self.observers[0]))


def _cycle_at(moment: Moment, step: int) -> Cycle | None:
    """Return the cycle that was stopped at this step."""
    recording, catalog = moment.recording, moment.catalog
    loop = recording.event(step)
    if not isinstance(loop, ev.ObserverLoop):
        return None
    members = {number: Member(catalog.system(number), None, "", "") for number in loop.cycle}
    end: int | None = step
    for _ in loop.cycle:
        if end is None:
            break
        way = way_to(moment, end)
        if not isinstance(run := recording.event(way[0]), ev.ObserverStarted):
            break
        events = map(recording.event, way)
        queued = [one.command for one in events if isinstance(one, ev.Enqueued | ev.BulkEnqueued)]
        if run.system in members:
            members[run.system] = members[run.system]._replace(
                step=way[0],
                woken_by=f"{run.why} {catalog.id(run.id)}",
                queues=wording.action(catalog, queued[0]) if queued else "",
            )
        end = recording.cause_of(way[0])
    return Cycle([members[number] for number in loop.cycle], loop.rounds)


def cycle_now(moment: Moment) -> Cycle | None:
    """Return the cycle that this step stops, or that this step's error is about."""
    if isinstance(moment.event, ev.Failed):
        return _named_in(moment, moment.step, moment.event.message)
    is_last = moment.step == len(moment.recording) - 1
    return _cycle_at(moment, moment.step) or (fatal_cycle(moment) if is_last else None)


def fatal_cycle(moment: Moment) -> Cycle | None:
    """Return the cycle that ended the run, if one did."""
    failure, last = moment.run.failure, len(moment.recording) - 1
    return _named_in(moment, last, failure) if failure else None


def _named_in(moment: Moment, step: int, error: str) -> Cycle | None:
    recording = moment.recording

    def find() -> Cycle | None:
        frame = recording.outline.frame_at(step)
        first = recording.outline.of_frames(frame, frame)[0].first
        events = enumerate(recording.events(first, step + 1), first)
        loops = [at for at, event in events if type(event) is ev.ObserverLoop]
        cycles = (_cycle_at(moment, at) for at in reversed(loops))
        return next((cycle for cycle in cycles if cycle and cycle.path in error), None)

    return moment.remember("cycle", (step, error), find)
