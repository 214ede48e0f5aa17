from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from ecstep import Entity, Iter, Stop, World
from ecstep.stores import (
    ObjectList,
    PresenceArray,
    trace_reads,
)

Energies = dict[Entity, int]
BODY: dict[str, Any] = {
    "x": float,
    "y": float,
    "energy": int,
}
FED = 100  # below this energy, a creature is hungry


def objects(world: World, start: Energies) -> None:
    herd = ObjectList(
        world, "Creature", **BODY, hungry=bool
    )
    for one, n in start.items():
        herd.add(one, energy=n, hungry=n < FED)

    @world.system("")
    def Drive(it: Iter) -> None:
        for creature in herd:
            if creature.hungry:
                creature.energy += 4

    @world.system("")
    def Tire(it: Iter) -> None:
        herd.columns.energy -= 1

    @world.system("")
    def Census(it: Iter) -> None:
        np.count_nonzero(herd.columns.hungry)

    @world.system("")
    def Classify(it: Iter) -> None:
        c = herd.columns
        low = c.energy < FED
        flips = low != c.hungry
        c.hungry[flips] = low[flips]


def flags(world: World, start: Energies) -> None:
    Creature = world.component(
        "Creature", **BODY, hungry=bool
    )
    for one, n in start.items():
        one.set(Creature, energy=n, hungry=n < FED)

    @world.system("Creature")
    def Drive(it: Iter) -> None:
        c = it[Creature]
        for row in range(len(it)):
            if c.hungry[row]:
                c.energy[row] += 4

    @world.system("Creature")
    def Tire(it: Iter) -> None:
        it[Creature].energy -= 1

    @world.system("[in] Creature")
    def Census(it: Iter) -> None:
        np.count_nonzero(it[Creature].hungry)

    @world.system("Creature")
    def Classify(it: Iter) -> None:
        c = it[Creature]
        low = c.energy < FED
        flips = low != c.hungry
        c.hungry[flips] = low[flips]


def ids(world: World, start: Energies) -> None:
    Creature = world.component("Creature", **BODY)
    hungry = PresenceArray(world, "Hungry")
    for one, n in start.items():
        one.set(Creature, energy=n)
        if n < FED:
            hungry.add(one)

    @world.system("Creature")
    def Drive(it: Iter) -> None:
        for row in hungry.rows(it):
            it[Creature].energy[row] += 4

    @world.system("Creature")
    def Tire(it: Iter) -> None:
        it[Creature].energy -= 1

    @world.system("")
    def Census(it: Iter) -> None:
        len(hungry)

    @world.system("[in] Creature")
    def Classify(it: Iter) -> None:
        low = it[Creature].energy < FED
        listed = hungry.mask(it)
        hungry.remove(it.select(listed & ~low))
        hungry.add(it.select(low & ~listed))


def table(world: World, start: Energies) -> None:
    Creature = world.component("Creature", **BODY)
    Hungry = world.tag("Hungry")
    for one, n in start.items():
        one.set(Creature, energy=n)
        if n < FED:
            one.add(Hungry)

    @world.system("Creature, Hungry")
    def Drive(it: Iter) -> None:
        for row in range(len(it)):
            it[Creature].energy[row] += 4

    @world.system("Creature")
    def Tire(it: Iter) -> None:
        it[Creature].energy -= 1

    @world.system("Hungry")
    def Census(it: Iter) -> None:
        len(it)

    @world.system("[in] Creature")
    def Classify(it: Iter) -> None:
        low = it[Creature].energy < FED
        if it.entity(0).has(Hungry):
            it.select(~low).remove(Hungry)
        else:
            it.select(low).add(Hungry)


def scene(
    world: World,
    hunger: Literal[
        "objects", "flags", "ids", "table"
    ] = "objects",
    percent: Annotated[float, Meta(ge=0, le=100)] = 25,
) -> None:
    """Presence, not flags

    Hunger can be a flag on every creature, or a place in a list that only the hungry are on.

    **Predict:** 6 of 24 creatures are hungry. How many does `Drive` visit, with hunger kept each way?

    ---

    All four ways give every creature the same energy. What `Drive` pays differs:

    | hunger | visits | wasted | lines |
    |---|---|---|---|
    | objects | 24 | 18 | 12 |
    | flags | 24 | 18 | 4 |
    | ids | 6 | 0 | 4 |
    | table | 6 | 0 | 1 |

    The processor fetches memory into its cache in 64-byte [cache lines](#). An object brings its `x` and
    `y` along, used or not. Ids, kept in a [presence array](#), skip the fed, but their energies are still
    scattered. Only a [table](#), which a [tag](#) gives the hungry, packs them.

    **The price** is in `Classify`. A flag is flipped in place. Presence takes an insert and a delete, and
    a table moves whole rows. Set `percent` to 90, and little is left to gain.

    **[False sharing](#):** `Tire` writes only energy and `Census` reads only hunger, so two threads could
    run them. With objects they would fight over 12 lines; with separate arrays, over none.

    Visits are not time: [the lab](/lab) measures that.
    """
    trace_reads(world)
    count, start = round(24 * percent / 100), {}
    for n in range(24):
        rank = (n * 7 + 3) % 24  # scatters the hungry
        start[world.entity(f"C{n + 1}")] = (
            FED - 3 - 3 * rank
            if rank < count
            else FED + rank - count
        )
    ways = [objects, flags, ids, table]
    way = {way.__name__: way for way in ways}[hunger]
    way(world, start)


TOUR = [
    Stop(
        "All 24, and 18 of them for nothing. Each **object** also drags its `x` and `y` along: 12 "
        "[cache lines](#) of 64 bytes.",
        ask="6 of 24 creatures are hungry. How many does `Drive` visit to feed them?",
        choices=["6", "18", "24"], answer=2,
        system="Drive", event="end", look="memory",
    ),
    Stop(
        "A **column of flags** packs the bytes into 4 lines. But the loop still asks all 24.",
        settings={"hunger": "flags"}, system="Drive", event="end", look="memory",
    ),
    Stop(
        "A **[presence array](#)** lists the ids of the hungry: 6 visits, none wasted. Their energies "
        "are still scattered.",
        settings={"hunger": "ids"}, system="Drive", event="end", look="memory",
    ),
    Stop(
        "One. The table packs their energies side by side.",
        ask="With a tag, the hungry have a **[table](#)** of their own. How many 64-byte lines does "
        "`Drive` touch?",
        choices=["1", "4", "6", "12"], answer=0,
        settings={"hunger": "table"}, system="Drive", event="end", look="memory",
    ),
    Stop(
        "The price: a creature that gets hungry has its whole row moved, where a flag would only flip.",
        event="move", look="tables",
    ),
]  # fmt: skip
