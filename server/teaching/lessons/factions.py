from ecstep import Iter, Stop, World


def scene(
    world: World, DontFragment: bool = False
) -> None:
    """Factions

    Each troop belongs to a faction. There are two ways to store that, and each suits another query.

    A [pair](#) such as `(Faction, Red)` is a relationship together with its target, which is an entity.
    It is added like a tag. Faction is [exclusive](#), so a troop has only one such pair.

    **Predict:** `Render` wants all 6 troops and ignores factions. How often is it called?

    ---

    **[Fragmenting](#fragmentation):** a pair is part of the type, so each faction gets a table.
    3 tables with rows mean 3 `Render` callbacks. In return, `RedTeam` gets one whole table and checks
    nothing. When T2 changes sides, its row moves.

    **[DontFragment](#):** 1 table, 1 `Render` callback, and the pairs in a [sparse set](#) below. T2
    changes sides without a move. Now `RedTeam` pays: it checks each entity, and gets 2 callbacks for
    its 2 troops.
    """
    Position = world.component("Position", x=int)
    Faction = world.relationship(
        "Faction",
        exclusive=True,
        dont_fragment=DontFragment,
    )
    names = ["Red", "Blue", "Green"]
    sides = [world.entity(name) for name in names]
    troops = [world.entity(f"T{n}") for n in range(1, 7)]
    for n, t in enumerate(troops):
        t.set(Position, x=n).add(Faction, sides[n % 3])

    @world.system("[in] Position")
    def Render(it: Iter) -> None:
        pass

    @world.system("Position, (Faction, Red)")
    def RedTeam(it: Iter) -> None:
        it[Position].x += 10

    world.progress()
    troops[1].add(Faction, sides[0])  # T2 joins Red


TOUR = [
    Stop(
        "A **[pair](#)** such as `(Faction, Red)` is a relationship and its target. It is part of the "
        "type, so each faction has a table of its own.",
        look="tables",
    ),
    Stop(
        "3 times, with 2 rows each. It pays for a split that it has no use for.",
        ask="`Render` wants all 6 troops, and ignores factions. How often is it called?",
        choices=["Once", "3 times", "6 times"], answer=1,
        system="Render", event="end", look="counts",
    ),
    Stop(
        "`RedTeam` gains from the split: one whole table, and nothing to check.",
        system="RedTeam", event="end", look="tables",
    ),
    Stop(
        "With **[DontFragment](#)**, the pairs live in a [sparse set](#). There is 1 table, and "
        "`Render` is called once.",
        settings={"DontFragment": True}, system="Render", event="end", look="tables",
    ),
    Stop(
        "Twice. That is the price: it checks each entity, and gets its 2 troops one at a time.",
        ask="`RedTeam` needed 1 callback before. How often is it called now?",
        choices=["Still once", "Twice", "3 times", "6 times"], answer=1,
        system="RedTeam", event="end", look="tables",
    ),
]  # fmt: skip
