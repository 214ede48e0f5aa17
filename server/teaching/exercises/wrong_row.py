from ecstep import Exercise, Iter, World


def scene(world: World) -> None:
    """The wrong row

    From frame 2 on, the fuel that is meant for Tanker goes to Drone.
    """
    Fuel = world.component("Fuel", litres=int)
    scout = world.entity("Scout").add(Fuel)
    world.entity("Probe").add(Fuel)
    world.entity("Tanker").add(Fuel)

    @world.system("Fuel")
    def Refuel(it: Iter) -> None:
        it[Fuel].litres[2] += 10  # Tanker

    world.progress()
    scout.delete()
    world.entity("Drone").add(Fuel)


def check(world: World) -> None:
    Fuel, tanker = world["Fuel"], world.lookup("Tanker")
    assert tanker and tanker.has(Fuel), "Tanker is gone, or has no Fuel."

    def expect(litres: int, when: str) -> None:
        has = tanker.get(Fuel).litres
        assert has == litres, f"{when}, Tanker has {has} litres, not {litres}."
        total = sum(it[Fuel].litres.sum() for it in world.query("[in] Fuel"))
        assert total == litres, f"{when}, other ships have {total - litres} litres, and should have none."

    expect(30, "After 3 frames")
    world.spawn(4, Fuel)
    tanker.remove(Fuel).set(Fuel, litres=30)
    world.progress()
    expect(40, "A frame after it has come back to its table in another row")
    tanker.add(world.tag("Repainted"))
    world.progress()
    expect(50, "A frame after it has moved to another table")


EXERCISE = Exercise(
    "Give Tanker 10 litres in each frame, and nobody else any, whichever ships come and go.",
    check,
    hints=[
        "Step to where Scout is deleted, and watch Tanker's row number.",
        "A table's last row fills each hole, so a row number does not stand for an entity.",
        "Let the query find Tanker. Give it a tag of its own, ask for that tag in `Refuel`, and write "
        "the whole column.",
    ],
)
