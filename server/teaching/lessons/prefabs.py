from ecstep import Iter, Stop, World


def scene(world: World, turret: bool = False) -> None:
    """Prefabs

    A prefab is a template for entities. Each instance gets a copy of some of its components, and shares
    the others with it.

    Tank is a [prefab](#), and Rex, Ada and Bo are its [instances](#). Position is copied. Speed is declared
    with `on_instantiate="inherit"`.

    **Predict:** from frame 3 on, `Mud` halves Speed. What is Ada's Speed after that frame?

    ---

    Each instance has a Position in its own row, but their table has no Speed column. The value 8 is stored
    once, on Tank, and `Move` reads it there for all 3 rows. Queries pass over prefabs, so Tank stays at 0.

    After frame 1, a set gives Rex a Speed of 20. That is an [override](#): Rex moves to a table with a Speed
    column, and `Move` needs 2 callbacks. After frame 2 the override is removed, and Tank's 8 shows again.

    `Mud` writes the shared value, once for its one callback. So Tank and all its instances have 4.
    **Findings** warns of such a write.

    Turn on **turret** to give Tank a child. Each instance then gets a Turret of its own, and under ChildOf
    each of those makes a table: 3 tables with 1 row each. Under Parent they share one.
    """
    Position = world.component("Position", x=int)
    Speed = world.component(
        "Speed", v=int, on_instantiate="inherit"
    )
    tank = world.prefab("Tank")
    tank.set(Position, x=0).set(Speed, v=8)
    if turret:
        world.prefab("Turret").child_of(tank)
    rex = world.entity("Rex").is_a(tank)
    world.entity("Ada").is_a(tank)
    world.entity("Bo").is_a(tank)

    @world.system("Position, [in] Speed")
    def Move(it: Iter) -> None:
        it[Position].x += it[Speed].v

    world.progress()
    rex.set(Speed, v=20)
    world.progress()
    rex.remove(Speed)

    @world.system("[inout] Speed")
    def Mud(it: Iter) -> None:
        it[Speed].v //= 2


TOUR = [
    Stop(
        "Only the 3 instances. A query passes over [prefabs](#), so Tank stays at 0.",
        ask="Tank is a prefab with 3 instances. `Move` asks for Position and Speed. Whom does it move?",
        choices=["Tank and the instances", "The 3 instances", "Tank, which has both"], answer=1,
        system="Move", event="end", look="tables",
    ),
    Stop(
        "Only Rex's. The set makes an [override](#), so Rex moves to a table that has a Speed column.",
        ask="Speed is stored once, on Tank. Now Rex's Speed is set to 20. Whose Speed changes?",
        choices=["Only Rex's", "All three tanks'", "Nobody's: it is read-only"], answer=0,
        event="end", look="tables",
    ),
    Stop(
        "It is 8 again. Removing an override uncovers the prefab's value, and Rex rejoins the others.",
        ask="After frame 2, Speed is removed from Rex. What is Rex's Speed then?",
        choices=["It has none", "0", "8", "Still 20"], answer=2,
        frame=2, event="end", look="tables",
    ),
    Stop(
        "It is 4. The 3 rows share one value, so `Mud` halves it once, and changes **Tank itself**.",
        ask="`Mud` halves Speed, which is 8, in one callback with 3 rows. What is Ada's Speed afterwards?",
        choices=["4, as is Tank's", "4, and Tank keeps 8", "1, halved 3 times"], answer=0,
        frame=3, system="Mud", event="end", look="tables",
    ),
    Stop(
        "Tank now has a child. Each instance gets its own Turret, and each Turret a **table of its own**.",
        settings={"turret": True}, look="tables",
    ),
]  # fmt: skip
