from ecstep import Exercise, Iter, World
from ecstep.stores import PresenceArray


def scene(world: World) -> None:
    """The runaway rumour

    A rumour should pass one door in each frame, but the whole street knows it after the first.
    """
    House = world.component("House", number=int)
    knows = PresenceArray(world, "Knows")
    street = [
        world.entity(f"H{n}").set(House, number=n)
        for n in range(12)
    ]
    knows.add(street[0])

    @world.system("", immediate=True)
    def Gossip(it: Iter) -> None:
        for house in knows:
            after = house.get(House).number + 1
            if after < len(street):
                knows.add(street[after])


def check(world: World) -> None:
    House, Knows = world["House"], world["Knows"]

    def expect(wanted: list[int], when: str) -> None:
        numbers = sorted(int(house.get(House).number) for it in world.query("Knows") for house in it)
        assert numbers == wanted, f"{when}, the houses {numbers} know it. It should be {wanted}."

    expect([0, 1], "After frame 1")
    world.progress()
    expect([0, 1, 2], "After frame 2")
    far = world.lookup("H7")
    assert far, "H7 is gone."
    far.add(Knows)
    world.progress()
    expect([0, 1, 2, 3, 7, 8], "A frame after H7 has heard it from elsewhere")


EXERCISE = Exercise(
    "In each frame, let every house that knew the rumour at its start tell the next one, and no more.",
    check,
    frames=1,
    hints=[
        "Step through `Gossip`, and watch the length of Knows while the loop walks it.",
        "The loop reads the array's length on every turn, so it visits the members that it has just added.",
        "Keep the additions away from the loop. Either let them wait in the queue, or walk a copy of "
        "the members.",
    ],
)
