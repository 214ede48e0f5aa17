"""Events of a frame: its systems, their callbacks and rows, and its sync points."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from .about import About, Before, Touched
from .base import NO_SYSTEM, Count, Data, Entity, Event, SystemNumber, SystemOrNone, TableNumber, Workers
from .ids import Id, IdPattern

SyncReason: TypeAlias = Literal[
    "annotation", "before-immediate", "after-immediate", "threads", "edit", "frame-end", "error",
    "ordering", "requested", "phase-end", "unrecorded",
]  # fmt: skip
# The time that something took, without the recorder's share. None where it was not measured.
Took: TypeAlias = Annotated[float, Meta(ge=0, le=1e12)] | None


class ThreadsSet(Event):
    threads: Workers

    about = About("tells", tone="declare", breaks=None)


class FrameStarted(Event):
    frame: Count
    dt: float = 1.0
    disabled: tuple[SystemNumber, ...] = ()  # the systems and observers that are switched off as it starts
    seconds: Took = None  # of all its systems and merges, also those that have no step

    about = About("opens", tone="frame", breaks=None)


class FrameEnded(Event):
    frame: Count

    about = About("tells", tone="frame", breaks=None)


class SystemStarted(Event):
    system: SystemNumber
    tables: Count  # that its query matches
    filled: Count  # those of them that have rows
    woken: bool = False  # it was skipped earlier in this frame
    workers: Workers = 1  # among which its rows are shared
    dt: float | None = None  # under a timer, the seconds since it was last due
    seconds: Took = None  # of the slowest worker
    is_matched: bool = False  # its visits were not seen, and are inferred from its query
    repeat: Count = 0  # how often its phase has already run in this frame
    resumed: bool = False  # it goes on after phases that it has run itself
    error: str = ""  # that it will end with
    depth: Count = 0  # within how many other phases its own runs

    about = About("opens", tone="system", breaks=None)


class SystemSkipped(Event):
    system: SystemNumber
    # "singleton" is for any fixed source, and "phase" says that its phase has no run in this frame
    why: Literal["inactive", "no-rows", "singleton", "timer", "condition", "parameter", "phase"]
    tables: Count = 0
    # Under a timer: the seconds of its interval, or the frames of its rate, that have passed.
    waited: float | None = 0  # None if the timer is not running
    seconds: Took = None  # to find that it has no rows
    reason: str = ""  # the condition that was false, or what was wrong with the parameter
    repeat: Count = 0  # how often its phase has already run in this frame
    depth: Count = 0  # within how many other phases its own runs

    about = About("opens", tone="system", breaks="skipped system")


class SharedField(Data):
    """A term that a callback has found on another entity than its rows."""

    term: Count
    id: Id
    source: Entity


class CallbackStarted(Event):
    system: SystemNumber
    table: TableNumber
    start: Count
    count: Count
    pairs: tuple[Id, ...] = ()  # what the (R, *) terms matched
    checked: tuple[IdPattern, ...] = ()  # the ids that had to be checked entity by entity
    shared: tuple[SharedField, ...] = ()
    depth: Count | None = None  # under `cascade`, how many ancestors its rows have
    is_matched: bool = False  # the visit was not seen, and is inferred from the query
    query: Count = 0  # which of the system's `queries` has these rows

    about = About("looks", tone="system", breaks="callback")

    def touched(self, before: Before) -> Touched:
        return Touched(ids=self.pairs, stores=(self.table,))


class RowReached(Event):
    table: TableNumber
    row: Count
    entity: Entity
    again: bool = False  # this system already met the entity in another table

    about = About("looks", tone="system", breaks=None)


class StaleRowReached(Event):
    table: TableNumber
    row: Count
    entity: Entity
    count: Count
    reallocated: bool = False

    about = About("surprises", tone="danger", breaks="stale row")


class QueryDisturbed(Event):
    """A loop over the entities of world.query() has changed the rows that it was still walking."""

    table: TableNumber
    entity: Entity  # the one at which that happened, or in a loop over row numbers, at which it shows

    about = About("surprises", tone="danger", breaks=None)


class SyncPoint(Event):
    why: SyncReason
    commands: Count
    writer: SystemOrNone = NO_SYSTEM
    id: IdPattern | None = None
    reader: SystemOrNone = NO_SYSTEM
    seconds: Took = None  # of the merge, with its observers
    is_unfinished: bool = False  # the program ends inside it
    is_interrupted: bool = False  # by another phase, so not all that it changes is listed as commands
    depth: Count = 0  # within how many other phases its own runs

    about = About("opens", tone="sync", breaks="sync point")


class Failed(Event):
    message: str

    about = About("tells", tone="danger", breaks=None)


class Edited(Event):
    """A viewer's what-if edit, whose effects follow."""

    edit: str

    about = About("tells", tone="queue", breaks=None)


class SystemMoved(Event):
    """A what-if edit gives a system another place in the frame."""

    system: SystemNumber
    phase: str
    order: tuple[SystemNumber, ...]  # of all systems so far

    about = About("declares", tone="declare", breaks=None)


class EditRefused(Event):
    edit: str
    problem: str

    about = About("tells", tone="danger", breaks=None)
