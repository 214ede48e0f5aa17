from ecstep import Iter, World


def scene(world: World) -> None:
    """Tables

    Entities with the same components share a table. Change an entity's components and its row moves.

    Press **→** to take a step. In frame 1, `Fall` is called once for the whole table of 4 rows.

    **Predict:** after that frame Ship gains Fuel and leaves row 0. What happens to the hole?

    ---

    **Look for**

    - a new table for each new type;
    - Comet, the last row, being swapped into the hole;
    - the same swap when Comet is deleted;
    - the table with Fuel staying after Ship has left it empty;
    - 2 callbacks in frame 2, one for each table that has rows.

    Step back from the start to see the world being built.
    """
    Height = world.component("Height", y=int)
    Fuel = world.component("Fuel", litres=int)
    Landed = world.tag("Landed")
    ship = world.entity("Ship").set(Height, y=10)
    probe = world.entity("Probe").set(Height, y=20)
    world.entity("Moon").set(Height, y=30)
    comet = world.entity("Comet").set(Height, y=40)

    @world.system("Height")
    def Fall(it: Iter) -> None:
        it[Height].y -= 1

    world.progress()
    ship.set(Fuel, litres=50)
    comet.delete()
    probe.add(Landed)
    ship.remove(Fuel)
