"""A scene of many small steps, which prints in every frame and has a finding in every row."""

from ecstep import OnSet


def scene(world, ants: int = 60):
    Position, Purse = world.component("Position", x=float), world.component("Purse", gold=int)
    queen = world.entity("Queen").set(Purse, gold=0)
    for place in range(ants):
        world.entity("Ant").set(Position, x=place)
    world.observer("Position", events=[OnSet], name="Watch")(lambda it: None)

    @world.system("Position")
    def Forage(it):
        position = it[Position]
        for row in range(len(it)):
            position.x[row] += 1
            queen.set(Purse, gold=queen.get(Purse).gold + 1)
        print("home again")
