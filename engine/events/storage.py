"""Events that change where entities are: in tables, in sparse sets and in children lists."""

import numpy as np

from .base import Count, Entities, Entity, Event, TableNumber
from .ids import Id

DELETED = -1  # as a destination in RowsMoved


class EntityCreated(Event):
    """The entity is appended to the root table."""

    entity: Entity
    name: str | None = None
    original: Entity = 0  # the child of a prefab that it is a copy of
    stray: bool = False  # the running system did it, and it is not known in which callback


class EntitiesSpawned(Event):
    table: TableNumber
    row: Count
    entities: Entities
    stray: bool = False  # as in EntityCreated

    @property
    def count(self) -> int:
        return len(self.entities)


class EntityDeleted(Event):
    entity: Entity
    table: TableNumber
    row: Count
    cascade_from: Entity = 0


class EntitiesDeleted(Event):
    entities: Entities
    cascade_from: Entity = 0


class TableCreated(Event):
    table: Count
    type: tuple[Id, ...]
    notified: tuple[str, ...] = ()  # the queries that match it
    woke: tuple[str, ...] = ()  # those of them that had no table before
    in_batch: bool = False


class TableGrown(Event):
    table: TableNumber
    old: Count
    new: Count
    iterated: bool = False


class TableDeleted(Event):
    table: TableNumber
    target: Entity


class RowMoved(Event):
    """Unless the row that it leaves was the last or in the root table, a RowSwapped must come next."""

    entity: Entity
    source: TableNumber
    source_row: Count
    table: TableNumber
    row: Count
    iterated: bool = False


class RowsMoved(Event):
    """The entities move in this order, and each hole is filled at once."""

    entities: Entities
    tables: np.ndarray  # one destination for each entity, or DELETED
    deleted_target: Entity = 0


class RowsReordered(Event):
    table: TableNumber
    entities: Entities  # all of the table's, in their new order


class RowSwapped(Event):
    table: TableNumber
    entity: Entity
    source_row: Count
    row: Count
    left: Entity
    behind_cursor: bool = False


class SparseInserted(Event):
    entity: Entity
    id: Id
    replaced: Entity = 0
    row: Count = 0
    walked: bool = False  # a loop over this store is under way


class SparseRemoved(Event):
    entity: Entity
    id: Id
    row: Count = 0
    swapped: Entity = 0  # the entity that fills the row
    walked: bool = False
    behind_cursor: bool = False


class ChildLinked(Event):
    child: Entity
    parent: Entity
    previous: Entity = 0


class ChildrenLinked(Event):
    children: Entities
    parents: Entities


class ChildUnlinked(Event):
    child: Entity
    parent: Entity
