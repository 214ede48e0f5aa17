"""A program that uses every public name and argument. Only add to it, so that what it had keeps running."""

from typing import Literal

import numpy as np

import ecstep
from ecstep import ChildOf, EcsError, Entity, Finding, Iter, Parent, Selection, Stop, Wildcard, World
from ecstep.stores import ObjectList, PresenceArray, trace_reads

PHASES = ("OnLoad", "PostLoad", "PreUpdate", "OnUpdate", "OnValidate", "PostUpdate", "PreStore", "OnStore")

TOUR = [
    Stop("The start."),
    Stop(
        note="A move.",
        frame=1,
        system=None,
        event="move",
        nth=1,
        ask="Who moves?",
        choices=["Ship", "Nobody"],
        answer=0,
        look="tables",
        settings={"ships": 3},
    ),
]


def scene(world: World, ships: int = 2, speed: float = 1.5, late: bool = True, side: Literal["a", "b"] = "a"):
    """Public names

    The notes.

    ---

    The folded notes.
    """
    Position = world.component("Position", x=float)
    Moving = world.tag("Moving")
    world.spawn(ships, Position)
    world.entity("Comet").set(Position, x=speed).add(Moving)

    @world.system("[in] Position, !Moving" + ("" if late else ", [out] Moving()"))
    def Launch(it):
        for entity in it:
            entity.add(Moving)

    @world.system("Position, Moving")
    def Move(it):
        it[Position].x += (speed if side == "a" else -speed) * it.dt


def entities():
    world = World(commands="staged", hierarchy="childof", dont_fragment=["Rare"])
    Stats = world.component("Stats", dont_fragment=False, hp=int, mass=np.float32, name=bool)
    Rare, Tag = world.tag(name="Rare"), world.tag("Tag", dont_fragment=True)
    Team = world.relationship(name="Team", exclusive=True, dont_fragment=False, on_delete_target="remove")
    Owner = world.relationship("Owner", on_delete_target="delete")
    red, fleet, ship = world.entity(name="Red"), world.entity("Fleet"), world.entity("Ship")
    assert isinstance(ship, Entity)
    assert ship.add(id=Rare).add(Tag).add(Team, target=red).set(Stats, hp=3).child_of(parent=fleet) is ship
    assert ship.has(id=Team, target=Wildcard) and ship.has((Team, red)) and ship.has(ChildOf, fleet)
    assert (ship.get(component=Stats).hp, ship.get(Stats).name, red.get(Stats)) == (3, False, None)
    assert (ship.targets(relationship=Team), ship.parent(), fleet.children()) == ([red], fleet, [ship])
    assert world.lookup(name="Fleet.Ship") == ship and world.lookup("Nobody") is None
    assert [(table.type, table.entities) for table in world.tables() if len(table)] == [
        (("Stats", "(ChildOf, Fleet)", "(Team, Red)"), [ship])
    ]
    assert not ship.remove(id=Team, target=Wildcard).remove(Rare).has(Rare)
    assert ship.set(Parent, value=red).get(Parent).value == red
    assert not ship.clear().has(Stats)
    ship.add((Owner, red))
    red.delete()
    assert (ship.is_alive(), ship.name) == (False, "Ship")
    try:
        ship.add(Tag)
    except EcsError as error:
        assert "public_names.py" in str(error)
    else:
        raise AssertionError("a dead handle must raise outside a system")


def selections():
    world = World(hierarchy="parent")
    Position, Far = world.component("Position", x=float), world.tag("Far")
    Team, red = world.relationship("Team"), world.entity("Red")
    units = world.spawn(40, Position, (Team, red)).set(Position, x=np.arange(40))
    assert isinstance(units, Selection) and isinstance(units[0], Entity) and len(list(units)) == 40
    units[20:].add(id=Far).remove(id=Team, target=red).child_of(parent=red)
    units[np.arange(40) < 2].clear().add(Team, target=red)
    units[np.array([2, 3])].delete()
    assert [len(it) for it in world.query(text="Position, !Far")] == [16]
    assert [entity.get(Position).x for entity in red.children()] == list(range(20, 40))
    assert len(world.spawn(count=0)) == 0


def systems():
    world, order, seen = World(), [], []
    Position, Velocity = world.component("Position", x=float), world.component("Velocity", x=float)
    Team, red, Far = world.relationship("Team"), world.entity("Red"), world.tag("Far")
    ship = world.entity("Ship").set(Position, x=4).add(Team, red)
    for name in reversed(PHASES):
        world.system(query="", name=name, phase=getattr(ecstep, name))(lambda it, n=name: order.append(n))

    @world.system("[inout] Position, ?Velocity, (Team, *), [out] !Far, [in] *(), [out] (Team, *)()")
    def Look(it: Iter):
        seen.append((len(it), it.dt, it[Velocity], it.entity(row=0), list(it), it.target(relationship=Team)))
        it.select(mask=it[Position].x > 1).add(Far)

    @world.system("[none] Position || Velocity, [filter] (Team, _), (Team, Red), Far", immediate=True)
    def Count(it):
        seen.append(world.merge_count)

    world.progress(dt=0.5)
    assert order == list(PHASES)
    assert seen[0] == (1, 0.5, None, ship, [ship], red) and seen[1] >= 1


