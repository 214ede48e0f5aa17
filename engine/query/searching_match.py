"""The callbacks of a table whose terms may lie on its bases or its ancestors."""

from collections.abc import Iterator
from itertools import groupby, product

from ..events.ids import EVERY, Id
from ..events.terms import Term
from ..storage.storage import Storage
from ..storage.table import Table
from .table_match import Run, TableMatch, has_sparse_values
from .terms_on_ids import Found, find, is_itself


class SearchingMatch(TableMatch):
    """Each visit searches anew, so it follows the present links."""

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
        needed = [term for term in self.searches if term.operator != "optional"]
        terms = [term for term in needed if term not in self._by_row and term.ids[0][0] != is_a]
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
        return not found.source and kind.sparse and (found.id[1] < 0 or has_sparse_values(kind))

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
