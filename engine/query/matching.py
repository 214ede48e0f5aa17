"""Which tables a query matches, and into which callbacks each of them falls."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import TypeAlias

import numpy as np

from ..events import ROOT
from ..events.ids import ANY, EVERY, Id, Kind
from ..events.terms import Term
from ..storage.storage import Storage
from ..storage.table import Table
from .terms_on_ids import failing_singletons

# One callback: its first row, the row after its last, and the pairs that (R, *) terms matched.
Run: TypeAlias = tuple[int, int, tuple[Id, ...]]


def _has_sparse_values(kind: Kind) -> bool:
    """A component from flecs holds data there even if none of it was saved."""
    return kind.sparse and bool(kind.fields or (kind.spec.flecs_path and kind.spec.role == "component"))


class Matcher:
    def __init__(self, terms: tuple[Term, ...], storage: Storage) -> None:
        self.storage = storage
        self.terms = [term for term in terms if term.on_entity]
        self.singletons = [term for term in terms if term.source]
        self._child_of = storage.registry.child_of
        # As in flecs, prefabs and disabled entities match only a query that names their tag.
        skipping = storage.registry.skipping - {kind for term in self.terms for kind, _ in term.ids}
        # Most terms only ask whether the type holds one id, and two set operations answer all of those.
        plain = [term for term in self.terms if self._is_plain(term)]
        self.required = {term.ids[0] for term in plain if term.operator == "and"}
        self._excluded = {term.ids[0] for term in plain if term.operator == "not"}
        self._excluded |= {(kind, 0) for kind in skipping}
        self._others = [term for term in self.terms if term not in plain]

    def has_its_singletons(self) -> bool:
        """Until it does, a query gives no callback."""
        return not (self.singletons and failing_singletons(self.singletons, self.storage))

    def _is_plain(self, term: Term) -> bool:
        id_, *alternatives = term.ids
        return not (alternatives or id_[1] < 0 or id_[0] == self._child_of or self._is_sparse(id_))

    def _is_sparse(self, id_: Id) -> bool:
        return self.storage.registry.kinds[id_[0]].sparse

    def match(self, table: Table) -> "TableMatch | None":
        """Terms that the table's type cannot decide are left to be checked row by row."""
        if not self.terms:
            return None
        if not self.required <= table.ids or not self._excluded.isdisjoint(table.ids):
            return None
        row_terms, wildcards = [], []
        for term in self._others:
            if any(self._needs_rows(term, id_, table) for id_ in term.ids):
                row_terms.append(term)
                continue
            has = any(table.has(id_) or (id_[0] == self._child_of and table.has_parent) for id_ in term.ids)
            if term.operator != "optional" and has == (term.operator == "not"):
                return None
            (kind, target), *alternatives = term.ids
            if has and target == EVERY and not alternatives:
                wildcards.append([(kind, other) for other in table.targets(kind)])
        # Only a DontFragment id can make an entity without a type worth a visit.
        if table.id == ROOT and not any(term.operator == "and" for term in row_terms):
            return None
        return TableMatch(self.storage, table, row_terms, list(product(*wildcards)))

    def _needs_rows(self, term: Term, id_: Id, table: Table) -> bool:
        if id_[0] == self._child_of and table.has_parent:
            return id_[1] > 0 or (id_[1] == EVERY and term.operator != "not")
        return self._is_sparse(id_)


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
            or _has_sparse_values(kinds[ids[0][0]])
            for term, ids in zip(self.row_terms, found, strict=True)
            if ids
        )
