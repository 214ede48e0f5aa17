from ecstep import Entity, Exercise, Iter, World


def scene(world: World) -> None:
    """The double bounty

    Two shots hit one raider in the same frame, and its bounty of 5 is paid twice.
    """
    Health = world.component("Health", hp=int)
    Shot = world.component("Shot", at=Entity, damage=int)
    Score = world.component(
        "Score", points=int, singleton=True
    )
    world.singleton(Score).add(Score)
    raider = world.prefab("Raider").set(Health, hp=3)
    scout = world.entity("Scout").is_a(raider)
    world.entity("Brute").is_a(raider).set(Health, hp=9)
    world.entity("Left").set(Shot, at=scout, damage=4)
    world.entity("Right").set(Shot, at=scout, damage=4)

    @world.system("[in] Shot, [inout] Score")
    def Hit(it: Iter) -> None:
        for row, shot in enumerate(it):
            target = it[Shot].at[row]
            shot.delete()
            if target.is_alive():
                hp = target.get(Health).hp
                hp -= it[Shot].damage[row]
                target.set(Health, hp=hp)
                if hp <= 0:
                    it[Score].points += 5
                    target.delete()


def check(world: World) -> None:
    Health, Shot, Score = world["Health"], world["Shot"], world["Score"]

    def expect(dead: int, when: str) -> None:
        points = world.singleton(Score).get(Score).points
        assert points == 5 * dead, f"{when}, the score is {points}, not {5 * dead}."
        assert not world.query("Shot").count(), f"{when}, a shot has not been used up."

    expect(1, "After Scout's death")
    assert not world.lookup("Scout"), "Scout has survived two shots."
    weak, fair, strong = (world.entity().set(Health, hp=hp) for hp in (1, 6, 20))
    for target in [weak, fair, strong] * 3:
        world.entity().set(Shot, at=target, damage=3)
    world.progress()
    expect(3, "After 2 more raiders die of 3 shots each")
    assert not weak.is_alive() and not fair.is_alive(), "A raider with no health left is still alive."
    assert strong.is_alive() and strong.get(Health).hp == 11, "3 shots of 3 must take 20 hp down to 11."


EXERCISE = Exercise(
    "Pay 5 points once for each raider that dies, in the frame of its death. Every shot is used up.",
    check,
    frames=1,
    hints=[
        "Step through `Hit`. Is Scout alive when the second shot arrives? Look at the queue.",
        "The delete waits for the sync point, but the new Health is written at once.",
        "Let `Hit` only do damage, and give death a system of its own, which meets each raider once. "
        "Or pay only for the shot that takes the health from above 0.",
    ],
)