def stores():
    world = World(commands="immediate")
    trace_reads(world=world)
    Health = world.component("Health", hp=int)
    hurt, pets = PresenceArray(world=world, name="Hurt"), ObjectList(world, "Pet", age=int)
    creatures = world.spawn(4, Health)
    hurt.add(entities=creatures[:3])
    hurt.remove(entities=creatures[0])
    pets.add(creatures[1], age=2)
    pets[creatures[1]].age += 1
    assert [(pet.entity, pet.age) for pet in pets] == [(creatures[1], 3)] and list(pets.columns.age) == [3]
    assert (len(hurt), creatures[1] in hurt, list(hurt)) == (2, True, [creatures[2], creatures[1]])
    (it,) = world.query("Health")
    assert (list(hurt.rows(it=it, part=0, of=1)), list(hurt.mask(it=it))) == ([2, 1], [0, 1, 1, 0])


def observers():
    world, seen = World(), []
    Health, Hit = world.component("Health", hp=int), world.event(name="Hit")
    ship = world.entity().set(Health, hp=1)
    world.hooks(component=Health, on_add=len, on_set=len, on_remove=len)
    events = [ecstep.OnAdd, ecstep.OnSet, ecstep.OnRemove, Hit]
    world.observer(query="Health", events=events, name="Log")(lambda it: seen.append(it.event))
    world.observer("Health", [ecstep.Monitor], yield_existing=True)(lambda it: seen.append(it.event))
    ship.modified(id=Health).emit(event=Hit, id=Health)
    Wind = world.component("Wind", singleton=True, speed=float)
    assert world.singleton(component=Wind).set(Wind, speed=2).name == "Wind"
    world.set_threads(count=2)
    world.system("Health", multi_threaded=True)(lambda it: seen.append(it.thread))
    world.progress()
    assert seen == [ecstep.OnAdd, ecstep.OnSet, Hit, 0]


def prefabs():
    world, seen = World(time_step=0.5), []
    Health = world.component("Health", hp=int, on_instantiate="inherit")
    Aim, Secret = world.component("Aim", at=Entity), world.tag("Secret", on_instantiate="dont_inherit")
    Eats = world.relationship("Eats", on_instantiate="override", amount=int)
    tank, apple = world.prefab(name="Tank").set(Health, hp=9).add(Secret), world.entity("Apple")
    rex = world.entity("Rex").is_a(prefab=tank).set((Eats, apple), amount=3).set(Aim, at=apple)
    assert tank.has(ecstep.Prefab) and rex.has(ecstep.IsA, tank) and not rex.owns(id=Health)
    assert (rex.get((Eats, apple)).amount, rex.target(relationship=Eats), rex.get(Aim).at) == (
        3,
        apple,
        apple,
    )
    assert rex.disable().has(ecstep.Disabled) and "Aim" in rex.enable().type and world["Aim"] is Aim
    world.spawn(2, Aim).is_a(prefab=tank).disable().enable().delete()
    assert (world.query("Health").count(), world.query("Health").first()) == (1, rex)

    @world.system("Health(up IsA), Aim", interval=1, rate=0)
    def Look(it):
        at = it[Aim].at
        seen.append((it.field(index=0).hp[0], it.src(index=0), it.dt, at[0], at.ids[0], at.is_alive()[0]))

    world.progress()
    world.progress()
    assert seen == [(9, tank, 2 * world.time_step, apple, apple.id, True)]


def exercises():
    world = World()
    scene(world)
    assert ecstep.Exercise(task="Move the ships.", check=print, frames=3, hints=("Look.",)).frames == 3
    assert ("Launch", 0) in [(call.system, call.thread) for call in ecstep.measure_frame(world=world)]


def recordings(folder):
    world = World()
    recording = ecstep.record(world=world)
    scene(world)
    world.progress()
    recording.save(path=folder / "run.ecstep")
    loaded = ecstep.load(path=str(folder / "run.ecstep"))
    assert isinstance(loaded, ecstep.Recording) and len(loaded) == len(recording)
    (finding,) = ecstep.diagnose(recording=loaded)
    assert isinstance(finding, Finding) and (finding.kind, finding.severity) == ("stale-read", "warning")
    assert 0 < finding.step < len(loaded) and "Launch" in finding.message
