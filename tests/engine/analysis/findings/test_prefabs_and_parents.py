"""shared-write, and the other findings and answers where a term is found on another entity."""

import pytest

from ecstep import IsA, OnSet, World, diagnose, record
from ecstep.analysis.why import why_entity
from ecstep.analysis.why_observer import why_observer


def kinds(recording):
    return [f"{one.severity} {one.kind}" for one in diagnose(recording)]


def herd(instances, on_instantiate="inherit", **switches):
    recording = record(world := World(**switches))
    Health = world.component("Health", on_instantiate=on_instantiate, hp=int)
    cow = world.prefab("Cow").set(Health, hp=10)
    return world, recording, Health, cow, world.spawn(instances, (IsA, cow))


@pytest.mark.parametrize(
    ("instances", "on_instantiate", "found"),
    [(3, "inherit", ["warning shared-write"]), (1, "inherit", []), (3, "override", [])],
)
def test_a_write_to_a_prefabs_value_is_found_and_the_advice_cures_it(instances, on_instantiate, found):
    world, recording, Health, _, cows = herd(instances, on_instantiate)
    cows[0].add(world.tag("Stung"))

    @world.system("[inout] Health, Stung")
    def Sting(it):
        it[Health].hp -= 1

    world.progress()
    assert kinds(recording) == found
    assert [cow.get(Health).hp for cow in cows] == ([9] * 3 if found else [9, 10, 10][:instances])
    if found:
        assert "that value is Cow's, and 3 entities share it" in diagnose(recording)[0].message


@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
@pytest.mark.parametrize(("term", "found"), [("Fuel(up)", ["warning shared-write"]), ("Fuel(Ship)", [])])
def test_a_write_to_a_parents_value_is_found_but_not_one_to_a_fixed_source(hierarchy, term, found):
    recording = record(world := World(hierarchy=hierarchy))
    Fuel, Engine = world.component("Fuel", litres=int), world.tag("Engine")
    world.spawn(2, Engine).child_of(world.entity("Ship").set(Fuel, litres=9))

    @world.system(f"Engine, [inout] {term}")
    def Burn(it):
        it[Fuel].litres -= 1

    world.progress()
    assert kinds(recording) == found


@pytest.mark.parametrize("annotation", ["", "[out] Health()"])
def test_a_queued_is_a_is_a_stale_read_which_the_advised_annotation_cures(annotation):
    world, recording, _, cow, _ = herd(1)
    calf, seen = world.entity("Calf").add(world.tag("Young")), []
    world.system(annotation, name="Grow")(lambda it: calf.is_a(cow))
    world.system("Health", name="Count")(lambda it: seen.extend(it))
    world.progress()
    assert (calf in seen, kinds(recording)) == (
        bool(annotation),
        ["warning stale-read"] if not annotation else [],
    )
    assert annotation or "Add [out] Health() to Grow's query" in diagnose(recording)[0].message


def test_values_that_the_engine_copies_are_nobodys_writes():
    world, recording, Health, _, cows = herd(40)
    world.observer("Health", [OnSet])(len)
    cows.set(Health, hp=1)
    world.system("Health(self)")(lambda it: it.select([True] * len(it)).remove(Health))
    world.progress()
    assert kinds(recording) == [] and cows[0].get(Health).hp == 10


