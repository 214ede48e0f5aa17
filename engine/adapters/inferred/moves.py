"""Move, create and delete entities of the replayed world, one at a time or many in a few steps."""

from collections.abc import Container, Sequence
from typing import NamedTuple, Self

import numpy as np

from ... import events as ev
from ...events.fields import Array
from ...recording.checks import MOST_ROWS, too_many_rows
from ...storage.row_order import groups
from .replayed import Cause, Replayed
from .seen import Shape

_NO_TABLE = np.iinfo(np.int32).min  # for a shape that has no table in the recording
_MOST_IN_A_SET = 1_000  # entities; beyond that, numpy is quicker


class Moves(NamedTuple):
    """Where entities go, in order. Without a shape they are deleted."""

    entities: Array
    choices: Array  # for each entity, a position in `shapes`
    shapes: Sequence[Shape | None]

    @classmethod
    def of(cls, arrivals: dict[Shape | None, Array]) -> Self:
        entities = np.concatenate([np.zeros(0, ev.ENTITY), *arrivals.values()])
        counts = np.array([*map(len, arrivals.values())], np.intp)
        return cls(entities, np.arange(len(arrivals)).repeat(counts), [*arrivals])

    def part(self, picks: Array) -> "Moves":
        return Moves(self.entities[picks], self.choices[picks], self.shapes)

    def for_each(self, of_shapes: Sequence[int]) -> Array:
        """Turn a value for each shape into one for each entity."""
        values: Array = np.array(of_shapes)[self.choices]
        return values


def is_in(world: Replayed, entity: int, shape: Shape | None) -> bool:
    """Say whether the entity is where a move to this shape would put it."""
    if not world.is_alive(entity):
        return shape is None or shape.is_hidden
    if shape and shape.is_hidden:
        return entity in world.stand_ins
    return shape is not None and world.storage.table_of(entity).id == shape.table


def are_in(world: Replayed, moves: Moves) -> Array:
    """`is_in` for each entity."""
    tables = [
        ev.DELETED if one is None or one.is_hidden else _NO_TABLE if one.table is None else one.table
        for one in moves.shapes
    ]
    found: Array = world.tables_of(moves.entities) == moves.for_each(tables)
    if any(is_hidden := [bool(one and one.is_hidden) for one in moves.shapes]):
        found |= moves.for_each(is_hidden) & among(moves.entities, world.stand_ins)
    return found


def among(entities: Array, others: Container[int]) -> Array:
    return np.fromiter(map(others.__contains__, entities.tolist()), bool, len(entities))


def without(entities: Array, others: Array) -> Array:
    is_few = len(entities) + len(others) <= _MOST_IN_A_SET
    found: Array = entities[~(among(entities, set(others.tolist())) if is_few else np.isin(entities, others))]
    return found


def move_one(world: Replayed, entity: int, shape: Shape | None, cause: Cause) -> ev.Event | None:
    """Return the step that does it, or None if the entity is there already."""
    if shape is None:
        world.note_deaths([entity])
    if is_in(world, entity, shape):
        return None
    storage, table = world.storage, _table_for(world, shape, cause)
    world.stand_ins.discard(entity)
    if shape and shape.is_hidden:  # it has lost all of the game's ids, and lives on as the engine's own
        world.stand_ins.add(entity)
    world.let_go(entity, table, cause)
    if not world.is_alive(entity):
        _require_room(world, 1)
        world.create(entity, cause)
    source, row = storage.table_of(entity), storage.row_of(entity)
    step: ev.Event | None = world.steps.last
    if table == ev.DELETED:
        step = world.do(ev.EntityDeleted(entity, source.id, row), cause)
    elif table != source.id:
        step = world.do(ev.RowMoved(entity, source.id, row, table, storage.tables[table].count), cause)
    elif entity in world.stand_ins:
        return None
    assert step
    if world.has_hole:
        last = source.count - 1
        world.do(ev.RowSwapped(source.id, source.entity_cells[last], last, row, entity), step)
    _arrived(world, [entity], source.id, table, step, cause)
    return step


def move_many(world: Replayed, moves: Moves, cause: Cause) -> ev.Event | None:
    """As `move_one`. No entity may be listed twice."""
    if not len(moves.entities):
        return None
    if None in moves.shapes:
        world.note_deaths(moves.entities[moves.for_each([one is None for one in moves.shapes])].tolist())
    moves = moves.part(~are_in(world, moves))
    is_folded = moves.for_each([bool(one and one.is_hidden) for one in moves.shapes])
    for entity, choice in zip(
        *(one[is_folded].tolist() for one in (moves.entities, moves.choices)), strict=True
    ):
        move_one(world, entity, moves.shapes[choice], cause)
    moves = moves.part(~is_folded)
    entities = moves.entities
    if len(entities) < 2:
        return (
            move_one(world, entities.item(), moves.shapes[moves.choices.item()], cause)
            if len(entities)
            else None
        )
    tables = np.zeros(len(entities), np.int32)
    for choice, picks in groups(moves.choices):
        tables[picks] = _table_for(world, moves.shapes[choice], cause)
    if world.stand_ins:
        world.stand_ins.difference_update(entities.tolist())
    if world.keeps_entities_outside_tables:
        for entity, table in zip(entities.tolist(), tables.tolist(), strict=True):
            world.let_go(entity, table, cause)
    sources = world.tables_of(entities)
    is_new = sources == ev.DELETED
    sources[is_new] = ev.ROOT
    _require_room(world, int(is_new.sum()))
    world.note_names(entities[is_new].tolist())
    if is_new.all():
        for table, picks in groups(tables):
            step = _spawn(world, table, entities[picks], cause)
    else:
        if is_new.any():  # they join the others' order by starting in no table
            _spawn(world, ev.ROOT, entities[is_new], cause)
        is_moving = sources != tables
        movers, targets = entities[is_moving], tables[is_moving]
        is_deletion = (targets == ev.DELETED).all()
        step = world.do(ev.EntitiesDeleted(movers) if is_deletion else ev.RowsMoved(movers, targets), cause)
    for picks in routes(sources, tables):
        _arrived(world, entities[picks].tolist(), int(sources[picks][0]), int(tables[picks][0]), step, cause)
    return step


def routes(sources: Array, targets: Array) -> list[Array | slice]:
    """Group the positions that agree in both, in order of first appearance."""
    return [picks for _, picks in groups((sources.astype(np.int64) << 32) + targets)]


def _table_for(world: Replayed, shape: Shape | None, cause: Cause) -> int:
    if shape is None:
        return ev.DELETED
    return ev.ROOT if shape.is_hidden else world.table_for(shape, cause)


def _require_room(world: Replayed, count: int) -> None:
    if len(world.storage.index) + count > MOST_ROWS:
        raise too_many_rows()


def _spawn(world: Replayed, table: int, entities: Array, cause: Cause) -> ev.Event:
    return world.do(ev.EntitiesSpawned(table, world.storage.tables[table].count, entities), cause)


def _arrived(
    world: Replayed, entities: list[int], source: int, table: int, step: ev.Event, cause: Cause
) -> None:
    """Note what the next comparison must look at, and make sure that their parent and bases exist."""
    world.touched[source] = None
    if table == ev.DELETED:
        return
    world.touched[table] = None
    registry, had, has = world.registry, world.catalog.types[source], world.catalog.types[table]
    for id_ in has:
        if id_ not in had and registry.fields_of(id_):
            world.unset.setdefault(id_, {}).update(dict.fromkeys(entities, step))
    world.stand_in_for([target for kind, target in has if kind in (registry.child_of, registry.is_a)], cause)
