"""Links between parents and children, under ChildOf and under Parent."""

from collections.abc import Iterator

from ..events.fields import Array
from .graph import TableGraph


class Hierarchy:
    def __init__(self, graph: TableGraph) -> None:
        self.graph = graph
        self.storage = graph.storage
        self._depths: dict[int, int] = {}  # remembered, so that a long chain is built in linear time
        # Each of these sets is told the parents whose remembered depth has become unknown.
        self.moved_parents: list[set[int]] = []

    def is_parent(self, entity: int) -> bool:
        """This is quick, but may be true of a former parent or of another relationship's target."""
        return entity in self.storage.children or entity in self.graph.by_target

    def children(self, parent: int) -> list[int]:
        found = list(self.storage.children.get(parent, ()))
        for table in self.graph.by_target.get(parent, {}).values():
            if (self.storage.registry.child_of, parent) in table.ids:
                found += table.entities[: table.count].tolist()
        return found

    def depth(self, entity: int) -> int:
        chain = []
        while entity and entity not in self._depths:
            chain.append(entity)
            entity = self.storage.parent_of(entity)
        depth = self._depths[entity] if entity else -1
        for member in reversed(chain):
            depth = self._depths[member] = depth + 1
        return depth

    def relinked(self, entity: int) -> None:
        """Call this when an entity's parent has changed, or it is gone."""
        pending = [entity]
        while pending:  # where a depth is not remembered, none below it is
            if self._depths.pop(member := pending.pop(), None) is not None and self.is_parent(member):
                pending += self.children(member)
                for moved in self.moved_parents:
                    moved.add(member)

    def relinked_leaves(self, entities: Array) -> None:
        """Do the same for entities that have no children."""
        for entity in entities.tolist() if self._depths else ():
            self._depths.pop(entity, None)

    def would_cycle(self, child: int, parent: int) -> bool:
        if self.is_parent(child):
            while parent and parent != child:
                parent = self.storage.parent_of(parent)
        return parent == child

    def descendant_depths(self, entity: int) -> Iterator[tuple[int, int]]:
        """Yield each descendant that is stored with Parent, and its depth, depth first."""
        if not self.storage.children or not self.is_parent(entity):
            return
        pending = [(entity, self.depth(entity))]
        while pending:
            member, depth = pending.pop()
            if member != entity and self.storage.table_of(member).has_parent:
                yield member, depth
            pending += [(child, depth + 1) for child in reversed(self.children(member))]
