"""The steps at which a breakpoint stops."""

from .. import events as ev
from ..recording.catalog import Catalog
from ..recording.recording import Recording

EVENT_KINDS: dict[str, tuple[type[ev.Event], ...]] = {
    "callback": (ev.CallbackStarted,),
    "skipped system": (ev.SystemSkipped,),
    "write": (ev.CellWritten, ev.ColumnWritten, ev.ValueSet),
    "read": (ev.ValueRead, ev.ColumnRead, ev.MemberTested, ev.MembersTested),
    "missed has or get": (ev.Missed,),
    "enqueue": (ev.Enqueued, ev.BulkEnqueued),
    "sync point": (ev.SyncPoint,),
    "batch": (ev.BatchGathered, ev.QueueSwept),
    "folded batch": (ev.BatchFolded,),
    "dropped command": (ev.CommandDropped,),
    "move": (ev.RowMoved, ev.RowsMoved),
    "swap": (ev.RowSwapped,),
    "stale row": (ev.StaleRowReached,),
    "new entity": (ev.EntityCreated, ev.EntitiesSpawned),
    "deleted entity": (ev.EntityDeleted, ev.EntitiesDeleted),
    "new table": (ev.TableCreated,),
    "grown table": (ev.TableGrown,),
    "deleted table": (ev.TableDeleted,),
    "observer": (ev.ObserverStarted,),
    "queue": (ev.QueueStarted,),
    "observer loop": (ev.ObserverLoop,),
    "unexplained change": (ev.Unexplained, ev.RowsReordered),
}
# A command's turn in the merge is no stop of its own: its move or its write is.
_TURNS = ev.CommandApplied | ev.CommandFolded | ev.BulkApplied


def stops(recording: Recording, steps: range, on: str, name: str) -> list[int]:
    """Return those of these steps that hit a breakpoint on a system, worker, component or kind of event."""
    names, events = recording.catalog, enumerate(recording.events(steps.start, steps.stop), steps.start)
    if on == "event":
        return [step for step, event in events if _is_of_kind(event, name)]
    if on == "worker":
        return [step for step, event in events if str(_worker_starting(event, names)) == name]
    if on == "system":
        starts = ev.SystemStarted | ev.SystemSkipped | ev.ObserverStarted
        return [
            step for step, event in events if isinstance(event, starts) and names.system(event.system) == name
        ]
    registry = names.registry
    kinds = {kind.index for kind in registry.kinds if kind.name == name}
    if registry.child_of in kinds:  # the same program stores its parents in either way
        kinds.add(registry.parent)
    return [step for step, event in events if _changes(recording, step, event, kinds)]


def _worker_starting(event: ev.Event, names: Catalog) -> int | None:
    """Return the worker that begins its share of a multi-threaded system, or whose queue has its turn."""
    if isinstance(event, ev.CallbackStarted) and names.systems[event.system].multi_threaded:
        return event.stage
    return event.worker if isinstance(event, ev.QueueStarted) and not event.round else None


def _is_of_kind(event: ev.Event, name: str) -> bool:
    """A step about many entities counts as whatever happens to any of them."""
    if isinstance(event, ev.RowsMoved) and name in ("move", "deleted entity"):
        return bool(((event.tables == ev.DELETED) == (name == "deleted entity")).any())
    if isinstance(event, ev.BulkApplied) and name == "dropped command":
        return event.dead > 0
    return isinstance(event, EVENT_KINDS.get(name, ()))


def _changes(recording: Recording, step: int, event: ev.Event, kinds: set[int]) -> bool:
    if isinstance(event, _TURNS | ev.ColumnRead):
        return False
    if isinstance(event, ev.ColumnWritten):  # `touched` would replay a state to name its entities
        return event.id[0] in kinds
    touched = recording.touched(step)
    return touched.is_change and any(id_[0] in kinds for id_ in touched.ids)
