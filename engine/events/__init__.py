"""Everything the engine reports. Each event is emitted by the code that does the thing.

Entities, stores, systems and kinds appear as numbers; `trace.catalog` knows their names.
Saved files hold these by class name and field order: only ever add a field last, with a default.
"""

from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct

from .fields import Number, Values
from .ids import Id, KindSpec
from .terms import Term

Op: TypeAlias = Literal["add", "remove", "set", "clear", "delete"]
SyncCause: TypeAlias = Literal["annotation", "before-immediate", "after-immediate", "frame-end", "error"]
Fate: TypeAlias = Literal["folded", "cancelled", "redundant", "overwritten", "target-dead"]
DropCause: TypeAlias = Literal["entity-dead", "target-dead", "dies-with-target", "cycle"]
NO_SYSTEM = -1


class Data(Struct, array_like=True, gc=False):
    """Plain data that cannot form a cycle, so the garbage collector need not track it."""


class Command(Data):
    number: int
    op: Op
    entity: int
    id: Id
    values: Values | None
    written: bool  # a set whose value is already in the column, so only its add is left
    system: int
    site: int


class BulkCommand(Data):
    """One command for many entities. It takes as many numbers as it has entities."""

    number: int
    op: Op
    entities: np.ndarray
    id: Id
    values: dict[str, np.ndarray]
    written: np.ndarray  # for a set, a bool for each entity; otherwise empty
    system: int
    site: int


class StoreData(Data):
    id: int
    type: tuple[Id, ...]
    capacity: int
    entities: np.ndarray
    columns: tuple[np.ndarray, ...]


class Event(Data, tag=True, tag_field="event"):
    site: int  # the user's file and line, see tracer.split_site; 0 where there is none


# Declarations


class SourceRead(Event):
    """The only event that is no step. Files are numbered in the order of these."""

    name: str
    text: str


class KindDeclared(Event):
    spec: KindSpec


class SystemDeclared(Event):
    system: int
    name: str
    query: str
    phase: str
    immediate: bool
    last_line: int
    terms: tuple[Term, ...]


class Snapshot(Event):
    """The world as it was when the recording began."""

    frame: int
    kinds: tuple[KindSpec, ...]
    systems: tuple[SystemDeclared, ...]
    generations: np.ndarray
    free: tuple[int, ...]
    names: dict[int, str]
    tables: tuple[StoreData, ...]
    sparse: tuple[StoreData, ...]
    sparse_targets: dict[int, dict[int, tuple[int, ...]]]
    children: dict[int, tuple[int, ...]]


# The pipeline


class FrameStarted(Event):
    frame: int
    dt: float


class FrameEnded(Event):
    frame: int


class SystemStarted(Event):
    system: int
    tables: int
    filled: int  # of those tables
    woken: bool  # it was skipped earlier in this frame


class SystemSkipped(Event):
    system: int
    why: Literal["inactive", "no-rows"]
    tables: int


class CallbackStarted(Event):
    system: int
    table: int
    start: int
    count: int
    pairs: tuple[Id, ...]  # what the (R, *) terms matched
    checked: tuple[Id, ...]  # the ids that had to be checked entity by entity


class RowReached(Event):
    table: int
    row: int
    entity: int
    again: bool  # this system already met the entity in another table


class StaleRowReached(Event):
    table: int
    row: int
    entity: int
    count: int
    reallocated: bool


class QueryDisturbed(Event):
    """A loop over the entities of world.query() has changed the rows that it was still walking."""

    table: int
    entity: int  # the row's entity at which that happened


class SyncPoint(Event):
    cause: SyncCause
    commands: int
    writer: int = NO_SYSTEM
    id: Id | None = None
    reader: int = NO_SYSTEM


class Failed(Event):
    message: str


class Edited(Event):
    """A viewer's what-if edit, whose effects follow."""

    edit: str


class EditRefused(Event):
    edit: str
    problem: str


# Values


