"""A scene that takes many frames to go wrong, for the tools that cover a whole run.

In frame N, Wall has 100 - N // 10 hp once Batter has run. Two arrows are shot in every 20th frame and
deleted 4 frames later, where each pays 1 gold from one reading of the purse, so that one payment is lost.
"""

SIEGE = """
def scene(world, crowd=0):
    world.time_step = 1 / 30
    Health = world.component("Health", hp=int)
    Clock = world.component("Clock", seconds=float, frames=int)
    Arrow = world.component("Arrow", age=int)
    Purse = world.component("Purse", gold=int)
    Filler = world.component("Filler", x=float)
    world.entity("Wall").set(Health, hp=100)
    world.entity("Gate").set(Health, hp=500)
    king = world.entity("King").add(Purse).add(Clock)
    world.spawn(crowd, Filler)

    @world.system("Clock, [out] Arrow()")
    def Tick(it):
        it[Clock].seconds += it.dt
        it[Clock].frames += 1
        for _ in range(2 * (it[Clock].frames[0] % 20 == 0)):
            world.entity("Arrow").set(Arrow, age=0)

    @world.system("Health")
    def Batter(it):
        it[Health].hp -= int(king.get(Clock).frames % 10 == 0)

    @world.system("Arrow")
    def Fly(it):
        it[Arrow].age += 1
        purse = king.get(Purse)
        for row, arrow in enumerate(it):
            if it[Arrow].age[row] == 5:
                king.set(Purse, gold=purse.gold + 1)
                arrow.delete()

    @world.system("Filler")
    def Fill(it):
        it[Filler].x += 1
"""
