"""A scene for the benchmarks: 1,000 entities that circle four centres."""

import numpy as np


def scene(world):
    world.time_step = 1 / 60
    Position = world.component("Position", x=float, y=float)
    Velocity = world.component("Velocity", x=float, y=float)
    Centre = world.component("Centre", x=float, y=float)
    rng = np.random.default_rng(1)
    for number in range(4):
        x, y = 12 * number, 6 * (number % 2)
        birds = world.spawn(250, Position, Velocity, Centre, world.tag(f"Flock{number}"))
        birds.set(Position, x=rng.normal(x, 2, 250), y=rng.normal(y, 2, 250)).set(Centre, x=x, y=y)
        birds.set(Velocity, x=rng.normal(0, 4, 250), y=rng.normal(0, 4, 250))

    @world.system("[in] Position, Velocity, [in] Centre")
    def Pull(it):
        p, v, centre = it[Position], it[Velocity], it[Centre]
        v.x += 4 * (centre.x - p.x) * it.dt
        v.y += 4 * (centre.y - p.y) * it.dt

    @world.system("Position, [in] Velocity")
    def Move(it):
        p, v = it[Position], it[Velocity]
        p.x += v.x * it.dt
        p.y += v.y * it.dt
