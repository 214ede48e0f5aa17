"""What one pass of a query takes, found by running the matcher itself."""

from collections.abc import Iterable
from typing import NamedTuple

from ..events.terms import Term
from ..storage.storage import Storage
from ..storage.table import Table
from .matching import Matcher


class Cost(NamedTuple):
    tables: int  # those that give it a row
    callbacks: int
    rows: int

    @property
    def rows_per_callback(self) -> float:
        return self.rows / self.callbacks if self.callbacks else 0.0


def cost_of(storage: Storage, terms: tuple[Term, ...], workers: int = 1) -> Cost:
    """Workers share the rows of each callback, and each that gets some is called."""
    matcher = Matcher(terms, storage)
    tables = callbacks = rows = 0
    if not matcher.has_its_singletons():
        return Cost(0, 0, 0)
    if matcher.singletons and not matcher.terms:
        return Cost(0, 1, 0)
    for table in _candidates(storage, terms):
        if table.count and (match := matcher.match(table)):
            sizes = [table.count] if match.whole else [stop - start for start, stop, _ in match.runs()]
            tables, rows = tables + bool(sizes), rows + sum(sizes)
            callbacks += sum(min(size, workers) for size in sizes)
    return Cost(tables, callbacks, rows)


def _candidates(storage: Storage, terms: tuple[Term, ...]) -> Iterable[Table]:
    """Most tables can be ruled out far faster than the matcher rejects them."""
    tables: Iterable[Table] = storage.tables.values()
    for term in terms:
        id_, *alternatives = term.ids
        if term.operator != "and" or alternatives or term.up or not term.on_entity:
            continue
        if sparse := storage.sparse.get(id_[0]):
            holding = {storage.table_of(entity).id for entity in sparse.rows if sparse.has(entity, id_)}
            tables = [table for table in tables if table.id in holding]
        else:
            tables = [
                table
                for table in tables
                if table.has(id_) or (id_[0] == storage.registry.child_of and table.has_parent)
            ]
    return tables
