"""Every change that the vectorised path makes to the storage. The entities must be distinct and alive."""

from collections.abc import Callable, Iterable, Set

import numpy as np

from ....events import DELETED, BulkCommand, Command
from ....events.fields import Array
from ....events.ids import ChildOf, Id, IdPattern, Parent, ParentDepth
from ....storage import bulk
from ....storage.allocator import Allocator
from ....storage.inheritance import base_with
from ....storage.operations import Operations
from ....storage.row_order import groups
from ....storage.table import Table

_HALF = 32  # two small numbers share one key, for grouping by both


class BulkOperations:
    def __init__(self, plain: Operations) -> None:
        self.graph = plain.graph
        self.storage = plain.storage
        self.hierarchy = plain.hierarchy

    def fold(self, table: Table, batch: Iterable[Command | BulkCommand]) -> Table:
        for command in batch:
            if command.op == "delete":
                break
            table = self.graph.after(table, command.op, command.id)
        return table

    def destinations(self, entities: Array, keys: Array, lead: Callable[[Table, int], Table]) -> Array:
        """Call `lead` once for each table and key, in the order in which the plain path would meet them."""
        tables = self.storage.index.tables_of(entities)
        for both, picks in groups(keys.astype(np.int64) << _HALF | tables):
            key, table = divmod(both, 1 << _HALF)
            tables[picks] = lead(self.storage.tables[table], key).id
        return tables

    def spawn(self, index: Allocator, table: Table, count: int) -> Array | range:
        spawned = bulk.spawn(self.storage, table, count, index.create_many)
        if table.has_base and count:
            self._take_values(table.entities[table.count - count : table.count], table, table.type)
        return spawned

    def move(self, entities: Array, destinations: Array) -> None:
        """A destination may be DELETED, for an entity that nothing outside its row refers to."""
        sources = self.storage.index.tables_of(entities) if self.graph.bases else None
        bulk.move(self.storage, entities, destinations)
        if sources is not None:
            stay = (destinations != DELETED) & self.storage.index.are_alive(entities)
            for both, picks in groups(sources[stay].astype(np.int64) << _HALF | destinations[stay]):
                source, table = (self.storage.tables[one] for one in divmod(both, 1 << _HALF))
                self._take_new_values(entities[stay][picks], source, table)

    def move_place(self, place: bulk.Place, entities: Array, table: Table) -> None:
        bulk.move_place(self.storage, place, entities, table)
        self._take_new_values(entities, place.table, table)

    def _take_new_values(self, entities: Array, source: Table, table: Table) -> None:
        if table.has_base:
            self._take_values(entities, table, [id_ for id_ in table.type if id_ not in source.ids])

    def _take_values(self, entities: Array, table: Table, ids: Iterable[Id]) -> None:
        """Give these rows of one table the values that their bases have."""
        for id_ in ids:
            if (fields := self.storage.registry.fields_of(id_)) and (
                base := base_with(self.storage, table.pairs, id_)
            ):
                read = self.storage.read(base, id_)
                values = {name: np.array(value, fields[name].dtype) for name, value in read.items()}
                bulk.write(self.storage, entities, id_, values, base)

    def reset_overrides(self, entities: Array, id_: Id) -> None:
        """A queued remove brings back the base's value at once."""
        for number, picks in groups(self.storage.index.tables_of(entities)):
            if id_ in (table := self.storage.tables[number]).ids:
                self._take_values(entities[picks], table, [id_])

    def write(self, entities: Array, id_: Id, values: dict[str, Array], chosen: Array | None = None) -> None:
        """With `chosen`, write only where that mask is true."""
        if chosen is not None:
            entities = entities[chosen]
            values = {name: value[chosen] if value.ndim else value for name, value in values.items()}
        bulk.write(self.storage, entities, id_, values)

    def apply(self, op: str, entities: Array, id_: IdPattern, values: dict[str, Array]) -> None:
        alike = np.zeros(1, np.int64)
        self.move(
            entities, self.destinations(entities, alike, lambda table, _: self.graph.after(table, op, id_))
        )
        if values:
            self.write(entities, id_, values)

    def write_in_place(self, entities: Array, id_: Id, values: dict[str, Array], *waiting: Set[int]) -> Array:
        """Write a queued set at once where the entity has the id and is not `waiting`. Return that mask."""
        written = np.zeros(len(entities), bool)
        for table, picks in groups(self.storage.index.tables_of(entities)):
            written[picks] = id_ in self.storage.tables[table].ids
        if written.any():
            for excepted in filter(None, waiting):
                written &= np.array([entity not in excepted for entity in entities.tolist()])
            self.write(entities, id_, values, written)
        return written

    def adopt(self, children: Array, parents: Array, as_parent: bool) -> None:
        """Give a parent to each of these entities, which are in no hierarchy and have no children."""
        after, (distinct, keys) = self.graph.after, np.unique(parents, return_inverse=True)

        def lead(table: Table, key: int) -> Table:
            parent = distinct.item(key)
            if not as_parent:
                return after(table, "add", (ChildOf.index, parent))
            depth = self.hierarchy.depth(parent) + 1
            table = after(after(table, "add", Parent.id), "add", (ParentDepth.index, depth))
            return (
                after(table, "add", (self.storage.registry.prefab, 0))
                if self.storage.is_prefab(parent)
                else table
            )

        self.hierarchy.relinked_leaves(children)
        self.move(children, self.destinations(children, keys, lead))
        if as_parent:
            self.write(children, Parent.id, {"value": parents})
            bulk.link(self.storage, children, parents)
