"""stale-read, sync-surprise and command-overridden, with their severities and their advice applied."""

import re

import numpy as np
import pytest

from ecstep import ChildOf, OnUpdate, Parent, PostUpdate
from support.findings import STORAGES, Game

STALE = ["warning stale-read"]


def advised(finding):
    """Return the terms that the cure adds to each system's query."""
    parts = re.findall(r"(\[(?:out|in)\] .*?) to (\w+)'s", finding.cure)
    return {system: terms.replace(" and ", ", ") for terms, system in parts}


def joined(*terms):
    return ", ".join(filter(None, terms))


LOOKS = {
    "get": lambda g: g.ship.get(g.Shield) is not None,
    "has": lambda g: g.ship.has(g.Shield),
    "targets": lambda g: g.ship.targets(g.Likes) == [g.fleet],
    "parent": lambda g: g.ship.parent() == g.fleet,
    "children": lambda g: g.ship in g.fleet.children(),
    "query": lambda g: any(g.ship in list(part) for part in g.world.query("Shield, (ChildOf, *)")),
}


def look_after_a_change(verb, terms, size, **switches):
    g, seen = Game(**switches), []
    g.Likes, g.fleet = g.world.relationship("Likes"), g.entity("Fleet")
    crowd = g.world.spawn(size, g.Position)
    g.ship = crowd[-1]

    @g.system(terms.get("Join", ""))
    def Join(it):
        crowd.set(g.Shield, power=1).add(g.Likes, g.fleet).child_of(g.fleet)

    g.system(terms.get("Look", ""), name="Look")(lambda it: seen.append(LOOKS[verb](g)))
    return g, g.play(), seen


@pytest.mark.slow
@pytest.mark.parametrize("switches", STORAGES, ids=str)
@pytest.mark.parametrize("size", [1, 60])
@pytest.mark.parametrize("verb", LOOKS)
def test_each_kind_of_read_and_the_annotations_that_cure_it(verb, size, switches):
    g, found, seen = look_after_a_change(verb, {}, size, **switches)
    assert (found, seen) == (STALE, [False])
    assert f"{verb}() in Look" in g.findings[0].what
    assert look_after_a_change(verb, advised(g.findings[0]), size, **switches)[1:] == ([], [True])


@pytest.mark.parametrize("verb", LOOKS)
def test_an_immediate_change_is_seen_by_each_kind_of_read(verb):
    assert look_after_a_change(verb, {}, 1, commands="immediate")[1:] == ([], [True])


@pytest.mark.parametrize("plants_first", [False, True])
def test_a_system_that_counts_what_it_has_just_spawned(plants_first):
    g = Game()

    @g.system("")
    def Plant(it):
        for step in (0, 1):
            if step == plants_first:
                sum(len(part) for part in g.world.query("Health"))
            else:
                g.entity().add(g.Health)

    assert g.play(2) == STALE * plants_first


def spawner(terms, size):
    g, seen = Game(), []
    g.entity("Old").add(g.Position).add(g.Health)
    g.system(terms.get("Spawn", ""), name="Spawn")(lambda it: g.world.spawn(size, g.Position, g.Health))
    g.system("Position", name="Move")(lambda it: seen.append(len(it)))
    g.system("Health", name="Heal")(lambda it: seen.append(len(it)))
    return g, g.play(), seen


@pytest.mark.parametrize("size", [1, 300])
def test_a_new_entity_is_one_note_that_names_every_system(size):
    g, found, seen = spawner({}, size)
    assert (found, seen) == (["note stale-read"], [1, 1])
    assert g.findings[0].what.startswith("Move (") and "The same goes for Heal (" in g.findings[0].what
    assert spawner(advised(g.findings[0]), size)[1:] == ([], [size + 1] * 2)


def guards(terms, as_pairs, size):
    g, turns = Game(), []
    State = g.world.relationship("State", exclusive=True)
    rest, walk = g.entity("Rest"), g.entity("Walk")
    before, after = [(State, rest), (State, walk)] if as_pairs else [g.Idle, g.Walking]
    g.world.spawn(size, before), g.world.spawn(1, after)

    @g.system(joined("(State, Rest)" if as_pairs else "Idle", terms.get("Wait")))
    def Wait(it):
        turns.extend(it)
        waking = it.select(np.ones(len(it), bool))
        (waking if as_pairs else waking.remove(before)).add(after)

    g.system("(State, Walk)" if as_pairs else "Walking", name="Patrol")(turns.extend)
    return g, g.play(), len(turns)


@pytest.mark.parametrize("size", [1, 50])
@pytest.mark.parametrize("as_pairs", [False, True])
def test_a_change_of_state_is_a_note_that_says_what_the_annotation_would_do(as_pairs, size):
    g, found, turns = guards({}, as_pairs, size)
    assert (found, turns) == (["note stale-read"], size + 1)
    assert "gets a turn in both Wait and Patrol in one frame" in g.findings[0].cure
    assert guards(advised(g.findings[0]), as_pairs, size)[1:] == ([], 2 * size + 1)


