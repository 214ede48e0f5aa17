"""The table graph: finds or creates the table that adding or removing one id leads to."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Protocol

from .. import events as ev
from ..events.ids import CHILD_OF, DEPTH, PARENT, Id, Registry, ids_overlap, targets_entity, type_order
from .storage import Storage
from .table import ROOT, Table


class TableObserver(Protocol):
    """A cached query, as far as the graph needs to know it."""

    label: str
    active: bool

    def offer(self, table: Table) -> bool: ...
    def forget(self, table: Table) -> None: ...


@lru_cache(maxsize=1024)
def type_with(ids: frozenset[Id], id_: Id, registry: Registry) -> frozenset[Id]:
    kind = id_[0]
    if kind == DEPTH and (PARENT, 0) not in ids:
        return ids  # queued for an entity that has since lost its Parent
    displaced = {kind} if registry.kinds[kind].spec.exclusive else set()
    # An entity is in one hierarchy at most.
    if kind == PARENT:
        displaced.add(CHILD_OF)
    elif kind == CHILD_OF:
        displaced |= {PARENT, DEPTH}
    return frozenset([other for other in ids if other[0] not in displaced] + [id_])


@lru_cache(maxsize=1024)
def type_without(ids: frozenset[Id], id_: Id) -> frozenset[Id]:
    gone = (id_, (DEPTH, -1)) if id_[0] == PARENT else (id_,)
    return frozenset(other for other in ids if not any(ids_overlap(other, pattern) for pattern in gone))


class TableGraph:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.root = storage.tables[ROOT]
        self.by_type: dict[frozenset[Id], Table] = {}
        self.by_target: dict[int, dict[int, Table]] = {}
        self.observers: list[TableObserver] = []
        self.created = max(storage.tables)
        for table in storage.tables.values():
            self._enter(table)

    def _enter(self, table: Table) -> None:
        self.by_type[table.ids] = table
        for target in _targets(table.ids):
            self.by_target.setdefault(target, {})[table.id] = table

    def with_id(self, table: Table, id_: Id) -> Table:
        found = table.with_id.get(id_)
        if found is None:
            found = self._connect(table.with_id, id_, type_with(table.ids, id_, self.storage.registry))
        return found

    def without_id(self, table: Table, id_: Id) -> Table:
        found = table.without_id.get(id_)
        if found is None:
            if not table.has(id_):
                return table
            found = self._connect(table.without_id, id_, type_without(table.ids, id_))
        return found

    def _connect(self, edges: dict[Id, Table], id_: Id, ids: frozenset[Id]) -> Table:
        found = edges[id_] = self.ensure(ids)
        if targets_entity(id_) and id_ in found.ids:
            found.incoming.append((edges, id_))
        return found

    def ensure(self, ids: frozenset[Id]) -> Table:
        table = self.by_type.get(ids)
        return self._create(ids) if table is None else table

    def _create(self, ids: frozenset[Id]) -> Table:
        self.created += 1
        table = Table(self.created, type_order(ids), self.storage.registry)
        self.storage.tables[table.id] = table
        self._enter(table)
        asleep = [query for query in self.observers if not query.active]
        notified = [query for query in self.observers if query.offer(table)]
        if tracer := self.storage.tracer:
            labels = tuple(query.label for query in notified)
            woke = tuple(query.label for query in asleep if query.active)
            tracer.emit(ev.TableCreated(tracer.site, table.id, table.type, labels, woke, tracer.in_batch))
        return table

    def delete(self, table: Table, deleted_target: int) -> None:
        del self.storage.tables[table.id], self.by_type[table.ids]
        for target in _targets(table.ids):
            del self.by_target[target][table.id]
            if not self.by_target[target]:
                del self.by_target[target]
        for edges, id_ in table.incoming:
            edges.pop(id_, None)
        for query in self.observers:
            query.forget(table)
        if tracer := self.storage.tracer:
            tracer.emit(ev.TableDeleted(tracer.site, table.id, deleted_target))


def _targets(ids: Iterable[Id]) -> set[int]:
    return {id_[1] for id_ in ids if targets_entity(id_)}
