"""The steps at which a breakpoint stops."""

from typing import get_args

from .. import events as ev
from ..recording.catalog import Catalog
from ..recording.recording import Recording

EVENT_KINDS: tuple[str, ...] = get_args(ev.Break)
# A command's turn in the merge is no stop of its own: its move or its write is.
_TURNS = ev.CommandApplied | ev.CommandFolded | ev.BulkApplied


def stops(recording: Recording, steps: range, on: str, name: str) -> list[int]:
    """Return those of these steps that hit a breakpoint on a system, worker, component or kind of event."""
    names, events = recording.catalog, enumerate(recording.events(steps.start, steps.stop), steps.start)
    if on == "event":
        return [step for step, event in events if event.breaks_on(name)]
    if on == "worker":
        return [step for step, event in events if str(_worker_starting(event, names)) == name]
    if on == "system":
        starts = ev.SystemStarted | ev.SystemSkipped | ev.ObserverStarted
        return [
            step for step, event in events if isinstance(event, starts) and names.system(event.system) == name
        ]
    kinds = kinds_named(names, name)
    return [step for step, event in events if _changes(recording, step, event, kinds)]


def kinds_named(catalog: Catalog, name: str) -> set[int]:
    registry = catalog.registry
    kinds = {kind.index for kind in registry.kinds if kind.name == name}
    if registry.child_of in kinds:  # the same program stores its parents in either way
        kinds.add(registry.parent)
    return kinds


def _worker_starting(event: ev.Event, names: Catalog) -> int | None:
    """Return the worker that begins its share of a multi-threaded system, or whose queue has its turn."""
    if isinstance(event, ev.CallbackStarted) and names.systems[event.system].multi_threaded:
        return event.stage
    return event.worker if isinstance(event, ev.QueueStarted) and not event.round else None


def _changes(recording: Recording, step: int, event: ev.Event, kinds: set[int]) -> bool:
    if event.about.effect not in ev.CHANGES or isinstance(event, _TURNS):
        return False
    if isinstance(event, ev.ColumnWritten):  # `touched` would replay a state to name its entities
        return event.id[0] in kinds
    return any(id_[0] in kinds for id_ in recording.touched(step).ids)
