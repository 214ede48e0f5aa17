"""A scene graph of 40 entities. Each parent's children are a table, so there are many small callbacks."""

import numpy as np


def scene(world):
    Local = world.component("Local", x=float, y=float, angle=float)
    Global = world.component("Global", x=float, y=float, angle=float)
    Spin = world.component("Spin", speed=float)

    def grow(node, depth):
        node.set(Local, x=depth, y=0.5).add(Global).set(Spin, speed=1 / (1 + depth))
        for _ in range(3 if depth else 0):
            grow(world.entity().child_of(node), depth - 1)

    grow(world.entity("Root"), 3)

    @world.system("Local, [in] Spin")
    def Turn(it):
        it[Local].angle += it[Spin].speed * it.dt

    @world.system("[in] Local, [in] ?Global(cascade), [out] Global")
    def Transform(it):
        local, parent, placed = it.field(0), it.field(1), it.field(2)
        if not parent:
            placed.x, placed.y, placed.angle = local.x, local.y, local.angle
            return
        cos, sin = np.cos(parent.angle), np.sin(parent.angle)
        placed.x = parent.x + cos * local.x - sin * local.y
        placed.y = parent.y + sin * local.x + cos * local.y
        placed.angle = parent.angle + local.angle
