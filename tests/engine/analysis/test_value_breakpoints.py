"""Conditions on values, and the steps at which they become true."""

import math
import re
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecstep import EcsError, Entity, IsA, Parent, World, record
from ecstep import events as ev
from ecstep.analysis.conditions import parse_condition
from ecstep.analysis.directory import Directory
from ecstep.analysis.history import EntitySet, mentions
from ecstep.analysis.value_changes import changes_in
from ecstep.analysis.value_stops import value_stops
from ecstep.ecs.commands import paths
from ecstep.recording import pages
from ecstep.storage.inheritance import owner_of


def condition(recording, text):
    return parse_condition(text, recording.catalog, Directory(recording).find)


def stops(recording, text):
    """The kind of each stop's event, the first entity, and how many there are."""
    return [
        (type(recording.event(one.step)).__name__, recording.catalog.entity(one.entity), one.entities)
        for one in value_stops(recording, range(len(recording)), condition(recording, text))
    ]


@pytest.mark.parametrize("switches", [{}, {"commands": "immediate"}, {"dont_fragment": ["Health"]}])
def test_it_stops_where_the_condition_becomes_true_and_not_while_it_stays_so(make, switches):
    w = make(**switches)
    w.ship.set(w.Health, hp=2)
    w.probe.set(w.Health, hp=3)

    @w.world.system("Health")
    def Hurt(it):
        it[w.Health].hp -= 1

    for _ in range(5):
        w.world.progress()
    w.ship.set(w.Health, hp=9).set(w.Health, hp=-1)
    found = [(name, count) for _, name, count in stops(w.recording, "Health.hp <= 0")]
    assert found == [("Ship", 1), ("Probe", 1), ("Ship", 1)]
    assert [name for _, name, _ in stops(w.recording, "Health.hp<=0 for probe")] == ["Probe"]


def test_the_zero_that_a_set_passes_through_is_no_stop_but_one_that_stays_is(w):
    w.once(lambda it: (w.ship.set(w.Health, hp=5), w.probe.add(w.Health)))
    w.world.spawn(50, w.Health).set(w.Health, hp=np.arange(50) % 25)
    w.world.spawn(20, w.Health, w.Moving)
    assert [(kind, count) for kind, _, count in stops(w.recording, "Health.hp == 0")] == [
        ("RowMoved", 1),
        ("ColumnWritten", 2),
        ("EntitiesSpawned", 20),
    ]


def test_a_stale_write_counts_for_the_entity_that_it_lands_on(make):
    w = make(commands="immediate")

    def body(it):
        x = it[w.Position].x
        w.ship.add(w.Moving)  # Probe takes its row
        x[0] = 99

    w.once(body, "Position, !Moving")
    assert w.probe.get(w.Position).x == 99
    assert stops(w.recording, "Position.x == 99") == [("CellWritten", "Probe", 1)]


@pytest.mark.parametrize(
    ("type_", "value", "text", "is_hit"),
    [
        (np.float32, 0.1, "== 0.1", True),
        (np.float32, 0.1, "> 0.1", False),
        (np.float16, 7, "< 1e300", True),
        (float, 7, "< " + "9" * 150, True),
        (np.uint8, 200, "> -1", True),
        (np.int8, 100, ">= 1000", False),
        (int, 2**62 + 1, f"== {2**62}", False),
        (int, 2, "> 1.5", True),
        (float, math.nan, "== nan", True),
        (float, math.nan, "!= NaN", False),
        (float, math.nan, "<= 0", False),
        (float, -math.inf, "= \N{MINUS SIGN}inf", True),
        (bool, True, "≠ false", True),
    ],
)
@pytest.mark.parametrize("count", [1, 40])
def test_a_value_is_compared_as_its_field_holds_it(type_, value, text, is_hit, count):
    world = World()
    recording, Box = record(world), world.component("Box", v=type_)
    (world.entity() if count == 1 else world.spawn(count, Box)).set(Box, v=value)
    assert [one[2] for one in stops(recording, f"Box.v {text}")] == ([count] if is_hit else [])


@pytest.mark.parametrize("dont_fragment", [False, True])
def test_a_pair_is_named_by_its_target_or_stands_for_all(w, dont_fragment):
    Eats = w.world.relationship("Eats", exclusive=True, dont_fragment=dont_fragment, amount=int)
    for target, amount in [(w.ship, 1), (w.probe, 2)]:
        w.world.entity(f"Eater{amount}").set((Eats, target), amount=amount)

    @w.world.system("(Eats, *)")
    def Eat(it):
        it[Eats].amount += 1

    for _ in range(3):
        w.world.progress()
    assert [one[1] for one in stops(w.recording, "(Eats, Ship).amount > 2")] == ["Eater1"]
    assert [one[1] for one in stops(w.recording, "(Eats, *).amount > 2")] == ["Eater2", "Eater1"]