class CellWritten(Event):
    store: int
    row: int
    entity: int
    component: int
    field: str
    old: Number
    new: Number
    lost: Literal["stale", "reallocated"] | None


class ColumnWritten(Event):
    store: int
    component: int
    field: str
    rows: np.ndarray  # rising, no repeats
    old: np.ndarray
    new: np.ndarray
    stale: int  # how many of the rows lie past the table's end
    reallocated: bool


class ValueSet(Event):
    store: int
    row: int
    entity: int
    component: int
    old: Values
    new: Values
    when: Literal["direct", "in-place", "merge"]


class Missed(Event):
    verb: Literal["has", "get"]
    entity: int
    id: Id
    queued: bool


# Reads and walks, only in a world that uses ecstep.stores


class ValueRead(Event):
    store: int
    row: int
    entity: int
    component: int
    field: str
    value: Number


class ColumnRead(Event):
    store: int
    component: int
    field: str
    rows: np.ndarray  # rising, no repeats


class WalkStarted(Event):
    store: int
    start: int
    count: int
    part: int
    parts: int


class SlotVisited(Event):
    store: int
    row: int
    entity: int
    appended: bool  # since the walk began


class MemberTested(Event):
    store: int
    entity: int
    row: int  # -1 if it is no member


class MembersTested(Event):
    store: int
    entities: np.ndarray


# Storage


class EntityCreated(Event):
    entity: int
    name: str | None


class EntitiesSpawned(Event):
    table: int
    row: int
    count: int


class EntityDeleted(Event):
    entity: int
    table: int
    row: int
    cascade_from: int


class EntitiesDeleted(Event):
    entities: np.ndarray
    cascade_from: int


class TableCreated(Event):
    table: int
    type: tuple[Id, ...]
    notified: tuple[str, ...]
    woke: tuple[str, ...]
    in_batch: bool


class TableGrown(Event):
    table: int
    old: int
    new: int
    iterated: bool


class TableDeleted(Event):
    table: int
    target: int


class RowMoved(Event):
    entity: int
    source: int
    source_row: int
    table: int
    row: int
    iterated: bool


class RowsMoved(Event):
    entities: np.ndarray
    tables: np.ndarray  # one destination for each entity
    deleted_target: int


class RowSwapped(Event):
    table: int
    entity: int
    source_row: int
    row: int
    left: int
    behind_cursor: bool


class SparseInserted(Event):
    entity: int
    id: Id
    replaced: int
    row: int = 0
    walked: bool = False  # a loop over this store is under way


class SparseRemoved(Event):
    entity: int
    id: Id
    row: int = 0
    swapped: int = 0  # the entity that fills the row
    walked: bool = False
    behind_cursor: bool = False


class ChildLinked(Event):
    child: int
    parent: int
    previous: int


class ChildrenLinked(Event):
    children: np.ndarray
    parents: np.ndarray


class ChildUnlinked(Event):
    child: int
    parent: int


# Commands


class Enqueued(Event):
    command: Command


class BulkEnqueued(Event):
    command: BulkCommand


class BulkUnpacked(Event):
    commands: int


class BulkApplied(Event):
    number: int
    op: Op
    id: Id
    count: int
    dead: int


class QueueSwept(Event):
    """A long queue in which no command is dropped or undone is merged in one pass."""

    commands: int
    entities: int


class BatchGathered(Event):
    entity: int
    at: int  # the command whose turn it is
    members: tuple[int, ...]
    resumed: bool  # it is the rest of a batch that was cut
    cut_at: int  # the command before which it stops, because that brings back what it removes; or 0


class BatchFolded(Event):
    entity: int
    source: int
    table: int
    fates: tuple[tuple[int, Fate, int], ...]  # command, its fate, the command that decided it


class CommandApplied(Event):
    command: Command
    idle: bool


class CommandFolded(Event):
    command: Command
    fate: Fate
    by: int


class CommandDropped(Event):
    command: Command
    why: DropCause
