from ecstep import Exercise, Iter, OnAdd, World


def scene(world: World) -> None:
    """The head count

    Ships sink, but the harbour's count never goes down.
    """
    Count = world.component("Count", ships=int)
    Hull = world.component("Hull", hp=int)
    harbour = world.entity("Harbour").add(Count)

    @world.observer("Hull", [OnAdd])
    def Arrive(it: Iter) -> None:
        ships = harbour.get(Count).ships
        harbour.set(Count, ships=ships + 1)

    for hp, name in enumerate(["Ada", "Bea", "Cleo"]):
        world.entity(name).set(Hull, hp=1 + 4 * hp)

    @world.system("Hull")
    def Rust(it: Iter) -> None:
        it[Hull].hp -= 1
        it.select(it[Hull].hp <= 0).delete()


def check(world: World) -> None:
    Count, Hull, harbour = world["Count"], world["Hull"], world.lookup("Harbour")
    assert harbour and harbour.has(Count), "Harbour is gone, or has no Count."

    def expect(when: str) -> None:
        counted, ships = harbour.get(Count).ships, world.query("Hull").count()
        assert counted == ships, f"{when}, Harbour counts {counted} ships, and there are {ships}."

    expect("After 3 frames")
    dot, eve, fay, gil = (world.entity().set(Hull, hp=hp) for hp in (9, 9, 1, 1))
    expect("Right after 4 ships arrive")
    dot.delete()
    expect("Right after a ship is deleted between two frames")
    eve.remove(Hull)
    expect("Right after a ship loses its Hull")
    world.progress()
    assert not fay.is_alive() and not gil.is_alive(), "A ship with 1 hp no longer sinks in the next frame."
    expect("After 2 ships sink in one frame")


EXERCISE = Exercise(
    "Keep Harbour's count equal to the number of entities with a Hull at all times, even between frames.",
    check,
    hints=[
        "Step to where Ada is deleted, in the sync point of frame 1. Does any observer run?",
        "Counting in `Rust` would miss a ship that other code deletes. An observer misses none.",
        "`OnRemove` fires when an entity loses a component, also through a delete. Import it, and write "
        "the opposite of `Arrive`.",
    ],
)