def test_an_inherited_value_counts_as_the_instances_own(w):
    Armour = w.world.component("Armour", points=int, on_instantiate="inherit")
    tank = w.world.prefab("Tank").set(Armour, points=5)
    w.ship.is_a(tank)
    w.probe.is_a(tank).set(Armour, points=7)
    tank.set(Armour, points=0)
    w.probe.remove(Armour)
    assert stops(w.recording, "Armour.points <= 0") == [("ValueSet", "Tank", 2), ("RowMoved", "Probe", 1)]
    assert stops(w.recording, "Armour.points <= 0 for Ship") == [("ValueSet", "Ship", 1)]


def test_a_field_that_holds_an_entity_is_compared_with_one(w):
    w.world.entity("Drone").set(Parent, value=w.ship).set(Parent, value=w.probe)
    assert stops(w.recording, "Parent.value == Probe") == [("ValueSet", "Drone", 1)]
    Aim = w.world.component("Aim", at=Entity)
    w.ship.set(Aim, at=w.probe).set(Aim, at=None)
    assert [len(stops(w.recording, f"Aim.at {text}")) for text in ("== Probe", "== none", "== Ship")] == [
        1,
        1,
        0,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Health.hp", "compares nothing"),
        ("Helth.hp < 1", "“Helth” is no component or relationship. Did you mean Health?"),
        ("Position.z < 1", "Position has no field “z”. It has Position.x and Position.y."),
        ("Health < 1", "“Health” names no field. It has Health.hp."),
        ("Moving.x < 1", "Moving holds no values."),
        ("(Health, Ship).hp < 1", "Health is no relationship"),
        ("Health.hp =< 1", "“=<” is no comparison"),
        ("Health.hp <=", "no value after <="),
        ("< 1", "no field before <"),
        ("Health.hp < 1,5", "a plain number, such as 0 or -1.5, not with “1,5”"),
        ("Health.hp < Position.x", "not with “Position.x”"),
        ("Health.hp < 1 and Position.x > 2", "one comparison"),
        ("Health.hp < nan", "only be compared with == or !="),
        ("Health.hp < 1 for", "An entity must follow “for”"),
        ("Health.hp < 1 for Shop", "No entity is called “Shop” so far. Did you mean Ship?"),
        ("Ship.Health.hp < 1", "The entity comes last, as in Health.hp == 0 for Ship."),
        ("Parent.value < Ship", "Parent.value holds an entity"),
        ("Health.hp < 1 + 1", "not with “1 + 1”"),
        ("Health.hp < print(1)", "not with “print(1)”"),
        ("Health.hp < " + "1" * 300, "may have 200 characters"),
    ],
)
def test_a_mistake_is_named(w, text, message):
    with pytest.raises(EcsError, match=re.escape(message)):
        condition(w.recording, text)


# Random programs, against a comparison of the whole state before and after every step

VERBS = ["set", "set", "add", "remove", "tag", "untag", "delete", "clear", "spawn", "is_a", "is_a", "is_not"]
KINDS = ["A", "Rare", "Shared", "RareShared"]
SCRIPTS = st.lists(
    st.lists(st.tuples(st.sampled_from(VERBS), st.sampled_from(KINDS), st.integers(0, 999)), max_size=5),
    min_size=2,
    max_size=4,
)


