"""Fill a real World from a saved one. Each table is made whole, so none is passed through and left empty."""

from itertools import chain

import numpy as np
from msgspec.structs import replace

from ..fields import Array
from ..ids import CHILD_OF, DEPTH, PARENT, PARENT_VALUE, Id
from ..storage.index import SLOT, SLOT_BITS
from ..storage.storage import Storage
from ..storage.store import Store
from ..world import World
from .notes import Progress, silent, tracked
from .saved import Group, SavedWorld
from .switches import AS_SAVED, Switches


def build(saved: SavedWorld, switches: Switches = AS_SAVED, progress: Progress = silent) -> World:
    world = World(hierarchy=switches.hierarchy)
    for spec in saved.kinds:
        world._declare(replace(spec, dont_fragment=True) if spec.name in switches.dont_fragment else spec)
    stage = world._stage
    storage = stage.storage
    _make_index(storage, [*saved.stand_ins, *chain.from_iterable(group.entities for group in saved.groups)])
    for entity, name in saved.names.items():
        stage.names.give(entity, name)

    types: dict[frozenset[Id], list[int]] = {frozenset(): list(saved.stand_ins)}
    parents = np.zeros(storage.index.size, np.int64)  # by slot, of those stored with Parent
    for group in tracked(saved.groups, "Placing the entities", progress):
        as_parent = bool(group.parent) and (group.uses_parent or switches.hierarchy == "parent")
        types.setdefault(_type(group, as_parent, storage), []).extend(group.entities)
        if as_parent:
            storage.children.setdefault(group.parent, {}).update(dict.fromkeys(group.entities))
            parents[[entity & SLOT for entity in group.entities]] = group.parent
        for id_ in sorted(id_ for id_ in group.ids if id_[0] in storage.sparse):
            for entity in group.entities:
                stage.direct.sparse.add(entity, id_)

    for ids, members in tracked(list(types.items()), "Filling the tables", progress):
        table = stage.graph.ensure(ids)
        table.reallocate(table.capacity_for(len(members)))
        table.count = len(members)
        table.entities[: table.count] = sorted(members, key=SLOT.__and__)
        slots = table.entities[: table.count] & SLOT
        storage.index.tables[slots], storage.index.rows[slots] = table.id, np.arange(table.count)
        _copy_values(saved, table, slots)
        if table.has_parent:
            table.columns[PARENT_VALUE][: table.count] = parents[slots]
    for sparse in storage.sparse.values():
        _copy_values(saved, sparse, sparse.entities[: sparse.count] & SLOT)
    return world


def _make_index(storage: Storage, entities: list[int]) -> None:
    """The numbers that no entity has are free."""
    numbers = np.array(entities, np.int64)
    slots, index = numbers & SLOT, storage.index
    index.size = int(slots.max(initial=0)) + 1
    index.adopt(*(np.zeros(index.size, np.int32) for _ in range(3)))
    index.generations[slots] = numbers >> SLOT_BITS
    is_free = np.ones(index.size, bool)
    is_free[0] = is_free[slots] = False
    index.free = np.flatnonzero(is_free).tolist()


def _type(group: Group, as_parent: bool, storage: Storage) -> frozenset[Id]:
    ids = [id_ for id_ in group.ids if id_[0] not in storage.sparse]
    if as_parent:
        ids += [(PARENT, 0), (DEPTH, group.depth)]
    elif group.parent:
        ids.append((CHILD_OF, group.parent))
    return frozenset(ids)


def _copy_values(saved: SavedWorld, store: Store, slots: Array) -> None:
    positions: dict[int, Array] = {}
    for field, column in store.columns.items():
        if source := saved.values.get(field.component):
            if field.component not in positions:
                positions[field.component] = source.slots.searchsorted(slots)
            column[: store.count] = source.fields[field.name][positions[field.component]]
