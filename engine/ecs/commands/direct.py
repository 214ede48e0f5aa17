"""Operations that change the storage on the spot. A merge ends up here too."""

from typing import Literal

from ...events.fields import Values
from ...events.ids import CHILD_OF, DEPTH, PARENT, Id, Parent
from ...storage.graph import TableGraph
from ...storage.table import Table
from .cascade import Cascade
from .hierarchy import Hierarchy
from .sparse_ids import SparseIds

When = Literal["direct", "in-place", "merge"]


class Direct:
    """Expects living entities and targets, and no cycle: see `refusal`."""

    def __init__(self, graph: TableGraph) -> None:
        self.graph = graph
        self.storage = graph.storage
        self.kinds = graph.storage.registry.kinds
        self.hierarchy = Hierarchy(graph)
        self.sparse = SparseIds(graph.storage)

    def apply(self, op: str, entity: int, id_: Id, values: Values | None, when: When) -> None:
        if op == "remove":
            self.remove(entity, id_)
        elif op == "clear":
            self.sparse.remove_all(entity)
            self.commit(entity, self.graph.root)
        elif op == "delete":
            self.delete(entity)
        else:
            self.add(entity, id_)
            if values is not None:
                self.write(entity, id_[0], values, when)

    def add(self, entity: int, id_: Id) -> None:
        if self.kinds[id_[0]].sparse:
            self.sparse.add(entity, id_)
        else:
            self.commit(entity, self.graph.with_id(self.storage.table_of(entity), id_))

    def remove(self, entity: int, id_: Id) -> None:
        if self.kinds[id_[0]].sparse:
            self.sparse.remove(entity, id_)
        else:
            self.commit(entity, self.graph.without_id(self.storage.table_of(entity), id_))

    def delete(self, entity: int) -> None:
        Cascade(self.graph, self.hierarchy, self.sparse).delete(entity)

    def write(self, entity: int, component: int, values: Values, when: When) -> None:
        if component != PARENT:
            self.storage.write(entity, self.kinds[component], values, when)
            return
        for member, depth in self.set_parent(entity, int(values["value"]), when):
            self.add(member, (DEPTH, depth))

    def set_parent(self, entity: int, parent: int, when: When) -> list[tuple[int, int]]:
        """Change an existing Parent. Return the entities that need a new depth, and that depth."""
        hierarchy = self.hierarchy
        previous = self.storage.parent_of(entity)
        self.storage.write(entity, Parent, {"value": parent}, when)
        self.storage.link(entity, parent, previous)
        hierarchy.relinked(entity)
        if previous and hierarchy.depth(previous) == hierarchy.depth(parent):
            return []
        return [(entity, hierarchy.depth(parent) + 1), *hierarchy.descendant_depths(entity)]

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
            for member, depth in list(self.hierarchy.descendant_depths(entity)):
                self.add(member, (DEPTH, depth))

    def refusal(
        self, entity: int, id_: Id, values: Values | None
    ) -> Literal["target-dead", "dies-with-target", "cycle"] | None:
        """Why this pair or Parent cannot be added, if it cannot."""
        kind, target = id_[0], target_of(id_, values)
        if not target:
            return None
        if not self.storage.index.is_alive(target):
            return (
                "dies-with-target"
                if kind == PARENT or self.kinds[kind].spec.deletes_with_target
                else "target-dead"
            )
        if kind in (PARENT, CHILD_OF) and self.hierarchy.would_cycle(entity, target):
            return "cycle"
        return None


def target_of(id_: Id, values: Values | None) -> int:
    """The entity that a pair or a Parent value points at, or 0."""
    if id_[0] == PARENT:
        return int(values["value"]) if values else 0
    return max(id_[1], 0) if id_[0] != DEPTH else 0
