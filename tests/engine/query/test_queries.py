import re

import pytest

from ecstep import EcsError, OnStore, PreUpdate
from ecstep import events as ev
from support.storage import events


def rows(w, query):
    return [[entity.name for entity in it] for it in w.world.query(query)]


def test_operators_and_wildcards(w):
    w.probe.add(w.Moving).add(w.Likes, w.ship).add(w.Likes, w.probe)
    assert rows(w, "Position, !Moving") == [["Ship"]]
    assert rows(w, "Position, ?Moving") == [["Ship"], ["Probe"]]
    assert rows(w, "Health || Moving") == rows(w, "(Likes, Ship)") == rows(w, "(Likes, _)") == [["Probe"]]
    assert rows(w, "(Likes,*)") == [["Probe"], ["Probe"]]


@pytest.mark.parametrize("dont_fragment", [[], ["Likes"]])
def test_each_callback_of_a_wildcard_knows_its_target(make, dont_fragment):
    w, targets = make(dont_fragment=dont_fragment), []
    w.probe.add((w.Likes, w.ship)).add(w.Likes, w.probe)
    w.once(lambda it: targets.append(it.target(w.Likes)), "(Likes, *)")
    assert targets == [w.ship, w.probe]


def test_an_absent_optional_component_is_none(w):
    w.probe.set(w.Health, hp=5)
    found = [it[w.Health] for it in w.world.query("Position, ?Health")]
    assert (found[0], found[1].hp.tolist()) == (None, [5])


def test_an_entity_with_only_a_sparse_id_is_found(make):
    w = make(dont_fragment=["Moving"])
    w.world.entity("Bare")
    w.world.entity("Ghost").add(w.Moving)
    assert rows(w, "Moving") == [["Ghost"]]
    assert rows(w, "!Moving") == [["Ship", "Probe"]]


def test_systems_run_by_phase_then_as_declared(w):
    order = []
    for name, phase in [("c", OnStore), ("a", PreUpdate), ("b", PreUpdate)]:
        w.world.system("Position", phase=phase)(lambda it, name=name: order.append((name, it.dt)))
    w.world.progress(0.5)
    assert order == [("a", 0.5), ("b", 0.5), ("c", 0.5)]


def test_an_annotated_pair_puts_a_sync_point_before_its_reader(w):
    w.world.system("Position, [out] (Likes, *)()", name="Writer")(lambda it: None)
    w.world.system("Position, !(Likes, Ship)", name="Reader")(lambda it: None)
    w.world.progress()
    assert [sync.why for sync in events(w.recording, ev.SyncPoint)] == ["annotation", "frame-end"]


@pytest.mark.parametrize(
    ("query", "position", "message"),
    [
        ("Positon", 1, "Positon is not a component, tag or relationship. Did you mean Position?"),
        ("Position,", 10, "expected a component, tag or pair, but found the end"),
        ("Position Moving", 10, "expected ',', but found 'Moving'"),
        ("[read] Position", 2, "expected in, out, inout, none or filter"),
        ("(Likes, Shop)", 9, "no entity is called Shop. Did you mean Ship?"),
        ("(Likes, Ship", 13, "expected ')'"),
        ("Likes", 1, "Write (Likes, *)"),
        ("(Position, Ship)", 2, "a pair needs a relationship"),
        ("!Position || Moving", 1, "cannot be combined"),
        ("Position(up Likes)", 10, "traversal along Likes"),
        ("Position(Ship|up)", 10, "traversal from a fixed source"),
        ("(Likes, $who)", 9, "query variables"),
        ("$this == Ship", 1, "query variables"),
        ("Position, !{ Moving }", 12, "query scopes"),
        ("Position.x", 1, "member queries"),
        ("and | Position", 1, "id flags"),
        ("(*, Ship)", 2, "wildcards outside a pair's target"),
    ],
)
def test_a_bad_query_names_the_position_and_the_cause(w, query, position, message):
    with pytest.raises(EcsError, match=rf"position {position}: .*{re.escape(message)}"):
        w.world.query(query)


def test_an_ambiguous_name_is_an_error_until_a_path_settles_it(w):
    twin = w.world.entity("Ship").child_of(w.probe)
    with pytest.raises(EcsError, match="2 entities are called Ship"):
        w.world.lookup("Ship")
    with pytest.raises(EcsError, match=r"position 9: 2 entities are called Ship"):
        w.world.query("(Likes, Ship)")
    w.probe.add(w.Likes, twin)
    assert rows(w, "(Likes, Probe.Ship)") == [["Probe"]]
    assert w.world.lookup("Nobody") is None
