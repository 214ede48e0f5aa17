"""Migrates the events of format 1, which the first release wrote. Its field lists must never change.

An event was an array of its name and its fields. The built-in kinds and the ids of a spawn were implied.
"""

from typing import Any

import msgspec
import numpy as np

from .. import events as ev
from ..storage.allocator import Allocator
from . import codec, format_2
from .checks import MOST_ROWS, Damage, too_many_rows

_FIELDS = {
    "SourceRead": "name text",
    "KindDeclared": "spec",
    "SystemDeclared": "system name query phase immediate last_line terms",
    "Snapshot": "frame kinds systems generations free names tables sparse sparse_targets children",
    "FrameStarted": "frame dt",
    "FrameEnded": "frame",
    "SystemStarted": "system tables filled woken",
    "SystemSkipped": "system why tables",
    "CallbackStarted": "system table start count pairs checked",
    "RowReached": "table row entity again",
    "StaleRowReached": "table row entity count reallocated",
    "QueryDisturbed": "table entity",
    "SyncPoint": "why commands writer id reader",
    "Failed": "message",
    "Edited": "edit",
    "EditRefused": "edit problem",
    "CellWritten": "store row entity component field old new lost",
    "ColumnWritten": "store component field scattered old new stale reallocated",
    "ValueSet": "store row entity component old new when",
    "Missed": "verb entity id queued",
    "ValueRead": "store row entity component field value",
    "ColumnRead": "store component field rows",
    "WalkStarted": "store start count part parts",
    "SlotVisited": "store row entity appended",
    "MemberTested": "store entity row",
    "MembersTested": "store entities",
    "EntityCreated": "entity name",
    "EntitiesSpawned": "table row count",
    "EntityDeleted": "entity table row cascade_from",
    "EntitiesDeleted": "entities cascade_from",
    "TableCreated": "table type notified woke in_batch",
    "TableGrown": "table old new iterated",
    "TableDeleted": "table target",
    "RowMoved": "entity source source_row table row iterated",
    "RowsMoved": "entities tables deleted_target",
    "RowSwapped": "table entity source_row row left behind_cursor",
    "SparseInserted": "entity id replaced row walked",
    "SparseRemoved": "entity id row swapped walked behind_cursor",
    "ChildLinked": "child parent previous",
    "ChildrenLinked": "children parents",
    "ChildUnlinked": "child parent",
    "Enqueued": "command",
    "BulkEnqueued": "command",
    "BulkUnpacked": "commands",
    "BulkApplied": "number op id count dead",
    "QueueSwept": "commands entities",
    "BatchGathered": "entity at members resumed cut_at",
    "BatchFolded": "entity source table fates",
    "CommandApplied": "command idle",
    "CommandFolded": "command fate by",
    "CommandDropped": "command why",
}
_NAMES = {kind: ["event", "site", *fields.split()] for kind, fields in _FIELDS.items()}
_COMMAND = ["number", "op", "entity", "id", "values", "written", "system", "site"]
_BULK_COMMAND = ["number", "op", "entities", "id", "values", "written", "system", "site"]
_KIND = ["name", "role", "fields", "dont_fragment", "exclusive", "deletes_with_target", "store", "flecs_path"]
_TERM = ["ids", "access", "operator", "on_entity"]
_STORE = ["id", "type", "capacity", "entities", "columns"]
_BUILT_IN = [
    {"name": "Parent", "role": "component", "fields": [["value", "int64"]], "built_in": "Parent"},
    {"name": "ParentDepth", "role": "relationship", "exclusive": True, "built_in": "ParentDepth"},
    {"name": "ChildOf", "role": "relationship", "exclusive": True, "deletes_with_target": True}
    | {"built_in": "ChildOf"},
]


def migrate(data: bytes) -> list[ev.Event]:
    try:
        migration = _Migration()
        maps = [migration.event(values) for values in msgspec.msgpack.decode(data)]
    except (LookupError, AttributeError, OverflowError) as error:
        raise Damage(f"its steps do not fit together ({type(error).__name__})") from None
    events = format_2.migrate(msgspec.msgpack.encode(maps))
    _infer_causes([event for event in events if type(event) is not ev.SourceRead])
    return events


