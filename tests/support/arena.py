"""A scene the size of a small game, for the tests of the inspector, the compact tables and the timeline."""

# Fleet is #1, its Ships #2 and #3, their Guns #4 and #5, and the ten Rocks #6 to #15.
ARENA = """
from ecstep import OnLoad, OnStore, OnUpdate, PostUpdate, PreUpdate

def scene(world):
    Body = world.component("Body", u=float, v=float)
    Motion = world.component("Motion", du=float, dv=float)
    Hull = world.component("Hull", hp=int, most=int)
    Heat = world.component("Heat", level=float, dont_fragment=True)
    Hit, Guards = world.tag("Hit"), world.relationship("Guards")
    fleet = world.entity("Fleet")
    ships = [world.entity("Ship").child_of(fleet).set(Body, u=u, v=2).set(Motion, du=1) for u in (10, 20)]
    guns = [world.entity("Gun").child_of(ship).add(Body) for ship in ships]
    ships[0].set(Hull, hp=7, most=9).set(Heat, level=0.5).add(Guards, ships[1])
    for number in range(10):
        world.entity("Rock").add(Body).add(Motion).add(Hull).add(world.tag(f"Ore{number}"))
    frame = 0

    @world.system("", phase=OnLoad)
    def CountFrames(it):
        nonlocal frame
        frame += 1
        if frame == 2:
            ships[1].delete()
            world.entity("Wreck").add(Body)

    @world.system("Body, [in] Motion", phase=PreUpdate)
    def Drift(it):
        it[Body].u += it[Motion].du

    @world.system("[in] Hull, (Guards, *), !Hit")
    def Collide(it):
        for entity in it:
            entity.add(Hit)

    world.system("Hit", name="Explode")(lambda it: None)
    for phase, names in [
        (OnUpdate, ["Acquire", "Reload", "Separate"]),
        (PostUpdate, ["Transform", "Cleanup", "Animate"]),
        (OnStore, ["UpdateBars", "Render"]),
    ]:
        for name in names:
            world.system("[in] Body, !Motion", name=name, phase=phase)(lambda it: None)
"""
