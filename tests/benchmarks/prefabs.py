"""Instances of a prefab, and transforms by `cascade`."""

from itertools import cycle

import numpy as np

from ecstep import IsA, World

from .harness import Result, race


def spawning(from_prefab):
    made = {}

    def prepare():
        world = made["world"] = World()
        Position, Health = world.component("Position", x=float, y=float), world.component("Health", hp=int)
        made["tank"] = world.prefab().set(Position, x=1, y=2).set(Health, hp=100)

    def work():
        world = made["world"]
        Position, Health = world["Position"], world["Health"]
        if from_prefab:
            world.spawn(100_000, (IsA, made["tank"]))
        else:
            world.spawn(100_000, Position, Health).set(Position, x=1, y=2).set(Health, hp=100)

    prepare()
    work.prepare = prepare
    return work


def instances():
    t = race(41, prefab=spawning(True), plain=spawning(False))
    yield Result("Spawn 100,000 instances of a flat prefab", t["prefab"] / t["plain"], "× spawn and set")


def family(parents, children, **switches):
    world = World(**switches)
    Local, Global = (world.component(name, x=float, y=float) for name in ("Local", "Global"))
    roots = world.spawn(parents, Local, Global).set(Local, x=1, y=2)
    world.spawn(children, Local, Global).child_of(roots[np.arange(children) % parents])

    @world.system("[in] Local, [in] ?Global(cascade), [out] Global")
    def Place(it):
        local, parent, placed = it.field(0), it.field(1), it.field(2)
        placed.x = local.x + (parent.x if parent else 0)
        placed.y = local.y + (parent.y if parent else 0)

    return world, roots


def bare_cascade(parents, children):
    """The same tables, with every view cut beforehand."""
    local, placed = np.ones((2, parents)), np.zeros((2, parents))
    tables = [(*local, *placed, 0, 0)] + [
        (*np.zeros((4, children // parents)), placed[0, row : row + 1], placed[1, row : row + 1])
        for row in range(parents)
    ]

    def work():
        for local_x, local_y, x, y, parent_x, parent_y in tables:
            x[:] = local_x + parent_x
            y[:] = local_y + parent_y

    return work


def reparenting(parents):
    """Moves a parent, and starts the query again, so that its order is brought up to date."""
    world, roots = family(parents, parents)
    query, homes = world.query("Global, ?Global(cascade)"), cycle([roots[1], roots[2]])

    def work():
        for _ in range(100):
            roots[0].child_of(next(homes))
            query.first()

    return work


def cascade():
    world, roots = family(10_000, 100_000)
    homes = cycle([roots[1], roots[2]])

    def changing():
        roots[0].child_of(next(homes))
        world.progress()

    with_parent, _ = family(10_000, 100_000, hierarchy="parent")
    t = race(21, ours=world.progress, changing=changing, bare=bare_cascade(10_000, 100_000))
    unit = "× 10,000 bare tables"
    yield Result("Cascade over 100,000 under 10,000 parents", t["ours"] / t["bare"], unit)
    yield Result("The same, with one entity reparented in each frame", t["changing"] / t["bare"], unit)
    yield Result(
        "The same under Parent, a callback for each row",
        race(1, a=with_parent.progress)["a"] / t["bare"],
        unit,
    )
    t = race(21, few=reparenting(1_000), many=reparenting(10_000))
    yield Result("Reparent one entity among ten times the tables", t["many"] / t["few"], "× the time")


JOBS = [instances, cascade]