def _named(names: list[str], values: list[Any]) -> dict[str, Any]:
    """Fields that have defaults may be missing at the end. Arrays of entities were signed."""
    fields = dict(zip(names, values, strict=False))
    for name in ("entities", "children", "parents"):
        if type(array := fields.get(name)) is list:
            array[0] = array[0].replace("i8", "u8")
    return fields


class _Migration:
    """Follows the allocator of ids, whose choices for a spawn the file does not hold."""

    def __init__(self) -> None:
        self._ids = Allocator()
        self._spawned = 0

    def event(self, values: list[Any]) -> dict[str, Any]:
        kind = values[0]
        event = _named(_NAMES[kind], values)
        if "component" in event:
            event["id"] = event.pop("component"), 0
        elif "command" in event:
            event["command"] = _named(_BULK_COMMAND if kind == "BulkEnqueued" else _COMMAND, event["command"])
        elif kind == "KindDeclared":
            event["spec"] = _named(_KIND, event["spec"])
        elif kind == "SystemDeclared":
            event["terms"] = [_named(_TERM, term) for term in event["terms"]]
        elif kind == "Snapshot":
            self._snapshot(event)
        elif kind == "EntitiesSpawned":
            event["entities"] = self._spawn(event.pop("count"))
        elif kind == "EntityCreated":
            if self._ids.create() != event["entity"]:
                raise Damage(f"entity {event['entity']} is created out of turn")
        elif kind == "EntityDeleted":
            self._ids.release(event["entity"])
        elif kind == "EntitiesDeleted":
            self._ids.release_many(codec.decode_array(np.ndarray, event["entities"]))
        return event

    def _snapshot(self, event: dict[str, Any]) -> None:
        event["kinds"] = [*_BUILT_IN, *(_named(_KIND, kind) for kind in event["kinds"])]
        event["systems"] = [self.event(system) for system in event["systems"]]
        for stores in ("tables", "sparse"):
            event[stores] = [_named(_STORE, store) for store in event[stores]]
        self._ids.start_from(codec.decode_array(np.ndarray, event.pop("generations")), event.pop("free"))

    def _spawn(self, count: int) -> list[Any]:
        self._spawned += abs(count)
        if self._spawned > MOST_ROWS:
            raise too_many_rows()
        entities = np.empty(count, ev.ENTITY)
        self._ids.create_many(entities, ev.ROOT, 0)
        return [entities.dtype.str, entities.shape, entities.tobytes()]


def _infer_causes(steps: list[ev.Event]) -> None:
    """Format 1 has no causes, but without observers they follow from the order of the steps."""
    frame = system = current = 0
    queued_at: dict[int, int] = {}
    for step, event in enumerate(steps):
        cause = current
        match event:
            case ev.FrameStarted():
                cause, frame, current = 0, step, step
            case ev.FrameEnded():
                cause, current = frame, 0
            case ev.SystemStarted() | ev.SystemSkipped() | ev.SyncPoint():
                cause, system, current = frame, step, step
            case ev.CallbackStarted():
                cause, current = system, step
            case ev.Edited():
                cause, current = 0, 0
            case ev.RowSwapped():
                cause = step - 1
            case ev.Enqueued():
                queued_at[event.command.number] = step
            case ev.BulkEnqueued():
                first = event.command.number
                queued_at.update(dict.fromkeys(range(first, first + len(event.command.entities)), step))
            case ev.CommandApplied() | ev.CommandFolded() | ev.CommandDropped() if event.command.number:
                cause, current = queued_at.get(event.command.number, 0), step
            case ev.BatchGathered():
                cause, current = queued_at.get(event.at, 0), step
            case ev.BulkApplied():
                cause, current = queued_at.get(event.number, 0), step
            case ev.QueueSwept():
                cause, current = queued_at.get(1, 0), step
            case ev.BatchFolded():
                current = step
        event.cause = cause and step - cause
