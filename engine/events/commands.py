"""Commands, and the events that queue and merge them."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from .base import Count, Data, Entities, Entity, Event, Site, SystemOrNone, TableNumber
from .fields import Values
from .ids import IdPattern

Op: TypeAlias = Literal["add", "remove", "set", "clear", "delete"]
Fate: TypeAlias = Literal["folded", "cancelled", "redundant", "overwritten", "target-dead"]
DropReason: TypeAlias = Literal["entity-dead", "target-dead", "dies-with-target", "cycle"]


class Command(Data):
    number: Count  # from 1 in each queue; 0 for one that was refused before it was queued
    op: Op
    entity: Entity
    id: IdPattern
    system: SystemOrNone
    site: Site = 0
    values: Values | None = None
    written: bool = False  # a set whose value is already in the column, so only its add is left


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


def last_number(entries: Sequence[Command | BulkCommand]) -> int:
    """Return the number of the last command that these entries of a queue stand for, or 0."""
    if not entries:
        return 0
    last = entries[-1]
    return last.number if isinstance(last, Command) else last.number + len(last.entities) - 1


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
        )
        for row, entity in enumerate(entry.entities.tolist())
    ]


class Enqueued(Event):
    command: Command


class BulkEnqueued(Event):
    command: BulkCommand


class BulkUnpacked(Event):
    """Every bulk command in the queue is replaced by its single commands."""

    commands: Count


class BulkApplied(Event):
    number: Count
    op: Op
    id: IdPattern
    count: Count
    dead: Count = 0


class QueueSwept(Event):
    """The next `commands` entries of a long queue have their turn together."""

    commands: Count
    entities: Count  # those whose batch or delete is among them


class BatchGathered(Event):
    entity: Entity
    at: Count  # the command whose turn it is
    members: tuple[Count, ...]
    resumed: bool = False  # it is the rest of a batch that was cut
    cut_at: Count = 0  # the command before which it stops, because that brings back what it removes


class BatchFolded(Event):
    entity: Entity
    source: TableNumber
    table: TableNumber
    fates: tuple[tuple[int, Fate, int], ...]  # a command, its fate, and the command that decided it


class CommandApplied(Event):
    command: Command
    idle: bool = False  # it changes nothing


class CommandFolded(Event):
    command: Command
    fate: Fate
    by: Count


class CommandDropped(Event):
    command: Command
    why: DropReason