@pytest.mark.parametrize(
    ("query", "name", "answer"),
    [
        ("Health", "Daisy", "Daisy inherits Health from Cow."),
        (
            "Health",
            "Cow",
            "Cow is a prefab, and a query skips it unless a term such as ?Prefab names that tag",
        ),
        ("Health", "Sleepy", "Sleepy is disabled"),
        ("Health(self)", "Daisy", "It inherits it from Cow, but (self) asks for its own"),
        ("!Health", "Daisy", "the term !Health fails, because Daisy inherits Health from Cow"),
        ("Horn", "Daisy", "Cow has it, but Horn is copied only at the moment of is_a()"),
        ("Secret", "Daisy", "Secret is never passed on"),
        ("Health(up)", "Clapper", "Clapper's ancestor Daisy inherits Health from Cow"),
        ("Health(cascade)", "Daisy", "the term Health(cascade) fails, because Daisy has no parent"),
        ("Horn(self|up)", "Clapper", "lacks that, and none of its ancestors, Bell and Daisy, has it"),
        ("Horn(up)", "Bell", "Bell's parent Daisy lacks that"),
        ("Health(up IsA)", "Bell", "Bell has no prefab"),
        ("(IsA, Cow)", "Bell", "Bell is no instance of Cow"),
        ("Health, Horn(Bell)", "Daisy", "the term Horn(Bell) fails, because Bell lacks that"),
    ],
)
@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
def test_why_explains_a_match_or_a_miss(hierarchy, query, name, answer):
    world, recording, _, cow, _ = herd(0, hierarchy=hierarchy)
    cow.add(world.tag("Secret", on_instantiate="dont_inherit"))
    daisy = world.entity("Daisy").is_a(cow)
    world.entity("Sleepy").is_a(cow).disable()
    world.entity("Clapper").child_of(world.entity("Bell").child_of(daisy))
    cow.add(world.tag("Horn"))
    world.system(query, name="Look")(len)
    entity = world.lookup(name)
    reasons = why_entity(recording, len(recording) - 1, recording.catalog.systems[0], entity.id)
    assert answer in " ".join(reason.text for reason in reasons)
    assert reasons[0].text.startswith("Look gets") == any(entity in it for it in world.query(query))


@pytest.mark.parametrize(
    ("query", "name", "answer"),
    [
        ("Health", "Daisy", "Look runs for Daisy on OnSet of Health"),
        ("Health", "Bull", "Bull is a prefab"),
        ("Health(up IsA)", "Own", "asks for an inherited one"),
    ],
)
def test_why_explains_an_observer(query, name, answer):
    world, recording, Health, cow, _ = herd(0)
    world.observer(query, [OnSet], name="Look")(len)
    world.entity("Daisy").is_a(cow)
    world.prefab("Bull").set(Health, hp=1)
    world.entity("Own").set(Health, hp=1)
    reasons = why_observer(recording, len(recording) - 1, recording.catalog.systems[0], world.lookup(name).id)
    assert answer in " ".join(reason.text for reason in reasons)


def test_a_system_that_wakes_behind_a_lasting_sync_point_is_no_surprise():
    world, recording, _, cow, _ = herd(0)
    world.singleton(Clock := world.component("Clock", singleton=True, t=int)).add(Clock)
    world.system("[inout] Clock", name="Breed")(lambda it: world.entity().is_a(cow))
    world.system("Clock", name="Tick")(len)
    world.system("Health", name="Graze")(len)
    world.progress()
    assert kinds(recording) == []


@pytest.mark.parametrize(("query", "found"), [("Leaf", ["note fragmentation"]), ("Leaf, ?Leaf(up)", [])])
def test_fragmentation_advises_only_a_cure_that_can_work(query, found):
    recording = record(world := World())
    Leaf = world.tag("Leaf")
    for _ in range(10):
        world.entity().add(Leaf).child_of(world.entity())
        world.entity().is_a(world.prefab().add(Leaf))
    world.system(query, name="Sway")(len)
    world.progress()
    assert kinds(recording) == found


def test_a_system_that_waits_for_its_timer_misses_nothing():
    recording = record(world := World())
    Ready, knight = world.tag("Ready"), world.entity().add(world.tag("Knight"))
    world.entity().add(Ready)
    world.system("")(lambda it: knight.add(Ready))
    world.system("Ready", rate=3)(len)
    for _ in range(3):
        world.progress()
    assert kinds(recording) == []


@pytest.mark.parametrize("cured", [False, True])
@pytest.mark.parametrize("term", ["Score", "Score(up)"])
def test_an_unobserved_write_to_another_entity_is_cured_by_its_advice(term, cured):
    recording = record(world := World())
    Score = world.component("Score", singleton=True, points=int)
    world.entity().add(world.tag("Player")).child_of(world.singleton(Score).add(Score))
    world.observer("Score", [OnSet])(len)

    @world.system(f"Player, [inout] {term}")
    def Win(it):
        it[Score].points += 1
        if cured:
            it.src(1).modified(Score)

    world.progress()
    assert ["it.src(1).modified(Score)" in one.cure for one in diagnose(recording)] == (
        [True] if not cured else []
    )
