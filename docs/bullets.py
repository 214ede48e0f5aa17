import math

from ecstep import Entity


def scene(world):
    """Bullets

    The turret fires a homing bullet at each drone. Wasp falls, but Gnat never does.
    docs/tutorial.md finds out why.
    """
    world.time_step = 0.1
    Position = world.component("Position", x=float, y=float)
    Target = world.component("Target", at=Entity)
    world.entity("Turret").set(Position, x=0, y=0)
    for name, x, y in [("Wasp", 6, 4.5), ("Gnat", 8, 0)]:
        drone = world.entity(name).set(Position, x=x, y=y)
        world.entity("Bullet").set(Position, x=0, y=0).set(Target, at=drone)

    @world.system("Position, [in] Target")
    def Chase(it):
        p, stride = it[Position], 15 * it.dt
        for i, bullet in enumerate(it):
            drone = it[Target].at[i]
            goal = drone.get(Position)
            dx, dy = goal.x - p.x[i], goal.y - p.y[i]
            distance = math.hypot(dx, dy)
            if distance < 0.25:
                print(drone.name, "is hit")
                drone.delete()
                bullet.delete()
            else:
                p.x[i] += dx / distance * stride
                p.y[i] += dy / distance * stride
