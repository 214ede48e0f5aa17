"""Lists what goes with a deleted entity. Nothing here recurses, so a hierarchy may be of any depth."""

from collections.abc import Iterator

from ..events.ids import Id
from .table import Table
from .targets import Targets


class Deletion:
    """`targets` are the dying entities that something points at, depth first from the deleted one."""

    def __init__(self, pointed_at: Targets, entity: int) -> None:
        self._pointed_at = pointed_at
        self._registry = pointed_at.storage.registry
        self.targets: dict[int, None] = {}
        self.doomed_tables: set[int] = set()  # whose rows die; those of other tables only lose a pair
        pending: list[Iterator[int]] = [iter([entity])]
        while pending:
            member = next(pending[-1], 0)
            if not member:
                pending.pop()
            elif member not in self.targets and member in pointed_at:
                self.targets[member] = None
                pending.append(self._dying_with(member))

    def _dying_with(self, target: int) -> Iterator[int]:
        kinds = self._registry.kinds
        yield from self._pointed_at.storage.children.get(target, ())
        for table in self._pointed_at.tables_naming(target):
            if any(other == target and kinds[kind].spec.deletes_with_target for kind, other in table.type):
                self.doomed_tables.add(table.id)
                yield from table.entities[: table.count].tolist()
        for entity, kind in self._pointed_at.sparse_pairs_to(target):
            if kinds[kind].spec.deletes_with_target:
                yield entity

    def surviving_ids(self, table: Table) -> frozenset[Id]:
        names_entity = self._registry.targets_entity
        return frozenset(id_ for id_ in table.ids if not (names_entity(id_) and id_[1] in self.targets))
