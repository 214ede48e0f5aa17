"""Prefabs, where the conformance cases do not reach: grandchildren, observers, switches and misuse."""

from types import SimpleNamespace

import numpy as np
import pytest

from ecstep import EcsError, IsA, Monitor, OnAdd, OnRemove, OnSet, Prefab, World, diagnose, record
from ecstep import events as ev
from support.storage import events

SWITCHES = [{}, {"hierarchy": "parent"}, {"dont_fragment": ["Position", "Health"]}, {"commands": "immediate"}]


def army(**switches):
    w = SimpleNamespace(world=(world := World(**switches)))
    w.Position = world.component("Position", x=float)
    w.Health = world.component("Health", on_instantiate="inherit", hp=int)
    w.tank = world.prefab("Tank").set(w.Position, x=5).set(w.Health, hp=100)
    return w


def log_of(w, query, *kinds):
    log = []

    @w.world.observer(query, kinds)
    def Note(it):
        log.append((it.event, it.entity(0).name, (it.field(0).hp if "Health" in query else it.field(0).x)[0]))

    return log


@pytest.mark.parametrize("switches", SWITCHES, ids=str)
@pytest.mark.parametrize("in_system", [False, True])
def test_an_instance_gets_the_whole_tree_of_its_prefab(switches, in_system):
    w = army(**switches)
    wheel = w.world.prefab("Wheel").set(w.Health, hp=7)
    w.world.entity("Bolt").child_of(wheel).set(w.Position, x=1)
    turret = w.world.entity("Turret").child_of(w.tank).set(w.Position, x=2)
    w.world.entity("Barrel").child_of(turret).set(w.Position, x=3)
    w.world.entity("Spare").child_of(w.tank).is_a(wheel)
    rex = w.world.entity("Rex")
    if in_system:
        w.world.system("")(lambda it: rex.is_a(w.tank))
        w.world.progress()
    rex.is_a(w.tank)  # a second time copies nothing
    paths = ["Rex", "Rex.Turret", "Rex.Turret.Barrel", "Rex.Spare.Bolt"]
    assert [w.world.lookup(path).get(w.Position).x for path in paths] == [5, 2, 3, 1]
    assert w.world.lookup("Rex.Spare").get(w.Health).hp == 7 and turret.has(Prefab)
    assert (w.world.query("Position").count(), w.world.query("Position, Prefab").count()) == (4, 5)
    rex.delete()
    assert w.world.query("Position").count() == 0


def test_a_variant_changes_some_values_and_passes_on_the_rest():
    w = army()
    w.world.entity("Turret").child_of(w.tank)
    heavy = w.world.prefab("Heavy").is_a(w.tank).set(w.Position, x=6)
    rex = w.world.entity("Rex").is_a(heavy)
    assert (rex.get(w.Position).x, rex.get(w.Health).hp, rex.owns(w.Health)) == (6, 100, False)
    assert (rex.has(IsA, w.tank), rex.owns(IsA, w.tank), rex.target(IsA)) == (True, False, heavy)
    assert [child.name for child in rex.children()] == ["Turret"]
    assert rex.type == ("Position", "(IsA, Heavy)")
    w.tank.delete()
    assert rex.get(w.Health) is None and rex.get(w.Position).x == 6


@pytest.mark.parametrize("in_system", [False, True])
def test_many_instances_of_a_flat_prefab_take_a_few_steps(in_system):
    w = army()
    recording, made = record(w.world), []

    def spawn(it=None):
        made.append(w.world.spawn(1000, w.Position, (IsA, w.tank)))

    w.world.system("")(spawn if in_system else len)
    w.world.progress() if in_system else spawn()
    (it,) = w.world.query("Position, Health")
    assert (len(it), set(it[w.Position].x.tolist()), it.src(1)) == (1000, {5}, w.tank)
    assert len(recording) < 25 and [one.base for one in events(recording, ev.ColumnWritten)] == [w.tank.id]


@pytest.mark.parametrize("switches", SWITCHES[:3], ids=str)
def test_observers_see_instantiation_and_overrides(switches):
    w = army(**switches)
    shared, own = log_of(w, "Health", OnAdd, OnSet, OnRemove), log_of(w, "Health(self)", OnSet)
    copied, monitor = log_of(w, "Position", OnAdd, OnSet), log_of(w, "Health", Monitor)
    rex = w.world.entity("Rex").is_a(w.tank)
    assert shared == [(OnAdd, "Rex", 100), (OnSet, "Rex", 100)] and not own
    assert copied == [(OnAdd, "Rex", 5), (OnSet, "Rex", 5)]
    shared.clear()
    w.tank.set(w.Health, hp=90)  # the prefab itself is hidden from observers
    rex.set(w.Health, hp=1)
    w.tank.set(w.Health, hp=80)
    rex.remove(w.Health)
    assert [(event, value) for event, _, value in shared] == [
        *[(OnSet, 90), (OnAdd, 90), (OnSet, 1)],
        *[(OnRemove, 1), (OnSet, 80)],
    ]
    assert own == [(OnSet, "Rex", 1)] and monitor == [(OnAdd, "Rex", 100)]
    rex.remove(IsA, w.tank)
    assert monitor[1:] == [(OnRemove, "Rex", 80)]


