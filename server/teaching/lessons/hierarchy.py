from ecstep import Iter, Stop, World


def scene(world: World) -> None:
    """ChildOf or Parent

    There are two ways to store who is whose child. See what each does to the tables.

    **Predict:** 6 units belong to 4 parties. How often is `Render` called? Then switch to **Parent**.

    ---

    **[ChildOf](#):** the parent is part of the [type](#), so the units fill 4 tables and take 4 callbacks.
    U2 moves to join PartyB. Deleting PartyB deletes its 3 units, and its table.

    **[Parent](#):** the parent is a value in a column, and only the depth is in the type. The units share
    1 table and 1 callback, and each party lists its children. U2 changes party without a move. Deleting
    PartyB deletes the same 3 units, but no table.

    The empty tables are those that the units passed through during the set-up.
    """
    Position = world.component("Position", x=int)
    party = {p: world.entity(f"Party{p}") for p in "ABCD"}
    units = [world.entity(f"U{n}") for n in range(1, 7)]
    for n, p in enumerate("AABBCD"):
        units[n].set(Position, x=n).child_of(party[p])

    @world.system("[in] Position")
    def Render(it: Iter) -> None:
        pass

    world.progress()
    units[1].child_of(party["B"])  # U2 changes party
    world.progress()
    party["B"].delete()


TOUR = [
    Stop(
        "4 times. With **[ChildOf](#)**, the parent is part of the type, so each party has a table.",
        ask="6 units belong to 4 parties. How often is `Render` called?",
        choices=["Once", "4 times", "6 times", "10 times"], answer=1,
        system="Render", event="end", look="counts",
    ),
    Stop(
        "U2 joins PartyB. A new parent is a new type, so its row moves.",
        event="move", look="tables",
    ),
    Stop(
        "Deleting PartyB has deleted its 3 units, and their table too.",
        frame=2, event="end", look="tables",
    ),
    Stop(
        "With **[Parent](#)**, the parent is a value in a column. The units fill only 1 of the 3 tables, "
        "and take 1 callback.",
        settings={"hierarchy": "parent"}, system="Render", event="end", look="tables",
    ),
    Stop(
        "No. One value is written, and two children lists change.",
        ask="U2 joins PartyB again. Does its row move?",
        choices=["No, it stays put", "Yes, to another table", "Yes, next to its siblings"], answer=0,
        event="end", look="tables",
    ),
]  # fmt: skip
