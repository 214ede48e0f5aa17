"""Finds what points at an entity: tables whose type names it, its Parent children, and DontFragment pairs."""

from .graph import TableGraph
from .table import Table


class Targets:
    def __init__(self, graph: TableGraph) -> None:
        self.graph = graph
        self.storage = graph.storage
        self._sparse: dict[int, dict[tuple[int, int], None]] = {}  # for each target: entity, relationship
        for kind, sparse in self.storage.sparse.items():
            for entity, targets in sparse.targets.items():
                for target in targets:
                    self.note_sparse_pair(entity, kind, target)

    def __contains__(self, entity: int) -> bool:
        return entity in self.graph.by_target or entity in self.storage.children or entity in self._sparse

    def __bool__(self) -> bool:
        return bool(self.graph.by_target or self.storage.children or self._sparse)

    def tables_naming(self, target: int) -> list[Table]:
        return list(self.graph.by_target.get(target, {}).values())

    def instances_of(self, base: int) -> list[int]:
        """Return the entities that have this one among their bases."""
        found, pending = dict[int, None](), [base]
        while pending:
            pair = self.storage.registry.is_a, pending.pop()
            for table in self.tables_naming(pair[1]):
                new = [one for one in table.entities[: table.count].tolist() if one not in found]
                if pair in table.ids:
                    found.update(dict.fromkeys(new))
                    pending += [one for one in new if one in self.graph.by_target]
        return list(found)

    def sparse_pairs_to(self, target: int) -> list[tuple[int, int]]:
        return list(self._sparse.get(target, ()))

    def note_sparse_pair(self, entity: int, kind: int, target: int) -> None:
        self._sparse.setdefault(target, {})[entity, kind] = None

    def forget_sparse_pair(self, entity: int, kind: int, target: int) -> None:
        del self._sparse[target][entity, kind]
        if not self._sparse[target]:
            del self._sparse[target]
