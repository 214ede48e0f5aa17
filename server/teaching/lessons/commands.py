from ecstep import Iter, Stop, World


def scene(world: World) -> None:
    """Staged or immediate

    A system can write values, and it can add components. See when each takes effect, and why.

    In `MarkMoving`'s query, [`[in]`](#) says that it only reads Position, and [`!`](#) means "without":
    it gets the entities that lack the [tag](#) Moving.

    **Predict:** `MarkMoving` makes 2 changes to Ship. How often will Ship move?

    ---

    **[Staged](#):** `Move` writes straight into the column. Then 4 [commands](#) fill the queue while the
    tables stand still. At the [sync point](#), Ship's first command applies its whole [batch](#), so Ship
    moves once. The table on its way is created, but stays empty. In frame 2, `MarkMoving` is not called.

    **[Immediate](#):** Ship leaves in the middle of the loop, and Probe is swapped from row 1 to row 0.
    The loop goes on to row 1, which is [stale](#). The frame takes 4 moves instead of 2.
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


TOUR = [
    Stop(
        "`Move` writes straight into the column. Next is `MarkMoving`. In its query, [`!`](#) means "
        "“without”, so it gets whatever lacks Moving.",
        system="Move", event="write", look="tables",
    ),
    Stop(
        "Nothing. Adding a component would move a row under the loop, so all 4 changes wait in the "
        "**[queue](#)**.",
        ask="`MarkMoving` gives each entity Moving and Velocity. What happens to the tables while it "
        "runs?",
        choices=["Each row moves at once", "Nothing changes", "Their table gains a column"], answer=1,
        system="MarkMoving", event="end", look="queue",
    ),
    Stop(
        "Once. At the **[sync point](#)**, Ship's commands are applied as one [batch](#).",
        ask="Ship has 2 commands waiting. How often will its row move?",
        choices=["Never", "Once", "Twice"], answer=1,
        event="write", nth=2, look="tables",
    ),
    Stop(
        "A **[stale](#)** copy of Probe. The real one was swapped into row 0 when Ship left, but the "
        "loop was promised 2 rows.",
        ask="Under **Immediate**, Ship leaves in the middle of the loop. What does the loop then find in "
        "row 1?",
        choices=["Nothing: the loop ends", "The real Probe", "An old copy of Probe", "Ship again"], answer=2,
        settings={"commands": "immediate"}, system="MarkMoving", event="stale row", look="tables",
    ),
    Stop(
        "The frame took 4 moves, where Staged took 2. The queue is both safer and cheaper.",
        event="end", look="counts",
    ),
]  # fmt: skip
