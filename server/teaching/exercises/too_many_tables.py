from ecstep import Exercise, Iter, World, measure_frame


def scene(world: World) -> None:
    """Too many tables

    Five tags in every mixture spread 320 units over 32 tables.
    """
    Position = world.component("Position", x=int)
    Health = world.component("Health", hp=int)
    tags = [
        world.tag("Burning"),
        world.tag("Selected"),
        world.tag("Muddy"),
        world.tag("Wet"),
        world.tag("Waving"),
    ]

    @world.system("Position")
    def Move(it: Iter) -> None:
        it[Position].x += 1

    @world.system("Health, Burning")
    def Burn(it: Iter) -> None:
        it[Health].hp -= 1

    army = world.spawn(320, Position, Health)
    army.set(Health, hp=100)
    for bit, tag in enumerate(tags):
        army[[n for n in range(320) if n >> bit & 1]].add(tag)


def check(world: World) -> None:
    Position, Health = world["Position"], world["Health"]
    for name in ["Burning", "Selected", "Muddy", "Wet", "Waving"]:
        count = world.query(f"Position, Health, {name}").count()
        assert count == 160, f"{count} units are {name}, and 160 must be."
    count = world.query("Burning, Selected, Muddy, Wet, Waving").count()
    assert count == 10, f"{count} units have all five tags, and 10 must have."
    for it in world.query("[in] Position, [in] Health"):
        for unit in it:
            assert unit.get(Position).x == 3, "A unit has not moved by 1 in each of 3 frames."
            hp = 97 if unit.has(world["Burning"]) else 100
            assert unit.get(Health).hp == hp, "Each Burning unit, and no other, must lose 1 hp a frame."

    calls = measure_frame(world)
    for system, most, units in [("Move", 2, 320), ("Burn", 1, 160)]:
        rows = [call.rows for call in calls if call.system == system]
        assert sum(rows) == units, f"{system} gets {sum(rows)} rows, and should get {units}."
        assert len(rows) <= most, f"{system} has {len(rows)} callbacks, and may have {most}."


EXERCISE = Exercise(
    "Bring `Move` down to 2 callbacks and `Burn` to 1. Every unit must keep its tags.",
    check,
    hints=[
        "Each tag doubles the number of tables. Which of the tags does a system ask for?",
        "A tag that is declared with `dont_fragment=True` makes no tables. Try it on all five, and "
        "count the callbacks of `Burn`.",
        "A query has to check a DontFragment tag entity by entity. The tag that a system asks for is "
        "worth its table.",
    ],
)
