"""Pairs that hold data, and fields that hold an entity."""

import pytest

from ecstep import EcsError, Entity, OnSet, Wildcard, World, load, record
from ecstep.ecs.edits import Edit, apply_edit
from ecstep.events import EditRefused
from ecstep.narration import narrate
from support.storage import dump, events, live, replayed


@pytest.mark.parametrize("sparse", [(), ("Owes",)])
def test_a_new_target_of_an_exclusive_pair_starts_at_zero(sparse, tmp_path):
    world = World(dont_fragment=sparse)
    recording, seen = record(world), []
    Owes = world.relationship("Owes", exclusive=True, gold=int)
    ann, bob, cy = (world.entity(name) for name in ("Ann", "Bob", "Cy"))
    world.observer("(Owes, *)", [OnSet])(lambda it: seen.append((it.target(Owes).name, it[Owes].gold[0])))
    ann.set((Owes, bob), gold=5)

    @world.system("(Owes, *)")
    def Interest(it):
        it[Owes].gold += 1

    world.progress()
    ann.modified((Owes, bob))
    assert seen == [("Bob", 5), ("Bob", 6)]
    assert ann.add(Owes, cy).get((Owes, cy)).gold == 0 and ann.get((Owes, bob)) is None
    recording.save(tmp_path / "run.ecstep")
    assert dump(replayed(load(tmp_path / "run.ecstep"))) == dump(live(world))
    assert "Ann (Owes, Bob).gold 5 → 6" in [narrate(one, recording.catalog).log for one in events(recording)]


def test_two_pairs_have_two_columns_and_a_set_waits_for_a_queued_removal():
    world = World()
    Eats, apple, pear = world.relationship("Eats", amount=int), world.entity("Apple"), world.entity("Pear")
    herd = world.spawn(20).set((Eats, apple), amount=range(20)).set((Eats, pear), amount=1)
    (it,) = world.query("(Eats, Apple), (Eats, Pear)")
    assert (it[Eats, apple].amount.sum(), it[Eats, pear].amount.sum(), it[Eats].amount[3]) == (190, 20, 3)
    world.system("")(lambda it: herd.remove(Eats, Wildcard).set((Eats, pear), amount=9))
    world.progress()
    assert (herd[0].targets(Eats), herd[0].get((Eats, pear)).amount) == ([pear], 9)


def test_misuse_of_pairs_with_data():
    world = World()
    Eats, rex = world.relationship("Eats", amount=int), world.entity()
    for misuse, problem in (
        (lambda: rex.set(Eats, amount=1), r"as in \(Eats, target\)"),
        (lambda: rex.get((Eats, Wildcard)), "Name one"),
        (lambda: rex.set(Eats, rex), r"set\(\(Eats, target\), amount=...\)"),
        (lambda: world.relationship("Likes", dont_fragment=True, much=int), "exclusive=True"),
        (lambda: world.relationship("Near", symmetric=True), "flecs's trait symmetric"),
    ):
        with pytest.raises(EcsError, match=problem):
            misuse()


@pytest.mark.parametrize("is_recorded", [False, True])
def test_a_field_takes_and_gives_entities(is_recorded):
    world = World()
    recording = record(world) if is_recorded else None
    Aim = world.component("Aim", at=Entity, power=int)
    ann, bob = world.entity("Ann"), world.entity("Bob")
    guns = world.spawn(3).set(Aim, at=[ann, None, bob], power=2)

    @world.system("Aim")
    def Retarget(it):
        aim = it[Aim]
        assert list(aim.at) == [ann, None, bob] and aim.at.is_alive().tolist() == [True, False, False]
        aim.at[aim.at == bob] = ann
        aim.at[1] = bob
        assert (aim.at[1], aim.at[1:].tolist(), (aim.at != ann).sum()) == (bob, [bob, ann], 1)

    bob.delete()
    world.entity("Recycled")
    world.progress()
    assert [gun.get(Aim).at for gun in guns] == [ann, bob, ann] and not guns[1].get(Aim).at.is_alive()
    (it,) = world.query("Aim")
    it[Aim].at = None
    assert guns[0].get(Aim).at is None and guns[0].set(Aim, at=ann.id).get(Aim).at == ann
    assert len(world.tables()) == 1
    if recording:
        assert "Aim.at none → Bob" in " ".join(
            narrate(one, recording.catalog).log for one in events(recording)
        )


@pytest.mark.parametrize("value", ["Ann", 1.5, 99, -1, 2**70, True, World().entity()])
def test_such_a_field_refuses_what_is_no_entity_of_its_world(value):
    world = World()
    Aim, guns = world.component("Aim", at=Entity), world.spawn(2)
    for subject in (guns, guns[0]):
        with pytest.raises(EcsError, match=r"Aim.at holds an entity|another world"):
            subject.set(Aim, at=value)


def test_what_if_edits_reach_pairs_entity_fields_and_prefabs():
    recording = record(world := World())
    Eats, Aim = world.relationship("Eats", amount=int), world.component("Aim", at=Entity, power=int)
    rex, apple, pear = (world.entity(name) for name in ("Rex", "Red apple", "Pear"))
    for typed in (
        ("set", "Rex", "Eats", "Red apple, amount=3"),
        ("add", "Rex", "Eats", "Pear"),
        ("set", "Rex", "Aim", "at=Red apple, power=2"),
        ("add", "Pear", "IsA", "Rex"),
        ("set", "Rex", "Aim", "at=none"),
        ("set", "Rex", "Eats", "amount=1"),
        ("set", "Rex", "Eats", "Pear"),
    ):
        apply_edit(world, Edit(0, *typed))
    assert [rex.get((Eats, fruit)).amount for fruit in (apple, pear)] == [3, 0]
    assert (pear.get(Aim).at, rex.get(Aim).at) == (apple, None)
    assert ["as in Apple, amount=1" in one.problem for one in events(recording, EditRefused)] == [True, True]
