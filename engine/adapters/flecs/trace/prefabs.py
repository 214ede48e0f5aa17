"""flecs announces nothing when it copies a prefab's value into a new component, so its rule is applied here.

The component still counts as unset. If it turns out to hold something else, the next comparison says so.
"""

import numpy as np

from .... import events as ev
from ....events.fields import Array
from ....events.ids import Id
from ....storage.inheritance import base_with
from ....storage.row_order import groups
from ...inferred.replayed import Replayed


def copy_to_one(world: Replayed, entity: int, gain: ev.Event) -> None:
    """Give the components that the entity has gained in this step the values that its bases have."""
    storage = world.storage
    if not (world.is_alive(entity) and storage.table_of(entity).has_base):
        return
    ids = storage.ids_of(entity)
    gained = [id_ for id_ in ids if id_ in world.unset and world.unset[id_].get(entity) is gain]
    for id_ in sorted(gained, key=world.registry.rank):
        if world.registry.fields_of(id_) and (base := base_with(storage, ids, id_)):
            _count(world, id_, 1)
            world.set_value(entity, id_, storage.read(base, id_), "copied", gain, base)


def copy_to_many(world: Replayed, entities: Array, move: ev.Event) -> None:
    storage = world.storage
    for number, picks in groups(world.tables_of(entities)):
        if number == ev.DELETED or not (table := storage.tables[number]).has_base:
            continue
        for id_ in table.type:
            if not ((unset := world.unset.get(id_)) and (base := base_with(storage, table.ids, id_))):
                continue
            gainers = [one for one in entities[picks].tolist() if unset.get(one) is move]
            _count(world, id_, len(gainers))
            if len(gainers) == 1:
                world.set_value(gainers[0], id_, storage.read(base, id_), "copied", move, base)
            elif gainers:
                rows = np.sort(storage.index.rows_of(np.array(gainers, ev.ENTITY)))
                store, row = storage.place_of(base, id_)
                for field in world.registry.fields_of(id_).values():
                    values = store.columns[field][row : row + 1].repeat(len(rows))
                    world.write_rows(number, id_, field, rows, values, move, base)


def _count(world: Replayed, id_: Id, copies: int) -> None:
    world.steps.count_copy(copies * sum(one.dtype.itemsize for one in world.registry.fields_of(id_).values()))
