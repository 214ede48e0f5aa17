"""The steps at which a breakpoint stops."""

from .. import events as ev
from ..recording.recording import Recording
from ..recording.touched import Touched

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
}


def stops(recording: Recording, steps: range, on: str, name: str) -> list[int]:
    """Return those of these steps that hit a breakpoint on a system, a component or a kind of event."""
    names, events = recording.catalog, enumerate(recording.events(steps.start, steps.stop), steps.start)
    if on == "event":
        return [step for step, event in events if _is_of_kind(event, name)]
    if on == "system":
        starts = ev.SystemStarted | ev.SystemSkipped
        return [
            step for step, event in events if isinstance(event, starts) and names.system(event.system) == name
        ]
    kind = names.registry.by_name.get(name)
    # A command's turn in the merge is no stop of its own: its move or its write is.
    candidates = (
        step for step, event in events if not isinstance(event, ev.CommandApplied | ev.CommandFolded)
    )
    return [step for step in candidates if kind and _changes(recording.touched(step), kind.index)]


def _is_of_kind(event: ev.Event, name: str) -> bool:
    if name == "deleted entity" and isinstance(event, ev.RowsMoved):
        return ev.DELETED in event.tables
    return isinstance(event, EVENT_KINDS.get(name, ()))


def _changes(touched: Touched, kind: int) -> bool:
    return touched.is_change and any(id_[0] == kind for id_ in touched.ids)
