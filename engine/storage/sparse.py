"""A sparse set holds one DontFragment component, tag or relationship, outside every table."""

from collections.abc import MutableMapping, Sequence
from typing import Self

from ..events.fields import Field
from ..events.ids import Id, Kind
from .row_store import Store

_INDEX_BYTES = 8  # one entry that finds an entity's row, or one target


class SparseSet(Store):
    """Its store id is the negative of its kind's index, so it never collides with a table's."""

    __slots__ = ("kind", "pairs", "rows", "targets")

    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        super().__init__(-kind.index)
        self.reallocate(0)
        self.rows: MutableMapping[int, int] = {}
        self.targets: dict[int, tuple[int, ...]] = {}
        self.pairs = 0

    @property
    def fields(self) -> Sequence[Field]:
        return list(self.kind.fields.values())

    def has(self, entity: int, id_: Id) -> bool:
        return id_[1] in self.targets.get(entity, ()) if id_[1] > 0 else entity in self.rows

    def insert(self, entity: int, target: int) -> None:
        if entity not in self.rows:
            self.rows[entity] = self.append(entity)
        elif self.kind.spec.exclusive:  # a new target starts at zero
            for cells in self.cells.values():
                cells[self.rows[entity]] = 0
        if target:
            kept = () if self.kind.spec.exclusive else self.targets.get(entity, ())
            self._retarget(entity, (*kept, target))

    def remove(self, entity: int, target: int) -> None:
        if target:
            self._retarget(entity, tuple(other for other in self.targets[entity] if other != target))
        if entity not in self.targets:
            row = self.rows.pop(entity)
            if swapped := self.swap_remove(row):
                self.rows[swapped] = row

    def _retarget(self, entity: int, targets: tuple[int, ...]) -> None:
        self.pairs += len(targets) - len(self.targets.pop(entity, ()))
        if targets:
            self.targets[entity] = targets

    @property
    def nbytes(self) -> int:
        return super().nbytes + (self.count + self.pairs) * _INDEX_BYTES

    def copy(self) -> Self:
        twin = super().copy()
        twin.rows, twin.targets = self._rows_for(twin), dict(self.targets)
        return twin

    def _rows_for(self, twin: Self) -> MutableMapping[int, int]:
        return dict(self.rows)
