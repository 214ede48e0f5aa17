from ecstep import Iter, Stop, World


def scene(world: World) -> None:
    """Batching

    One entity can have several commands in the queue. See what the merge makes of them.

    **Predict:** `Edit` queues 11 [commands](#). Which of the six entities end up in another table?

    ---

    The [merge](#) folds an entity's commands into a [batch](#), to make as few moves as it can.

    **Look for**

    - *Ann:* an add and a set fold into one move.
    - *Bob:* the remove cancels the add, so he stays where he is.
    - *Cat:* a remove and then an add are not cancelled. She moves twice, and her Health comes
      back as 0.
    - *Dan:* he is alive until the merge, so the set is queued. Then it is dropped.
    - *Eve:* she already has Health, so 99 is written at once, before any merge.
    - *Fay:* the clear cancels the add, and takes her Health too.

    Staged takes 4 moves. Immediate reaches the same end in 8.
    """
    Health = world.component("Health", hp=int)
    Shield = world.component("Shield", hp=int)
    Angry = world.tag("Angry")
    names = ["Ann", "Bob", "Cat", "Dan", "Eve", "Fay"]
    ann, bob, cat, dan, eve, fay = (
        world.entity(n).set(Health, hp=10) for n in names
    )

    @world.system("")
    def Edit(it: Iter) -> None:
        if dan.is_alive():  # so only in frame 1
            ann.add(Angry).set(Shield, hp=5)
            bob.add(Angry).remove(Angry)
            cat.remove(Health).add(Health)
            dan.delete()
            dan.set(Shield, hp=7)
            eve.set(Health, hp=99)
            fay.add(Angry).clear()


TOUR = [
    Stop(
        "`Edit` has queued 11 commands. Only Eve's 99 was written at once, since she already has Health.",
        system="Edit", event="end", look="queue",
    ),
    Stop(
        "Ann's add and set fold into **one move**.",
        event="write", nth=2, look="tables",
    ),
    Stop(
        "No. The remove cancels the add, so his [batch](#) leads back to where it began.",
        ask="Next, Bob adds Angry, then removes it. Does his row move?",
        choices=["No", "Yes, once", "Yes, there and back"], answer=0,
        event="folded batch", nth=2, look="queue",
    ),
    Stop(
        "She loses them. A remove and then an add do not cancel: Health comes back as 0.",
        ask="Cat removes Health, then adds it. What happens to her 10 points?",
        choices=["She keeps them: the two cancel", "They become 0", "She ends up without Health"], answer=1,
        event="move", nth=3, look="tables",
    ),
    Stop(
        "It is dropped, without an error. He was alive when it was queued, and is dead when it is "
        "applied.",
        ask="Dan is deleted, and then gets a Shield. What becomes of that command?",
        choices=["It raises an error", "It brings Dan back", "It runs before the delete", "It is dropped"],
        answer=3,
        event="dropped command", look="queue",
    ),
    Stop(
        "11 commands took 4 moves. Immediate reaches the same end in 8.",
        event="end", look="counts",
    ),
]  # fmt: skip
