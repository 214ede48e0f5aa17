from ecstep import Iter, Stop, World


def scene(world: World) -> None:
    """Stale rows

    What goes wrong when a table changes under the loop that is walking it: one accident in each frame.

    **Predict:** `Heal` gives Ann, Bob and Cat 40 points each. Under **[Immediate](#)**, who misses out?

    ---

    **Look for**, under Immediate

    - *Frame 1.* Cat is swapped into row 0, behind the loop. A loop that re-read the row count would
      skip her. This one reaches her [stale](#) row 2, and the write is lost: she keeps 3 points,
      not 43.
    - *Frame 2.* Cat moves to a later table, so `Train` visits her twice.
    - *Frame 3.* The spawn makes the table grow. `Recruit` still holds the old arrays, and its
      100 points go nowhere.

    [Staged](#) has none of this, because no table changes while a system runs.
    """
    Health = world.component("Health", hp=int)
    Hurt = world.tag("Hurt")
    Veteran = world.tag("Veteran")
    for hp, name in enumerate(["Ann", "Bob", "Cat"], 1):
        world.entity(name).add(Hurt).set(Health, hp=hp)

    @world.system("Health, Hurt")
    def Heal(it: Iter) -> None:
        for row, entity in enumerate(it):
            it[Health].hp[row] += 40
            entity.remove(Hurt)

    world.progress()

    @world.system("Health")
    def Train(it: Iter) -> None:
        for row, entity in enumerate(it):
            it[Health].hp[row] += 1
            if entity.name == "Cat":
                entity.add(Veteran)

    world.progress()

    @world.system("Health, Veteran")
    def Recruit(it: Iter) -> None:
        health = it[Health]
        if len(it) == 1:
            world.spawn(2, Health, Veteran)
            health.hp[0] += 100


TOUR = [
    Stop(
        "Under **[Staged](#)**, `Heal` gives all three their 40 points, because no table changes while "
        "it runs.",
        system="Heal", event="end", look="tables",
    ),
    Stop(
        "Cat. When Ann leaves, Cat is swapped into row 0, behind the loop.",
        ask="Under **Immediate**, each one leaves the table as soon as it is healed. Who misses out?",
        choices=["Nobody", "Ann", "Bob", "Cat"], answer=3,
        settings={"commands": "immediate"}, system="Heal", event="swap", look="tables",
    ),
    Stop(
        "The loop still reaches her old row 2, which is [stale](#). The write is lost, and she "
        "keeps 3 points.",
        system="Heal", event="write", nth=3, look="tables",
    ),
    Stop(
        "Twice. She moved to a table that the system had yet to visit.",
        ask="`Train` adds 1 point to each, and makes Cat a Veteran. How often is Cat trained?",
        choices=["Never", "Once", "Twice"], answer=2,
        frame=2, system="Train", event="end", look="tables",
    ),
    Stop(
        "No. The spawn made the table grow into new arrays, and `Recruit` wrote to the old ones.",
        ask="`Recruit` spawns 2 entities, then gives Cat 100 points. Does she get them?",
        choices=["Yes, at once", "Yes, in the next frame", "No, they are lost", "No, a new entity does"],
        answer=2,
        frame=3, system="Recruit", event="write", look="tables",
    ),
]  # fmt: skip
