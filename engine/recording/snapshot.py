"""The first step of a recording: a copy of the storage, and the storage rebuilt from that copy."""

import numpy as np

from ..events import Provenance, Snapshot, StoreData, SystemDeclared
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
) -> Snapshot:
    """`kinds` is how many have been declared by then."""
    return Snapshot(
        frame=frame,
        kinds=tuple(kind.spec for kind in storage.registry.kinds[:kinds]),
        systems=systems,
        names=dict(names),
        tables=tuple(_pack(table, table.type) for table in storage.tables.values()),
        sparse=tuple(_pack(sparse, ()) for sparse in storage.sparse.values()),
        sparse_targets={kind: dict(sparse.targets) for kind, sparse in storage.sparse.items()},
        children={parent: tuple(children) for parent, children in storage.children.items()},
        provenance=provenance,
        threads=threads,
    )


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


def _index_rows(storage: Storage, tables: tuple[StoreData, ...]) -> None:
    """Index all rows at once, as there may be nearly as many tables as entities."""
    counts = np.array([len(data.entities) for data in tables])
    entities = np.concatenate([data.entities for data in tables])
    rows = np.arange(len(entities)) - np.repeat(counts.cumsum() - counts, counts)
    if len(entities):
        storage.index = admitting(storage.index, entities)
        storage.index.place(entities, rows, np.repeat([data.id for data in tables], counts))


def restore(snapshot: Snapshot, registry: Registry) -> Storage:
    storage = Storage(registry, DenseIndex())
    for data in snapshot.tables:
        storage.tables[data.id] = Table(data.id, data.type, registry)
        _fill(storage.tables[data.id], data)
    if snapshot.tables:
        _index_rows(storage, snapshot.tables)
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
