"""unseen-event, write-overwritten, dead-reference and unset-read in systems, each beside its correct twin."""

import pytest
from msgspec.structs import replace

from ecstep import Entity, OnSet, World, diagnose, record
from ecstep import events as ev
from ecstep.analysis.findings.survey import Survey
from ecstep.recording.recording import Recording
from support.findings import STORAGES, Game, labels

each_world = pytest.mark.parametrize("switches", [*STORAGES, {"commands": "immediate"}])


def declare(g, order, **systems):
    for name in order.split():
        query, callback, *options = systems[name]
        callback.__name__ = name
        g.system(query, **dict(options))(callback)


def hits(g, order, as_entities=False, reader_options=()):
    """A hit lives for one frame, as a component or as an entity of its own."""
    knight = g.entity("Knight").set(g.Health, hp=9)
    g.entity("Trap").add(g.Idle)

    def strike(it):
        (g.entity() if as_entities else knight).set(g.Damage, points=2)

    def sweep(it):
        for one in list(it):
            one.delete() if as_entities else one.remove(g.Damage)

    declare(
        g,
        order,
        Strike=("Idle, [out] Damage()", strike),
        Hurt=("[in] Damage", lambda it: None, *reader_options),
        Flash=("[in] Damage", lambda it: None),
        Sweep=("[none] Damage, [out] Damage()", sweep),
    )


@each_world
@pytest.mark.parametrize("as_entities", [False, True])
@pytest.mark.parametrize(
    ("order", "cure"),
    [
        ("Hurt Strike Sweep", "run Hurt before Sweep"),
        ("Hurt Flash Strike Sweep", "run Flash before Sweep"),
        ("Strike Sweep Hurt", "run Sweep after Hurt"),
        ("Sweep Hurt Strike", "run Sweep after Hurt"),
        ("Strike Hurt Sweep", ""),
        ("Hurt Sweep Strike", ""),
        ("Sweep Strike Hurt", ""),
    ],
)
def test_an_event_is_unseen_unless_the_reader_is_between_its_maker_and_its_sweeper(
    switches, as_entities, order, cure
):
    hits(g := Game(**switches), order, as_entities)
    found = [one for one in g.play(4) if "iterated" not in one]
    if cure:
        assert found == ["warning unseen-event"] and cure in g.findings[-1].cure
    else:
        assert not any(one.startswith("warning") for one in found)


def test_a_reader_with_a_timer_misses_events_also_on_an_entity_that_it_has_seen_before():
    hits(g := Game(), "Strike Hurt Sweep", reader_options=[("rate", 2)])
    assert g.play(6) == ["warning unseen-event"]
    assert g.findings[0].count == 3 and "run Hurt in every frame" in g.findings[0].cure


def test_a_system_that_once_spares_a_row_is_no_sweeper():
    g = Game()
    g.entity().add(g.Idle).set(g.Damage, points=0).delete()
    g.system("[in] Damage", name="Show")(lambda it: None)
    points = iter([0, 5])

    @g.system("[out] Damage()")
    def Fire(it):
        g.entity().set(g.Damage, points=next(points))

    @g.system("[in] Damage")
    def Expire(it):
        it.select(it[g.Damage].points == 0).delete()

    assert "warning unseen-event" in g.play()
    first_frame = len(g.recording)
    assert "warning unseen-event" not in g.play()
    (survey := Survey(g.recording)).run_to(len(g.recording))
    assert "unseen-event" in {kind for kind, _ in survey.findings(first_frame)}
    assert "unseen-event" not in {kind for kind, _ in survey.findings(len(g.recording))}


def test_a_system_that_draws_everything_waits_for_no_event():
    g = Game()
    g.entity("Tree").add(g.Position)
    g.system("[in] Position", name="Draw")(lambda it: None)
    g.system("[out] Damage()", name="Fire")(lambda it: g.entity().add(g.Position).add(g.Damage))
    g.system("[in] Damage", name="Sweep")(lambda it: it.entity(0).delete())
    assert "warning unseen-event" not in g.play(3)


@pytest.mark.parametrize("query", ["Damage, Shield", "Shield"])
def test_a_shield_may_block_a_hit_before_it_is_seen(query):
    g = Game()
    knight = g.entity("Knight").add(g.Health).add(g.Shield)
    g.entity("Squire").add(g.Health)
    g.system("[out] Damage()", name="Strike")(lambda it: knight.add(g.Damage))
    g.system(f"{query}, [inout] Damage()", name="Block")(lambda it: it.entity(0).remove(g.Damage))
    g.system("[in] Damage, Health", name="Hurt")(lambda it: None)
    assert "warning unseen-event" not in g.play(3)


def layout(g, order):
    Position, Local = g.Position, g.Local
    button = g.entity("Button").set(Local, x=10).set(Position, x=10).add(g.Marked)

    def nudge(it):
        it[Position].x += 3

    def place(it):
        it[Position].x = it[Local].x

    def add(it):
        it[Position].x += it[Local].x

    def clear(it):
        it[Position].x = 0

    def stop(it):
        it[Position].x = 0

    def scratch(it):
        it[Position].x += 3
        it[Position].y = it[Position].x

    def once(it):
        it[Position].x = 50
        it.entity(0).remove(g.Marked)

    def other_field(it):
        print(it[Position].y)

    def draw(it):
        print(it[Position].x)

    declare(
        g,
        order,
        Nudge=("Position, Marked", nudge),
        Place=("[in] Local, [out] Position", place),
        Set=("Marked", lambda it: button.set(Position, x=1)),
        Add=("[in] Local, Position", add),
        Clear=("Position", clear),
        Stop=("Position, Marked", stop),
        Scratch=("Position", scratch),
        Once=("Position, Marked", once),
        Draw=("[in] Position", draw),
        Height=("[in] Position", other_field),
        Peek=("", lambda it: print(button.get(Position).x)),
    )


