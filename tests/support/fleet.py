"""A scene with prefabs, a cascade, a singleton, a timer, pairs with data and a field that holds an entity."""

FLEET = """
from ecstep import Entity

def scene(world):
    Hull = world.component("Hull", hp=int, on_instantiate="inherit")
    Local, Global = world.component("Local", at=int), world.component("Global", at=int)
    Wind = world.component("Wind", knots=int, singleton=True)
    Aim = world.component("Aim", at=Entity)
    Owes = world.relationship("Owes", gold=int)
    Tows = world.relationship("Tows", load=int, exclusive=True, dont_fragment=True)
    world.singleton(Wind).set(Wind, knots=4)
    sloop = world.prefab("Sloop").set(Hull, hp=100)
    ada = world.entity("Ada").is_a(sloop).set(Local, at=10).add(Global)
    bea = world.entity("Bea").is_a(sloop).set(Hull, hp=60)
    raft = world.entity("Raft").set(Hull, hp=1).disable()
    mast = world.entity("Mast").child_of(ada).set(Local, at=2).add(Global)
    flag = world.entity("Flag").child_of(mast).set(Local, at=1).add(Global)
    world.entity("Cook").set((Owes, ada), gold=3).set((Owes, bea), gold=5).set(Aim, at=raft)
    bea.set((Tows, ada), load=7)

    @world.system("[in] Hull, [in] Wind")
    def Survey(it):
        pass

    @world.system("[in] Local, [in] ?Global(cascade), [out] Global")
    def Place(it):
        parent = it.field(1)
        it.field(2).at = it.field(0).at + (parent.at if parent else 0)

    @world.system("Aim", rate=2)
    def Sink(it):
        if raft.is_alive():
            raft.delete()
"""
