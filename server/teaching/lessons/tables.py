from ecstep import Iter, Stop, World


def scene(world: World) -> None:
    """Tables

    Entities with the same components share a table. See what happens when their components change.

    An entity's set of components is its [type](#), and each type has one [table](#), or archetype.
    Press **→** to take a step.

    **Predict:** how often is `Fall` called in frame 1? After that frame Ship gains Fuel and leaves
    row 0. What happens to the hole?

    ---

    **Look for**

    - `Fall` being called once for the whole table of 4 rows;
    - a new table for each new type;
    - Comet, the last row, being swapped into the hole;
    - the same swap when Comet is deleted;
    - the table with Fuel staying after Ship has left it empty;
    - Landed, which is a [tag](#): it has no column, but is part of the type;
    - 2 [callbacks](#) in frame 2, one for each table that has rows.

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


TOUR = [
    Stop(
        "Four entities have the same components, so they share one **[table](#)**: a row each, and a "
        "column for each field.",
        look="tables",
    ),
    Stop(
        "Once. A system is called for a whole table, and writes the whole column in one go.",
        ask="`Fall` has 4 entities to lower. How often is it called?",
        choices=["Once", "Twice", "4 times"], answer=0,
        system="Fall", event="write", look="tables",
    ),
    Stop(
        "Ship gains Fuel. That is another [type](#), so its row **[moves](#)** to another table. The "
        "litres are written afterwards.",
        event="move", look="tables",
    ),
    Stop(
        "The last row is swapped in. A hole never lasts, so a table's rows keep no fixed order.",
        ask="Ship has left a hole in row 0. What happens to it?",
        choices=["It stays, for the next entity", "The other rows all shift up", "The last row fills it"],
        answer=2,
        event="swap", look="tables",
    ),
    Stop(
        "Twice: once for each table that has rows. The table with Fuel is empty, and stays.",
        ask="There are 3 tables now, and 3 entities. How often is `Fall` called?",
        choices=["Once", "Twice", "3 times"], answer=1,
        frame=2, system="Fall", event="end", look="counts",
    ),
]  # fmt: skip
