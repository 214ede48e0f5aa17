from ecstep import (
    Iter,
    OnAdd,
    OnRemove,
    OnSet,
    Stop,
    World,
)


def scene(world: World) -> None:
    """Observers and hooks

    An observer is a function that reacts when an entity gains a component, loses it, or has it set.

    An [observer](#) waits for an [event](#): OnAdd, OnRemove or OnSet. A [hook](#) is the same, but
    belongs to one component.

    **Predict:** `Refuel` observes adding Moving. `Launch` adds Moving to Ship and to Probe, and then
    takes it from Probe again. When does `Refuel` run, and for whom?

    ---

    **Staged:** no observer runs while `Launch` queues its 3 commands. `Refuel` runs inside the [merge](#),
    and only for Ship. Probe's remove cancels its add, so nothing fires for it.

    `Refuel` sets Fuel to 80. That command starts a further [round](#) of the same merge. There the
    hook `Cap` runs first and cuts the value to 50, so the observer `Gauge` shows 50.

    **Immediate:** the observers interrupt `Launch`. Nothing is cancelled, so `Refuel` runs 2 times, and
    Probe gets Fuel too.

    After frame 2, Base is deleted. Children are cleaned up before their parents, so `Unplug` runs for
    Tower and then for Base.
    """
    Dial = world.component("Dial", shows=int)
    Fuel = world.component("Fuel", litres=int)
    Moving = world.tag("Moving")
    base = world.entity("Base").add(Dial)
    tower = world.entity("Tower").add(Dial)
    tower.child_of(base)
    ship = world.entity("Ship").add(Dial)
    probe = world.entity("Probe").add(Dial)

    @world.system("")
    def Launch(it: Iter) -> None:
        ship.add(Moving)
        probe.add(Moving)
        probe.remove(Moving)

    @world.observer("Moving", [OnAdd])
    def Refuel(it: Iter) -> None:
        it.entity(0).set(Fuel, litres=80)

    @world.observer("[in] Fuel", [OnSet])
    def Gauge(it: Iter) -> None:
        litres = it[Fuel].litres[0]
        it.entity(0).set(Dial, shows=litres)

    def Cap(it: Iter) -> None:
        litres = it[Fuel].litres
        litres[0] = min(litres[0], 50)

    world.hooks(Fuel, on_set=Cap)

    @world.observer("Dial", [OnRemove])
    def Unplug(it: Iter) -> None:
        pass

    world.progress()
    world.progress()
    base.delete()


TOUR = [
    Stop(
        "Not yet. `Launch` has only queued 3 commands, and an observer waits for the change itself.",
        ask="The [observer](#) `Refuel` waits for Moving to be added. Does it run while `Launch` does?",
        choices=["Yes, at each add", "Yes, as `Launch` returns", "No, later"], answer=2,
        system="Launch", event="end", look="queue",
    ),
    Stop(
        "Only for Ship, **inside the merge**. Probe's remove cancels its add, so nothing fires for Probe.",
        ask="Moving is added to both, and then removed from Probe. For whom does `Refuel` run?",
        choices=["Only Ship", "Ship and Probe", "Only Probe", "Neither"], answer=0,
        event="observer", look="causes",
    ),
    Stop(
        "`Refuel` has queued a set of Fuel. It is applied in a further **[round](#)** of the same merge.",
        event="queue", look="queue",
    ),
    Stop(
        "It shows 50. A **[hook](#)** runs before the observers of its event, so `Gauge` never sees "
        "the 80.",
        ask="Fuel is set to 80. The observer `Gauge` copies it to the Dial, and the hook `Cap` cuts it "
        "to 50. What will the Dial show?",
        choices=["0", "50", "80"], answer=1,
        event="end", look="tables",
    ),
    Stop(
        "For Tower. Children are cleaned up before their parents, so Base still exists here.",
        ask="Base is about to be deleted, and Tower is its child. For which does `Unplug` run first?",
        choices=["Base, as it was deleted first", "Tower, as it is the child", "It runs only for Base"],
        answer=1,
        frame=2, event="observer", look="tables",
    ),
    Stop(
        "Under **Immediate** there is no queue to wait in, so `Refuel` interrupts `Launch`.",
        settings={"commands": "immediate"}, system="Launch", event="observer", look="code",
    ),
]  # fmt: skip
