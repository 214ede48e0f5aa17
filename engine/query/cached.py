"""A cached query keeps the list of tables that it matches, so running it looks for no table.

With a term that searches, it keeps the tables that might match and searches as it visits them. So a change of
parent or prefab rematches nothing.
"""

from collections.abc import Iterator

from ..events import ROOT
from ..events.terms import Term
from ..storage.hierarchy import Hierarchy
from ..storage.table import Table
from .cascade import DepthOrder
from .matching import Matcher
from .table_match import Run, TableMatch


class CachedQuery:
    def __init__(self, label: str, terms: tuple[Term, ...], hierarchy: Hierarchy) -> None:
        graph = hierarchy.graph
        self.label = label
        self.terms = terms
        self.matcher = Matcher(terms, graph.storage)
        self.active = not self.matcher.terms  # with nothing to match, a system runs once a frame
        self.matches: list[TableMatch] = []
        self.searches = any(term.up and term.on_entity for term in terms)
        self.by_depth = DepthOrder(hierarchy) if any(term.cascade for term in terms) else None
        self._positions: dict[int, int] = {}
        required = self.matcher.required
        for table in [table for table in graph.storage.tables.values() if required <= table.ids]:
            self.offer(table)
        graph.subscribe(self, required)

    def offer(self, table: Table) -> bool:
        match = self.matcher.match(table)
        if match is None:
            return False
        self._positions[table.id] = len(self.matches)
        self.matches.append(match)
        if self.by_depth:
            self.by_depth.add(match)
        holds = match.holds()
        self.active |= holds
        return holds

    def wakes(self) -> bool:
        """Search again for an inactive query, since a base or an ancestor may have changed."""
        self.active = any(match.holds() for match in self.matches)
        return self.active

    def runs(self, with_new_tables: bool) -> Iterator[tuple[TableMatch, Run]]:
        """Yield the callbacks on tables, each worked out as the loop reaches it."""
        if self.by_depth:
            return self.by_depth.runs()
        matches = self.matches if with_new_tables else list(self.matches)
        return ((match, run) for match in matches for run in match.runs())

    def forget(self, table: Table) -> None:
        """As in a table, the last entry fills the hole."""
        position = self._positions.pop(table.id, None)
        if position is not None:
            if self.by_depth:
                self.by_depth.forget(table)
            last = self.matches.pop()
            if last.table is not table:
                self.matches[position] = last
                self._positions[last.table.id] = position

    def match_of(self, table: Table) -> TableMatch:
        return self.matches[self._positions[table.id]]

    def tables(self) -> list[Table]:
        """Return those that it matches at present, empty ones included."""
        holding = [match for match in self.matches if match.holds()] if self.searches else self.matches
        return [match.table for match in holding if match.table.id != ROOT]
