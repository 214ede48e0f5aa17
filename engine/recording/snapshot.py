"""The first event of a recording: a copy of the world, and the storage rebuilt from it."""

from collections.abc import Callable

import numpy as np

from ..ecs.recorder import Tracer
from ..ecs.world import World
from ..events import Event, Snapshot, StoreData, SystemDeclared
from ..events.ids import BUILT_IN, Id, Registry
from ..storage.index import SLOT, EntityIndex
from ..storage.row_store import Store
from ..storage.storage import Storage
from ..storage.table import Table


def attach(world: World, sink: Callable[[Event], None]) -> Tracer:
    """Send the world as it is now to `sink`, and from then on every event."""
    world._require_between_frames("Start recording")
    storage = world._stage.storage
    tracer = storage.tracer = storage.tracer or Tracer(storage.traces_reads)
    tracer.watches.close()
    tracer.subscribe(sink)
    systems = sorted(world._pipeline.systems, key=lambda system: system.number)
    declared = tuple(system.declaration(tracer) for system in systems)
    sink(
        snapshot_of(
            storage, world._pipeline.frame, len(storage.registry.kinds), declared, world._stage.names.of
        )
    )
    return tracer


def snapshot_of(
    storage: Storage, frame: int, kinds: int, systems: tuple[SystemDeclared, ...], names: dict[int, str]
) -> Snapshot:
    """`kinds` is how many have been declared, the built-in ones included."""
    return Snapshot(
        0,
        frame=frame,
        kinds=tuple(kind.spec for kind in storage.registry.kinds[len(BUILT_IN) : kinds]),
        systems=systems,
        generations=storage.index.generations[: storage.index.size].copy(),
        free=tuple(storage.index.free),
        names=dict(names),
        tables=tuple(_pack(table, table.type) for table in storage.tables.values()),
        sparse=tuple(_pack(sparse, ()) for sparse in storage.sparse.values()),
        sparse_targets={kind: dict(sparse.targets) for kind, sparse in storage.sparse.items()},
        children={parent: tuple(children) for parent, children in storage.children.items()},
    )


def _pack(store: Store, type_: tuple[Id, ...]) -> StoreData:
    columns = tuple(column[: store.count].copy() for column in store.columns.values())
    return StoreData(store.id, type_, store.capacity, store.entities[: store.count].copy(), columns)


def _fill(store: Store, data: StoreData) -> None:
    store.reallocate(data.capacity)
    store.count = len(data.entities)
    store.entities[: store.count] = data.entities
    for column, values in zip(store.columns.values(), data.columns, strict=True):
        column[: store.count] = values


def _index_rows(index: EntityIndex, tables: tuple[StoreData, ...]) -> None:
    """All at once, as there may be nearly as many tables as entities."""
    counts = np.array([len(data.entities) for data in tables])
    slots = np.concatenate([data.entities for data in tables]) & SLOT
    index.tables[slots] = np.repeat([data.id for data in tables], counts)
    index.rows[slots] = np.arange(len(slots)) - np.repeat(counts.cumsum() - counts, counts)


def restore(snapshot: Snapshot, registry: Registry) -> Storage:
    storage = Storage(registry)
    index = storage.index
    index.size, index.free = len(snapshot.generations), list(snapshot.free)
    index.adopt(snapshot.generations.copy(), np.zeros(index.size, np.int32), np.zeros(index.size, np.int32))
    for data in snapshot.tables:
        storage.tables[data.id] = Table(data.id, data.type, registry)
        _fill(storage.tables[data.id], data)
    _index_rows(index, snapshot.tables)
    for data in snapshot.sparse:
        sparse = storage.declare_sparse(registry.kinds[-data.id])
        _fill(sparse, data)
        sparse.rows.update((entity, row) for row, entity in enumerate(data.entities.tolist()))
        sparse.targets = dict(snapshot.sparse_targets[-data.id])
        sparse.pairs = sum(map(len, sparse.targets.values()))
    storage.children = {parent: dict.fromkeys(children) for parent, children in snapshot.children.items()}
    return storage
