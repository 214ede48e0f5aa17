from ecstep import Exercise, Iter, World


def scene(world: World) -> None:
    """The missed comet

    Comet has a Velocity, and yet it stands still.
    """
    Position = world.component("Position", x=int, y=int)
    Velocity = world.component("Velocity", x=int, y=int)
    Crewed = world.tag("Crewed")
    ship = world.entity("Ship").set(Position, x=1, y=1)
    ship.set(Velocity, x=2, y=0).add(Crewed)
    comet = world.entity("Comet").set(Position, x=9, y=5)
    comet.set(Velocity, x=-1, y=-1)
    world.entity("Moon").set(Position, x=3, y=4)

    @world.system("Position, [in] Velocity, Crewed")
    def Move(it: Iter) -> None:
        it[Position].x += it[Velocity].x
        it[Position].y += it[Velocity].y


def check(world: World) -> None:
    Position, Velocity = world["Position"], world["Velocity"]
    for name, x, y in [("Comet", 6, 2), ("Ship", 7, 1), ("Moon", 3, 4)]:
        entity = world.lookup(name)
        assert entity and entity.has(Position), f"{name} is gone, or has no Position."
        at = entity.get(Position)
        assert (at.x, at.y) == (x, y), f"After 3 frames {name} is at ({at.x}, {at.y}), not at ({x}, {y})."

    rock = world.entity("Rock").add(Position).set(Velocity, x=4, y=7)
    world.progress()
    at = rock.get(Position)
    assert (at.x, at.y) == (4, 7), "A new rock with only a Position and a Velocity does not move by it."


EXERCISE = Exercise(
    "Make everything that has a Position and a Velocity move, with or without a crew.",
    check,
    hints=[
        "Step to `Move`. Which table is it called for, and which table is Comet in?",
        "The Why tab says why a system misses an entity. Ask it about `Move` and Comet.",
        "A system gets only the tables that have every term of its query. `Move` asks for one that it "
        "does not need.",
    ],
)
