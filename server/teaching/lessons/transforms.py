from typing import Literal

from ecstep import Iter, Stop, World


def scene(
    world: World, term: Literal["up", "cascade"] = "up"
) -> None:
    """Transforms

    A child's place in the world is its parent's place plus its own offset. So it matters who is placed first.

    Body carries Arm, and Arm carries Hand. Local is the offset, and Global the place in the world. The term
    `Global(up)` looks [up](#) the hierarchy, and gives `Place` the parent's Global.

    **Predict:** all three start at x = 0, and Body walks 3 to the right. Where is Hand after frame 1?

    ---

    **up:** a query takes its tables in the order in which they were made, and Hand's came first. So Hand
    reads Arm's old place, and stays at 0. Arm then goes to 3. Hand lags 1 frame behind for ever, and
    **Findings** warns of it.

    **cascade:** the term finds the same parent, but [cascade](#) also sorts the tables by their depth in the
    hierarchy. Arm is placed before Hand, and all three are at 3.

    Flip **ChildOf** to **Parent**. The tables differ, and every value is the same.
    """
    Local = world.component("Local", x=int, y=int)
    Global = world.component("Global", x=int, y=int)
    body = world.entity("Body").add(Global)
    arm = world.entity("Arm").child_of(body)
    hand = world.entity("Hand").child_of(arm)
    hand.set(Local, x=0, y=2).set(Global, x=0, y=4)
    arm.set(Local, x=0, y=2).set(Global, x=0, y=2)

    @world.system("Global, !Local")
    def Walk(it: Iter) -> None:
        it[Global].x += 3

    @world.system(
        f"[in] Local, [in] Global({term}), [out] Global"
    )
    def Place(it: Iter) -> None:
        local, parent = it.field(0), it.field(1)
        it.field(2).x = parent.x + local.x
        it.field(2).y = parent.y + local.y


TOUR = [
    Stop(
        "Body carries Arm, and Arm carries Hand. Body has just walked 3 to the right.",
        system="Walk", event="end", look="world",
    ),
    Stop(
        "At 0. Hand's table was made first, so Hand reads Arm's place **before** Arm has moved.",
        ask="`Place` puts each child above its parent, which it finds with `up`. At which x will Hand end?",
        choices=["3, above Arm", "0, where it was", "6: both moves add up"], answer=1,
        system="Place", event="end", look="world",
    ),
    Stop(
        "No. Body and Arm are at 6, and Hand is at 3. It is always one frame late.",
        ask="Body walks on. Does Hand catch up in frame 2?",
        choices=["Yes, from now on", "No, the gap grows", "No, the gap stays"], answer=2,
        frame=2, event="end", look="world",
    ),
    Stop(
        "With [cascade](#) the tables go by **depth**, so Arm is placed first.",
        ask="Now the term says `cascade` instead of `up`. What does that change?",
        choices=["The order of the tables", "`Place` runs twice", "Hand reads Body's place"], answer=0,
        settings={"term": "cascade"}, system="Place", event="callback", look="tables",
    ),
    Stop(
        "Hand reads Arm's new place, and all three are at 3 within the frame.",
        system="Place", event="end", look="world",
    ),
    Stop(
        "Under **Parent** there is a table for each depth, and the result is the same.",
        settings={"hierarchy": "parent"}, system="Place", event="end", look="tables",
    ),
]  # fmt: skip