@each_world
@pytest.mark.parametrize(
    "order", ["Nudge Place", "Nudge Height Place Draw", "Set Place", "Place Set", "Stop Place", "Once Place"]
)
def test_a_write_is_overwritten(switches, order):
    layout(g := Game(**switches), order)
    assert [one for one in g.play(3) if "iterated" not in one] == ["warning write-overwritten"]
    assert f"run {order.split()[0]} after " in g.findings[-1].cure


@pytest.mark.parametrize(
    "order",
    ["Place Nudge", "Nudge Draw Place", "Nudge Peek Place", "Clear Add", "Clear Place", "Scratch Place"],
)
def test_a_write_that_is_read_or_only_clears_is_not_overwritten(order):
    layout(g := Game(), order)
    assert "warning write-overwritten" not in g.play(3)


def test_a_default_that_lasts_in_another_row_is_not_overwritten():
    layout(g := Game(), "Place Set")
    g.entity("Label").set(g.Local, x=4).set(g.Position, x=4)
    assert g.play(3) == []


def test_one_frame_in_which_a_change_lasts_withdraws_the_finding():
    layout(g := Game(), "Add Once")
    assert g.play() == ["warning write-overwritten"]
    assert g.play() == []


def test_an_observers_write_is_overwritten():
    g = Game()
    knight = g.entity("Knight").set(g.Health, hp=9).set(g.Shield, power=1)

    @g.world.observer("[in] Health, [filter] Shield", [OnSet])
    def Flash(it):
        it.entity(0).set(g.Shield, power=5)

    g.system("[out] Health()", name="Hurt")(lambda it: knight.set(g.Health, hp=3))

    @g.system("[out] Shield, [in] Health")
    def Paint(it):
        it[g.Shield].power = 1

    assert g.play(2) == ["warning write-overwritten"]
    assert g.findings[0].what.startswith("Flash")


def rocket(g, order, value=None):
    Position, Local = g.Position, g.Local
    ship = g.entity("Rocket").set(Local, x=40).set(g.Score, gold=1).add(Position)
    if value is not None:
        ship.set(Position, x=value)

    def draw(it):
        print(it[Position].x)

    def earn(it):
        it[g.Score].gold += it[Position].x.astype(int)

    def place(it):
        it[Position].x = it[Local].x

    def late(it):
        if next(turns):
            it[Position].x = 1

    turns = iter(range(9))
    declare(
        g,
        order,
        Draw=("[in] Position", draw),
        Height=("[in] Position", lambda it: print(it[Position].y)),
        Peek=("", lambda it: print(ship.get(Position).x)),
        Earn=("[in] Position, Score", earn),
        Place=("[in] Local, [out] Position", place),
        Late=("[out] Position", late),
    )


@each_world
@pytest.mark.parametrize("order", ["Draw Place", "Peek Place", "Draw Peek Place"])
def test_a_value_is_read_before_it_is_computed(switches, order):
    rocket(g := Game(**switches), order)
    assert g.play(3) == ["warning unset-read"]
    assert "Rocket's Position.x" in g.findings[0].what and "writes 40" in g.findings[0].what


@pytest.mark.parametrize(
    ("order", "value"),
    [
        ("Place Draw", None),
        ("Draw Place", 0),
        ("Height Place", None),
        ("Earn Place", None),
        ("Draw Late", None),
    ],
)
def test_a_zero_that_is_meant_or_unused_is_no_unset_read(order, value):
    rocket(g := Game(), order, value)
    assert g.play(3) == []


def test_a_value_is_computed_only_in_the_next_frame():
    rocket(g := Game(), "Place", 40)
    g.system("[out] Position()", name="Spawn")(
        lambda it: g.world.spawn(3, g.Local, g.Position).set(g.Local, x=2)
    )
    g.system("[in] Position", name="Draw")(lambda it: print(it[g.Position].x))
    assert g.play(3)[0] == "warning unset-read"
    assert "next frame" in g.findings[0].what and "run Place before Draw" in g.findings[0].cure


def without_reads(recording):
    """As a trace has it: what the systems were given and what they changed, with no source."""
    snapshot, *events = recording.events(0, len(recording))
    provenance = ev.Provenance("flecs", ("visits", "commands"))
    (copy := Recording()).extend([*recording.catalog.sources, replace(snapshot, provenance=provenance)])
    copy.extend(replace(one, reads=(), site=0) for one in events)
    return copy


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("Nudge Place", ["warning write-overwritten"]),
        ("Nudge Peek Place", ["note write-overwritten"]),
        ("Nudge Height Place", []),
        ("Nudge Stop", []),
    ],
)
def test_without_reads_only_the_queries_are_evidence(order, expected):
    layout(g := Game(), order)
    g.play(2)
    assert labels(diagnose(without_reads(g.recording))) == expected


@pytest.mark.parametrize(("frames", "is_held", "expected"), [(2, True, 0), (3, True, 1), (5, False, 0)])
def test_a_dead_entity_in_a_field_is_looked_up_in_three_frames(frames, is_held, expected):
    recording = record(world := World())
    Hunt, Place = world.component("Hunt", quarry=Entity), world.component("Place", x=int)
    hare = world.entity("Hare").add(Place)
    world.entity("Hound").set(Hunt, quarry=hare if is_held else None)
    hare.delete()
    world.system("[in] Hunt", name="Chase")(lambda it: hare.get(Place))
    for _ in range(frames):
        world.progress()
    found = diagnose(recording)
    assert labels(found) == ["note dead-reference"] * expected
    assert all("Hound's Hunt.quarry still holds Hare" in one.what for one in found)
