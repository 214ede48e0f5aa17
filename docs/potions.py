import numpy as np


def scene(world):
    """A potion heals beyond the most that a hero can have"""
    Health = world.component("Health", hp=int, most=int)
    Potion = world.component("Potion", heals=int)
    Poisoned = world.tag("Poisoned")
    world.entity("Knight").set(Health, hp=90, most=100).set(Potion, heals=25)
    world.entity("Witch").set(Health, hp=40, most=60).set(Potion, heals=10).add(Poisoned)

    @world.system("Health, Poisoned")
    def Poison(it):
        it[Health].hp -= 5

    @world.system("Health")
    def Cap(it):
        it[Health].hp = np.minimum(it[Health].hp, it[Health].most)

    @world.system("Health, [in] Potion")
    def Drink(it):
        it[Health].hp += it[Potion].heals
        for hero in it:
            hero.remove(Potion)
