"""A cached query keeps the list of tables that it matches, so running it searches for nothing."""

from ..events import ROOT
from ..events.terms import Term
from ..storage.graph import TableGraph
from ..storage.table import Table
from .matching import Matcher, TableMatch


class CachedQuery:
    def __init__(self, label: str, terms: tuple[Term, ...], graph: TableGraph) -> None:
        self.label = label
        self.terms = terms
        self.matcher = Matcher(terms, graph.storage)
        self.active = not self.matcher.terms  # with nothing to match, a system runs once a frame
        self.matches: list[TableMatch] = []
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
        self.active = True
        return True

    def forget(self, table: Table) -> None:
        """As in a table, the last entry fills the hole."""
        position = self._positions.pop(table.id, None)
        if position is not None:
            last = self.matches.pop()
            if last.table is not table:
                self.matches[position] = last
                self._positions[last.table.id] = position

    @property
    def table_count(self) -> int:
        return len(self.matches) - (ROOT in self._positions)
