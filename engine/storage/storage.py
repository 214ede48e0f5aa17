"""All data of a world, and the few changes that can be made to it one entity at a time."""

from .. import events as ev
from ..events import ROOT
from ..events.fields import Values
from ..events.ids import Id, IdPattern, Kind
from ..events.registry import Registry
from .index import EntityIndex
from .listener import Listener
from .objects import ObjectRecords
from .presence import PresenceSlots
from .row_store import Store
from .sparse import SparseSet
from .table import Table

_SPARSE_STORES = {"": SparseSet, "objects": ObjectRecords, "presence": PresenceSlots}


class Storage:
    def __init__(self, registry: Registry, index: EntityIndex) -> None:
        self.registry = registry
        self.index = index
        self.tables: dict[int, Table] = {ROOT: Table(ROOT, (), registry)}
        self.sparse: dict[int, SparseSet] = {}
        self.children: dict[int, dict[int, None]] = {}  # of Parent only, as ordered sets
        self.listener: Listener | None = None

    def copy(self) -> "Storage":
        twin = Storage(self.registry, self.index.copy())
        twin.tables = {id_: table.copy() for id_, table in self.tables.items()}
        twin.sparse = {kind: sparse.copy() for kind, sparse in self.sparse.items()}
        twin.children = {parent: dict(children) for parent, children in self.children.items()}
        return twin

    # Reading

    def store(self, number: int) -> Store | None:
        """Return a table or, for a negative number, a sparse set. Return None if it does not exist now."""
        return self.sparse.get(-number) if number < 0 else self.tables.get(number)

    def table_of(self, entity: int) -> Table:
        index = self.index
        return self.tables[index.table_of[entity & index.mask]]

    def row_of(self, entity: int) -> int:
        row: int = self.index.row_of[entity & self.index.mask]
        return row

    def has(self, entity: int, id_: IdPattern) -> bool:
        if id_[0] in self.sparse:
            return self.sparse[id_[0]].has(entity, id_)
        index = self.index
        table = self.tables[index.table_of[entity & index.mask]]
        if not id_[1]:
            return id_ in table.ids
        if table.has_parent and id_[0] == self.registry.child_of:
            return id_[1] < 0 or self.parent_of(entity) == id_[1]
        return table.has(id_)

    def ids_of(self, entity: int) -> frozenset[Id]:
        """Return its type and its sparse ids. A Parent also counts as the ChildOf pair that queries see."""
        table = self.table_of(entity)
        if not (self.sparse or table.has_parent):
            return table.ids
        others = [
            (kind, target)
            for kind, sparse in self.sparse.items()
            if entity in sparse.rows
            for target in sparse.targets.get(entity, (0,))
        ]
        if table.has_parent and self.registry.child_of >= 0 and (parent := self.parent_of(entity)):
            others.append((self.registry.child_of, parent))
        return table.ids.union(others) if others else table.ids

    def is_prefab(self, entity: int) -> bool:
        return self.index.is_alive(entity) and (self.registry.prefab, 0) in self.table_of(entity).ids

    def targets(self, entity: int, relationship: int) -> list[int]:
        if relationship in self.sparse:
            return list(self.sparse[relationship].targets.get(entity, ()))
        if relationship == self.registry.child_of:
            return [parent] if (parent := self.parent_of(entity)) else []
        return self.table_of(entity).targets(relationship)

    def parent_of(self, entity: int) -> int:
        """Return the parent under either hierarchy, or 0."""
        table = self.table_of(entity)
        if table.has_parent:
            parent: int = table.cells[self.registry.parent_value][self.row_of(entity)]
            return parent
        return table.targets(self.registry.child_of)[0] if table.in_hierarchy else 0

    def place_of(self, entity: int, id_: Id) -> tuple[Store, int]:
        """Return the store and the row that hold the entity's value of this id."""
        if sparse := self.sparse.get(id_[0]):
            return sparse, sparse.rows[entity]
        index = self.index
        key = entity & index.mask
        return self.tables[index.table_of[key]], index.row_of[key]

    def read(self, entity: int, id_: Id) -> Values:
        store, row = self.place_of(entity, id_)
        return {name: store.cells[field][row] for name, field in self.registry.fields_of(id_).items()}

    # Rows

    def insert(self, entity: int, name: str | None, original: int = 0) -> None:
        """Give a new entity, which the index has admitted, its row in the root table."""
        index = self.index
        index.table_of[entity & index.mask] = ROOT
        index.row_of[entity & index.mask] = self.tables[ROOT].append(entity)
        if listener := self.listener:
            listener.emit(ev.EntityCreated(entity, name, original))

    def move(self, entity: int, source: Table, table: Table) -> int:
        """Append the entity to a table, then close the hole that it left. Return the move's step, or 0."""
        index, listener, step = self.index, self.listener, 0
        source_row = index.row_of[entity & index.mask]
        if listener and listener.watches.by_store:
            listener.watches.settle(source, source_row, source.count - 1)
            listener.watches.settle(table, table.count)
        row = self.copy_row(entity, source, source_row, table)
        if listener:
            iterated = listener.cursor.table == source.id
            listener.emit(ev.RowMoved(entity, source.id, source_row, table.id, row, iterated))
            step = listener.step
            if listener.watches.by_store:
                listener.watches.refresh(table, row)
        self.close_hole(source, source_row, entity)
        return step

    def copy_row(self, entity: int, source: Table, source_row: int, table: Table) -> int:
        row, index = table.count, self.index
        if table.capacity or not table.take_arrays_of(source):
            if row == table.capacity:
                self.grow(table, row + 1)
            table.entity_cells[row] = entity
            shared = source.cells
            for field, cells in table.cells.items():
                cells[row] = shared[field][source_row] if field in shared else 0
        table.count = row + 1
        key = entity & index.mask
        index.table_of[key] = table.id
        index.row_of[key] = row
        return row

    def close_hole(self, table: Table, row: int, left: int) -> None:
        if swapped := table.swap_remove(row):
            index = self.index
            index.row_of[swapped & index.mask] = row
            if (listener := self.listener) and table.id != ROOT:
                cursor = listener.cursor
                behind = cursor.table == table.id and row <= cursor.row < table.count
                listener.emit(ev.RowSwapped(table.id, swapped, table.count, row, left, behind, cause=1))
                if listener.watches.by_store:
                    listener.watches.refresh(table, row)

    def grow(self, table: Table, count: int) -> None:
        capacity = table.capacity_for(count)
        if (listener := self.listener) and table.capacity and table.id != ROOT:
            listener.watches.settle_store(table)
            listener.emit(
                ev.TableGrown(table.id, table.capacity, capacity, listener.cursor.table == table.id)
            )
        table.reallocate(capacity)

    def destroy(self, entity: int, cascade_from: int = 0) -> None:
        table, row = self.table_of(entity), self.row_of(entity)
        if listener := self.listener:
            listener.watches.settle(table, row, table.count - 1)
        self.index.release(entity)
        if listener:
            listener.emit(ev.EntityDeleted(entity, table.id, row, cascade_from))
            listener.deaths.note(entity, cascade_from)
        self.close_hole(table, row, entity)

    def write(self, entity: int, id_: Id, values: Values, when: ev.When, base: int = 0) -> None:
        store, row = self.place_of(entity, id_)
        fields, cells, listener = self.registry.fields_of(id_), store.cells, self.listener
        if not listener:
            for name, value in values.items():
                cells[fields[name]][row] = value
            return
        is_watched, old = store.id in listener.watches.by_store, {}
        if is_watched:
            listener.watches.settle(store, row)
        for name, value in values.items():
            column = cells[fields[name]]
            old[name], column[row] = column[row], value
        if values:
            listener.emit(ev.ValueSet(store.id, row, entity, id_, old, values, when, base))
        if is_watched:
            listener.watches.refresh(store, row)

    # Outside the tables

    def declare_sparse(self, kind: Kind) -> SparseSet:
        sparse = self.sparse[kind.index] = _SPARSE_STORES[kind.spec.store](kind)
        return sparse

    def sparse_insert(self, entity: int, id_: Id) -> int:
        """Return the target that an exclusive pair replaced, or 0."""
        sparse = self.sparse[id_[0]]
        replaced = sparse.targets.get(entity, (0,))[0] if sparse.kind.spec.exclusive else 0
        if listener := self.listener:
            listener.watches.settle_store(sparse)
        sparse.insert(entity, id_[1])
        if listener:
            row, walked = sparse.rows[entity], sparse.id in listener.cursor.walks
            listener.emit(ev.SparseInserted(entity, id_, replaced, row, walked))
            listener.watches.refresh(sparse, row)
        return replaced

    def sparse_remove(self, entity: int, id_: Id) -> None:
        sparse = self.sparse[id_[0]]
        row = sparse.rows[entity]
        if listener := self.listener:
            listener.watches.settle(sparse, row, sparse.count - 1)
        sparse.remove(entity, id_[1])
        if listener:
            swapped = sparse.entity_cells[row] if row < sparse.count and entity not in sparse.rows else 0
            slot = listener.cursor.walks.get(sparse.id, -1)
            skipped = bool(swapped) and row <= slot < sparse.count
            listener.emit(ev.SparseRemoved(entity, id_, row, swapped, slot >= 0, skipped))
            listener.watches.refresh(sparse, row)

    def link(self, child: int, parent: int, previous: int) -> None:
        """Put the child last in its parent's list."""
        if previous:
            self._drop_child(child, previous)
        self.children.setdefault(parent, {})[child] = None
        if listener := self.listener:
            listener.emit(ev.ChildLinked(child, parent, previous))

    def unlink(self, child: int, parent: int) -> None:
        self._drop_child(child, parent)
        if listener := self.listener:
            listener.emit(ev.ChildUnlinked(child, parent))

    def _drop_child(self, child: int, parent: int) -> None:
        del self.children[parent][child]
        if not self.children[parent]:
            del self.children[parent]
