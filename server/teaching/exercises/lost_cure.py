from ecstep import Exercise, Iter, World


def scene(world: World) -> None:
    """The lost cure

    `Heal` is immediate, so that nobody whom it has healed bleeds afterwards. But Cat never gets her points.
    """
    Health = world.component("Health", hp=int)
    Hurt = world.tag("Hurt")
    for name in ["Ann", "Bob", "Cat"]:
        world.entity(name).add(Hurt).set(Health, hp=10)

    @world.system("Health, Hurt", immediate=True)
    def Heal(it: Iter) -> None:
        for row, entity in enumerate(it):
            it[Health].hp[row] += 40
            entity.remove(Hurt)

    @world.system("Health, Hurt")
    def Bleed(it: Iter) -> None:
        it[Health].hp -= 1


def check(world: World) -> None:
    Health, Hurt = world["Health"], world["Hurt"]
    for name in ["Ann", "Bob", "Cat"]:
        entity = world.lookup(name)
        assert entity and entity.has(Health), f"{name} is gone, or has no Health."
        hp = entity.get(Health).hp
        assert hp == 50, f"{name} has {hp} points after frame 1, not 50."

    patients = [world.entity().add(Hurt).set(Health, hp=hp) for hp in range(1, 7)]
    well = world.entity().set(Health, hp=5)
    world.progress()
    points = [int(one.get(Health).hp) for one in patients]
    assert points == [41, 42, 43, 44, 45, 46], f"New patients with 1 to 6 points end up with {points}."
    assert not any(one.has(Hurt) for one in patients), "A patient is still Hurt after being healed."
    assert well.get(Health).hp == 5, "Someone who was not Hurt has had their Health changed."


EXERCISE = Exercise(
    "Give everyone who is Hurt 40 points and take the tag away. They must not bleed in that frame.",
    check,
    frames=1,
    hints=[
        "Step through `Heal`. Where is Cat when the loop comes to row 2?",
        "Each `remove` moves a row at once, and the last row fills its hole. The later writes go to "
        "rows that nobody lives in any more.",
        "No row may move before the last write. Run `Heal` staged, and add the term `[out] Hurt()` to its "
        "query, which gets its commands merged before `Bleed`. Or write the whole column before the loop.",
    ],
)
