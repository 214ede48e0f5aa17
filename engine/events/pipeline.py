"""Events of a frame: its systems, their callbacks and rows, and its sync points."""

from typing import Literal, TypeAlias

from .base import NO_SYSTEM, Count, Data, Entity, Event, SystemNumber, SystemOrNone, TableNumber, Workers
from .ids import Id, IdPattern

SyncReason: TypeAlias = Literal[
    "annotation", "before-immediate", "after-immediate", "threads", "frame-end", "error", "unrecorded"
]


class ThreadsSet(Event):
    threads: Workers


class FrameStarted(Event):
    frame: Count
    dt: float = 1.0
    disabled: tuple[SystemNumber, ...] = ()  # the systems and observers that are switched off as it starts


class FrameEnded(Event):
    frame: Count


class SystemStarted(Event):
    system: SystemNumber
    tables: Count  # that its query matches
    filled: Count  # those of them that have rows
    woken: bool = False  # it was skipped earlier in this frame
    workers: Workers = 1  # among which its rows are shared
    dt: float | None = None  # under a timer, the seconds since it was last due


class SystemSkipped(Event):
    system: SystemNumber
    why: Literal["inactive", "no-rows", "singleton", "timer"]  # "singleton" is for any fixed source
    tables: Count = 0
    waited: float = (
        0  # under a timer: the seconds of its interval, or the frames of its rate, that have passed
    )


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


class RowReached(Event):
    table: TableNumber
    row: Count
    entity: Entity
    again: bool = False  # this system already met the entity in another table


class StaleRowReached(Event):
    table: TableNumber
    row: Count
    entity: Entity
    count: Count
    reallocated: bool = False


class QueryDisturbed(Event):
    """A loop over the entities of world.query() has changed the rows that it was still walking."""

    table: TableNumber
    entity: Entity  # the one at which that happened, or in a loop over row numbers, at which it shows


class SyncPoint(Event):
    why: SyncReason
    commands: Count
    writer: SystemOrNone = NO_SYSTEM
    id: IdPattern | None = None
    reader: SystemOrNone = NO_SYSTEM


class Failed(Event):
    message: str


class Edited(Event):
    """A viewer's what-if edit, whose effects follow."""

    edit: str


class EditRefused(Event):
    edit: str
    problem: str
