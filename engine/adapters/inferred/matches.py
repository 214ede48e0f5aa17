"""The callbacks of a system whose own loop could not be watched, which are the rows that its query matches.

Most tables are as they were in the frame before, so each keeps its callbacks until one of its rows,
ancestors or bases changes.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from ... import events as ev
from ...events.about import SomeEntities
from ...query.matching import Matcher
from ...query.terms_on_ids import Found, find
from ...storage.storage import Storage
from ...storage.table import Table

_copy = ev.CallbackStarted.__copy__  # type: ignore[attr-defined]  # five times as quick as copy.copy


@dataclass
class _Known:
    singletons: list[Found | None]  # what the terms with a fixed source found
    by_table: dict[int, list[ev.CallbackStarted]] = field(default_factory=dict)


class Matches:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._matchers: dict[int, Matcher] = {}  # by system
        self._known: dict[int, _Known] = {}  # by system
        self._below: dict[int, set[int]] = {}  # for an ancestor or a base, the tables that may search it

    def callbacks(self, system: ev.SystemDeclared) -> list[ev.CallbackStarted]:
        storage = self._storage
        if (matcher := self._matchers.get(system.system)) is None:
            matcher = self._matchers[system.system] = Matcher(system.terms, storage)
        if not (matcher.terms and matcher.has_its_singletons()):
            return []
        singletons = [find(storage, term, frozenset()) for term in matcher.singletons]
        known = self._known.get(system.system)
        if known is None or known.singletons != singletons:
            known = self._known[system.system] = _Known(singletons)
        by_table, tables = known.by_table, storage.tables
        for number in tables.keys() - by_table.keys():
            by_table[number] = list(self._match(system, matcher, tables[number]))
        if len(by_table) > 2 * len(tables):  # most have been deleted
            known.by_table = {number: by_table[number] for number in tables}
        calls = chain.from_iterable(map(by_table.__getitem__, tables))
        return list(map(_copy, calls))  # each step gets a cause of its own

    def forget(self, entities: SomeEntities) -> None:
        """Call this before and after these entities change their rows, ids or parents."""
        if not self._known:
            return
        index = self._storage.index
        if isinstance(entities, np.ndarray):
            tables = set(index.tables_of(entities[index.are_alive(entities)]).tolist())
            entities = entities.tolist() if self._below else ()
        else:
            tables = {index.table_of[one & index.mask] for one in entities if index.is_alive(one)}
        for entity in self._below.keys() & entities:
            tables |= self._below.pop(entity)
        for known in self._known.values():
            for table in tables:
                known.by_table.pop(table, None)

    def _match(
        self, system: ev.SystemDeclared, matcher: Matcher, table: Table
    ) -> Iterator[ev.CallbackStarted]:
        if not (table.count and table.id != ev.ROOT and (match := matcher.match(table))):
            return
        if any(term.up for term in matcher.terms):
            for entity in self._above(table):
                self._below.setdefault(entity, set()).add(table.id)
        for start, stop, *_ in [(0, table.count)] if match.whole else match.runs():
            shared = tuple(_shared_fields(self._storage, system, table.entity_cells[start]))
            yield ev.CallbackStarted(
                system.system, table.id, start, stop - start, shared=shared, is_matched=True
            )

    def _above(self, table: Table) -> set[int]:
        """Return the parents and bases of its rows, and theirs in turn, whether alive or not."""
        storage, registry = self._storage, self._storage.registry
        links, found = (registry.child_of, registry.is_a), set[int]()
        pending = [target for kind, target in table.pairs if kind in links]
        if table.has_parent:
            pending += table.values_of(registry.parent_value).tolist()
        while pending:
            if (entity := pending.pop()) not in found:
                found.add(entity)
                if entity > 0 and storage.index.is_alive(entity):
                    pending += [target for kind, target in storage.ids_of(entity) if kind in links]
        return found


def _shared_fields(storage: Storage, system: ev.SystemDeclared, entity: int) -> Iterator[ev.SharedField]:
    """Parents are left out. Whether their values are up to date depends on an order that was not seen."""
    for index, term in enumerate(system.terms):
        if (term.source or term.up == "IsA") and term.operator != "not":
            found = find(storage, term, storage.ids_of(entity))
            if found and found.source and found.id[1] >= 0:
                yield ev.SharedField(index, found.id, found.source)
