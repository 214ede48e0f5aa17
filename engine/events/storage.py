"""Events that change where entities are: in tables, in sparse sets and in children lists."""

import numpy as np

from .about import About, Before, SomeEntities, Touched
from .base import ROOT, Count, Entities, Entity, Event, TableNumber
from .fields import Array
from .ids import Id

DELETED = -1  # as a destination in RowsMoved


class EntityCreated(Event):
    """The entity is appended to the root table."""

    entity: Entity
    name: str | None = None
    original: Entity = 0  # the child of a prefab that it is a copy of
    stray: bool = False  # the running system did it, and it is not known in which callback

    about = About("places rows", tone="storage", breaks="new entity")

    @property
    def created(self) -> SomeEntities:
        return (self.entity,)

    def touched(self, before: Before) -> Touched:
        return Touched((self.entity,), stores=(ROOT,))


class EntitiesSpawned(Event):
    table: TableNumber
    row: Count
    entities: Entities
    stray: bool = False  # as in EntityCreated

    about = About("changes ids", tone="storage", breaks="new entity")

    @property
    def count(self) -> int:
        return len(self.entities)

    @property
    def work(self) -> int:
        return 10 + self.count // 100

    @property
    def created(self) -> SomeEntities:
        return self.entities

    def touched(self, before: Before) -> Touched:
        return Touched(self.entities, before.type_of(self.table), (self.table,))


class EntityDeleted(Event):
    entity: Entity
    table: TableNumber
    row: Count
    cascade_from: Entity = 0

    about = About("changes ids", tone="storage", breaks="deleted entity")

    @property
    def deleted(self) -> SomeEntities:
        return (self.entity,)

    def touched(self, before: Before) -> Touched:
        return Touched((self.entity,), before.type_of(self.table), (self.table,))


class EntitiesDeleted(Event):
    entities: Entities
    cascade_from: Entity = 0

    about = About("changes ids", tone="storage", breaks="deleted entity")

    @property
    def work(self) -> int:
        return 30 + len(self.entities) // 10

    @property
    def deleted(self) -> SomeEntities:
        return self.entities

    def touched(self, before: Before) -> Touched:
        return _touched_by_moves(self.entities, np.full(len(self.entities), DELETED), before)


class TableCreated(Event):
    table: Count
    type: tuple[Id, ...]
    notified: tuple[str, ...] = ()  # the queries that match it
    woke: tuple[str, ...] = ()  # those of them that had no table before
    in_batch: bool = False

    about = About("changes tables", tone="storage", breaks="new table")
    work = 5


class TableGrown(Event):
    table: TableNumber
    old: Count
    new: Count
    iterated: bool = False

    about = About("changes tables", tone="storage", breaks="grown table")


class TableDeleted(Event):
    table: TableNumber
    target: Entity

    about = About("changes tables", tone="storage", breaks="deleted table")


class RowMoved(Event):
    """Unless the row that it leaves was the last or in the root table, a RowSwapped must come next."""

    entity: Entity
    source: TableNumber
    source_row: Count
    table: TableNumber
    row: Count
    iterated: bool = False

    about = About("changes ids", tone="storage", breaks="move")

    def touched(self, before: Before) -> Touched:
        ids = sorted(_difference(self.source, self.table, before))
        return Touched((self.entity,), ids, (self.source, self.table))


class RowsMoved(Event):
    """The entities move in this order, and each hole is filled at once."""

    entities: Entities
    tables: np.ndarray  # one destination for each entity, or DELETED
    deleted_target: Entity = 0

    about = About("changes ids", tone="storage", breaks="move")

    @property
    def work(self) -> int:
        return 30 * len(np.unique(self.tables)) + len(self.entities) // 30

    @property
    def deleted(self) -> SomeEntities:
        deleted: Array = self.entities[self.tables == DELETED]
        return deleted

    def breaks_on(self, name: str) -> bool:
        if name == "deleted entity":
            return len(self.deleted) > 0
        return name == "move" and len(self.deleted) < len(self.entities)

    def touched(self, before: Before) -> Touched:
        return _touched_by_moves(self.entities, self.tables, before)


class RowsReordered(Event):
    table: TableNumber
    entities: Entities  # all of the table's, in their new order

    about = About("places rows", tone="danger", breaks="unexplained change")
    work = 5


class RowSwapped(Event):
    table: TableNumber
    entity: Entity
    source_row: Count
    row: Count
    left: Entity
    behind_cursor: bool = False

    about = About("places rows", tone="storage", breaks="swap")


class SparseInserted(Event):
    entity: Entity
    id: Id
    replaced: Entity = 0
    row: Count = 0
    walked: bool = False  # a loop over this store is under way

    about = About("changes ids", tone="storage", breaks=None)

    def touched(self, before: Before) -> Touched:
        return Touched((self.entity,), (self.id,), (-self.id[0],))


class SparseRemoved(Event):
    entity: Entity
    id: Id
    row: Count = 0
    swapped: Entity = 0  # the entity that fills the row
    walked: bool = False
    behind_cursor: bool = False

    about = About("changes ids", tone="storage", breaks=None)

    def touched(self, before: Before) -> Touched:
        return Touched((self.entity,), (self.id,), (-self.id[0],))


class ChildLinked(Event):
    child: Entity
    parent: Entity
    previous: Entity = 0

    about = About("places rows", tone="storage", breaks=None)

    @property
    def subjects(self) -> SomeEntities:
        return (self.child,)


class ChildrenLinked(Event):
    children: Entities
    parents: Entities

    about = About("places rows", tone="storage", breaks=None)

    @property
    def work(self) -> int:
        return len(self.children) // 5

    @property
    def subjects(self) -> SomeEntities:
        return self.children


class ChildUnlinked(Event):
    child: Entity
    parent: Entity

    about = About("places rows", tone="storage", breaks=None)

    @property
    def subjects(self) -> SomeEntities:
        return (self.child,)


def _difference(source: int, table: int, before: Before) -> set[Id]:
    return set(before.type_of(source)).symmetric_difference(before.type_of(table))


def _touched_by_moves(entities: Array, tables: Array, before: Before) -> Touched:
    packed = tables.astype(np.int64) << 32 | before.tables_of(entities)
    routes = [divmod(route, 1 << 32) for route in np.unique(packed).tolist()]
    ids = {id_ for table, source in routes for id_ in _difference(source, table, before)}
    return Touched(entities, sorted(ids), sorted({one for route in routes for one in route} - {DELETED}))
