"""Fill a real World from a saved one. Each table is made whole, so none is passed through and left empty."""

from itertools import accumulate, chain

import numpy as np
from msgspec.structs import replace

from ...ecs.core import Core
from ...ecs.world import World
from ...events import ENTITY
from ...events.fields import Array, Field
from ...events.ids import ChildOf, Id, Parent, ParentDepth
from ...storage.allocator import Allocator
from ...storage.index import SLOT_BITS, slots_of
from ...storage.storage import Storage
from ...storage.table import Table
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
        has_no_room = is_sparse and spec.role == "relationship" and not spec.exclusive
        fields = spec.fields if with_values and not has_no_room else ()
        world._declare(replace(spec, dont_fragment=is_sparse, fields=fields))
    core = world._core
    for entity, name in saved.names.items():
        core.names.give(entity, name)
    types = _place(saved, core, switches.hierarchy == "parent", progress)
    tables = [core.graph.ensure(ids) for ids in tracked(list(types), "Making the tables", progress)]
    _fill(saved, core, tables, list(types.values()), progress)
    for kind, sparse in core.storage.sparse.items():
        for field, column in sparse.columns.items():
            if sparse.count and kind in saved.values:
                column[: sparse.count] = saved.values[kind].of(sparse.entities[: sparse.count], field.name)
    _fill_pairs(saved, core.storage)
    return world


def _fill_pairs(saved: SavedWorld, storage: Storage) -> None:
    for kind, (owners, fields) in saved.pair_values.items():
        for name in storage.registry.kinds[kind].fields:
            for (entity, target), value in zip(owners, fields[name].tolist(), strict=True):
                storage.write(entity, (kind, target), {name: value}, "direct")


def _place(
    saved: SavedWorld, core: Core, all_as_parent: bool, progress: Progress
) -> dict[frozenset[Id], list[int]]:
    """Put into sparse sets and children lists what belongs there, and return the entities of each type."""
    storage, sparse = core.storage, core.storage.sparse
    types: dict[frozenset[Id], list[int]] = {frozenset(): list(saved.stand_ins)}
    for group in tracked(saved.groups, "Placing the entities", progress):
        ids = []
        for id_ in group.ids:
            if id_[0] in sparse:
                for entity in group.entities:
                    core.operations.apply("add", entity, id_, None, "direct")
            else:
                ids.append(id_)
        if group.uses_parent or (group.parent and all_as_parent):
            ids += Parent.id, (ParentDepth.index, group.depth)
            storage.children.setdefault(group.parent, {}).update(dict.fromkeys(group.entities))
        elif group.parent:
            ids.append((ChildOf.index, group.parent))
        types.setdefault(frozenset(ids), []).extend(group.entities)
    return types


def _fill(
    saved: SavedWorld, core: Core, tables: list[Table], members: list[list[int]], progress: Progress
) -> None:
    """There may be nearly as many tables as entities, so each gets slices of arrays that are made at once."""
    counts = [len(entities) for entities in members]
    starts = list(accumulate(counts, initial=0))
    positions = np.repeat(np.arange(len(tables)), counts)  # for each row, of its table
    entities = np.fromiter(chain.from_iterable(members), ENTITY)
    entities = entities[np.lexsort((slots_of(entities), positions))]
    table_ids, rows = np.array([table.id for table in tables]), np.arange(len(entities))
    _make_index(core.index, entities, table_ids[positions], rows - np.array(starts)[positions])
    columns = _columns(saved, core.storage, entities)
    taken = dict.fromkeys(columns, 0)
    for table, start, count in tracked(
        list(zip(tables, starts, counts, strict=False)), "Filling the tables", progress
    ):
        own = {}
        for field in table.fields:
            if field.id[1]:
                own[field] = np.zeros(count, field.dtype)
            else:
                own[field] = columns[field][taken[field] : taken[field] + count]
                taken[field] += count
        table.adopt(entities[start : start + count], own)
        table.count = count


def _make_index(index: Allocator, entities: Array, tables: Array, rows: Array) -> None:
    """The numbers that no entity has are free."""
    slots = slots_of(entities)
    generations = np.zeros(int(slots.max(initial=0)) + 1, np.int32)
    generations[slots] = entities >> SLOT_BITS
    is_free = np.ones(len(generations), bool)
    is_free[0] = is_free[slots] = False
    index.start_from(generations, np.flatnonzero(is_free).tolist())
    index.place(entities, rows, tables)


def _columns(saved: SavedWorld, storage: Storage, entities: Array) -> dict[Field, Array]:
    """Each field's values, for those of these entities that have it."""
    parents = np.zeros(storage.index.size, np.int64)
    for parent, children in storage.children.items():
        parents[slots_of(np.fromiter(children, ENTITY))] = parent
    parents = parents[slots_of(entities)]
    columns = {storage.registry.parent_value: parents[parents != 0]}
    for kind, values in saved.values.items():
        if fields := storage.registry.kinds[kind].fields:
            holders = entities[np.isin(slots_of(entities), values.slots)]
            columns |= {field: values.of(holders, name) for name, field in fields.items()}
    return columns
