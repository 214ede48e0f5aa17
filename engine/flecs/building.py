"""Fill a real World from a saved one. Each table is made whole, so none is passed through and left empty."""

from itertools import accumulate, chain

import numpy as np
from msgspec.structs import replace

from ..ecs.commands.stage import Stage
from ..ecs.world import World
from ..events.fields import Array, Field
from ..events.ids import CHILD_OF, DEPTH, PARENT, PARENT_VALUE, Id
from ..storage.index import SLOT, SLOT_BITS, EntityIndex
from ..storage.storage import Storage
from ..storage.table import Table
from .notes import Progress, silent, tracked
from .saved import SavedWorld
from .switches import AS_SAVED, Switches


def build(
    saved: SavedWorld, switches: Switches = AS_SAVED, progress: Progress = silent, with_values: bool = True
) -> World:
    """Without values it has the same tables and gives the same callbacks, and is quicker to make."""
    world = World(hierarchy=switches.hierarchy)
    for spec in saved.kinds:
        is_sparse = spec.dont_fragment or spec.name in switches.dont_fragment
        world._declare(replace(spec, dont_fragment=is_sparse, fields=spec.fields if with_values else ()))
    stage = world._stage
    for entity, name in saved.names.items():
        stage.names.give(entity, name)
    types = _place(saved, stage, switches.hierarchy == "parent", progress)
    tables = [stage.graph.ensure(ids) for ids in tracked(list(types), "Making the tables", progress)]
    _fill(saved, stage.storage, tables, list(types.values()), progress)
    for kind, sparse in stage.storage.sparse.items():
        for field, column in sparse.columns.items():
            if sparse.count:
                column[: sparse.count] = saved.values[kind].of(sparse.entities[: sparse.count], field.name)
    return world


def _place(
    saved: SavedWorld, stage: Stage, all_as_parent: bool, progress: Progress
) -> dict[frozenset[Id], list[int]]:
    """Put into sparse sets and children lists what belongs there, and return the entities of each type."""
    storage, sparse = stage.storage, stage.storage.sparse
    types: dict[frozenset[Id], list[int]] = {frozenset(): list(saved.stand_ins)}
    for group in tracked(saved.groups, "Placing the entities", progress):
        ids = []
        for id_ in group.ids:
            if id_[0] in sparse:
                for entity in group.entities:
                    stage.direct.sparse.add(entity, id_)
            else:
                ids.append(id_)
        if group.uses_parent or (group.parent and all_as_parent):
            ids += (PARENT, 0), (DEPTH, group.depth)
            storage.children.setdefault(group.parent, {}).update(dict.fromkeys(group.entities))
        elif group.parent:
            ids.append((CHILD_OF, group.parent))
        types.setdefault(frozenset(ids), []).extend(group.entities)
    return types


def _fill(
    saved: SavedWorld, storage: Storage, tables: list[Table], members: list[list[int]], progress: Progress
) -> None:
    """There may be nearly as many tables as entities, so each gets slices of arrays that are made at once."""
    counts = [len(entities) for entities in members]
    starts = list(accumulate(counts, initial=0))
    positions = np.repeat(np.arange(len(tables)), counts)  # for each row, of its table
    entities = np.fromiter(chain.from_iterable(members), np.int64)
    entities = entities[np.lexsort((entities & SLOT, positions))]
    table_ids, rows = np.array([table.id for table in tables]), np.arange(len(entities))
    _make_index(storage.index, entities, table_ids[positions], rows - np.array(starts)[positions])
    columns = _columns(saved, storage, entities)
    taken = dict.fromkeys(columns, 0)
    for table, start, count in tracked(
        list(zip(tables, starts, counts, strict=False)), "Filling the tables", progress
    ):
        own = {}
        for field in table.columns:
            own[field] = columns[field][taken[field] : taken[field] + count]
            taken[field] += count
        table._adopt(entities[start : start + count], own)
        table.count = count


def _make_index(index: EntityIndex, entities: Array, tables: Array, rows: Array) -> None:
    """The numbers that no entity has are free."""
    slots = entities & SLOT
    index.size = int(slots.max(initial=0)) + 1
    index.adopt(*(np.zeros(index.size, np.int32) for _ in range(3)))
    index.generations[slots], index.tables[slots], index.rows[slots] = entities >> SLOT_BITS, tables, rows
    is_free = np.ones(index.size, bool)
    is_free[0] = is_free[slots] = False
    index.free = np.flatnonzero(is_free).tolist()


def _columns(saved: SavedWorld, storage: Storage, entities: Array) -> dict[Field, Array]:
    """Each field's values, for those of these entities that have it."""
    parents = np.zeros(storage.index.size, np.int64)
    for parent, children in storage.children.items():
        parents[[child & SLOT for child in children]] = parent
    parents = parents[entities & SLOT]
    columns = {PARENT_VALUE: parents[parents != 0]}
    for kind, values in saved.values.items():
        if fields := storage.registry.kinds[kind].fields:
            holders = entities[np.isin(entities & SLOT, values.slots)]
            columns |= {field: values.of(holders, name) for name, field in fields.items()}
    return columns
