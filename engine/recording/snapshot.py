"""The first step of a recording: a copy of the storage, and the storage rebuilt from that copy."""

from collections.abc import Iterable

import numpy as np

from ..events import PhaseOrdered, Provenance, Snapshot, StoreData, SystemDeclared
from ..events.ids import Id
from ..events.registry import Registry
from ..storage.index import DenseIndex, admitting
from ..storage.row_store import Store
from ..storage.storage import Storage
from ..storage.table import Table


def snapshot_of(
    storage: Storage,
    frame: int,
    kinds: int,
    systems: tuple[SystemDeclared, ...],
    names: dict[int, str],
    provenance: Provenance,
    threads: int,
    has_tables: bool = True,
    orderings: Iterable[PhaseOrdered] = (),
) -> Snapshot:
    """`kinds` is how many have been declared by then."""
    return Snapshot(
        frame=frame,
        kinds=tuple(kind.spec for kind in storage.registry.kinds[:kinds]),
        systems=systems,
        names=dict(names),
        tables=tuple(map(data_of, storage.tables.values())) if has_tables else (),
        sparse=tuple(_pack(sparse, ()) for sparse in storage.sparse.values()),
        sparse_targets={kind: dict(sparse.targets) for kind, sparse in storage.sparse.items()},
        children={parent: tuple(children) for parent, children in storage.children.items()},
        provenance=provenance,
        threads=threads,
        orderings=tuple(one for one in orderings if max(one.order, default=-1) < len(systems)),
    )


def data_of(table: Table) -> StoreData:
    return _pack(table, table.type)


def table_of(data: StoreData, registry: Registry) -> Table:
    _fill(table := Table(data.id, data.type, registry), data)
    return table


def _pack(store: Store, type_: tuple[Id, ...]) -> StoreData:
    count = store.count
    columns = tuple([store.columns[field][:count].copy() for field in store.fields]) if count else ()
    return StoreData(store.id, type_, store.capacity, store.entities[:count].copy(), columns)


def _fill(store: Store, data: StoreData) -> None:
    if data.capacity:
        store.reallocate(data.capacity)
    if count := len(data.entities):
        store.count, store.entities[:count] = count, data.entities
        for field, values in zip(store.fields, data.columns, strict=True):
            store.columns[field][:count] = values


def _index_rows(storage: Storage, tables: list[Table]) -> None:
    """Index all rows at once, as there may be nearly as many tables as entities."""
    counts = np.array([table.count for table in tables])
    entities = np.concatenate([table.entities[: table.count] for table in tables])
    rows = np.arange(len(entities)) - np.repeat(counts.cumsum() - counts, counts)
    if len(entities):
        storage.index = admitting(storage.index, entities)
        storage.index.place(entities, rows, np.repeat([table.id for table in tables], counts))


def restore(snapshot: Snapshot, registry: Registry, tables: list[Table] | None = None) -> Storage:
    """`tables` take the place of the snapshot's own."""
    storage = Storage(registry, DenseIndex())
    if tables := tables or [table_of(data, registry) for data in snapshot.tables]:
        storage.tables.update((table.id, table) for table in tables)
        _index_rows(storage, tables)
    for kind in registry.kinds[: len(snapshot.kinds)]:
        if kind.sparse:
            storage.declare_sparse(kind)
    for data in snapshot.sparse:
        sparse = storage.sparse[-data.id]
        _fill(sparse, data)
        sparse.rows.update((entity, row) for row, entity in enumerate(data.entities.tolist()))
        sparse.targets = dict(snapshot.sparse_targets.get(-data.id, {}))
        sparse.pairs = sum(map(len, sparse.targets.values()))
    storage.children = {parent: dict.fromkeys(children) for parent, children in snapshot.children.items()}
    return storage
