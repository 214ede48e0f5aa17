from typing import Annotated

import numpy as np
from msgspec import Meta

from ecstep import Iter, Stop, World


def scene(
    world: World,
    units: Annotated[int, Meta(ge=1, le=100_000)] = 2000,
    parents: Annotated[int, Meta(ge=1, le=10_000)] = 200,
) -> None:
    """The cost of fragmentation

    The hierarchy lesson at the size of a game: up to 100,000 units under 10,000 parents.

    **Predict:** this opens with 2,000 units under 200 parents. Is any query slower under **Parent**?

    ---

    Each point of the plots is a real run of this scene, with that many parents.

    **[ChildOf](#)** pays three times for its [fragmentation](#) as the parents grow. `Render` needs
    200 callbacks of 10 rows. 201 tables are created, and each is offered to the [cached queries](#),
    which keep a list of the tables that they match. And each table takes memory: its
    spare rows, and in flecs its own bookkeeping, which is the dashed line.

    **[Parent](#)** needs 1 callback of 2,000 rows, and 3 tables. It pays elsewhere. `Squad` asks for one
    parent's children, and gets 10 callbacks of 1 row, where ChildOf has them in 1 table. The parent
    column and the children lists take bytes too.

    Click the map to open a table, or find an entity such as `#500`.
    """
    Position = world.component("Position", x=float)
    first = world.entity("First")
    leaders = [first, *world.spawn(parents - 1)]

    @world.system("[in] Position")
    def Render(it: Iter) -> None:
        pass

    @world.system("[in] Position, (ChildOf, First)")
    def Squad(it: Iter) -> None:
        pass

    army = world.spawn(units, Position)
    army.set(Position, x=np.arange(units))
    army.child_of(
        leaders[n % parents] for n in range(units)
    )


TOUR = [
    Stop(
        "200 times, with 10 rows each. **[ChildOf](#)** makes a table for each parent, and each tile of "
        "the map is one.",
        ask="2,000 units belong to 200 parents. `Render` wants them all. How often is it called?",
        choices=["Once", "10 times", "200 times", "2,000 times"], answer=2,
        system="Render", event="end", look="tables",
    ),
    Stop(
        "That is 201 tables in all. Each further parent costs one more table, its memory, and a callback.",
        system="Render", event="end", look="counts",
    ),
    Stop(
        "With **[Parent](#)**, all units share a table: 1 callback of 2,000 rows.",
        settings={"hierarchy": "parent"}, system="Render", event="end", look="counts",
    ),
    Stop(
        "10 times, with 1 row each. ChildOf needs 1. Each point of the plots is a real run: choose by "
        "your queries.",
        ask="`Squad` wants the 10 children of one parent. How often is it called now?",
        choices=["Once", "10 times", "200 times", "2,000 times"], answer=1,
        system="Squad", event="end", look="plots",
    ),
]  # fmt: skip
