"""Small scenes with observers and workers, which the tests of the views share."""

OBSERVERS = """
from ecstep import OnAdd, OnRemove, OnSet

def scene(world):
    Health = world.component("Health", hp=int)
    Burning, Smoke = world.tag("Burning"), world.tag("Smoke")
    world.entity("Ship").set(Health, hp=9)
    world.entity("Probe").set(Health, hp=5)

    @world.observer("Burning", [OnAdd])
    def Ignite(it):
        it.entity(0).add(Smoke)

    @world.observer("Smoke, Health", [OnAdd])
    def Choke(it):
        it[Health].hp -= 1

    def check(it):
        pass

    world.hooks(Health, on_set=check)

    @world.system("Health, !Burning")
    def Attack(it):
        for entity in it:
            entity.add(Burning)
"""

LOOP = """
from ecstep import OnAdd, OnSet

def scene(world):
    Health, Shield = world.component("Health", hp=int), world.component("Shield", hp=int)
    Hit = world.tag("Hit")
    ship = world.entity("Ship").add(Health).add(Shield)

    @world.observer("Hit", [OnAdd])
    def Hurt(it):
        it.entity(0).set(Health, hp=1)

    @world.observer("Health", [OnSet])
    def Ping(it):
        it.entity(0).set(Shield, hp=2)

    @world.observer("Shield", [OnSet])
    def Pong(it):
        it.entity(0).set(Health, hp=3)

    @world.system("")
    def Attack(it):
        ship.add(Hit)
"""

WORKERS = """
from ecstep import OnAdd

def scene(world, workers=3, ships=7, fleets=0, selections=False, observed=False):
    world.set_threads(workers)
    Position, Moving, Lit = world.component("Position", x=int), world.tag("Moving"), world.tag("Lit")
    world.spawn(ships, Position)
    for _ in range(fleets):
        world.entity().child_of(world.entity()).add(Position)
    if observed:
        world.observer("Moving", [OnAdd], name="Light")(lambda it: it.entity(0).add(Lit))

    @world.system("Position", multi_threaded=True)
    def Move(it):
        it[Position].x += 1

    @world.system("Position, !Moving", multi_threaded=True)
    def Mark(it):
        for part in [it.select(it[Position].x > 0)] if selections else it:
            part.add(Moving)

    @world.system("[in] Position")
    def Draw(it):
        pass
"""
