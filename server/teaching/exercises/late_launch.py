from ecstep import Exercise, Iter, World


def scene(world: World) -> None:
    """The late launch

    Ship is launched in frame 1, but does not move until frame 2.
    """
    Position = world.component("Position", x=int)
    Velocity = world.component("Velocity", x=int)
    Docked = world.tag("Docked")
    world.entity("Ship").add(Position).add(Docked)
    world.entity("Comet").add(Position).set(Velocity, x=9)

    @world.system("Docked")
    def Launch(it: Iter) -> None:
        for entity in it:
            entity.remove(Docked).set(Velocity, x=5)

    @world.system("Position, [in] Velocity")
    def Move(it: Iter) -> None:
        it[Position].x += it[Velocity].x


def check(world: World) -> None:
    Position, Docked = world["Position"], world["Docked"]
    for name, wanted in [("Ship", 15), ("Comet", 27)]:
        entity = world.lookup(name)
        assert entity and entity.has(Position), f"{name} is gone, or has no Position."
        x = entity.get(Position).x
        assert x == wanted, f"After 3 frames {name} is at {x}, not at {wanted}."

    probe = world.entity("Probe").set(Position, x=100).add(Docked)
    world.progress()
    moved = probe.get(Position).x - 100
    assert moved == 5, f"A ship that is launched in frame 4 moves by {moved} in that frame, not by 5."
    assert not probe.has(Docked), "A ship that was launched is still Docked."


EXERCISE = Exercise(
    "Make every ship move by its Velocity in the very frame in which it is launched.",
    check,
    hints=[
        "Step to `Move` in frame 1. Where is Ship's Velocity at that moment?",
        "The queue is merged at a sync point. The timeline shows that the only one comes after `Move`.",
        "The pipeline adds a sync point if it knows what `Launch` queues. A term such as `[out] A()` "
        "in a query tells it.",
    ],
)
