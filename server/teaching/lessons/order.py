from ecstep import Iter, Stop, World


def scene(world: World) -> None:
    """The order of systems

    Every [system](#) here is right, but one stands in the wrong place. Find out where it belongs.

    The [tag](#) New is an event: `Launch` adds it, and `Sweep` removes it in the same frame. `Puff` should
    leave Smoke where each New rocket is. Red has been launched already.

    **Predict:** `Launch` launches Blue in frame 1. Does Blue ever get its Smoke?

    ---

    Open **What if**, choose **Order**, and drag `Puff` down.

    - **First:** its turn is over when Blue gets New, and New is gone before its next. Blue gets no Smoke.
    - **After `Launch`:** it gets Blue, but `Place` has not computed Global yet. The Smoke is at 0.
    - **After `Place`:** the event is there and the value is ready. The Smoke is at 7.

    **Findings** warns of both mistakes.
    """
    Local = world.component("Local", x=int)
    Global = world.component("Global", x=int)
    Smoke = world.component("Smoke", x=int)
    New = world.tag("New")
    red = world.entity("Red").set(Local, x=2)
    red.set(Global, x=2).add(New)
    world.entity("Blue").set(Local, x=7)

    @world.system("[in] Global, New")
    def Puff(it: Iter) -> None:
        for row, rocket in enumerate(it):
            rocket.set(Smoke, x=it[Global].x[row])

    @world.system("Local, [out] !Global, [out] New()")
    def Launch(it: Iter) -> None:
        for rocket in it:
            rocket.add(Global).add(New)

    @world.system("[in] Local, [out] Global")
    def Place(it: Iter) -> None:
        it[Global].x = it[Local].x

    @world.system("New")
    def Sweep(it: Iter) -> None:
        for rocket in it:
            rocket.remove(New)


TOUR = [
    Stop(
        "The tag New is an event that lasts for one frame. `Puff` leaves Smoke where each New rocket is. So "
        "far that is only Red.",
        system="Puff", event="end", look="tables",
    ),
    Stop(
        "Never. `Sweep` removes New before the next turn of `Puff`.",
        ask="`Launch` now gives Blue the tag New. When does Blue get its Smoke?",
        choices=["In this frame", "In the next frame", "Never"], answer=2,
        event="end", look="tables",
    ),
    Stop(
        "After the system that makes the event. So `Puff` moves down.",
        ask="Where does `Puff` belong, if it is to see the event?",
        choices=["In an earlier phase", "After `Launch`", "Before `Launch`"], answer=1,
        system="Sweep", event="end", look="order",
    ),
    Stop(
        "At 0. Global was added without a value, and `Puff` read it before `Place` had computed it.",
        ask="Now `Puff` gets Blue, and `Place` gives Blue a Global of 7. Where will its Smoke be?",
        choices=["At 0", "At 2", "At 7"], answer=0,
        settings={"edits": '[[0,"move","Puff","after","Launch"]]'}, event="end", look="tables",
    ),
    Stop(
        "With `Puff` after `Place`, the Smoke is at 7. A reader belongs after the writer.",
        settings={"edits": '[[0,"move","Puff","after","Place"]]'}, event="end", look="tables",
    ),
]  # fmt: skip
