"""All data of a world, and the few changes that can be made to it one entity at a time."""

from typing import TYPE_CHECKING, Literal

from .. import events as ev
from ..events.fields import Values
from ..events.ids import CHILD_OF, PARENT_VALUE, Id, Kind, Registry
from .index import SLOT, EntityIndex
from .objects import ObjectRecords
from .presence import PresenceSlots
from .row_store import Store
from .sparse import SparseSet
from .table import ROOT, Table

if TYPE_CHECKING:
    from ..ecs.recorder import Tracer

_SPARSE_STORES = {"": SparseSet, "objects": ObjectRecords, "presence": PresenceSlots}


class Storage:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.index = EntityIndex()
        self.tables: dict[int, Table] = {ROOT: Table(ROOT, (), registry)}
        self.sparse: dict[int, SparseSet] = {}
        self.children: dict[int, dict[int, None]] = {}  # of Parent only, as ordered sets
        self.tracer: Tracer | None = None
        self.traces_reads = False

    def copy(self) -> "Storage":
        twin = Storage(self.registry)
        twin.index = self.index.copy()
        twin.tables = {id_: table.copy() for id_, table in self.tables.items()}
        twin.sparse = {kind: sparse.copy() for kind, sparse in self.sparse.items()}
        twin.children = {parent: dict(children) for parent, children in self.children.items()}
        return twin

    # Reading

    def table_of(self, entity: int) -> Table:
        return self.tables[self.index.table_of[entity & SLOT]]

    def has(self, entity: int, id_: Id) -> bool:
        if id_[0] in self.sparse:
            return self.sparse[id_[0]].has(entity, id_)
        table = self.tables[self.index.table_of[entity & SLOT]]
        if not id_[1]:
            return id_[0] in table.kinds
        if id_[0] == CHILD_OF and table.has_parent:
            return id_[1] < 0 or self.parent_of(entity) == id_[1]
        return table.has(id_)

    def targets(self, entity: int, relationship: int) -> list[int]:
        if relationship in self.sparse:
            return list(self.sparse[relationship].targets.get(entity, ()))
        if relationship == CHILD_OF:
            return [parent] if (parent := self.parent_of(entity)) else []
        return self.table_of(entity).targets(relationship)

    def parent_of(self, entity: int) -> int:
        """The parent under either hierarchy, or 0."""
        table = self.table_of(entity)
        if table.has_parent:
            parent: int = table.cells[PARENT_VALUE][self.index.row_of[entity & SLOT]]
            return parent
        return table.targets(CHILD_OF)[0] if CHILD_OF in table.kinds else 0

    def place_of(self, entity: int, component: Kind) -> tuple[Store, int]:
        if component.sparse:
            sparse = self.sparse[component.index]
            return sparse, sparse.rows[entity]
        return self.table_of(entity), self.index.row_of[entity & SLOT]

    def read(self, entity: int, component: Kind) -> Values:
        store, row = self.place_of(entity, component)
        return {name: store.cells[field][row] for name, field in component.fields.items()}

    # Rows

    def create(self, name: str | None) -> int:
        entity = self.index.create()
        self.index.table_of[entity & SLOT] = ROOT
        self.index.row_of[entity & SLOT] = self.tables[ROOT].append(entity)
        if tracer := self.tracer:
            tracer.emit(ev.EntityCreated(tracer.site, entity, name))
        return entity

    def move(self, entity: int, source: Table, table: Table) -> None:
        """Append the entity to a table, then close the hole that it left."""
        source_row = self.index.row_of[entity & SLOT]
        tracer = self.tracer
        if tracer and tracer.watches.by_store:
            tracer.watches.settle(source, source_row, source.count - 1)
            tracer.watches.settle(table, table.count)
        row = self.copy_row(entity, source, source_row, table)
        if tracer:
            iterated = tracer.iterated == source.id
            tracer.emit(ev.RowMoved(tracer.site, entity, source.id, source_row, table.id, row, iterated))
            if tracer.watches.by_store:
                tracer.watches.refresh(table, row)
        self.close_hole(source, source_row, entity)

    def copy_row(self, entity: int, source: Table, source_row: int, table: Table) -> int:
        row = table.count
        if row == table.capacity:
            self.grow(table, row + 1)
        table.count = row + 1
        table.entity_cells[row] = entity
        shared = source.cells
        for field, cells in table.cells.items():
            cells[row] = shared[field][source_row] if field in shared else 0
        self.index.table_of[entity & SLOT] = table.id
        self.index.row_of[entity & SLOT] = row
        return row

    def close_hole(self, table: Table, row: int, left: int) -> None:
        if swapped := table.swap_remove(row):
            self.index.row_of[swapped & SLOT] = row
            if (tracer := self.tracer) and table.id != ROOT:
                behind = tracer.iterated == table.id and row <= tracer.cursor < table.count
                tracer.emit(ev.RowSwapped(tracer.site, table.id, swapped, table.count, row, left, behind))
                tracer.watches.refresh(table, row)

    def grow(self, table: Table, count: int) -> None:
        capacity = table.capacity_for(count)
        if (tracer := self.tracer) and table.capacity and table.id != ROOT:
            tracer.watches.settle_store(table)
            iterated = tracer.iterated == table.id
            tracer.emit(ev.TableGrown(tracer.site, table.id, table.capacity, capacity, iterated))
        table.reallocate(capacity)

    def destroy(self, entity: int, cascade_from: int = 0) -> None:
        table, row = self.table_of(entity), self.index.row_of[entity & SLOT]
        if tracer := self.tracer:
            tracer.watches.settle(table, row, table.count - 1)
        self.index.release(entity)
        if tracer:
            tracer.emit(ev.EntityDeleted(tracer.site, entity, table.id, row, cascade_from))
        self.close_hole(table, row, entity)

    def write(
        self, entity: int, component: Kind, values: Values, when: Literal["direct", "in-place", "merge"]
    ) -> None:
        store, row = self.place_of(entity, component)
        fields, cells = component.fields, store.cells
        if tracer := self.tracer:
            tracer.watches.settle(store, row)
            old = {name: cells[fields[name]][row] for name in values}
        for name, value in values.items():
            cells[fields[name]][row] = value
        if tracer and values:
            tracer.emit(ev.ValueSet(tracer.site, store.id, row, entity, component.index, old, values, when))
            tracer.watches.refresh(store, row)

    # Outside the tables

    def declare_sparse(self, kind: Kind) -> SparseSet:
        sparse = self.sparse[kind.index] = _SPARSE_STORES[kind.spec.store](kind)
        return sparse

    def sparse_insert(self, entity: int, id_: Id) -> int:
        """Return the target that an exclusive pair replaced, or 0."""
        sparse = self.sparse[id_[0]]
        replaced = sparse.targets.get(entity, (0,))[0] if sparse.kind.spec.exclusive else 0
        if tracer := self.tracer:
            tracer.watches.settle_store(sparse)
        sparse.insert(entity, id_[1])
        if tracer:
            row, walked = sparse.rows[entity], sparse.id in tracer.walks
            tracer.emit(ev.SparseInserted(tracer.site, entity, id_, replaced, row, walked))
            tracer.watches.refresh(sparse, row)
        return replaced

    def sparse_remove(self, entity: int, id_: Id) -> None:
        sparse = self.sparse[id_[0]]
        row = sparse.rows[entity]
        if tracer := self.tracer:
            tracer.watches.settle(sparse, row, sparse.count - 1)
        sparse.remove(entity, id_[1])
        if tracer:
            swapped = sparse.entity_cells[row] if row < sparse.count and entity not in sparse.rows else 0
            cursor = tracer.walks.get(sparse.id, -1)
            skipped = bool(swapped) and row <= cursor < sparse.count
            tracer.emit(ev.SparseRemoved(tracer.site, entity, id_, row, swapped, cursor >= 0, skipped))
            tracer.watches.refresh(sparse, row)

    def link(self, child: int, parent: int, previous: int) -> None:
        """Put the child last in its parent's list."""
        if previous:
            self._drop_child(child, previous)
        self.children.setdefault(parent, {})[child] = None
        if tracer := self.tracer:
            tracer.emit(ev.ChildLinked(tracer.site, child, parent, previous))

    def unlink(self, child: int, parent: int) -> None:
        self._drop_child(child, parent)
        if tracer := self.tracer:
            tracer.emit(ev.ChildUnlinked(tracer.site, child, parent))

    def _drop_child(self, child: int, parent: int) -> None:
        del self.children[parent][child]
        if not self.children[parent]:
            del self.children[parent]
