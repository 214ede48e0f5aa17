from ecstep import Exercise, Iter, World, measure_frame


def scene(world: World) -> None:
    """Riders

    Each rider is the child of a horse, and so sits alone in a table.
    """
    Stamina = world.component("Stamina", left=int)
    for n in range(1, 6):
        horse = world.entity(f"Horse{n}")
        rider = world.entity(f"Rider{n}")
        rider.set(Stamina, left=20).child_of(horse)

    @world.system("Stamina")
    def Tire(it: Iter) -> None:
        it[Stamina].left -= 1


def check(world: World) -> None:
    Stamina = world["Stamina"]
    for n in range(1, 6):
        rider, horse = world.lookup(f"Rider{n}"), world.lookup(f"Horse{n}")
        assert rider and horse and rider.parent() == horse, f"Rider{n} is not the child of Horse{n}."
        left = rider.has(Stamina) and rider.get(Stamina).left
        assert left == 17, f"Rider{n} has not lost 1 of its 20 Stamina in each of 3 frames."

    rows = [call.rows for call in measure_frame(world) if call.system == "Tire"]
    assert rows == [5], f"Tire has {len(rows)} callbacks for {sum(rows)} rows. It needs 1 for 5 rows."


EXERCISE = Exercise(
    "Let `Tire` handle all the riders in one callback. Each must stay the child of its horse.",
    check,
    hints=[
        "Flip the hierarchy switch, and compare the tables. The switch is only a preview: the file "
        "has to change.",
        "`child_of` puts the parent into the type. The other kind of hierarchy keeps it in a column.",
        "Import `Parent` from `ecstep`, and set it like a component whose field `value` is the horse.",
    ],
)
