from ecstep import Exercise, Iter, World, measure_frame


def scene(world: World) -> None:
    """Split the loop

    `Live` asks each of 12 creatures three questions, and most of the answers are no.
    """
    Energy = world.component("Energy", level=int)
    Hungry = world.tag("Hungry")
    Sleepy = world.tag("Sleepy")
    Sick = world.tag("Sick")
    for n in range(1, 13):
        creature = world.entity(f"C{n}")
        creature.set(Energy, level=50)
        if n % 4 == 0:
            creature.add(Hungry)
        if n % 6 == 0:
            creature.add(Sleepy)

    @world.system("Energy")
    def Live(it: Iter) -> None:
        for row, creature in enumerate(it):
            if creature.has(Hungry):
                it[Energy].level[row] += 4
            if creature.has(Sleepy):
                it[Energy].level[row] += 1
            if creature.has(Sick):
                it[Energy].level[row] -= 9


def check(world: World) -> None:
    Energy = world["Energy"]
    effects = {"Hungry": 4, "Sleepy": 1, "Sick": -9}
    world.spawn(5, Energy)
    world.entity("Newcomer").add(Energy).add(world["Hungry"]).add(world["Sleepy"]).add(world["Sick"])
    herd = [creature for it in world.query("Energy") for creature in it]
    before = [creature.get(Energy).level for creature in herd]

    rows: dict[str, int] = {}
    for call in measure_frame(world):
        rows[call.system] = rows.get(call.system, 0) + call.rows
    for creature, old in zip(herd, before, strict=True):
        wanted = sum(effect for state, effect in effects.items() if creature.has(world[state]))
        change = creature.get(Energy).level - old
        assert change == wanted, f"The energy of {creature.name} changes by {change}, not by {wanted}."
    sizes = [world.query(f"Energy, {state}").count() for state in effects]
    got = ", ".join(f"{system} gets {count} rows" for system, count in rows.items())
    assert sorted(rows.values()) == sorted(sizes), (
        f"In a test with {sizes[0]} hungry, {sizes[1]} sleepy and {sizes[2]} sick among {len(herd)} "
        f"creatures, {got}. Each state needs a system that gets only its own."
    )


EXERCISE = Exercise(
    "Replace `Live` with one system for each state, which gets only the creatures in that state.",
    check,
    hints=[
        "Look at the tables. Do the rows of one table ever give `Live` different answers?",
        "Each `if` can become a term of a query. A creature in two states then matches two systems.",
        'Write three systems, with queries such as `"Energy, Hungry"`. Each changes the whole column '
        "in one line. Keep the one for Sick: it costs nothing while nobody is.",
    ],
)
