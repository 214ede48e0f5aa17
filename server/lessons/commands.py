from ecstep import Iter, World


def scene(world: World) -> None:
    """Staged or immediate

    A system may write values at once, but adding a component has to wait in a queue. See why.

    **Predict:** `MarkMoving` makes 2 changes to Ship. How often will Ship move?

    ---

    **Staged:** `Move` writes straight into the column. Then 4 commands fill the queue while the tables
    stand still. At the sync point, Ship's first command applies its whole batch, so Ship moves once. The
    table on its way is created, but stays empty. In frame 2, `MarkMoving` is not called.

    **Immediate:** Ship leaves in the middle of the loop, and Probe is swapped from row 1 to row 0. The
    loop goes on to row 1, which is stale. The frame takes 4 moves instead of 2.
    """
    Position = world.component("Position", x=int, y=int)
    Velocity = world.component("Velocity", x=int, y=int)
    Moving = world.tag("Moving")
    world.entity("Ship").set(Position, x=0, y=0)
    world.entity("Probe").set(Position, x=5, y=2)

    @world.system("Position")
    def Move(it: Iter) -> None:
        it[Position].x += 1

    @world.system("[in] Position, !Moving")
    def MarkMoving(it: Iter) -> None:
        for entity in it:
            entity.add(Moving)
            entity.set(Velocity, x=1, y=0)