def play(scripts, commands):
    """The scripts run in turn in a system and between frames."""
    world = World(commands)
    recording, Tag, waiting = record(world), world.tag("Tag"), []
    kinds = {"A": world.component("A", n=int), "Rare": world.component("Rare", n=int, dont_fragment=True)}
    for name in ("Shared", "RareShared"):
        kinds[name] = world.component(name, n=int, on_instantiate="inherit", dont_fragment="Rare" in name)
    bases = [
        world.prefab("Base").set(kinds["Shared"], n=2).set(kinds["RareShared"], n=1).set(kinds["A"], n=1)
    ]
    bases.append(world.prefab("Variant").is_a(bases[0]))
    crowd = world.spawn(24, kinds["A"]).set(kinds["A"], n=np.arange(24) % 4)
    crowd[:14].is_a(bases[1])

    def run(script):
        for verb, name, seed in script:
            rng = np.random.default_rng(seed)
            alive = np.flatnonzero([entity.is_alive() for entity in crowd])
            if seed % 4 == 0 and verb in ("set", "add", "remove"):
                with suppress(EcsError):  # a base that is in use refuses some changes
                    change(bases[seed // 4 % 2], verb, kinds[name], seed // 8 % 4, seed)
            elif len(rows := rng.permutation(alive)[: (1, 3, 12)[seed % 3]]):
                subject = crowd[rows] if len(rows) > 1 else crowd[int(rows[0])]
                change(subject, verb, kinds[name], rng.integers(0, 4, len(rows)).squeeze(), seed)

    def change(subject, verb, kind, values, seed):
        if verb == "set":
            subject.set(kind, n=values)
        elif verb == "spawn":
            world.spawn(seed % 12, kinds["A"])
        elif verb in ("is_a", "is_not"):
            (subject.add if verb == "is_a" else subject.remove)(IsA, bases[seed % 2])
        elif verb in ("tag", "untag"):
            (subject.add if verb == "tag" else subject.remove)(Tag)
        else:
            getattr(subject, verb)(*([kind] if verb in ("add", "remove") else []))

    @world.system("A")
    def Write(it):
        n = it[kinds["A"]].n
        n[::2] = (n[::2] + 1) % 4
        n[-1] = 1

    world.system("", name="Script")(lambda it: run(waiting))
    for position, script in enumerate(scripts):
        waiting[:] = script if position % 2 else []
        world.progress()
        run([] if position % 2 else script)
    return recording


def values_at(recording, step, name):
    storage, kind = recording.state_at(step).storage, recording.catalog.registry.by_name[name]
    everyone = storage.index.living().tolist()
    if kind.sparse and kind.index not in storage.sparse:
        return {}
    owners = {one: owner_of(storage, one, kind.id) for one in everyone}
    return {one: storage.read(owner, kind.id)["n"] for one, owner in owners.items() if owner}


def expected_stops(recording, name, holds):
    """A value that comes with its component counts only if the same section does not write it."""
    found, kind = set(), recording.catalog.registry.by_name[name]
    for section in recording.outline.sections():
        unwritten = {}  # for each entity: the step at which its value came, and whether it held before
        for step in range(max(section.first, 1), section.stop):
            before, after = (values_at(recording, one, name) for one in (step - 1, step))
            event = recording.event(step)
            is_write = (
                isinstance(event, ev.CellWritten | ev.ColumnWritten | ev.ValueSet) and event.id == kind.id
            )
            written = set(map(int, recording.touched(step).entities)) if is_write else set()
            storage = recording.state_at(step).storage
            written = {one for one in after if owner_of(storage, one, kind.id) in written}
            for entity, value in after.items():
                was = entity in before and holds(before[entity])
                if entity in written and entity in unwritten:
                    came, was = unwritten.pop(entity)
                    found.discard((came, entity))
                elif not is_write and holds(value) != was:
                    unwritten[entity] = step, was
                if holds(value) and not was:
                    found.add((step, entity))
    return found


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(paths, "LOOP_LIMIT", 2)
    monkeypatch.setattr(pages, "_CHECKPOINT_WORK", 25)


def stretches(recording, forward):
    ends = [0 if forward else len(recording)]
    while ends[-1] != (len(recording) if forward else 0):
        ends.append(recording.stretch_from(ends[-1], forward))
    return [range(*pair) for pair in pairwise(sorted(ends))]


@pytest.mark.slow
@pytest.mark.usefixtures("small_limits")
@settings(max_examples=25)
@given(SCRIPTS, st.sampled_from(["staged", "immediate"]), st.sampled_from(KINDS), st.booleans())
def test_stops_and_changes_agree_with_the_states(scripts, commands, name, forward):
    recording = play(scripts, commands)
    expected = expected_stops(recording, name, lambda value: value <= 1)
    parts, anyone = stretches(recording, forward), condition(recording, f"{name}.n <= 1")
    found = [stop for part in parts for stop in value_stops(recording, part, anyone)]
    assert [one.step for one in found for _ in range(one.entities)] == sorted(step for step, _ in expected)
    assert {(one.step, one.entity) for one in found} <= expected

    spawn = next(one for one in recording.events(0, len(recording)) if isinstance(one, ev.EntitiesSpawned))
    entity = spawn.entities.item(5)
    among = EntitySet(frozenset({entity}))
    own = value_stops(recording, range(len(recording)), anyone._replace(among=among))
    assert {(one.step, entity) for one in own} == {one for one in expected if one[1] == entity}
    values = [values_at(recording, step, name).get(entity) for step in range(len(recording))]
    changes = [one for part in parts for one in changes_in(recording, part, anyone.field, among)]
    assert [(one.step, one.old, one.new) for one in changes if one.old != one.new] == [
        (step, old, new) for step, (old, new) in enumerate(pairwise(values), 1) if old != new
    ]
    mentioned = {one.step for part in parts for one in mentions(recording, among, part.start, part.stop)}
    assert mentioned >= {step for step in range(len(recording)) if recording.touched(step).has(entity)}


def test_history_has_the_steps_whose_event_is_a_special_kind_of_another(w):
    ship, first = w.ship._id, len(w.recording)
    w.recording.extend([ev.EffectExpected(ev.Command(1, "add", ship, w.Moving.id, ev.NO_SYSTEM))])
    assert [one.step for one in mentions(w.recording, EntitySet(frozenset({ship})), first, first + 1)] == [
        first
    ]
