from typing import Literal

from ecstep import Entity, Iter, Stop, World
from ecstep.stores import PresenceArray, trace_reads


def arrays(
    world: World, herd: list[Entity], defer: bool
) -> None:
    Creature = world.component("Creature", energy=int)
    hungry = PresenceArray(world, "Hungry")
    sleepy = PresenceArray(world, "Sleepy")
    dead = PresenceArray(world, "Dead")
    for n, one in enumerate(herd):
        one.set(Creature, energy=50)
        if n % 3 == 0:
            hungry.add(one)
        if n % 6 == 1:
            sleepy.add(one)

    @world.system("Creature")
    def Eat(it: Iter) -> None:
        for thread in range(3):
            for row in hungry.rows(it, thread, of=3):
                it[Creature].energy[row] += 4

    @world.system("Creature")
    def Sleep(it: Iter) -> None:
        for row in sleepy.rows(it):
            it[Creature].energy[row] += 1

    @world.system("Creature")
    def Rot(it: Iter) -> None:
        for row in dead.rows(it):
            it[Creature].energy[row] -= 9

    @world.system("[in] Creature", immediate=not defer)
    def Beg(it: Iter) -> None:
        for row in hungry.rows(it):
            hungry.add(herd[(row + 1) % len(herd)])


def branches(
    world: World, herd: list[Entity], defer: bool
) -> None:
    Creature = world.component(
        "Creature",
        energy=int,
        hungry=bool,
        sleepy=bool,
        dead=bool,
    )
    for n, one in enumerate(herd):
        one.set(
            Creature,
            energy=50,
            hungry=n % 3 == 0,
            sleepy=n % 6 == 1,
        )

    @world.system("Creature")
    def Live(it: Iter) -> None:
        c = it[Creature]
        for row in range(len(it)):
            if c.hungry[row]:
                c.energy[row] += 4
            if c.sleepy[row]:
                c.energy[row] += 1
            if c.dead[row]:
                c.energy[row] -= 9

    @world.system("Creature")
    def Beg(it: Iter) -> None:
        hungry = it[Creature].hungry
        seen = hungry.copy() if defer else hungry
        for row in range(len(it)):
            if seen[row]:
                hungry[(row + 1) % len(it)] = True


def scene(
    world: World,
    dispatch: Literal["arrays", "branches"] = "arrays",
    defer: bool = False,
) -> None:
    """One system a state

    With an array of ids for each state, no loop has to test what state a creature is in.

    Each is a [presence array](#), like `ids` in the lesson before. It is not a [table](#): every
    creature keeps its row in the table of Creature, whatever its state.

    **Predict:** in `Beg`, each of the 6 hungry creatures makes its neighbour hungry. How many are
    hungry after one frame?

    ---

    **Arrays:** the work depends on each array's size. `Eat` makes 6 visits, `Sleep` 3, and `Rot` 0, since
    nobody is dead. `Eat` takes its array in 3 equal [slices](#) with no id in common, so each could have a
    thread and no lock. The [threads lesson](/scene/threads) shows that with workers.

    **Branches:** `Live` visits all 18 creatures and tests 54 flags, to change the same 9.

    **The bug:** `Beg` appends to the array that it is looping over, visits the new members in the same
    loop, and ends with all 18 hungry. With branches, it sets a flag that the loop reads next, so hunger
    spreads just as far.

    **The cure:** turn on `defer`, and 12 are hungry. With arrays, the additions wait in the queue until
    the [sync point](#). With branches nothing is queued: the loop reads a copy of the flags instead.

    Under **Immediate** there is no queue, so `defer` cannot help the arrays: all 18 still get hungry.
    The copy of the flags works as before.
    """
    trace_reads(world)
    herd = [world.entity(f"C{n + 1}") for n in range(18)]
    way = branches if dispatch == "branches" else arrays
    way(world, herd, defer)


TOUR = [
    Stop(
        "With **branches**, `Live` visits all 18 creatures and tests 54 flags, to change 9.",
        settings={"dispatch": "branches"}, system="Live", event="end", look="memory",
    ),
    Stop(
        "With **a [presence array](#) for each state**, the work depends on each one's size: 6 visits, "
        "3, and none for the dead.",
        settings={"dispatch": "arrays"}, system="Rot", event="end", look="memory",
    ),
    Stop(
        "All 18. `Beg` appends to the array that it loops over, so it visits the new members too.",
        ask="Each of the 6 hungry creatures makes its neighbour hungry. How many are hungry afterwards?",
        choices=["6", "12", "18"], answer=2,
        system="Beg", event="end", look="tables",
    ),
    Stop(
        "With **defer**, the additions wait in the queue, and the loop sees only the 6 that it began "
        "with.",
        settings={"defer": True}, system="Beg", event="end", look="queue",
    ),
    Stop(
        "After the sync point, 12 are hungry, as was meant.",
        event="end", look="tables",
    ),
]  # fmt: skip
