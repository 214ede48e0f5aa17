"""Commands, and the events that queue and merge them."""

from typing import Literal, TypeAlias

import numpy as np

from .about import About, Before, Touched
from .base import Count, Data, Entities, Entity, Event, Site, SystemOrNone, TableNumber, Worker
from .fields import Values
from .ids import NO_ID, IdPattern

Op: TypeAlias = Literal["add", "remove", "set", "clear", "delete", "modified", "emit", "other"]
# These are part of no batch, and ecstep expects no change of them. The first two only run observers.
ANNOUNCEMENTS = ("modified", "emit", "other")
Fate: TypeAlias = Literal["folded", "cancelled", "redundant", "overwritten", "target-dead"]
DropReason: TypeAlias = Literal["entity-dead", "target-dead", "dies-with-target", "cycle"]


class Command(Data):
    number: Count  # from 1, through all queues of one merge; 0 for one that was refused before it was queued
    op: Op
    entity: Entity
    id: IdPattern
    system: SystemOrNone
    site: Site = 0
    values: Values | None = None
    written: bool = False  # a set whose value is already in the column, so only its add is left
    worker: Worker = 0  # with `round`, the queue that it is in: see QueueStarted
    round: Count = 0
    event: str = ""  # the custom event of an emit, or the words for an "other", such as "toggle off"
    rivals: tuple[SystemOrNone, ...] = ()  # for an inferred effect, other systems that may be behind it
    adds: bool = False  # an inferred set is known to give the entity an id that it lacked


class BulkCommand(Data):
    """One command for many entities. It takes as many numbers as it has entities."""

    number: Count
    op: Op
    entities: Entities
    id: IdPattern
    system: SystemOrNone
    site: Site
    values: dict[str, np.ndarray]  # for each field, one value for all or one for each entity
    written: np.ndarray  # for a set, a bool for each entity; otherwise empty
    worker: Worker = 0
    round: Count = 0
    adds: bool = False  # as in Command


def size_of(entry: Command | BulkCommand) -> int:
    return 1 if isinstance(entry, Command) else len(entry.entities)


def unpack(entry: Command | BulkCommand) -> list[Command]:
    """Return the single commands that an entry of a queue stands for."""
    if isinstance(entry, Command):
        return [entry]
    count, is_set = len(entry.entities), entry.op == "set"
    columns = {name: np.broadcast_to(value, count).tolist() for name, value in entry.values.items()}
    return [
        Command(
            entry.number + row,
            entry.op,
            entity,
            entry.id,
            entry.system,
            entry.site,
            {name: column[row] for name, column in columns.items()} if is_set else None,
            is_set and bool(entry.written[row]),
            entry.worker,
            entry.round,
            adds=entry.adds,
        )
        for row, entity in enumerate(entry.entities.tolist())
    ]


def _touched_by_command(
    event: "Enqueued | BulkEnqueued | CommandApplied | CommandFolded | CommandDropped", before: Before
) -> Touched:
    command = event.command
    entities = (*filter(None, [command.entity]),) if isinstance(command, Command) else command.entities
    if command.id == NO_ID:
        return Touched(entities)
    return Touched(entities, (command.id,), (), [*before.fields_of(command.id).values()])


class Enqueued(Event):
    command: Command

    about = About("queues", tone="queue", breaks="enqueue")
    touched = _touched_by_command


class BulkEnqueued(Event):
    command: BulkCommand

    about = About("queues", tone="queue", breaks="enqueue")
    work = 5
    touched = _touched_by_command


class QueueStarted(Event):
    """The merge comes to a queue, where it has more than one.

    Round 0 is a worker's own queue. Each further round holds what observers queued during the one before.
    """

    commands: Count
    worker: Worker = 0
    round: Count = 0
    resumed: bool = False  # what observers queued has been merged in the middle of it

    about = About("tells", tone="sync", breaks="queue")


class BulkUnpacked(Event):
    """Every bulk command in the queue that is being merged is replaced by its single commands."""

    commands: Count

    about = About("tells", tone="sync", breaks=None)

    @property
    def work(self) -> int:
        return self.commands


class BulkApplied(Event):
    number: Count
    op: Op
    id: IdPattern
    count: Count
    dead: Count = 0
    adds: bool = False  # as in Command

    about = About("leads", tone="sync", breaks=None)

    def breaks_on(self, name: str) -> bool:
        return name == "dropped command" and self.dead > 0

    def touched(self, before: Before) -> Touched:
        return Touched(ids=() if self.id == NO_ID else (self.id,))


class QueueSwept(Event):
    """The next `commands` entries of a long queue have their turn together."""

    commands: Count
    entities: Count  # those whose batch or delete is among them

    about = About("tells", tone="sync", breaks="batch")
    subjects = ()


class BatchGathered(Event):
    entity: Entity
    at: Count  # the command whose turn it is
    members: tuple[Count, ...]
    resumed: bool = False  # it is the rest of a batch that was cut
    cut_at: Count = 0  # the command before which it stops, because that brings back what it removes

    about = About("leads", tone="sync", breaks="batch")


class BatchFolded(Event):
    entity: Entity
    source: TableNumber
    table: TableNumber
    fates: tuple[tuple[int, Fate, int], ...]  # a command, its fate, and the command that decided it

    about = About("leads", tone="sync", breaks="folded batch")


class CommandApplied(Event):
    command: Command
    idle: bool = False  # it changes nothing

    about = About("leads", tone="sync", breaks=None)
    touched = _touched_by_command


class CommandFolded(Event):
    command: Command
    fate: Fate
    by: Count

    about = About("leads", tone="sync", breaks=None)
    touched = _touched_by_command


class CommandDropped(Event):
    command: Command
    why: DropReason

    about = About("leads", tone="danger", breaks="dropped command")
    touched = _touched_by_command