def test_only_the_first_base_with_a_component_sets_it():
    w = army()
    newer, log = w.world.prefab("Newer").set(w.Health, hp=2), log_of(w, "Health", OnSet)
    w.world.entity("A").is_a(w.tank).is_a(newer)
    w.world.entity("B").is_a(newer).is_a(w.tank)
    assert [(name, value) for _, name, value in log] == [("A", 100), ("B", 2), ("B", 100)]


def test_a_copied_child_runs_hooks_and_observers_and_its_value_is_not_unset():
    w = army()
    recording, hooked = record(w.world), []
    w.world.entity("Turret").child_of(w.tank).set(w.Position, x=2)
    w.world.hooks(w.Position, on_set=lambda it: hooked.append(it[w.Position].x[0]))
    log = log_of(w, "Position", OnAdd)
    w.world.entity("Rex").is_a(w.tank)
    assert log == [(OnAdd, "Turret", 2), (OnAdd, "Rex", 5)] and hooked == [2, 5]
    assert diagnose(recording) == []


def test_a_disabled_entity_is_hidden_from_queries_and_observers_but_not_from_its_children():
    w = army()
    rex = w.world.entity("Rex").is_a(w.tank).disable()
    w.world.entity("Flag").child_of(rex).add(w.Position)
    log = log_of(w, "Position", OnSet)
    rex.set(w.Position, x=1)
    counts = [w.world.query(text).count() for text in ("Health", "Health, ?Disabled", "Health(up)")]
    assert counts == [0, 1, 1] and not log
    assert w.world.query("Health").first() is None and rex.enable() == w.world.query("Health").first()


def test_a_shared_view_is_read_only_and_says_how_to_write():
    w = army()
    w.world.spawn(2, (IsA, w.tank))

    @w.world.system("Health")
    def Hurt(it):
        it[w.Health].hp -= 1

    with pytest.raises(EcsError, match=r"Hurt .*Health.hp.*rows share it.*set\(Health.*\[inout\]"):
        w.world.progress()
    (it,) = w.world.query("[inout] Health, Position")
    it[w.Position].x = it[w.Health].hp  # one shared value fills the column
    it[w.Health].hp -= 1
    assert w.tank.get(w.Health).hp == 99 and np.array_equal(it[w.Position].x, [100, 100])


@pytest.mark.parametrize("in_system", [False, True])
@pytest.mark.parametrize("misuse", ["itself", "ring", "part"])
def test_an_entity_cannot_inherit_from_itself_or_contain_itself(misuse, in_system):
    w = army()
    heavy, turret = w.world.prefab("Heavy").is_a(w.tank), w.world.entity("Turret").child_of(w.tank)
    entity, base = {"itself": (heavy, heavy), "ring": (w.tank, heavy), "part": (turret, w.tank)}[misuse]
    w.world.system("")(lambda it: entity.is_a(base))
    with pytest.raises(EcsError, match=f"{entity.name} cannot be an instance of {base.name}"):
        w.world.progress() if in_system else entity.is_a(base)
    assert not entity.owns(IsA, base)


@pytest.mark.parametrize("role", ["tag", "component", "relationship"])
@pytest.mark.parametrize("name", ["IsA", "Prefab", "Disabled", "ChildOf", "Parent"])
def test_a_built_in_name_is_refused(role, name):
    with pytest.raises(EcsError, match=f"{name} is built in. Choose another name"):
        getattr(World(), role)(name)


def test_a_query_finds_a_prefab_whose_instances_have_its_name():
    w = army()
    instance = w.world.entity("Tank").is_a(w.tank)
    assert w.world.query("(IsA, Tank)").first() == instance


@pytest.mark.parametrize("sparse", [(), ("Team",)])
def test_the_nearest_exclusive_pair_hides_the_others(sparse):
    w = army(dont_fragment=sparse)
    Team = w.world.relationship("Team", exclusive=True, on_instantiate="inherit")
    red, blue = w.world.entity("Red"), w.world.entity("Blue")
    variant = w.world.prefab().is_a(w.tank.add(Team, red)).add(Team, blue)
    loyal, turned, born = (w.world.entity().is_a(base) for base in (w.tank, w.tank, variant))
    turned.add(Team, blue)
    assert [one.has(Team, red) for one in (loyal, turned, born)] == [True, False, False]
    assert [w.world.query(f"(Team, {team})").count() for team in ("Red", "Blue", "*")] == [1, 2, 3]


def test_a_shared_value_is_broadcast_to_a_selection_and_a_row_index_is_explained():
    w = army()
    tanks = w.world.spawn(3, (IsA, w.tank))
    (it,) = w.world.query("Health")
    it.select(it[w.Health].hp > 0).set(w.Health, hp=it[w.Health].hp - 1)
    assert [tank.get(w.Health).hp for tank in tanks] == [99] * 3
    tanks.remove(w.Health)
    w.world.system("Health")(lambda it: it[w.Health].hp[1])
    with pytest.raises(EcsError, match="A view of Health has length 1 where the rows share"):
        w.world.progress()
