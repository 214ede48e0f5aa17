"""The steps at which a breakpoint stops."""

from collections.abc import Iterable

from .. import events as ev
from ..recording.catalog import Catalog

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


def stops(names: Catalog, events: Iterable[tuple[int, ev.Event]], on: str, name: str) -> list[int]:
    """For a breakpoint on a system, a component or a kind of event."""
    if on == "event":
        return [step for step, event in events if isinstance(event, EVENT_KINDS.get(name, ()))]
    if on == "system":
        starts = ev.SystemStarted | ev.SystemSkipped
        return [
            step for step, event in events if isinstance(event, starts) and names.system(event.system) == name
        ]
    kind = names.registry.by_name.get(name)
    return [step for step, event in events if kind and _touches(names, event, kind.index)]


def _touches(names: Catalog, event: ev.Event, kind: int) -> bool:
    """Whether the event writes, queues, adds or removes it."""
    match event:
        case ev.CellWritten() | ev.ColumnWritten() | ev.ValueSet():
            return event.component == kind
        case ev.Enqueued() | ev.BulkEnqueued() | ev.CommandDropped():
            return event.command.id[0] == kind
        case ev.SparseInserted() | ev.SparseRemoved() | ev.BulkApplied():
            return event.id[0] == kind
        case ev.RowMoved():
            return any(
                id_[0] == kind for id_ in set(names.types[event.source]) ^ set(names.types[event.table])
            )
    return False
