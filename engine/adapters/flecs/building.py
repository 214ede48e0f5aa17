"""Fill a real World from a saved one."""

from functools import partial
from itertools import chain

import numpy as np

from ...ecs.world import World
from ...events import ENTITY
from ...events.fields import Array, Field
from ...storage.allocator import Allocator
from ...storage.groups import Group, lay_out, stored_as
from ...storage.index import SLOT_BITS, slots_of
from ...storage.storage import Storage
from .notes import Progress, silent, tracked
from .saved import SavedWorld
from .switches import AS_SAVED, Switches


def build(
    saved: SavedWorld, switches: Switches = AS_SAVED, progress: Progress = silent, with_values: bool = True
) -> World:
    """Without values it has the same tables and gives the same callbacks, and is quicker to make."""
    world = World(hierarchy=switches.hierarchy)
    for spec in saved.kinds:
        world._declare(stored_as(spec, spec.name in switches.dont_fragment, with_values))
    core = world._core
    for entity, name in saved.names.items():
        core.names.give(entity, name)
    groups = [Group((), 0, 1, False, saved.stand_ins), *saved.groups]
    _admit(core.index, np.fromiter(chain.from_iterable(group.entities for group in groups), ENTITY))
    lay_out(
        core.graph,
        groups,
        switches.hierarchy == "parent",
        lambda entity, id_: core.operations.apply("add", entity, id_, None, "direct"),
        partial(_columns, saved, core.storage),
        partial(tracked, progress=progress),
    )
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


def _admit(index: Allocator, entities: Array) -> None:
    """The numbers that no entity has are free."""
    slots = slots_of(entities)
    generations = np.zeros(int(slots.max(initial=0)) + 1, np.int32)
    generations[slots] = entities >> SLOT_BITS
    is_free = np.ones(len(generations), bool)
    is_free[0] = is_free[slots] = False
    index.start_from(generations, np.flatnonzero(is_free).tolist())


def _columns(saved: SavedWorld, storage: Storage, entities: Array) -> dict[Field, Array]:
    columns: dict[Field, Array] = {}
    for kind, values in saved.values.items():
        if fields := storage.registry.kinds[kind].fields:
            holders = entities[np.isin(slots_of(entities), values.slots)]
            columns |= {field: values.of(holders, name) for name, field in fields.items()}
    return columns
