"""The table graph: finds or creates the table that adding or removing one id leads to."""

from bisect import bisect
from typing import Protocol

from .. import events as ev
from ..events.ids import NO_ID, Id, IdPattern
from .inheritance import ids_after
from .storage import Storage
from .table import Table


class TableCache(Protocol):
    """A cached query, as far as the graph needs to know it."""

    label: str
    active: bool

    def offer(self, table: Table) -> bool: ...
    def forget(self, table: Table) -> None: ...


class TableGraph:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.registry = storage.registry
        self.root = storage.tables[ev.ROOT]
        self.by_type: dict[frozenset[Id], Table] = {}
        self.by_target: dict[int, dict[int, Table]] = {}
        self.bases: set[int] = set()  # the targets of the IsA pairs in all tables
        self.has_prefabs = False
        self.created = max(storage.tables)
        self.activations = 0  # rises when a query gets its first table
        self._caches: list[TableCache] = []
        self._caches_by_id: dict[IdPattern, list[int]] = {NO_ID: []}
        for table in storage.tables.values():
            self._enter(table)

    def subscribe(self, cache: TableCache, required: set[Id]) -> None:
        """From now on, offer the cache each new table that may have all the required ids."""
        rarest = min(sorted(required), key=lambda id_: len(self._caches_by_id.get(id_, ())), default=NO_ID)
        self._caches_by_id.setdefault(rarest, []).append(len(self._caches))
        self._caches.append(cache)

    def after(self, table: Table, op: str, id_: IdPattern) -> Table:
        """Return the table that an add, set, remove or clear leads to."""
        if op == "clear":
            return self.root
        if id_[1] and op != "remove" and self._brings_more(id_):
            return self.ensure(ids_after(self.storage, table.ids, op, id_))
        edges = table.without_id if op == "remove" else table.with_id
        found = edges.get(id_)
        if found is None:
            if op == "remove" and not table.has(id_):
                return table
            ids = ids_after(self.storage, table.ids, op, id_)
            found = edges[id_] = self.by_type.get(ids) or self._create_beside(table, id_, ids)
            if self.registry.targets_entity(id_) and id_ in found.ids:
                found.incoming.append((edges, id_))
        return found

    def _brings_more(self, pair: Id) -> bool:
        """What comes with such a pair depends on its target as it is now, so no edge can remember it."""
        return pair[0] == self.registry.is_a or (
            self.has_prefabs and pair[0] == self.registry.child_of and self.storage.is_prefab(pair[1])
        )

    def ensure(self, ids: frozenset[Id]) -> Table:
        return self.by_type.get(ids) or self._create(tuple(sorted(ids, key=self.registry.rank)), ids)

    def _create_beside(self, near: Table, id_: Id, ids: frozenset[Id]) -> Table:
        """Where one id is added, the neighbour's type saves sorting a long one again."""
        if len(ids) <= len(near.ids):
            return self.ensure(ids)
        at = bisect(near.type, self.registry.rank(id_), key=self.registry.rank)
        type_ = near.type[:at] + (id_,) + near.type[at:]  # noqa: RUF005 (twice as fast as unpacking)
        return self._create(type_, ids, None if id_[1] else near.pairs)

    def _create(
        self, type_: tuple[Id, ...], ids: frozenset[Id], pairs: tuple[Id, ...] | None = None
    ) -> Table:
        self.created += 1
        table = self.storage.tables[self.created] = Table(self.created, type_, self.registry, ids, pairs)
        self._enter(table)
        caches = self._caches_for(table)
        asleep = [cache for cache in caches if not cache.active]
        notified = tuple([cache.label for cache in caches if cache.offer(table)])
        woke = tuple([cache.label for cache in asleep if cache.active])
        self.activations += len(woke)
        if listener := self.storage.listener:
            listener.emit(ev.TableCreated(table.id, table.type, notified, woke, listener.in_batch))
        return table

    def _enter(self, table: Table) -> None:
        self.by_type[table.ids] = table
        if table.has_base:
            self.bases.update(table.targets(self.registry.is_a))
        self.has_prefabs |= (self.registry.prefab, 0) in table.ids
        for target in self._targets(table):
            self.by_target.setdefault(target, {})[table.id] = table

    def _caches_for(self, table: Table) -> list[TableCache]:
        by_id = self._caches_by_id
        keys = table.ids.intersection(by_id) if len(by_id) < len(table.ids) else by_id.keys() & table.ids
        return [self._caches[at] for at in sorted([at for key in (NO_ID, *keys) for at in by_id[key]])]

    def _targets(self, table: Table) -> set[int]:
        return {id_[1] for id_ in table.pairs if self.registry.targets_entity(id_)}

    def delete(self, table: Table, deleted_target: int) -> None:
        del self.storage.tables[table.id], self.by_type[table.ids]
        for target in self._targets(table):
            del self.by_target[target][table.id]
            if not self.by_target[target]:
                del self.by_target[target]
        self.bases.discard(deleted_target)
        for edges, id_ in table.incoming:
            edges.pop(id_, None)
        for cache in self._caches_for(table):
            cache.forget(table)
        if listener := self.storage.listener:
            listener.emit(ev.TableDeleted(table.id, deleted_target))
