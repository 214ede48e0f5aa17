from ecstep import Exercise, Iter, World


def scene(world: World) -> None:
    """The trailing lantern

    Boat sails on, its mast follows a frame later, and the lantern on the mast another frame after that.
    """
    Local = world.component("Local", x=int, y=int)
    Global = world.component("Global", x=int, y=int)
    boat = world.entity("Boat").add(Global)
    mast = world.entity("Mast").child_of(boat)
    lantern = world.entity("Lantern").child_of(mast)
    lantern.set(Local, x=0, y=1).set(Global, x=0, y=3)
    mast.set(Local, x=0, y=2).set(Global, x=0, y=2)

    @world.system(
        "[in] Local, [in] Global(up), [out] Global"
    )
    def Place(it: Iter) -> None:
        local, parent = it.field(0), it.field(1)
        it.field(2).x = parent.x + local.x
        it.field(2).y = parent.y + local.y

    @world.system("Global, !Local")
    def Sail(it: Iter) -> None:
        it[Global].x += 2


def check(world: World) -> None:
    Local, Global = world["Local"], world["Global"]

    def expect(when: str, **places: tuple[int, int]) -> None:
        for name, (x, y) in places.items():
            entity = world.lookup(name)
            assert entity and entity.has(Global), f"{name} is gone, or has no Global."
            at = entity.get(Global)
            assert (at.x, at.y) == (x, y), f"{when}, {name} is at ({at.x}, {at.y}), not at ({x}, {y})."

    expect("After 3 frames", Boat=(6, 0), Mast=(6, 2), Lantern=(6, 3))
    lantern = world.lookup("Lantern")
    assert lantern
    hook = world.entity("Hook").child_of(lantern)
    world.entity("Flag").child_of(hook).set(Local, x=-1, y=0).add(Global)
    hook.set(Local, x=0, y=1).add(Global)
    world.progress()
    expect("A frame after a flag is hung from a hook on the lantern", Hook=(8, 4), Flag=(7, 4))


EXERCISE = Exercise(
    "After each frame, every part must be at its parent's Global plus its own Local.",
    check,
    hints=[
        "There are two mistakes. Step through frame 2, and note in which order Boat, Mast and Lantern move.",
        "A child must be placed after its parent. That goes for the order of the systems, and for the "
        "order of the tables within `Place`.",
        "Systems run in the order in which they are declared. And `cascade` finds the same parent as "
        "`up`, but sorts the tables by depth.",
    ],
)
