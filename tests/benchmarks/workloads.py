"""The jobs in ecstep, through its public API alone."""

from contextlib import suppress
from itertools import islice

import numpy as np

from ecstep import EcsError, OnAdd, OnSet, World, record


def _world(**switches):
    world = World(**switches)
    return world, world.component("Position", x=float, y=float), world.component("Velocity", x=float, y=float)


def move(count, parents=0, hierarchy="childof", recorded=False):
    world, Position, Velocity = _world(hierarchy=hierarchy)
    units = world.spawn(count, Position, Velocity).set(Position, x=1, y=1).set(Velocity, x=1, y=1)
    if parents:
        units.child_of(world.spawn(parents)[np.arange(count) % parents])

    @world.system("Position, [in] Velocity")
    def Move(it):
        p, v = it[Position], it[Velocity]
        p.x += v.x * it.dt
        p.y += v.y * it.dt

    if recorded:
        record(world)
    return lambda: world.progress(0.5)


def tagging(luck):
    world, Position, _ = _world()
    Lucky = world.tag("Lucky")
    world.spawn(len(luck), Position).set(Position, x=luck)
    world.system("[in] Position, [out] !Lucky")(lambda it: it.select(it[Position].x < 0.1).add(Lucky))
    world.system("Lucky")(lambda it: it.select(np.ones(len(it), bool)).remove(Lucky))

    def work():
        world.progress()

    work.rows = lambda: next(iter(world.query("Position")))[Position].x
    return work


def singles(count, recorded=False, deletes=0):
    """`deletes` are spread evenly over the first queue. Build it anew for each round."""
    world, Position, Velocity = _world()
    Moving = world.tag("Moving")
    world.spawn(count, Position)

    def Start(it):
        for entity in it:
            entity.add(Moving).set(Velocity, x=1.0, y=0.0)

    def StartAndDelete(it):
        entities = iter(it)
        for _ in range(deletes):
            for entity in islice(entities, count // (deletes + 1) - 1):
                entity.add(Moving).set(Velocity, x=1.0, y=0.0)
            next(entities).delete()
        for entity in entities:
            entity.add(Moving).set(Velocity, x=1.0, y=0.0)

    world.system("[in] Position, [out] !Moving")(StartAndDelete if deletes else Start)

    @world.system("Moving")
    def Stop(it):
        for entity in it:
            entity.remove(Moving).remove(Velocity)

    def work():
        world.progress()

    work.recording = record(world) if recorded else None
    return work


def spawn(count):
    world, Position, _ = _world()
    return world, world.spawn(count, Position)


def create_tables(count):
    world, Position, _ = _world()
    world.system("Position")(lambda it: None)
    for _ in range(count):
        world.entity().add(Position).child_of(world.entity())


def wide_entity(components):
    world = World()
    entity = world.entity()
    for number in range(components):
        entity.set(world.component(f"C{number}", x=float), x=1)


def many_systems(count):
    """Each has a component and a table of its own. One frame is run, as that works out the schedule."""
    world = World()
    for number in range(count):
        world.entity().add(world.component(f"C{number}", x=float))
        world.system(f"C{number}, [out] C{number}()", name=f"S{number}")(lambda it: None)
    world.progress()


def observed_adds(count, in_system):
    """Build it anew for each round."""
    world, Position, _ = _world()
    Moving = world.tag("Moving")
    entities = list(world.spawn(count, Position))
    world.observer("Moving", [OnAdd])(lambda it: None)

    def add_all(it=None):
        for entity in entities:
            entity.add(Moving)

    world.system("")(add_all)
    return world.progress if in_system else add_all


def observer_loop():
    world, Position, Velocity = _world()
    record(world)
    world.observer("Position", [OnSet])(lambda it: it.entity(0).set(Velocity, x=1))
    world.observer("Velocity", [OnSet])(lambda it: it.entity(0).set(Position, x=1))
    with suppress(EcsError):
        world.entity().set(Position, x=0)
