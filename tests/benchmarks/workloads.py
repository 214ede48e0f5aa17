"""The jobs in ecstep, through its public API alone."""

import numpy as np

from ecstep import World, record


def _world(**switches):
    world = World(**switches)
    return world, world.component("Position", x=float, y=float), world.component("Velocity", x=float, y=float)


def move(count, parents=0, hierarchy="childof"):
    world, Position, Velocity = _world(hierarchy=hierarchy)
    units = world.spawn(count, Position, Velocity).set(Position, x=1, y=1).set(Velocity, x=1, y=1)
    if parents:
        units.child_of(world.spawn(parents)[np.arange(count) % parents])

    @world.system("Position, [in] Velocity")
    def Move(it):
        p, v = it[Position], it[Velocity]
        p.x += v.x * it.dt
        p.y += v.y * it.dt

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


def singles(count, recorded=False):
    world, Position, Velocity = _world()
    Moving = world.tag("Moving")
    world.spawn(count, Position)

    @world.system("[in] Position, [out] !Moving")
    def Start(it):
        for entity in it:
            entity.add(Moving).set(Velocity, x=1.0, y=0.0)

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
