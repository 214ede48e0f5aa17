"""Into which callbacks a matched table falls."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import TypeAlias

import numpy as np

from ..events.ids import ANY, EVERY, Id, Kind
from ..events.terms import Term
from ..storage.storage import Storage
from ..storage.table import Table
from .terms_on_ids import is_toggled_off

# One callback: its first row, the row after its last, and the pairs that (R, *) terms matched.
Run: TypeAlias = tuple[int, int, tuple[Id, ...]]


def has_sparse_values(kind: Kind) -> bool:
    """A component from another engine holds data there even if none of it was saved."""
    return kind.sparse and bool(kind.fields or (kind.spec.path and kind.spec.role == "component"))


class TableMatch:
    __slots__ = ("pairs", "row_terms", "storage", "table", "whole")

    def __init__(
        self, storage: Storage, table: Table, row_terms: list[Term], pairs: list[tuple[Id, ...]]
    ) -> None:
        self.storage = storage
        self.table = table
        self.row_terms = row_terms
        self.pairs = pairs
        self.whole = not row_terms and len(pairs) == 1  # always exactly one callback

    def holds(self) -> bool:
        """Say whether the table counts as matched at present, even if it has no rows."""
        return True

    @property
    def checked(self) -> list[Term]:
        """The terms that the type cannot decide, so that each entity is looked at."""
        return self.row_terms

    def runs(self) -> Iterator[Run]:
        """Lazy, so that an immediate system's changes count for the callbacks after them."""
        for pairs in self.pairs:
            if self.row_terms:
                yield from self._split(pairs)
            elif self.table.count:
                yield 0, self.table.count, pairs

    def _split(self, pairs: tuple[Id, ...]) -> Iterator[Run]:
        table, stop = self.table, 0
        limit = table.count
        for start in self._candidates():
            if start < stop or start >= table.count:
                continue
            found = self._check(start)
            if found is None:
                continue
            stop = start + 1
            if self._one_at_a_time(found):
                for own in product(*[ids for ids in found if ids]):
                    if start < table.count:
                        yield start, stop, pairs + tuple([id_ for id_ in own if id_[1]])
                continue
            while stop < min(limit, table.count) and self._check(stop) == found:
                stop += 1
            yield start, stop, pairs

    def _candidates(self) -> Iterable[int]:
        table = self.table
        for term in self.row_terms:
            (kind, target), *alternatives = term.ids
            if term.operator != "and" or alternatives:
                continue
            if sparse := self.storage.sparse.get(kind):
                id_ = kind, target
                return (row for row in range(table.count) if sparse.has(table.entity_cells[row], id_))
            if kind == self.storage.registry.child_of and target > 0:
                rows: list[int] = np.flatnonzero(
                    table.values_of(self.storage.registry.parent_value) == target
                ).tolist()
                return rows
        return range(table.count)

    def _check(self, row: int) -> list[list[Id]] | None:
        """For each term, the ids that this row's entity has of it. None if the row does not match."""
        entity, storage = self.table.entity_cells[row], self.storage
        found = []
        for term in self.row_terms:
            ids = next(([id_] for id_ in term.ids if storage.has(entity, id_)), [])
            if term.toggle and is_toggled_off(storage, term, entity):
                ids = []
            if term.operator != "optional" and bool(ids) == (term.operator == "not"):
                return None
            if ids and ids[0][1] in (EVERY, ANY):
                ids = [(ids[0][0], target) for target in storage.targets(entity, ids[0][0])]
            found.append(ids)
        return found

    def _one_at_a_time(self, found: list[list[Id]]) -> bool:
        """Sparse values are not adjacent in memory, and each entity may match another pair."""
        kinds = self.storage.registry.kinds
        return any(
            ids[0][0] == self.storage.registry.child_of
            or ids[0] not in term.ids
            or has_sparse_values(kinds[ids[0][0]])
            for term, ids in zip(self.row_terms, found, strict=True)
            if ids
        )
