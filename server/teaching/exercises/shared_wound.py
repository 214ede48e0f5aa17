from ecstep import Exercise, Iter, World


def scene(world: World) -> None:
    """The shared wound

    Only Grub is on fire, and yet every orc loses health, even those that are not born yet.
    """
    Health = world.component(
        "Health", hp=int, on_instantiate="inherit"
    )
    Armour = world.component(
        "Armour", points=int, on_instantiate="inherit"
    )
    Burning = world.tag("Burning")
    orc = world.prefab("Orc")
    orc.set(Health, hp=30).set(Armour, points=1)
    world.entity("Grub").is_a(orc).add(Burning)
    world.entity("Snag").is_a(orc)

    @world.system("[inout] Health, [in] Armour, Burning")
    def Burn(it: Iter) -> None:
        it[Health].hp -= 5 - it[Armour].points


def check(world: World) -> None:
    Health, Armour, orc = world["Health"], world["Armour"], world.lookup("Orc")
    assert orc and orc.has(Armour), "The prefab Orc is gone, or has no Armour."

    def expect(name: str, wanted: int, when: str) -> None:
        entity = world.lookup(name)
        assert entity and entity.has(Health), f"{name} is gone, or has no Health."
        hp = entity.get(Health).hp
        assert hp == wanted, f"{when}, {name} has {hp} hp, not {wanted}."

    expect("Snag", 30, "After 3 frames far from the fire")
    expect("Grub", 18, "After 3 frames on fire")
    recruit = world.entity("Recruit").is_a(orc).add(world["Burning"])
    expect("Recruit", 30, "As a new orc")
    assert not recruit.owns(Armour), "A new orc has a copy of the Armour, which should be stored once."
    orc.set(Armour, points=3)
    world.progress()
    expect("Grub", 16, "A frame after Orc's Armour has risen to 3")
    expect("Recruit", 28, "After a frame on fire")
    expect("Snag", 30, "After a new orc has burned")


EXERCISE = Exercise(
    "Let a fire hurt only the orc that burns, new orcs included. The Armour must stay shared.",
    check,
    hints=[
        "Step to the write in `Burn`. Whose row changes?",
        "An inherited component is stored once, on the prefab. That suits a value which is the same for "
        "all, and not one that each instance changes.",
        "Look at how the two components are declared. By default, each instance gets a copy of its own.",
    ],
)
