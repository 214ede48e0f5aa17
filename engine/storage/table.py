"""A table holds all entities that have one set of ids."""

from typing import Self

from ..events.ids import CHILD_OF, PARENT, Id, Registry
from .row_store import Store

ROOT = 0  # the table of entities with no ids


class Table(Store):
    __slots__ = ("has_parent", "ids", "in_hierarchy", "incoming", "kinds", "type", "with_id", "without_id")

    def __init__(self, id_: int, type_: tuple[Id, ...], registry: Registry) -> None:
        super().__init__(id_, [field for kind, _ in type_ for field in registry.kinds[kind].fields.values()])
        self.type = type_
        self.ids = frozenset(type_)
        self.kinds = frozenset([kind for kind, _ in type_])
        self.has_parent = PARENT in self.kinds
        self.in_hierarchy = self.has_parent or CHILD_OF in self.kinds
        # The table graph: where adding or removing one id leads, and which edges lead here.
        self.with_id: dict[Id, Table] = {}
        self.without_id: dict[Id, Table] = {}
        self.incoming: list[tuple[dict[Id, Table], Id]] = []

    def copy(self) -> Self:
        twin = super().copy()
        twin.with_id, twin.without_id, twin.incoming = {}, {}, []
        return twin

    def has(self, id_: Id) -> bool:
        return id_ in self.ids if id_[1] >= 0 else id_[0] in self.kinds

    def targets(self, relationship: int) -> list[int]:
        return [target for kind, target in self.type if kind == relationship]
