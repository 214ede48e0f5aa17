"""Deleting an entity, and cleaning up all that points at it.

As in flecs, there are three passes: mark every target that dies, empty their tables from the bottom
up, and only then delete those tables. Nothing here recurses, so a hierarchy may be of any depth.
"""

from collections.abc import Iterator

import numpy as np

from ...events.ids import targets_entity
from ...storage import bulk
from ...storage.graph import TableGraph
from ...storage.table import Table
from .hierarchy import Hierarchy
from .sparse_ids import SparseIds


def is_target(graph: TableGraph, sparse: SparseIds, entity: int) -> bool:
    return entity in graph.by_target or entity in graph.storage.children or entity in sparse.pointing_at


class Cascade:
    def __init__(self, graph: TableGraph, hierarchy: Hierarchy, sparse: SparseIds) -> None:
        self.graph = graph
        self.storage = graph.storage
        self.hierarchy = hierarchy
        self.sparse = sparse
        self.targets: dict[int, None] = {}
        self.doomed_tables: set[int] = set()

    def delete(self, entity: int) -> None:
        if is_target(self.graph, self.sparse, entity):
            self._mark(entity)
            for target in reversed(self.targets):
                self._empty(target)
            for target in self.targets:
                for table in self._tables_of(target):
                    self.graph.delete(table, target)
        self._destroy(entity, 0)

    def _tables_of(self, target: int) -> list[Table]:
        return list(self.graph.by_target.get(target, {}).values())

    def _mark(self, entity: int) -> None:
        pending: list[Iterator[int]] = [iter([entity])]
        while pending:
            member = next(pending[-1], 0)
            if not member:
                pending.pop()
            elif member not in self.targets and is_target(self.graph, self.sparse, member):
                self.targets[member] = None
                pending.append(self._dying_with(member))

    def _dying_with(self, target: int) -> Iterator[int]:
        kinds = self.storage.registry.kinds
        yield from self.storage.children.get(target, ())
        for table in self._tables_of(target):
            if any(other == target and kinds[kind].spec.deletes_with_target for kind, other in table.type):
                self.doomed_tables.add(table.id)
                yield from table.entities[: table.count].tolist()
        for entity, kind in self.sparse.pointing_at.get(target, ()):
            if kinds[kind].spec.deletes_with_target:
                yield entity

    def _empty(self, target: int) -> None:
        for table in self._tables_of(target):
            if table.count and table.id in self.doomed_tables:
                self._destroy_rows(table, target)
            elif table.count:
                self._move_rows(table, target)
        for child in list(self.storage.children.get(target, ())):
            self._destroy(child, target)
        for entity, kind in list(self.sparse.pointing_at.get(target, ())):
            self.sparse.remove(entity, (kind, target))
            if self.storage.registry.kinds[kind].spec.deletes_with_target:
                self._destroy(entity, target)

    def _move_rows(self, table: Table, target: int) -> None:
        kept = frozenset(id_ for id_ in table.ids if not (targets_entity(id_) and id_[1] in self.targets))
        destinations = np.full(table.count, self.graph.ensure(kept).id)
        bulk.move(self.storage, table.entities[: table.count].copy(), destinations, target)

    def _destroy_rows(self, table: Table, target: int) -> None:
        entities = table.entities[: table.count].copy()
        if len(entities) == 1:
            self._destroy(int(entities[0]), target)
            return
        if table.has_parent or self.storage.sparse:
            for entity in entities.tolist():
                self._detach(entity)
        self.hierarchy.forget_depths()
        bulk.destroy(self.storage, entities, target)

    def _destroy(self, entity: int, cascade_from: int) -> None:
        if self.storage.index.is_alive(entity):  # relationships can form a ring that kills it twice
            self._detach(entity)
            self.hierarchy.relinked(entity)
            self.storage.destroy(entity, cascade_from)

    def _detach(self, entity: int) -> None:
        self.sparse.remove_all(entity)
        if self.storage.table_of(entity).has_parent and (parent := self.storage.parent_of(entity)):
            self.storage.unlink(entity, parent)
