"""Many moves and sets in a few steps. Only each entity's last table and last values are kept."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .... import events as ev
from ....events.fields import Array
from ....events.ids import Id
from ....storage.row_order import groups
from ...inferred.effects import Effects
from ...inferred.moves import Moves, among, are_in, move_many, routes
from ...inferred.replayed import Cause, differs
from ...inferred.seen import Shape
from .changes import Changes
from .ids import TracedId, TracedShape
from .prefabs import copy_to_many
from .traced import TracedWorld


class _Sets(NamedTuple):
    """Those of one id, with each entity listed once."""

    traced: TracedId
    entities: Array
    columns: dict[str, Array]

    def part(self, picks: Array) -> "_Sets":
        columns = {name: column[picks] for name, column in self.columns.items()}
        return _Sets(self.traced, self.entities[picks], columns)


def change_together(world: TracedWorld, effects: Effects, changes: Changes, hidden: set[int]) -> None:
    moves, all_sets = _last_moves(world, changes, hidden), list(_last_sets(world, changes))
    turns = [effects.land(command) for command in _commands(world, effects, moves, all_sets)]
    cause = turns[0] if turns else effects.cause
    effects.unborn.update(moves.entities[world.tables_of(moves.entities) == ev.DELETED].tolist())
    if step := move_many(world, moves, cause):
        copy_to_many(world, moves.entities, step)
    for sets in all_sets:
        _write(world, sets.part(world.are_owners(sets.entities, world.ids.id_of(sets.traced))), cause)


def _last_moves(world: TracedWorld, changes: Changes, hidden: set[int]) -> Moves:
    """A set reports its entity's table again, so a record counts only if it names another than the last."""
    positions: dict[Shape | None, int] = {}  # two tables of the trace may have one shape
    choices = np.zeros(len(changes.movers), np.intp)
    for table, picks in groups(changes.tables):
        choices[picks] = positions.setdefault(world.ids.destination(table), len(positions))
    moves = Moves(changes.movers, choices, [*positions])
    if not len(choices):
        return moves
    order = moves.entities.argsort(kind="stable")
    by_entity = moves.part(order)
    # The deletion of a hidden entity still counts, as it may be the target of a pair.
    is_idle = are_in(world, by_entity) & by_entity.for_each([one is not None for one in moves.shapes])
    again = np.flatnonzero(by_entity.entities[1:] == by_entity.entities[:-1]) + 1
    is_idle[again] = by_entity.choices[again] == by_entity.choices[again - 1]
    if hidden:
        is_idle |= among(by_entity.entities, hidden)
    return moves.part(_last_of_each(moves.entities, order[~is_idle]))


def _last_sets(world: TracedWorld, changes: Changes) -> Iterator[_Sets]:
    for number, picks in changes.sets():
        traced = world.ids.traced_id(number)
        entities, values = changes.set_in(picks, traced.layout.size)
        if world.ids.shows_sets_of(traced):
            fields = world.registry.fields_of(world.ids.id_of(traced))
            columns = traced.layout.columns(values.tobytes()) if fields else {}
            yield _Sets(traced, entities, columns).part(
                _last_of_each(entities, entities.argsort(kind="stable"))
            )


def _last_of_each(entities: Array, positions: Array) -> Array:
    """Of positions that are sorted by their entity, return the last of each entity, in rising order."""
    found, is_last = entities[positions], np.ones(len(positions), bool)
    is_last[:-1] = found[:-1] != found[1:]
    return np.sort(positions[is_last])


def _commands(
    world: TracedWorld, effects: Effects, moves: Moves, all_sets: list[_Sets]
) -> list[ev.BulkCommand]:
    moves = moves.part(effects.are_queued(moves.entities))
    positions = np.arange(len(moves.entities))
    by_effect: dict[tuple[ev.Op, Id], list[Array]] = {}
    for picks in routes(world.tables_of(moves.entities), moves.choices):
        first = positions[picks][0]
        for effect in effects.of_move(moves.entities.item(first), moves.shapes[moves.choices[first]]):
            by_effect.setdefault(effect, []).append(positions[picks])
    movers = {effect: moves.entities[np.sort(np.concatenate(parts))] for effect, parts in by_effect.items()}
    set_commands = []
    for sets in all_sets:
        id_, gainers = world.ids.id_of(sets.traced), moves.entities
        if len(gainers):
            gainers = gainers[
                moves.for_each(
                    [isinstance(one, TracedShape) and sets.traced in one.shown for one in moves.shapes]
                )
            ]
        if (adders := movers.get(("add", id_))) is not None:  # their set stands for the add too
            movers["add", id_] = adders[~np.isin(adders, sets.entities)]
        will_own = world.are_owners(sets.entities, id_) | np.isin(sets.entities, gainers)
        _, entities, columns = sets.part(will_own & effects.are_queued(sets.entities))
        written = np.zeros(len(entities), bool)
        set_commands.append(ev.BulkCommand(0, "set", entities, id_, ev.NO_SYSTEM, 0, columns, written))
    move_commands = [
        ev.BulkCommand(0, op, entities, id_, ev.NO_SYSTEM, 0, {}, np.zeros(0, bool))
        for (op, id_), entities in movers.items()
    ]
    return [command for command in move_commands + set_commands if len(command.entities)]


def _write(world: TracedWorld, sets: _Sets, cause: Cause) -> None:
    id_, storage = world.ids.id_of(sets.traced), world.storage
    if not (sets.columns and len(sets.entities)):
        return
    world.mark_as_set(sets.entities.tolist(), id_)
    if sparse := storage.sparse.get(id_[0]):
        stores = np.full(len(sets.entities), sparse.id)
        rows = np.array([sparse.rows[one] for one in sets.entities.tolist()], np.intp)
    else:
        stores, rows = world.tables_of(sets.entities), storage.index.rows_of(sets.entities)
    positions = np.arange(len(rows))
    for number, picks in groups(stores):
        rising = positions[picks][rows[picks].argsort()]
        store, its_rows = sparse or storage.tables[number], rows[rising]
        for name, field in world.registry.fields_of(id_).items():
            new = sets.columns[name][rising]
            if (is_changed := differs(store.columns[field][its_rows], new)).any():
                world.write_rows(number, id_, field, its_rows[is_changed], new[is_changed], cause)
