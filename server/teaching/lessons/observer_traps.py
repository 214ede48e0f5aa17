from typing import Literal

from ecstep import Iter, OnAdd, OnSet, Stop, World


def write(world: World, mend: bool) -> None:
    Position = world.component("Position", x=int)
    Sprite = world.component("Sprite", x=int)

    @world.observer("[in] Position", [OnSet])
    def Redraw(it: Iter) -> None:
        x = it[Position].x[0]
        it.entity(0).set(Sprite, x=x)

    ship = world.entity("Ship").add(Sprite)
    ship.set(Position, x=1)

    @world.system("Position")
    def Move(it: Iter) -> None:
        it[Position].x += 10
        if mend:
            for entity in it:
                entity.modified(Position)


def read(world: World, mend: bool) -> None:
    Health = world.component("Health", hp=int)
    Bar = world.component("Bar", width=int)
    event = OnSet if mend else OnAdd

    @world.observer("[in] Health", [event])
    def DrawBar(it: Iter) -> None:
        hp = it[Health].hp[0]
        it.entity(0).set(Bar, width=hp)

    ship = world.entity("Ship").add(Bar)

    @world.system("")
    def Arm(it: Iter) -> None:
        ship.set(Health, hp=7)


def loop(world: World, mend: bool) -> None:
    Radius = world.component("Radius", cm=int)
    Width = world.component("Width", cm=int)
    ball = world.entity("Ball")
    ball.add(Radius).add(Width)

    @world.observer("[in] Radius", [OnSet])
    def ToWidth(it: Iter) -> None:
        ball.set(Width, cm=it[Radius].cm[0] * 2)

    @world.observer("[in] Width", [OnSet])
    def ToRadius(it: Iter) -> None:
        cm = it[Width].cm[0] // 2
        if not mend or cm != ball.get(Radius).cm:
            ball.set(Radius, cm=cm)

    world.progress()
    ball.set(Radius, cm=5)


def scene(
    world: World,
    trap: Literal["write", "read", "loop"] = "write",
    mend: bool = False,
) -> None:
    """Observer traps

    Three observers look right, and each holds a surprise. Choose a `trap`, and then turn on `mend` to see
    its cure.

    **Predict:** the [observer](#) `Redraw` copies Position to Sprite whenever Position is set. `Move`
    adds 10 to Position in its column. Where is the Sprite after one frame?

    ---

    **write:** a column write fires nothing, so Position is 11 while the Sprite stays at 1. With `mend`,
    `Move` calls [`modified`](#), and the Sprite follows to 11.

    **read:** setting a missing component first adds it. `DrawBar` runs on that add, and reads 0 from
    Health, because the 7 is not written yet. With `mend`, it waits for [OnSet](#) and reads 7.

    **loop:** `ToWidth` and `ToRadius` each set what the other observes. A set fires even if the value
    stays the same, so they never finish, and ecstep stops them with an error. With `mend`, `ToRadius`
    leaves a correct value alone, and the chain ends after 2 observer runs.

    The Findings tab names each of the traps.
    """
    traps = {"write": write, "read": read, "loop": loop}
    traps[trap](world, mend)


TOUR = [
    Stop(
        "Still at 1, while Position is 11. A **column write** fires no OnSet, so `Redraw` has not run.",
        ask="`Redraw` copies Position to Sprite on every OnSet. `Move` adds 10 to the column. Where is "
        "the Sprite afterwards?",
        choices=["At 1", "At 10", "At 11"], answer=0,
        event="end", look="tables",
    ),
    Stop(
        "With **mend**, `Move` calls [`modified`](#). Now `Redraw` runs, and the Sprite follows to 11.",
        settings={"mend": True}, event="write", nth=2, look="tables",
    ),
    Stop(
        "In the second trap, `Arm` gives Ship a Health of 7. `DrawBar` waits for Health to be added.",
        settings={"trap": "read", "mend": False}, system="Arm", event="end", look="code",
    ),
    Stop(
        "It reads 0. The set first adds Health, and **[OnAdd](#)** runs before the 7 is written.",
        ask="`DrawBar` copies Health to the Bar. Which value does it read?",
        choices=["7", "0", "None: it raises an error"], answer=1,
        event="write", look="tables",
    ),
    Stop(
        "With **mend**, `DrawBar` waits for **[OnSet](#)**, and reads the 7.",
        settings={"mend": True}, event="write", nth=2, look="tables",
    ),
    Stop(
        "In the third trap, two observers set each other off. With **mend**, `ToRadius` finds the Radius "
        "correct and sets nothing.",
        settings={"trap": "loop"}, event="observer", nth=2, look="code",
    ),
    Stop(
        "Never. A set fires even if the value stays the same, so ecstep has to stop the **loop**.",
        ask="Without **mend**, `ToRadius` always sets the Radius, to the 5 that it has already. When "
        "does its chain with `ToWidth` end?",
        choices=["When no value changes", "After each has run once", "At the frame's end", "Never"], answer=3,
        settings={"mend": False}, event="observer loop", look="tables",
    ),
]  # fmt: skip
