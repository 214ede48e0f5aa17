from typing import Literal

from ecstep import Iter, Stop, World


def scene(
    world: World,
    workers: Literal[1, 2, 3] = 3,
    parents: bool = False,
    race: bool = False,
) -> None:
    """Worker threads

    A multi-threaded system shares its work among several workers. See who gets what.

    **Predict:** 4 units are shared among 3 [workers](#). How many rows does each worker get? And how
    many once each unit has its own parent?

    ---

    **[Slices](#):** the workers get 2, 1 and 1 rows. No row is in two slices, so `March` writes its
    column with no lock. Here the workers take turns, so that every run is the same.

    **Queues:** `Warp` sets a Position that each unit has already. With 1 worker that is written at once.
    With more, all 4 sets wait, and the merge takes the queues in the order of their workers.

    **Idle workers:** turn on `parents`. Under **ChildOf** the units fill 4 tables of 1 row. Each table
    is cut on its own, so worker 0 gets every row and the others are idle. Under **Parent** the units
    share a table again.

    **A race:** turn on `race` while the units share a table. Every worker now reads U1's Position, which
    worker 0 writes. U2 moves by 1, but U3 moves by 2. On real threads U3 could move by either, and the
    Findings tab reports a [data race](#).

    Under **Immediate** there are no queues, so both systems run whole on worker 0, and nothing races.
    """
    world.set_threads(workers)
    Position = world.component("Position", x=int)
    units = [world.entity(f"U{n}") for n in range(1, 5)]
    for n, unit in enumerate(units, 1):
        unit.set(Position, x=n)
        if parents:
            unit.child_of(world.entity(f"P{n}"))

    @world.system("Position", multi_threaded=True)
    def March(it: Iter) -> None:
        step = 1
        if race:
            step = units[0].get(Position).x
        it[Position].x += step  # ecstep: ignore[write-overwritten]

    @world.system("Position", multi_threaded=True)
    def Warp(it: Iter) -> None:
        for unit in it:
            unit.set(Position, x=50)


TOUR = [
    Stop(
        "They get 2, 1 and 1. Each worker gets a **[slice](#)** of the table, and no row is in two slices.",
        ask="4 units are shared among 3 [workers](#). How many rows does each worker get?",
        choices=["4, 4 and 4", "2, 2 and 0", "2, 1 and 1", "4, 0 and 0"], answer=2,
        system="March", event="write", nth=3, look="tables",
    ),
    Stop(
        "No. With threads, even this set waits. Each worker has its **own queue**, so it needs no lock.",
        ask="`Warp` sets a Position that each unit has already. Is it written at once, as with one thread?",
        choices=["Yes, no row has to move", "Yes, under a lock", "No, it is queued"], answer=2,
        system="Warp", event="end", look="queue",
    ),
    Stop(
        "The merge takes the queues in order. Worker 0's is done, and worker 1's is next.",
        event="queue", nth=2, look="queue",
    ),
    Stop(
        "Only worker 0. Under **ChildOf** there are 4 tables of 1 row, and each is cut on its own.",
        ask="Now each unit has its own parent. Which workers get rows?",
        choices=["All three, as before", "Only worker 0", "Whichever is free first"], answer=1,
        settings={"parents": True}, system="March", event="end", look="timeline",
    ),
    Stop(
        "Under **Parent** the units share one table, so all 3 workers have rows again.",
        settings={"hierarchy": "parent"}, system="March", event="write", nth=3, look="timeline",
    ),
    Stop(
        "By 2, as worker 0 had written U1 already. On real threads it could be 1 or 2: a "
        "**[data race](#)**.",
        ask="With **race**, each unit moves by U1's x, which starts at 1. How far does U3 move?",
        choices=["By 1", "By 2", "By 3"], answer=1,
        settings={"hierarchy": "childof", "parents": False, "race": True},
        system="March", event="write", nth=2, look="tables",
    ),
]  # fmt: skip
