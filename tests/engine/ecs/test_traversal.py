"""Terms that search among ancestors, and the order of `cascade`."""

from unittest.mock import patch

import pytest

from ecstep import EcsError, OnSet, World, record
from ecstep import events as ev
from ecstep.query.cascade import DepthOrder
from support.storage import events

HIERARCHIES = ["childof", "parent"]


def robot(search, **switches):
    """The hand's table is the oldest, and the body's the newest."""
    world = World(**switches)
    Local, Global = world.component("Local", x=float), world.component("Global", x=float)
    Wrist, Elbow = world.tag("Wrist"), world.tag("Elbow")
    body, arm, hand = (world.entity(name) for name in ("Body", "Arm", "Hand"))
    hand.add(Wrist).child_of(arm)
    arm.add(Elbow).child_of(body)
    for entity, x in ((hand, 1), (arm, 10), (body, 100)):
        entity.set(Local, x=x).add(Global)

    @world.system(f"[in] Local, [in] ?Global({search}), [out] Global")
    def Place(it):
        parent = it.field(1)
        it.field(2).x = it.field(0).x + (parent.x if parent else 0)

    return world, lambda: [one.get(Global).x for one in (body, arm, hand)]


@pytest.mark.parametrize("commands", ["staged", "immediate"])
@pytest.mark.parametrize("hierarchy", HIERARCHIES)
def test_cascade_is_in_time_where_up_lags_and_follows_a_new_parent(hierarchy, commands):
    for search, placed in (("up", [100, 10, 1]), ("cascade", [100, 110, 111])):
        world, values = robot(search, hierarchy=hierarchy, commands=commands)
        world.progress()
        assert values() == placed
    base = world.entity().set(world["Local"], x=1000).add(world["Global"]).add(world.tag("Newest"))
    world.lookup("Body").child_of(base)
    world.progress()
    assert values() == [1100, 1110, 1111]


@pytest.mark.parametrize("hierarchy", HIERARCHIES)
def test_a_callback_records_its_depth_and_its_sources(hierarchy):
    world, _ = robot("cascade", hierarchy=hierarchy)
    recording = record(world)
    world.progress()
    names, calls = recording.catalog, events(recording, ev.CallbackStarted)
    found = [(call.depth, [(one.term, names.entity(one.source)) for one in call.shared]) for call in calls]
    assert found == [(0, []), (1, [(1, "Body")]), (2, [(1, "Arm")])]


@pytest.mark.parametrize("hierarchy", HIERARCHIES)
def test_each_term_has_its_own_source(hierarchy):
    world, _ = robot("up", hierarchy=hierarchy)
    Paint, Eats = world.component("Paint", hue=int), world.relationship("Eats", amount=int)
    world.lookup("Body").set(Paint, hue=4).set((Eats, world.entity("Oil")), amount=2)
    (it,) = world.query(
        "Wrist, Local(up), Paint(up), Local(Body), Eats(up, *), (Eats, Oil)(Body), Local(self|up)"
    )
    sources = [it.src(term) and it.src(term).name for term in range(7)]
    assert sources == [None, "Arm", "Body", "Body", "Body", "Body", None]
    assert (it[world["Local"]].x[0], it.field(3).x[0], it[Eats].amount[0]) == (10, 100, 2)
    assert it.target(Eats).name == "Oil" and it.field(0) is not None


def test_reparenting_sorts_only_the_tables_below_again():
    world = World()
    Global = world.component("Global", x=float)
    parents = world.spawn(50, Global)
    world.spawn(50, Global).child_of(parents)
    query = world.query("Global, ?Global(cascade)")
    assert query.count() == 100
    parents[0].child_of(parents[1])
    with patch.object(DepthOrder, "depth_of", autospec=True, side_effect=DepthOrder.depth_of) as depth_of:
        *_, deepest = query
    assert depth_of.call_count == 1 and deepest.src(1) == parents[0]


def test_an_observer_may_filter_by_an_ancestor_but_is_not_woken_by_one():
    world, _ = robot("up")
    Local, seen = world["Local"], []
    world.observer("Local, [filter] Elbow(up)", [OnSet])(lambda it: seen.append(it.src(1).name))
    for name in ("Body", "Arm", "Hand"):
        world.lookup(name).set(Local, x=0)
    assert seen == ["Arm"]
    for query, feature in (
        ("Local(up)", "event propagation"),
        ("Local(Body)", "observers of one named entity"),
    ):
        with pytest.raises(EcsError, match=f"does not support flecs's {feature}"):
            world.observer(query, [OnSet])


@pytest.mark.parametrize(
    ("query", "problem"),
    [
        ("Local(cascade|desc)", "descending order"),
        ("Local(up IsA)", 'on_instantiate="inherit"'),
        ("Local(cascade IsA)", "traversal along IsA"),
        ("Local(cascade), Global(cascade)", "only one term can have cascade"),
        ("Local(up) || Global", "cannot be combined"),
        ("Local(self|down)", "expected self, up"),
        ("Local(Bodi)", "no entity is called Bodi. Did you mean Body"),
        ("Local($parent)", "query variables"),
        ("Local(up", r"expected '\)'"),
    ],
)
def test_a_bad_search_names_its_cause(query, problem):
    with pytest.raises(EcsError, match=problem):
        robot("up")[0].query(query)


@pytest.mark.parametrize("term", [-1, 1, "Local", None, []])
def test_a_field_is_asked_for_by_the_place_of_its_term(term):
    it = next(iter(robot("up")[0].query("Local")))
    for ask in (it.field, it.src):
        with pytest.raises(EcsError, match="This query has 1, and they count from 0"):
            ask(term)
