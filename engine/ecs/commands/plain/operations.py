"""Every change that the plain path makes to the storage. A merge and a deletion end up here too."""

from typing import Literal

import numpy as np

from ....events import When
from ....events.fields import Values
from ....events.ids import EVERY, Id, IdPattern
from ....storage import bulk
from ....storage.graph import TableGraph
from ....storage.table import Table
from .deletion import Deletion
from .hierarchy import Hierarchy
from .targets import Targets


class Operations:
    """These expect living entities and targets, and no cycle: see `refusal`."""

    def __init__(self, graph: TableGraph) -> None:
        self.graph = graph
        self.storage = graph.storage
        self.registry = graph.registry
        self.hierarchy = Hierarchy(graph)
        self.targets = Targets(graph)

    def refusal(
        self, entity: int, id_: IdPattern, values: Values | None
    ) -> Literal["target-dead", "dies-with-target", "cycle"] | None:
        """Say why this pair or Parent cannot be added, if it cannot."""
        registry = self.registry
        kind, target = id_[0], registry.target_of(id_, values)
        if not target:
            return None
        if not self.storage.index.is_alive(target):
            dies = kind == registry.parent or registry.kinds[kind].spec.deletes_with_target
            return "dies-with-target" if dies else "target-dead"
        if kind in (registry.parent, registry.child_of) and self.hierarchy.would_cycle(entity, target):
            return "cycle"
        return None

    def apply(self, op: str, entity: int, id_: IdPattern, values: Values | None, when: When) -> None:
        if op == "delete":
            self.delete(entity)
            return
        if op == "clear":
            self._remove_all_sparse(entity)
        if id_[0] not in self.storage.sparse:
            self.commit(entity, self.graph.after(self.storage.table_of(entity), op, id_))
        elif op == "remove":
            self._remove_sparse(entity, id_)
        else:
            self._add_sparse(entity, id_)
        if values is not None:
            self.write(entity, id_, values, when)

    # Tables and values

    def commit(self, entity: int, table: Table) -> None:
        """Move an entity to a table, and keep the hierarchy in step."""
        storage = self.storage
        source = storage.table_of(entity)
        if source is table:
            return
        if not (source.in_hierarchy or table.in_hierarchy):
            storage.move(entity, source, table)
            return
        previous = storage.parent_of(entity)
        storage.move(entity, source, table)
        if previous and source.has_parent and not table.has_parent:
            storage.unlink(entity, previous)
        if storage.parent_of(entity) != previous:
            self.hierarchy.relinked(entity)
            self._set_depths(list(self.hierarchy.descendant_depths(entity)))

    def write(self, entity: int, id_: Id, values: Values, when: When) -> None:
        if id_[0] == self.registry.parent:
            self._set_depths(self.set_parent(entity, int(values["value"]), when))
        else:
            self.storage.write(entity, id_, values, when)

    def set_parent(self, entity: int, parent: int, when: When) -> list[tuple[int, int]]:
        """Change an existing Parent. Return the entities that need a new depth, and that depth."""
        hierarchy = self.hierarchy
        previous = self.storage.parent_of(entity)
        self.storage.write(entity, (self.registry.parent, 0), {"value": parent}, when)
        self.storage.link(entity, parent, previous)
        hierarchy.relinked(entity)
        if previous and hierarchy.depth(previous) == hierarchy.depth(parent):
            return []
        return [(entity, hierarchy.depth(parent) + 1), *hierarchy.descendant_depths(entity)]

    def _set_depths(self, depths: list[tuple[int, int]]) -> None:
        for entity, depth in depths:
            self.apply("add", entity, (self.registry.depth, depth), None, "direct")

    # DontFragment ids, which move no row

    def _add_sparse(self, entity: int, id_: Id) -> None:
        kind, target = id_
        if not self.storage.sparse[kind].has(entity, id_):
            if replaced := self.storage.sparse_insert(entity, id_):
                self.targets.forget_sparse_pair(entity, kind, replaced)
            if target:
                self.targets.note_sparse_pair(entity, kind, target)

    def _remove_sparse(self, entity: int, id_: IdPattern) -> None:
        kind, target = id_
        sparse = self.storage.sparse[kind]
        if sparse.has(entity, id_):
            for gone in sparse.targets.get(entity, (0,)) if target == EVERY else (target,):
                self.storage.sparse_remove(entity, (kind, gone))
                if gone:
                    self.targets.forget_sparse_pair(entity, kind, gone)

    def _remove_all_sparse(self, entity: int) -> None:
        for kind in self.storage.sparse:
            self._remove_sparse(entity, (kind, EVERY))

    # Deleting

    def delete(self, entity: int) -> None:
        """As in flecs: list the targets that die, empty their tables bottom up, and then delete those."""
        if entity in self.targets:
            deletion = Deletion(self.targets, entity)
            for target in reversed(deletion.targets):
                self._let_go_of(target, deletion)
            for target in deletion.targets:
                for table in self.targets.tables_naming(target):
                    self.graph.delete(table, target)
        self._destroy(entity, 0)

    def _let_go_of(self, target: int, deletion: Deletion) -> None:
        """Delete or move all that points at a dying target. Like flecs, this empties a table as a whole."""
        for table in self.targets.tables_naming(target):
            if table.count and table.id in deletion.doomed_tables:
                self._destroy_rows(table, target)
            elif table.count:
                destinations = np.full(table.count, self.graph.ensure(deletion.surviving_ids(table)).id)
                bulk.move(self.storage, table.entities[: table.count].copy(), destinations, target)
        for child in list(self.storage.children.get(target, ())):
            self._destroy(child, target)
        for entity, kind in self.targets.sparse_pairs_to(target):
            self._remove_sparse(entity, (kind, target))
            if self.registry.kinds[kind].spec.deletes_with_target:
                self._destroy(entity, target)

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
        self._remove_all_sparse(entity)
        if self.storage.table_of(entity).has_parent and (parent := self.storage.parent_of(entity)):
            self.storage.unlink(entity, parent)
