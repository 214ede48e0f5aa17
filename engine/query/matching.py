"""Which tables a query matches, and into which callbacks each of them falls."""

from collections.abc import Iterable, Iterator
from itertools import groupby, product
from typing import TypeAlias

import numpy as np

from ..events import ROOT
from ..events.ids import ANY, EVERY, Id, Kind
from ..events.terms import Term
from ..storage.storage import Storage
from ..storage.table import Table
from .terms_on_ids import Found, failing_singletons, find, is_itself, skipped_ids

# One callback: its first row, the row after its last, and the pairs that (R, *) terms matched.
Run: TypeAlias = tuple[int, int, tuple[Id, ...]]


def _has_sparse_values(kind: Kind) -> bool:
    """A component from flecs holds data there even if none of it was saved."""
    return kind.sparse and bool(kind.fields or (kind.spec.flecs_path and kind.spec.role == "component"))


class Matcher:
    def __init__(self, terms: tuple[Term, ...], storage: Storage) -> None:
        self.storage = storage
        self.all_terms = terms
        self.terms = [term for term in terms if term.on_entity]
        self.singletons = [term for term in terms if term.source]
        self._searching = [(at, term) for at, term in enumerate(terms) if term.source or term.up]
        self._child_of = storage.registry.child_of
        # Most terms only ask whether the type holds one id, and two set operations answer all of those.
        plain = [term for term in self.terms if self._is_plain(term)]
        self.required = {term.ids[0] for term in plain if term.operator == "and"}
        self._excluded = {term.ids[0] for term in plain if term.operator == "not"}
        self._excluded |= skipped_ids(storage.registry, terms)
        self._others = [term for term in self.terms if term not in plain]

    def has_its_singletons(self) -> bool:
        """Until it does, a query gives no callback."""
        return not (self.singletons and failing_singletons(self.singletons, self.storage))

    def sources(self, table: Table, row: int) -> dict[int, Found | None]:
        """Search for the terms that may lie on another entity, and return the results by term."""
        if not self._searching:
            return {}
        ids = self.storage.ids_of(table.entity_cells[row]) if row < table.count else table.ids
        return {at: find(self.storage, term, ids) for at, term in self._searching}

    def _is_plain(self, term: Term) -> bool:
        id_, *alternatives = term.ids
        return not (term.up or alternatives or id_[1] < 0 or id_[0] == self._child_of or self._is_sparse(id_))

    def _is_sparse(self, id_: Id) -> bool:
        return self.storage.registry.kinds[id_[0]].sparse

    def match(self, table: Table) -> "TableMatch | None":
        """Terms that the table's type cannot decide are left to a search, or to a check of each row."""
        if not self.terms:
            return None
        if not self.required <= table.ids or not self._excluded.isdisjoint(table.ids):
            return None
        row_terms, searches, wildcards = [], [], []
        for term in self._others:
            if term.up and self._needs_search(term, table):
                searches.append(term)
                continue
            if term.own and any(self._needs_rows(term, id_, table) for id_ in term.ids):
                row_terms.append(term)
                continue
            has = term.own and any(
                table.has(id_) or (id_[0] == self._child_of and table.has_parent) for id_ in term.ids
            )
            if term.operator != "optional" and has == (term.operator == "not"):
                return None
            (kind, target), *alternatives = term.ids
            if has and target == EVERY and not alternatives:
                wildcards.append([(kind, other) for other in table.targets(kind)])
        # Only a DontFragment id can make an entity without a type worth a visit.
        if table.id == ROOT and not any(term.operator == "and" for term in row_terms):
            return None
        if searches:
            return SearchingMatch(self.storage, table, row_terms, list(product(*wildcards)), searches)
        return TableMatch(self.storage, table, row_terms, list(product(*wildcards)))

    def _needs_search(self, term: Term, table: Table) -> bool:
        if term.own and table.has(term.ids[0]):
            return False
        if term.own and any(kind == self.storage.registry.is_a and target > 0 for kind, target in term.ids):
            return True  # the target itself may be in any table
        return table.has_base if term.up == "IsA" else table.in_hierarchy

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


