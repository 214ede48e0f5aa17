from ecstep import Exercise, Iter, World, measure_frame


def scene(world: World) -> None:
    """A table for each archer

    Six archers aim at six targets, and `March` is called six times.
    """
    Position = world.component("Position", x=int)
    Aims = world.relationship("Aims", exclusive=True)
    for n in range(1, 7):
        target = world.entity(f"Target{n}")
        archer = world.entity(f"Archer{n}")
        archer.add(Position).add(Aims, target)

    @world.system("Position")
    def March(it: Iter) -> None:
        it[Position].x += 1


def check(world: World) -> None:
    Position, Aims = world["Position"], world["Aims"]
    archers = []
    for n in range(1, 7):
        archer, target = world.lookup(f"Archer{n}"), world.lookup(f"Target{n}")
        assert archer and target and archer.has(Aims, target), f"Archer{n} does not aim at Target{n}."
        assert archer.has(Position) and archer.get(Position).x == 3, f"Archer{n} has not marched 3 steps."
        archers.append(archer)

    rows = [call.rows for call in measure_frame(world) if call.system == "March"]
    assert rows == [6], f"March has {len(rows)} callbacks for {sum(rows)} rows. It needs 1 for 6 rows."
    archers[0].add(Aims, world.entity("Stag"))
    assert len(archers[0].targets(Aims)) == 1, "An archer who takes a new aim keeps the old one too."
    rows = [call.rows for call in measure_frame(world) if call.system == "March"]
    assert rows == [6], "An archer who takes a new aim leaves the table of the others."


EXERCISE = Exercise(
    "Let `March` move all the archers in one callback. Each must keep its `Aims` pair.",
    check,
    hints=[
        "Read the types of the archers' tables. How do they differ?",
        "A pair is part of the type, so each target makes a table. No system here asks for one target.",
        "A relationship can keep its pairs outside the tables. Look at how the lesson declares Faction.",
    ],
)
