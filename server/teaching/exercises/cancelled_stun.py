from ecstep import Exercise, Iter, World


def scene(world: World) -> None:
    """The cancelled stun

    A blow should stun its victim until the next frame, but Ann is struck and never stunned.
    """
    Fighter = world.tag("Fighter")
    Struck = world.tag("Struck")
    Stunned = world.tag("Stunned")
    world.entity("Ann").add(Fighter).add(Struck)
    world.entity("Bob").add(Fighter).add(Stunned)

    @world.system("Struck")
    def Stun(it: Iter) -> None:
        for entity in it:
            entity.remove(Struck).add(Stunned)

    @world.system("Fighter")
    def Recover(it: Iter) -> None:
        for entity in it:
            entity.remove(Stunned)


def check(world: World) -> None:
    Fighter, Struck, Stunned = world["Fighter"], world["Struck"], world["Stunned"]
    ann = world.lookup("Ann")
    assert ann and ann.has(Stunned), "Ann was struck, and is not Stunned after frame 1."

    cat = world.entity("Cat").add(Fighter).add(Struck)
    world.progress()
    assert not ann.has(Stunned), "Ann is still Stunned after frame 2, though she was struck only once."
    assert cat.has(Stunned), "Cat is struck before frame 2, and is not Stunned after it."
    cat.add(Struck)
    world.progress()
    assert cat.has(Stunned), "Cat is struck again while she is Stunned, and recovers all the same."
    world.progress()
    assert not cat.has(Stunned), "Cat does not recover in the frame after her second blow."


EXERCISE = Exercise(
    "After each frame, exactly those who were struck for that frame must be Stunned.",
    check,
    frames=1,
    hints=[
        "Step into the sync point, and read Ann's batch in the queue. What is struck out?",
        "An entity's commands count in the order in which they were queued. A remove cancels an "
        "earlier add, but not a later one.",
        "Systems run in the order in which they are declared. Let the old stuns end before the new "
        "ones begin.",
    ],
)
