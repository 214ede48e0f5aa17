from ecstep import Exercise, Iter, OnAdd, World


def scene(world: World) -> None:
    """The empty health bar

    Knight's bar should show his health. It starts at 0, and it stays there.
    """
    Health = world.component("Health", hp=int)
    Bar = world.component("Bar", width=int)

    @world.observer("[in] Health", [OnAdd])
    def DrawBar(it: Iter) -> None:
        hp = it[Health].hp[0]
        it.entity(0).set(Bar, width=hp)

    world.entity("Knight").set(Health, hp=20)

    @world.system("Health")
    def Poison(it: Iter) -> None:
        it[Health].hp -= 3


def check(world: World) -> None:
    Health, Bar = world["Health"], world["Bar"]

    def expect(name: str, hp: int, when: str) -> None:
        entity = world.lookup(name)
        assert entity and entity.has(Health), f"{name} is gone, or has no Health."
        assert entity.get(Health).hp == hp, f"{when}, {name} has {entity.get(Health).hp} hp, not {hp}."
        width = entity.get(Bar).width if entity.has(Bar) else "nothing"
        assert width == hp, f"{when}, {name} has {hp} hp, and the bar shows {width}."

    squire = world.entity("Squire").set(Health, hp=8)
    expect("Knight", 11, "After 3 frames")
    expect("Squire", 8, "Right after joining")
    squire.set(Health, hp=30)
    expect("Squire", 30, "Right after a potion")
    world.progress()
    expect("Squire", 27, "A frame after a potion")


EXERCISE = Exercise(
    "Make the Bar show the Health after each frame, and at once when Health is set between frames.",
    check,
    hints=[
        "There are two mistakes. Step back into the set-up: what does `DrawBar` read, and when is the "
        "20 written?",
        "`OnAdd` comes before the value, and only once. Another event fires each time that a value is set.",
        "A write to a column fires no event at all. `Poison` has to announce it, with "
        "`entity.modified(Health)`.",
    ],
)
