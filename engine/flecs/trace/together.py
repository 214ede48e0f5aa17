"""Many moves and sets in a few steps. Only each entity's last table and last values are kept."""

import numpy as np

from ... import events as ev
from ...events.ids import Id
from ...storage.row_order import groups
from .effects import Effects
from .ids import Shape, TracedId
from .replayed import Cause, Replayed, differs

Places = dict[int, Shape | None]  # in the order of their moves; None deletes
Sets = dict[TracedId, dict[int, bytes]]


def change_together(world: Replayed, effects: Effects, places: Places, sets: Sets) -> None:
    turns = [effects.land(command) for command in _commands(world, effects, places, sets)]
    cause = turns[0] if turns else effects.cause
    effects.unborn.update(entity for entity in places if not world.is_alive(entity))
    world.place(places, cause)
    for traced, values in sets.items():
        _write(world, traced, values, cause)


def _commands(world: Replayed, effects: Effects, places: Places, sets: Sets) -> list[ev.BulkCommand]:
    moves: dict[tuple[ev.Op, Id], list[int]] = {}
    routes: dict[tuple[int, Shape | None], list[tuple[ev.Op, Id]]] = {}
    for entity, shape in places.items():
        if effects.is_queued(entity):
            if (route := (world.storage.table_of(entity).id, shape)) not in routes:
                routes[route] = effects.of_move(entity, shape)
            for effect in routes[route]:
                moves.setdefault(effect, []).append(entity)
    set_commands = []
    for traced, values in sets.items():
        id_ = world.ids.id_of(traced)
        gainers = set(moves.get(("add", id_), ()))
        if gainers:  # their set stands for the add too
            moves["add", id_] = [one for one in moves["add", id_] if one not in values]
        if owners := [
            one for one in filter(effects.is_queued, values) if one in gainers or world.owns(one, id_)
        ]:
            columns = traced.layout.columns(b"".join([values[one] for one in owners]))
            columns = {name: columns[name].copy() for name in world.registry.fields_of(id_)}
            entities, written = np.array(owners, ev.ENTITY), np.zeros(len(owners), bool)
            set_commands.append(ev.BulkCommand(0, "set", entities, id_, ev.NO_SYSTEM, 0, columns, written))
    return [
        ev.BulkCommand(0, op, np.array(movers, ev.ENTITY), id_, ev.NO_SYSTEM, 0, {}, np.zeros(0, bool))
        for (op, id_), movers in moves.items()
        if movers
    ] + set_commands


def _write(world: Replayed, traced: TracedId, values: dict[int, bytes], cause: Cause) -> None:
    id_ = world.ids.id_of(traced)
    owners = [entity for entity in values if world.owns(entity, id_)]
    if not owners or not world.registry.fields_of(id_):
        return
    world.mark_as_set(owners, id_)
    columns = traced.layout.columns(b"".join([values[entity] for entity in owners]))
    places = [world.storage.place_of(entity, id_) for entity in owners]
    all_rows = np.array([row for _, row in places], np.intp)
    for _, picks in groups(np.array([abs(store.id) for store, _ in places], np.int32)):
        positions = np.arange(len(owners))[picks]
        positions = positions[all_rows[positions].argsort()]
        store, rows = places[positions.item(0)][0], all_rows[positions]
        for name, field in world.registry.fields_of(id_).items():
            new = columns[name][positions]
            if (is_changed := differs(store.columns[field][rows], new)).any():
                world.write_rows(store.id, id_, field, rows[is_changed], new[is_changed], cause)
