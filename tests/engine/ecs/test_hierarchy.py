import pytest

from ecstep import ChildOf, EcsError, Parent, Wildcard, World
from support.storage import assert_consistent, live

both = pytest.mark.parametrize("hierarchy", ["childof", "parent"])


@both
def test_childof_calls_work_under_either_storage(make, hierarchy):
    w = make(hierarchy=hierarchy)
    fleet = w.world.entity("Fleet")
    w.ship.child_of(fleet)
    assert (w.ship.has(ChildOf, fleet), w.ship.has(ChildOf, Wildcard)) == (True, True)
    assert not w.ship.has(ChildOf, w.probe)
    assert (w.ship.targets(ChildOf), w.ship.parent(), fleet.children()) == ([fleet], fleet, [w.ship])
    assert w.ship.has(Parent) == (hierarchy == "parent")
    assert w.world.lookup("Fleet.Ship") == w.ship
    assert w.ship.remove(ChildOf, w.probe).parent() == fleet
    assert (w.ship.remove(ChildOf, fleet).parent(), fleet.children()) == (None, [])


@both
def test_a_queued_link_can_be_removed_again(make, hierarchy):
    w = make(hierarchy=hierarchy)
    w.once(lambda it: w.ship.child_of(w.probe).remove(ChildOf, w.probe))
    assert w.ship.parent() is None


def test_descendants_follow_a_change_of_depth(w):
    root, crew = w.world.entity(), w.world.entity("Crew").set(Parent, value=w.ship)
    w.ship.set(Parent, value=w.probe)
    w.probe.child_of(root)

    def type_of(entity):
        return next(table.type for table in w.world.tables() if entity in table.entities)

    assert type_of(crew) == ("Parent", "(ParentDepth, @3)")
    w.ship.remove(Parent)
    assert (type_of(w.ship), type_of(crew)) == (("Position",), ("Parent", "(ParentDepth, @1)"))
    assert crew.get(Parent).value == w.ship


@pytest.mark.slow
@both
def test_a_chain_of_ten_thousand_deletes_without_recursion(hierarchy):
    world = World(hierarchy=hierarchy)
    chain = [world.entity()]
    for _ in range(10_000):
        chain.append(world.entity().child_of(chain[-1]))
    chain[0].delete()
    assert not any(entity.is_alive() for entity in chain)
    assert_consistent(live(world))


@both
def test_a_cycle_is_refused_on_the_spot(make, hierarchy):
    w = make(hierarchy=hierarchy)
    w.ship.child_of(w.probe)
    with pytest.raises(EcsError, match="Making Ship the parent of Probe would close a cycle"):
        w.probe.child_of(w.ship)
    with pytest.raises(EcsError, match="cycle"):
        w.ship.child_of(w.ship)
    assert (w.ship.parent(), w.probe.parent()) == (w.probe, None)


@both
@pytest.mark.parametrize("batched", [False, True])
def test_a_queued_cycle_names_its_line_and_the_rest_is_merged(make, hierarchy, batched):
    w = make(hierarchy=hierarchy, recorded=False)

    def body(it):
        w.ship.child_of(w.probe)
        w.probe.child_of(w.ship)
        (w.probe if batched else w.ship).add(w.Moving)

    with pytest.raises(
        EcsError, match=rf"Once \(test_hierarchy.py:{body.__code__.co_firstlineno + 2}\).*cycle"
    ):
        w.once(body)
    assert (w.ship.parent(), w.probe.parent()) == (w.probe, None)
    assert (w.probe if batched else w.ship).has(w.Moving)
    assert_consistent(live(w.world))


def test_entities_that_delete_with_each_other_both_go(w):
    Bound = w.world.relationship("Bound", on_delete_target="delete")
    w.ship.add(Bound, w.probe)
    w.probe.add(Bound, w.ship)
    w.ship.delete()
    assert not w.probe.is_alive()
    assert_consistent(live(w.world))


@both
def test_a_selection_takes_one_parent_each(hierarchy):
    world = World(hierarchy=hierarchy)
    parents = world.spawn(3)
    children = world.spawn(60, world.tag("Unit")).child_of(parents[[row % 3 for row in range(60)]])
    assert parents[1].children() == list(children[1::3])


def test_a_link_that_its_own_batch_replaces_closes_no_cycle(w):
    w.once(lambda it: w.ship.child_of(w.ship).child_of(w.probe))
    assert w.ship.parent() == w.probe
