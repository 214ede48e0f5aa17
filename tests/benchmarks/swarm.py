"""A scene for the benchmarks: 100,000 entities that all move, and 5% of which change table each frame."""

import numpy as np


def scene(world):
    Position = world.component("Position", x=float, y=float)
    Velocity = world.component("Velocity", x=float, y=float)
    Resting = world.tag("Resting")
    rng = np.random.default_rng(1)
    world.spawn(100_000, Position, Velocity).set(Velocity, x=rng.random(100_000), y=1)

    @world.system("Position, [in] Velocity, !Resting")
    def Move(it):
        p, v = it[Position], it[Velocity]
        p.x += v.x * it.dt
        p.y += v.y * it.dt

    @world.system("[in] Position, [out] !Resting")
    def Rest(it):
        it.select(rng.random(len(it)) < 0.05).add(Resting)

    @world.system("Resting")
    def Wake(it):
        it.select(rng.random(len(it)) < 0.5).remove(Resting)
