from ecstep import Iter, Stop, World


def scene(world: World) -> None:
    """The basics

    New to entity-component-systems? Three things in a small game teach you the words.

    Press **Tour** to be shown around, or **→** to take a step.

    Each thing in the picture is an [entity](#). Its data is in [components](#), and entities with the same
    components share a [table](#). `Move` is a [system](#): a function that runs in each [frame](#). Its
    [query](#) lists the components that it needs, and [`[in]`](#) marks one that it only reads.

    **Predict:** which entities does `Move` get?

    ---

    `Move` gets Ship and Comet. Moon has no Velocity, so its table does not match the query.

    The query does not test each entity. It keeps a [cache](#cached-query) of the tables that match, and
    the system is called for each of those. One such call is a [callback](#). Here there is 1 callback
    of 2 rows, which adds a whole column of velocities to a whole column of positions.

    Each frame does that again, so Ship's x goes from 1 to 3, and then to 5.
    """
    Position = world.component("Position", x=int, y=int)
    Velocity = world.component("Velocity", x=int, y=int)
    ship = world.entity("Ship").set(Position, x=1, y=1)
    ship.set(Velocity, x=2, y=0)
    comet = world.entity("Comet").set(Position, x=9, y=5)
    comet.set(Velocity, x=-1, y=-1)
    world.entity("Moon").set(Position, x=3, y=4)

    @world.system("Position, [in] Velocity")
    def Move(it: Iter) -> None:
        it[Position].x += it[Velocity].x
        it[Position].y += it[Velocity].y


TOUR = [
    Stop(
        "This small game has three things in it. Each is an **[entity](#)**: only an id, with no data and "
        "no code of its own.",
        look="world",
    ),
    Stop(
        "The data is in **[components](#)**. All three entities have a Position. Ship and Comet also have "
        "a Velocity.",
        look="tables",
    ),
    Stop(
        "Entities with the same components share a **[table](#)**, with a row for each. Other engines call "
        "it an **archetype**.",
        look="tables",
    ),
    Stop(
        "The code is in **[systems](#)**, such as `Move`. Its **[query](#)** lists the components that it "
        "needs. [`[in]`](#) marks one that it only reads.",
        system="Move", look="code",
    ),
    Stop(
        "Ship and Comet. A query keeps a [cache](#cached-query) of the tables that match. The system is "
        "called for each, and such a call is a **[callback](#)**.",
        ask="The query of `Move` lists Position and Velocity. Which entities does it get?",
        choices=["All three", "Ship and Comet", "Only the first that matches"], answer=1,
        system="Move", event="end", look="tables",
    ),
    Stop(
        "Running each system in turn makes one **[frame](#)**. A game draws its picture after each, about "
        "60 times a second.",
        event="end", look="timeline",
    ),
    Stop(
        "At 5. Components keep their values, and every frame runs `Move` on them again.",
        ask="Ship's x has gone from 1 to 3. Nobody calls `Move` or sets anything. Where is Ship after the "
        "next frame?",
        choices=["Back at 1", "Still at 3", "At 5"], answer=2,
        frame=2, event="end", look="world",
    ),
]  # fmt: skip
