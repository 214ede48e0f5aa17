"""The callbacks that are kept from frame to frame are those that a new search finds."""

from random import Random

import numpy as np
import pytest

from ecstep import events as ev
from ecstep.adapters.flecs.trace.traced import TracedWorld
from ecstep.adapters.inferred.matches import Matches
from ecstep.adapters.inferred.moves import Moves, move_many, move_one
from ecstep.adapters.inferred.seen import Shape
from ecstep.events.ids import KindSpec
from ecstep.events.terms import Term

ENTITIES = range(1, 11)


class Game:
    def __init__(self, seed):
        self.random, self.world, self.shapes = Random(seed), TracedWorld(False), {}
        self.registry = registry = self.world.registry
        self.armed, self.lit, self.stunned = ((len(registry.kinds) + at, 0) for at in range(3))
        self.world.declare_kind(KindSpec("Armed", "tag", on_instantiate="inherit"))
        self.world.declare_kind(KindSpec("Lit", "tag"))
        self.world.declare_kind(KindSpec("Stunned", "tag", dont_fragment=True))
        queries = [
            [Term((self.armed,), up="IsA")],
            [Term((self.lit,)), Term((self.armed,), own=False, up="ChildOf")],
            [Term((self.stunned,), own=False, up="ChildOf")],
            [Term((self.lit,)), Term((self.stunned,), operator="not")],
            [
                Term((self.lit,)),
                Term((self.armed,), operator="optional", on_entity=False, source=2, up="IsA"),
            ],
            [Term(((registry.is_a, 1),), up="IsA")],
            [Term(((registry.child_of, 1),))],
        ]
        self.systems = [ev.SystemDeclared(at, f"S{at}", terms=tuple(one)) for at, one in enumerate(queries)]

    def shape_for(self, entity):
        """Links lead to lower numbers, so they form no ring."""
        random, registry = self.random, self.registry
        ids = [id_ for id_ in (self.armed, self.lit) if random.random() < 0.4]
        if entity > 1 and random.random() < 0.5:
            ids.append((registry.is_a, random.randrange(1, entity)))
        if entity > 1 and random.random() < 0.7:
            ids.append(
                random.choice([(registry.parent, 0), (registry.child_of, random.randrange(1, entity))])
            )
        type_ = tuple(sorted(ids or [self.lit], key=registry.rank))
        return self.shapes.setdefault(type_, Shape(type_))

    def change(self):
        random, world, parent = self.random, self.world, (self.registry.parent, 0)
        entity, action = random.choice(ENTITIES), random.randrange(7)
        if action == 0:
            move_one(world, entity, None, None)
            world.delete_orphaned_tables()
        elif action == 1 and entity < ENTITIES[-1]:
            movers = np.array([entity, entity + 1], ev.ENTITY)
            move_many(world, Moves.of({self.shape_for(entity): movers}), None)
        elif action == 2:
            (world.lose if world.owns(entity, self.stunned) else world.gain)(entity, self.stunned, None)
        elif action in (3, 4) and world.owns(entity, parent):
            world.set_value(entity, parent, {"value": random.randrange(entity)}, "direct", None)
        elif action == 5 and world.is_alive(entity) and (table := world.storage.table_of(entity)).id:
            world.do(ev.RowsReordered(table.id, table.entities[: table.count][::-1].copy()))
        else:
            move_one(world, entity, self.shape_for(entity), None)


@pytest.mark.parametrize("seed", range(4))
def test_kept_callbacks_follow_rows_ancestors_bases_and_singletons(seed):
    game, called = Game(seed), set()
    for _ in range(150):
        game.change()
        for system in game.systems:
            kept = game.world.matches.callbacks(system)
            assert kept == Matches(game.world.storage).callbacks(system)
            called.update(call.system for call in kept)
    assert len(called) == len(game.systems)
