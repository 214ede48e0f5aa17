"""Which tables a query matches."""

from itertools import product

from ..events import ROOT
from ..events.ids import EVERY, Id
from ..events.terms import Term
from ..storage.storage import Storage
from ..storage.table import Table
from .searching_match import SearchingMatch
from .table_match import TableMatch
from .terms_on_ids import Found, failing_singletons, find, skipped_ids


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
        if term.toggle:
            return False
        return not (term.up or alternatives or id_[1] < 0 or id_[0] == self._child_of or self._is_sparse(id_))

    def _is_sparse(self, id_: Id) -> bool:
        return self.storage.registry.kinds[id_[0]].sparse

    def match(self, table: Table) -> TableMatch | None:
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
        if term.toggle in table.ids:
            return True
        if id_[0] == self._child_of and table.has_parent:
            return id_[1] > 0 or (id_[1] == EVERY and term.operator != "not")
        return self._is_sparse(id_)