class SearchingMatch(TableMatch):
    """A table with terms that depend on its bases or ancestors. Each visit follows the present links."""

    __slots__ = ("_by_row", "searches")

    def __init__(
        self,
        storage: Storage,
        table: Table,
        row_terms: list[Term],
        pairs: list[tuple[Id, ...]],
        searches: list[Term],
    ) -> None:
        super().__init__(storage, table, row_terms, pairs)
        self.searches = searches
        self.whole = False
        self._by_row = [
            term
            for term in searches
            if (table.has_parent and (term.up == "ChildOf" or term.ids[0][0] == storage.registry.child_of))
            or (term.own and any(kind in storage.sparse for kind, _ in term.ids))
        ]

    @property
    def checked(self) -> list[Term]:
        return self.row_terms + self._by_row

    def holds(self) -> bool:
        """As in flecs, this ignores (IsA, b) and whatever differs from row to row."""
        is_a = self.storage.registry.is_a
        terms = [term for term in self.searches if term not in self._by_row and term.ids[0][0] != is_a]
        return self._search(terms, self.table.ids, 0) is not None

    def runs(self) -> Iterator[Run]:
        for start, stop, pairs in super().runs():
            if self._by_row or self._holds_a_named_base():
                yield from self._runs_by_row(start, stop, pairs)
            elif (found := self._search(self.searches, self.table.ids, 0)) is not None:
                yield from ((start, stop, pairs + more) for more in self._pairs(found, start))

    def _holds_a_named_base(self) -> bool:
        storage = self.storage
        return any(
            kind == storage.registry.is_a
            and storage.index.is_alive(base)
            and storage.table_of(base) is self.table
            for term in self.searches
            for kind, base in term.ids
        )

    def _runs_by_row(self, start: int, stop: int, pairs: tuple[Id, ...]) -> Iterator[Run]:
        table, storage = self.table, self.storage
        has_own_parents = table.has_parent and any(term.up == "ChildOf" for term in self._by_row)

        def outcome(row: int) -> tuple[list[Found | None] | None, int]:
            entity = table.entity_cells[row]
            found = self._search(self.searches, storage.ids_of(entity), entity) if row < table.count else None
            is_alone = has_own_parents or any(one and self._is_for_one_row(one) for one in found or ())
            return found, row if is_alone else -1

        for (found, _), alike in groupby(range(start, stop), outcome):
            rows = list(alike)
            for more in self._pairs(found, rows[0]) if found is not None else ():
                if rows[-1] < table.count:
                    yield rows[0], rows[-1] + 1, pairs + more

    def _is_for_one_row(self, found: Found) -> bool:
        kind = self.storage.registry.kinds[found.id[0]]
        return not found.source and kind.sparse and (found.id[1] < 0 or _has_sparse_values(kind))

    def _search(self, terms: list[Term], ids: frozenset[Id], entity: int) -> list[Found | None] | None:
        """Return what each term finds, or None if one of them fails."""
        results = []
        for term in terms:
            found = find(self.storage, term, ids)
            if entity and not found and is_itself(self.storage.registry, term, entity):
                found = Found(term.ids[0], 0)
            if term.operator != "optional" and bool(found) == (term.operator == "not"):
                return None
            results.append(found)
        return results

    def _pairs(self, results: list[Found | None], row: int) -> Iterator[tuple[Id, ...]]:
        """A (R, *) term gives a callback for each pair of the entity on which it was found."""
        storage, entity = self.storage, self.table.entity_cells[row]
        wildcards = [found for found in results if found and found.id[1] == EVERY]
        return product(
            *[
                [(kind, target) for target in storage.targets(source or entity, kind)]
                for (kind, _), source in wildcards
            ]
        )
