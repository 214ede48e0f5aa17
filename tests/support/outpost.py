"""A small game with 100 systems in eight phases. It has sync points, timers, an observer and idle systems.

Only Drown lowers the Health of the worker Wren, who stands in water: by 3 in each frame, from 100.
"""

import numpy as np

from ecstep import OnLoad, OnSet, OnStore, OnUpdate, OnValidate, PostLoad, PostUpdate, PreStore, PreUpdate

NEEDS = {"Hunger": 0.5, "Thirst": 0.75, "Fatigue": 0.25, "Chill": 0.125}
GOODS = ["Wood", "Stone", "Ore", "Grain", "Fish", "Wool", "Clay", "Herbs"]
RECIPES = {"Planks": "Wood", "Bricks": "Clay", "Iron": "Ore", "Bread": "Grain", "Cloth": "Wool"}
AILMENTS = ["Burning", "Poisoned", "Bleeding", "Frozen", "Cursed", "Sick", "Stung"]
WORKERS = ["Ada", "Bram", "Cleo", "Dirk", "Edda", "Finn", "Gus", "Hana", "Ivo", "Wren"]


def scene(world):
    """Outpost

    Workers gather and craft, while towers shoot at raiders.
    """
    world.time_step = 1 / 30
    Position = world.component("Position", x=float, y=float)
    Velocity = world.component("Velocity", x=float, y=float)
    Health = world.component("Health", hp=int)
    Clock = world.component("Clock", frames=int)
    Weapon = world.component("Weapon", cooldown=int)
    Arrow = world.component("Arrow", life=int)
    Sprite = world.component("Sprite", x=float, y=float)
    Bar = world.component("Bar", fill=float)
    Stock = world.component("Stock", **dict.fromkeys([*GOODS, *RECIPES], int))
    Worker, Raider, Swimming, Dead = map(world.tag, ["Worker", "Raider", "Swimming", "Dead"])
    needs = {name: world.component(name, level=float) for name in NEEDS}
    jobs = {name: world.tag(f"Gathers{name}") for name in GOODS}
    shops = {name: world.tag(f"Makes{name}") for name in RECIPES}
    ailments = {name: world.component(name, frames=int) for name in AILMENTS}

    def walker(name, x, y, hp):
        return (
            world.entity(name).set(Position, x=x, y=y).add(Velocity).set(Health, hp=hp).add(Sprite).add(Bar)
        )

    depot = world.entity("Depot").add(Stock).add(Clock).set(Position, x=0, y=0)
    for number, name in enumerate(WORKERS):
        worker = walker(name, 4 * np.cos(number), 4 * np.sin(number), 100).add(Worker)
        worker.add(jobs[GOODS[number % 4]])
        for need in needs.values():
            worker.add(need)
    world.lookup("Wren").add(Swimming)
    world.lookup("Bram").set(ailments["Poisoned"], frames=12)
    world.entity("Sawmill").add(shops["Planks"]).set(Position, x=-2, y=1)
    for number, name in enumerate(["NorthTower", "SouthTower"]):
        world.entity(name).set(Position, x=6, y=3 - 6 * number).set(Weapon, cooldown=2 + number)

    def each(pattern, table, query, phase=OnUpdate, **options):
        """Declare one system for each name. Its function also gets that name."""

        def declare(function):
            for name in table:
                world.system(query.format(name), pattern.format(name), phase, **options)(function(name))

        return declare

    def reporting(name):
        return lambda it: None

    @world.system("Clock", phase=OnLoad)
    def Tick(it):
        it[Clock].frames += 1

    each("Poll{}", ["Keyboard", "Mouse", "Gamepad", "Network"], "[in] Clock", OnLoad)(reporting)

    @world.system("[in] Clock, [out] Raider(), [out] Position()", phase=PostLoad)
    def SpawnRaiders(it):
        if (frames := int(it[Clock].frames[0])) % 4 == 1:
            walker("Bandit", 12, frames % 7 - 3, 20).add(Raider)

    @each("Raise{}", NEEDS, "{}", PreUpdate)
    def _(name):
        def rise(it):
            it[needs[name]].level += NEEDS[name]

        return rise

    @each("Relieve{}", NEEDS, "{}, [in] Position", PreUpdate)
    def _(name):
        def relieve(it):
            level = it[needs[name]].level
            if (level > 5).any():
                level[level > 5] = 0

        return relieve

    @world.system("[in] Position, [out] Velocity, Worker", phase=PreUpdate)
    def SteerWorkers(it):
        it[Velocity].x, it[Velocity].y = -it[Position].y / 2, it[Position].x / 2

    @world.system("[in] Position, [out] Velocity, Raider", phase=PreUpdate)
    def SteerRaiders(it):
        it[Velocity].x, it[Velocity].y = -it[Position].x, -it[Position].y

    @world.system("Position, [in] Velocity")
    def Move(it):
        it[Position].x += it[Velocity].x * it.dt
        it[Position].y += it[Velocity].y * it.dt

    each("Find{}", GOODS, "[in] Position, Gathers{}")(reporting)

    @each("Gather{}", GOODS, "Gathers{}, [inout] Stock(Depot)")
    def _(name):
        def gather(it):
            getattr(it[Stock], name)[0] += len(it)

        return gather

    @each("Craft{}", RECIPES, "Makes{}, [inout] Stock(Depot)", rate=3)
    def _(name):
        def craft(it):
            getattr(it[Stock], RECIPES[name])[0] -= 2
            getattr(it[Stock], name)[0] += 1

        return craft

    each("Trade{}", RECIPES, "[in] Stock, Makes{}")(reporting)

    @world.system("Weapon")
    def Reload(it):
        it[Weapon].cooldown -= 1

    @world.system("Weapon, [in] Position, [out] Arrow()")
    def Shoot(it):
        for row in np.flatnonzero(it[Weapon].cooldown <= 0):
            it[Weapon].cooldown[row] = 3
            arrow = world.entity("Arrow").set(Arrow, life=3).set(Velocity, x=20, y=0)
            arrow.set(Position, x=it[Position].x[row], y=it[Position].y[row])

    @world.system("Arrow")
    def AgeArrows(it):
        it[Arrow].life -= 1

    raiders = world.query("Raider")

    @world.system("[in] Arrow, [out] Health()")
    def LandArrows(it):
        for arrow in it.select(it[Arrow].life <= 0):
            arrow.delete()
            if target := raiders.first():
                target.set(Health, hp=target.get(Health).hp - 7)

    @each("Hurt{}", AILMENTS, "Health, [in] {}")
    def _(name):
        def hurt(it):
            it[Health].hp -= 1

        return hurt

    @each("Cure{}", AILMENTS, "{}")
    def _(name):
        def cure(it):
            it[ailments[name]].frames -= 1
            it.select(it[ailments[name]].frames <= 0).remove(ailments[name])

        return cure

    each("Spread{}", AILMENTS, "[in] Position, [in] {}")(reporting)

    @world.system("Health, Swimming")
    def Drown(it):
        it[Health].hp -= 3

    @world.system("[in] Health, [out] !Dead", phase=OnValidate)
    def MarkDead(it):
        it.select(it[Health].hp <= 0).add(Dead)

    @world.system("Position", phase=OnValidate)
    def KeepInBounds(it):
        if (abs(it[Position].x) > 15).any():
            it[Position].x = np.clip(it[Position].x, -15, 15)

    each("Check{}", NEEDS, "[in] {}, Worker", OnValidate)(reporting)

    @world.system("Dead, Raider, [inout] Stock(Depot)", phase=PostUpdate)
    def Loot(it):
        it[Stock].Iron[0] += len(it)

    @world.system("Dead", phase=PostUpdate)
    def Bury(it):
        for entity in it:
            entity.delete()

    @world.system("[in] Position, [out] Sprite", phase=PreStore)
    def PlaceSprites(it):
        it[Sprite].x, it[Sprite].y = 32 * it[Position].x, 32 * it[Position].y

    @world.system("[in] Health, [out] Bar", phase=PreStore)
    def FillBars(it):
        it[Bar].fill = it[Health].hp / 100

    each("Animate{}", AILMENTS, "[in] Sprite, [in] {}", PreStore)(reporting)
    each("Draw{}s", ["Worker", "Raider", "Arrow", "Weapon", "Bar"], "[in] Position, [none] {}", OnStore)(
        reporting
    )
    each("Chart{}", NEEDS, "[in] {}", OnStore, interval=0.5)(reporting)
    each("{}", ["DrawStock", "DrawClock", "MixSound", "Present"], "[in] Clock", OnStore)(reporting)
    world.system("[in] Stock", "Autosave", OnStore, interval=60)(reporting("Autosave"))

    @world.observer("[in] Health, [filter] Raider", events=[OnSet])
    def Flinch(it):
        it.entity(0).set(Velocity, x=0, y=0)

    depot.set(Stock, Wood=10)