def test_the_advice_names_the_systems_whose_commands_are_merged_too():
    g = Game()
    ship = g.entity().add(g.Position)
    g.entity().add(g.Marked)
    g.system("", name="Arm")(lambda it: ship.add(g.Shield))
    g.system("", name="Mark")(lambda it: ship.add(g.Marked))
    g.system("Marked", name="Draw")(len)
    assert g.play() == STALE
    assert g.findings[0].cure.endswith("The new sync point also merges the commands of Arm.")


@pytest.mark.parametrize("query", ["Parent", "(ChildOf, *)"])
def test_the_annotation_fits_the_readers_way_to_ask_for_a_parent(query):
    def adopt(terms):
        g, seen = Game(), []
        root, stray = g.entity(), g.entity()
        g.entity().set(Parent, value=root)
        g.system(terms.get("Adopt", ""), name="Adopt")(lambda it: stray.set(Parent, value=root))
        g.system(query, name="Count")(seen.extend)
        return g, g.play(), len(seen)

    g, found, count = adopt({})
    assert (found, count) == (STALE, 1)
    assert adopt(advised(g.findings[0]))[1:] == ([], 2)


def test_the_cure_for_a_surprise_holds_in_later_frames():
    def late(terms):
        g, seen = Game(), []
        waiting = list(g.world.spawn(2, g.Position))
        g.system(terms.get("Wake", ""), name="Wake")(lambda it: waiting.pop().add(g.Walking))
        g.system("Walking", name="Walk")(lambda it: seen.append(len(it)))
        return g, g.play(2), seen

    g, found, seen = late({})
    assert (found, seen) == ([*STALE, "note sync-surprise"], [1, 1])
    assert late(advised(g.findings[1]))[1:] == ([], [1, 2])


def shields(has_one, expires_first, size, phase=OnUpdate, **switches):
    g = Game(**switches)
    crowd = g.world.spawn(size, g.Position, *([g.Shield] if has_one else []))

    def Renew(it):
        crowd.set(g.Shield, power=9)

    def Expire(it):
        crowd.remove(g.Shield)

    for body in (Expire, Renew) if expires_first else (Renew, Expire):
        g.system("", phase=phase if body is Expire and not expires_first else OnUpdate)(body)
    return g, g.play(), getattr(crowd[0].get(g.Shield), "power", None)


@pytest.mark.parametrize("switches", STORAGES[::2], ids=str)
@pytest.mark.parametrize("size", [1, 50])
@pytest.mark.parametrize("has_one", [False, True])
def test_a_renewed_shield_is_saved_by_the_order_of_the_systems(has_one, size, switches):
    g, found, power = shields(has_one, False, size, PostUpdate, **switches)
    assert (found, power, g.findings[0].count) == (["warning command-overridden"], None, size)
    assert (
        "run Expire before Renew: give it phase=OnUpdate, and declare it before Renew" in g.findings[0].cure
    )
    assert shields(has_one, True, size, **switches)[1:] == ([], 9)


def test_a_value_that_is_used_or_only_kept_up_may_be_removed():
    g = Game()
    ship = g.entity().add(g.Health).add(g.Damage).add(g.Position).add(g.Score)
    g.system("", name="Shoot")(lambda it: ship.set(g.Damage, points=5).set(g.Score, gold=1))
    g.system("Position", name="Steer")(lambda it: ship.set(g.Position, x=1))

    @g.system("Health, [in] Damage")
    def Hurt(it):
        it[g.Health].hp -= it[g.Damage].points
        ship.remove(g.Damage).remove(g.Position)

    g.system("", name="Cash")(lambda it: ship.get(g.Score).gold and ship.remove(g.Score))
    assert (g.play(), ship.get(g.Health).hp) == ([], -5)


def test_two_systems_values_both_count_once_the_second_looks():
    def hit(terms):
        g = Game()
        ship = g.entity()
        g.system(terms.get("Burn", ""), name="Burn")(lambda it: ship.set(g.Damage, points=3))

        @g.system(terms.get("Shoot", ""))
        def Shoot(it):
            ship.set(g.Damage, points=5 + (ship.get(g.Damage).points if terms else 0))

        return g, g.play(), ship.get(g.Damage).points

    g, found, points = hit({})
    assert (found, points) == (["warning command-overridden"], 5)
    assert "have Shoot look at what is there first" in g.findings[0].cure
    assert hit(advised(g.findings[0]))[1:] == ([], 8)


def test_the_same_change_of_parent_by_one_system_is_no_finding():
    g = Game()
    ship, a, b = g.world.spawn(3)
    g.system("")(lambda it: ship.add(ChildOf, a).add(ChildOf, b))
    assert g.play() == []
