from ecstep import Exercise, Iter, World, measure_frame


def scene(world: World) -> None:
    """From a flag to a table

    `Forage` visits all 12 creatures to feed the few that are hungry.
    """
    Energy = world.component("Energy", level=int)
    Hunger = world.component("Hunger", on=bool)
    for n in range(12):
        creature = world.entity(f"C{n + 1}")
        creature.set(Energy, level=40 + 5 * n)
        creature.add(Hunger)

    @world.system("Energy, [in] Hunger")
    def Forage(it: Iter) -> None:
        for row in range(len(it)):
            if it[Hunger].on[row]:
                it[Energy].level[row] += 8

    @world.system("Energy")
    def Tire(it: Iter) -> None:
        it[Energy].level -= 1

    @world.system("[in] Energy, Hunger")
    def Classify(it: Iter) -> None:
        it[Hunger].on = it[Energy].level < 50


def check(world: World) -> None:
    Energy = world["Energy"]
    herd = [creature for it in world.query("Energy") for creature in it]
    assert len(herd) == 12, f"There are {len(herd)} creatures with Energy, and there must be 12."
    for n, creature in enumerate(herd):
        creature.set(Energy, level=[35, 53, 90, 90][n % 4])
    world.progress()  # so that the scene can classify them anew

    for _ in range(6):
        before = [creature.get(Energy).level for creature in herd]
        visits = sum(call.rows for call in measure_frame(world) if call.system == "Forage")
        for creature, old in zip(herd, before, strict=True):
            new, wanted = creature.get(Energy).level, old + (7 if old < 50 else -1)
            assert new == wanted, f"{creature.name} goes from {old} to {new} in a frame, not to {wanted}."
        hungry = sum(level < 50 for level in before)
        assert visits == hungry, f"Forage gets {visits} rows in a frame in which {hungry} are hungry."


EXERCISE = Exercise(
    "Let `Forage` get only the hungry creatures. Their energy must rise and fall as it does now.",
    check,
    hints=[
        "Step through `Forage` in frame 2, and count the rows that it changes.",
        "A query chooses tables, and never looks at a value. What would give the hungry a table of "
        "their own?",
        "Replace the component Hunger with a tag, and ask for it in `Forage`. `Classify` adds it to "
        "`it.select(mask)` of the hungry rows, and removes it from the others.",
    ],
)
