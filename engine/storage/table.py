"""A table holds all entities that have one set of ids."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Self

import numpy as np

from ..events.fields import Field
from ..events.ids import Id
from ..events.registry import Registry
from .row_store import MIN_CAPACITY, NO_ENTITIES, Store, cells_of

WIDE = 32  # columns


class Table(Store):
    __slots__ = (
        "_fields",
        "_row_bytes",
        "has_base",
        "has_parent",
        "ids",
        "in_hierarchy",
        "incoming",
        "is_viewed",
        "pairs",
        "registry",
        "relationships",
        "type",
        "with_id",
        "without_id",
    )

    def __init__(
        self,
        id_: int,
        type_: tuple[Id, ...],
        registry: Registry,
        ids: frozenset[Id] | None = None,
        pairs: tuple[Id, ...] | None = None,
    ) -> None:
        """`ids` and `pairs` follow from the type. A caller who has them already saves that work."""
        super().__init__(id_)
        self.registry = registry
        self.type = type_
        self.ids = ids or frozenset(type_)
        self.pairs = tuple(filter(itemgetter(1), type_)) if pairs is None else pairs
        self.relationships = frozenset(map(itemgetter(0), self.pairs))
        self.has_parent = (registry.parent, 0) in self.ids
        self.in_hierarchy = self.has_parent or registry.child_of in self.relationships
        self.has_base = registry.is_a in self.relationships
        self.is_viewed = False  # whether a callback has ever been given its arrays
        self._fields: list[Field] | None = None
        self._row_bytes = 0
        # The table graph: where adding or removing one id leads, and which edges lead here.
        self.with_id: dict[Id, Table] = {}
        self.without_id: dict[Id, Table] = {}
        self.incoming: list[tuple[dict[Id, Table], Id]] = []

    @property
    def fields(self) -> Sequence[Field]:
        if self._fields is None:
            self._fields = [field for id_ in self.type for field in self.registry.fields_of(id_).values()]
        return self._fields

    @property
    def row_bytes(self) -> int:
        self._row_bytes = self._row_bytes or super().row_bytes
        return self._row_bytes

    def copy(self) -> Self:
        twin = super().copy()
        twin.with_id, twin.without_id, twin.incoming = {}, {}, []
        return twin

    def has(self, id_: Id) -> bool:
        return id_ in self.ids if id_[1] >= 0 else id_[0] in self.relationships

    def targets(self, relationship: int) -> list[int]:
        return [target for kind, target in self.pairs if kind == relationship]

    def take_arrays_of(self, source: "Table") -> bool:
        """Take over the arrays of a wide table whose only row is moving here, if that is safe.

        Otherwise an entity that is given n components one by one would cost n * n / 2 arrays.
        """
        if (
            len(source.columns) < WIDE
            or source.count > 1
            or source.capacity > MIN_CAPACITY
            or source.is_viewed
        ):
            return False
        added = self.ids - source.ids
        if len(source.ids) + len(added) != len(self.ids):
            return False
        self.adopt(source.entities, {})
        self.columns, self.cells = source.columns, source.cells
        source.adopt(NO_ENTITIES, {})
        for id_ in added:
            for field in self.registry.fields_of(id_).values():
                column = self.columns[field] = np.zeros(self.capacity, field.dtype)
                self.cells[field] = cells_of(column)
        return True
