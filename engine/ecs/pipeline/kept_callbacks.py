"""Keeps the callbacks of a query whose terms lie on other entities, so that a frame need not search again.

A search reads only the types of a few entities. While each of those stays in its row, its result holds.
"""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, TypeAlias

from ...events.fields import Array
from ...query.cached import CachedQuery
from ...query.table_match import TableMatch
from ...query.terms_on_ids import ancestors
from ...storage.inheritance import bases, owner_of
from ...storage.table import Table
from ..core import Core
from ..handles.iterator import Iter

_MOST_READ = 64  # entities for one table, or a deep hierarchy would take quadratic memory
_Row: TypeAlias = tuple[Table, Array, int, int]  # a table, its entity column, a row, and the entity in it
_Kept: TypeAlias = tuple[int, Array, list[_Row], list[Iter]]  # a table's size and entity column come first


class KeptCallbacks:
    def __init__(self, core: Core, query: CachedQuery) -> None:
        self._core = core
        self._query = query
        self._searching = [term for term in query.terms if term.up or term.source]
        self._has_sparse_ids = any(
            kind in core.storage.sparse for term in self._searching for kind, _ in term.ids
        )
        self._kept: dict[Table, _Kept] = {}

    def run(self, callback: Callable[[Iter], Any]) -> None:
        """This is for a staged system, during which the tables stand still."""
        query, kept = self._query, self._kept
        if len(kept) > len(query.matches):
            kept.clear()
        for match in chain(*query.by_depth.levels()) if query.by_depth else query.matches:
            table = match.table
            if not table.count:
                continue
            if (entry := kept.get(table)) and entry[0] == table.count and entry[1] is table.entities:
                for other, column, row, entity in entry[2]:
                    if (
                        other.entities is not column
                        or row >= other.count
                        or other.entity_cells[row] != entity
                    ):
                        break
                else:
                    for it in entry[3]:
                        callback(it)
                    continue
            for it in self._search(match):
                callback(it)

    def _search(self, match: TableMatch) -> Iterable[Iter]:
        core, matcher, table = self._core, self._query.matcher, match.table
        found = (
            Iter(core, matcher.all_terms, table, *run, matcher.sources(table, run[0])) for run in match.runs()
        )
        rows = None if match.checked or self._has_sparse_ids else self._rows_read(table)
        if rows is None:
            return found
        self._kept[table] = table.count, table.entities, rows, (iters := list(found))
        return iters

    def _rows_read(self, table: Table) -> list[_Row] | None:
        """Return the rows on which the search depends, or None if it can change while they all stay."""
        storage, read = self._core.storage, list[int]()
        for term in self._searching:
            kind, target = term.ids[0]
            read += [term.source, target if kind == storage.registry.is_a else 0]
            if term.up == "IsA" and not term.source:
                read += bases(storage, table.ids)
            for ancestor in ancestors(storage, table.ids) if term.up == "ChildOf" else ():
                read.append(ancestor)
                if owner_of(storage, ancestor, term.ids[0]):
                    break
                # With Parent, it can get another parent without moving.
                if storage.table_of(ancestor).has_parent or len(read) > _MOST_READ:
                    return None
        living = [entity for entity in read if entity > 0 and storage.index.is_alive(entity)]
        living += [base for entity in living for base in bases(storage, storage.table_of(entity).pairs)]
        places = [(storage.table_of(entity), entity) for entity in dict.fromkeys(living)]
        return [(other, other.entities, storage.row_of(entity), entity) for other, entity in places]
