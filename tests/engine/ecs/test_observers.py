"""What the conformance cases do not cover: custom events, modified, the switches, errors and loops."""

import pytest

from ecstep import ChildOf, EcsError, Monitor, OnAdd, OnRemove, OnSet, World, load, record
from ecstep import events as ev
from ecstep.ecs.commands import rounds
from support.storage import assert_consistent, dump, events, live, replayed


def logging(w, query, *kinds, **options):
    log = []
    w.world.observer(query, kinds, **options)(lambda it: log.append((it.event, it.entity(0).name)))
    return log


def test_observers_of_one_event_run_in_the_order_of_declaration_after_the_hook(w):
    order = []
    for name in "BA":
        w.world.observer("Health", [OnSet])(lambda it, name=name: order.append(name))
    w.world.hooks(w.Health, on_set=lambda it: order.append("hook"))
    w.ship.set(w.Health, hp=1)
    assert order == ["hook", "B", "A"]


def test_a_column_write_fires_only_once_it_is_announced(w):
    seen = []
    w.world.observer("Position", [OnSet])(lambda it: seen.append(float(it[w.Position].x[0])))

    def body(it):
        it[w.Position].x += 10
        it.select(it[w.Position].x > 12).modified(w.Position)
        assert seen == []

    w.once(body, "Position")
    w.ship.modified(w.Position)
    assert seen == [13, 11]


def test_a_custom_event_needs_its_id_and_the_whole_query_and_is_queued_in_a_system(w):
    Hit = w.world.event("Hit")
    log = logging(w, "Position, !Moving", Hit)
    w.probe.add(w.Moving).emit(Hit, w.Position).emit(Hit, w.Moving)
    w.once(lambda it: (w.ship.emit(Hit, w.Position), log.append("queued"), w.ship.emit(Hit, w.Health)))
    assert log == ["queued", (Hit, "Ship")]
    assert not w.ship.has(w.Health)


def test_yield_existing_reports_those_that_match_already(w):
    w.probe.add(w.Moving)
    assert logging(w, "Position", OnAdd, OnRemove, yield_existing=True) == [(OnAdd, "Ship"), (OnAdd, "Probe")]
    assert logging(w, "Position, !Moving", Monitor, yield_existing=True) == [(OnAdd, "Ship")]
    assert logging(w, "Position", OnRemove, yield_existing=True) == logging(w, "Position", OnAdd) == []
    w.world.observer("Moving", [OnSet], yield_existing=True)(lambda it: it.entity(0).set(w.Health, hp=4))
    assert w.probe.get(w.Health).hp == 4


def test_a_wildcard_observer_is_told_the_target(w):
    seen = []
    w.world.observer("(Faction, *)", [OnAdd, OnRemove])(
        lambda it: seen.append((it.event, it.target(w.Faction)))
    )
    w.ship.add(w.Faction, w.probe).add(w.Faction, w.ship)
    assert seen == [(OnAdd, w.probe), (OnRemove, w.probe), (OnAdd, w.ship)]


@pytest.mark.parametrize("commands", ["staged", "immediate"])
@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
@pytest.mark.parametrize("dont_fragment", [(), ("Health", "Likes", "Moving")])
def test_the_switches_change_no_event(make, commands, hierarchy, dont_fragment, tmp_path):
    w = make(commands=commands, hierarchy=hierarchy, dont_fragment=dont_fragment)
    red, blue, log = w.world.entity("Red"), w.world.entity("Blue"), []
    for query, target in (("Health, !Moving", None), ("(ChildOf, *)", ChildOf), ("(Likes, *)", w.Likes)):

        @w.world.observer(query, [OnAdd, OnSet, OnRemove])
        def Log(it, query=query, target=target):
            log.append(f"{it.event} {target or 'Health'} {it.target(target).name if target else ''}".strip())

    script = iter(
        [
            lambda: w.ship.set(w.Health, hp=1).child_of(red),
            lambda: w.ship.add(w.Likes, red),
            lambda: w.ship.child_of(blue),
            red.delete,
            lambda: w.ship.add(w.Moving),
            lambda: w.ship.remove(w.Moving),
            blue.delete,
        ]
    )
    w.world.system("")(lambda it: next(script)())
    frames = []
    for _ in range(7):
        w.world.progress()
        frames.append(sorted(log))
        log.clear()
    assert frames == [
        ["OnAdd ChildOf Red", "OnAdd Health", "OnSet Health"],
        ["OnAdd Likes Red"],
        ["OnAdd ChildOf Blue", "OnRemove ChildOf Red"],
        ["OnRemove Likes Red"],
        ["OnRemove Health"],
        ["OnAdd Health"],
        ["OnRemove ChildOf Blue", "OnRemove Health"],
    ]
    w.recording.save(tmp_path / "run.ecstep")
    assert dump(replayed(load(tmp_path / "run.ecstep"))) == dump(live(w.world))


def test_under_immediate_an_observer_interrupts_the_system_and_its_commands_land_at_once(make):
    w, seen = make(commands="immediate"), []
    w.world.observer("Moving", [OnAdd], name="Fuel")(lambda it: it.entity(0).set(w.Health, hp=3))
    w.once(lambda it: seen.append(w.ship.add(w.Moving).get(w.Health).hp) or w.probe.has(w.Moving))
    assert seen == [3]
    running = [w.recording.state_at(step) for step in range(len(w.recording))]
    names = [w.recording.catalog.system(state.running) for state in running if state.running >= 0]
    assert [name for at, name in enumerate(names) if names[at - 1 : at] != [name]] == ["Once", "Fuel", "Once"]
    missed = next(step for step, event in enumerate(events(w.recording)) if isinstance(event, ev.Missed))
    assert (running[missed].queued, running[missed].merging) == (0, None)


def test_an_observer_on_one_id_leaves_selections_of_other_ids_vectorised(w):
    log = logging(w, "Health, [filter] Moving", OnAdd)
    units = w.world.spawn(500, w.Position)
    before = len(w.recording)
    w.once(lambda it: units.add(w.Moving))
    units.remove(w.Moving).add(w.Moving)
    assert len(w.recording) - before < 20
    units.add(w.Health)
    assert len(log) == 500


def test_an_error_in_an_observer_names_it_and_leaves_no_move_half_done(w):
    @w.world.observer("Moving", [OnAdd])
    def Broken(it):
        raise ValueError("no fuel")

    with pytest.raises(
        EcsError, match=r"Broken \(test_observers.py:\d+\): The observer raised ValueError"
    ) as caught:
        w.once(lambda it: [entity.add(w.Moving).set(w.Health, hp=2) for entity in it], "Position")
    assert isinstance(caught.value.__cause__, ValueError)
    assert (w.ship.get(w.Health).hp, w.probe.get(w.Health).hp) == (2, 2)
    with pytest.raises(EcsError, match="no fuel"):
        w.world.entity("Late").add(w.Moving)
    assert w.world.lookup("Late").has(w.Moving)
    assert_consistent(live(w.world))


@pytest.mark.parametrize("in_system", [False, True])
def test_observers_that_trigger_each_other_are_stopped_and_named(w, monkeypatch, in_system, tmp_path):
    monkeypatch.setattr(rounds, "FREE_COMMANDS", 200)
    w.world.observer("Moving", [OnAdd], name="Start")(lambda it: it.entity(0).set(w.Position, x=0))
    w.world.observer("Position", [OnSet], name="Ping")(lambda it: it.entity(0).set(w.Health, hp=1))
    w.world.observer("Health", [OnSet], name="Pong")(lambda it: it.entity(0).set(w.Position, x=2))
    with pytest.raises(EcsError, match=r"triggering each other \(Ping → Pong → Ping\)"):
        w.once(lambda it: (w.ship.add(w.Moving), w.probe.delete())) if in_system else w.ship.add(w.Moving)
    assert (w.ship.has(w.Moving), w.probe.is_alive()) == (True, not in_system)
    (loop,) = events(w.recording, ev.ObserverLoop)
    assert [w.recording.catalog.system(number) for number in loop.cycle] == ["Ping", "Pong"]
    w.world.entity().add(w.Likes, w.ship)
    w.recording.save(tmp_path / "run.ecstep")
    assert dump(replayed(load(tmp_path / "run.ecstep"))) == dump(live(w.world))


def test_a_chain_that_doubles_is_stopped_too():
    world = World()
    Cell = world.tag("Cell")
    world.observer("Cell", [OnAdd], name="Split")(lambda it: [world.entity().add(Cell) for _ in range(2)])
    with pytest.raises(EcsError, match=r"\(Split → Split\)"):
        world.entity().add(Cell)
    assert sum(map(len, world.tables())) < 40_000


def test_a_long_chain_that_ends_is_not_stopped():
    world = World()
    Count, Tag = world.component("Count", left=int), world.tag("Tag")

    @world.observer("Count", [OnSet])
    def Tick(it):
        if left := int(it[Count].left[0]):
            it.entity(0).set(Count, left=left - 1)

    assert world.entity().set(Count, left=1_500).get(Count).left == 0
    world.observer("Tag", [OnAdd])(lambda it: world.spawn(50_000, Other))
    Other = world.tag("Other")
    world.entity().add(Tag)
    assert len(world.tables()[-1]) == 50_000


def test_reading_what_is_being_added_is_a_step_but_writing_it_is_not(w):
    w.world.hooks(w.Health, on_add=lambda it: it[w.Health].hp.fill(5))
    w.world.observer("Health, [in] Position", [OnAdd])(lambda it: it[w.Position].x[0])
    w.ship.add(w.Health)
    assert (w.ship.get(w.Health).hp, events(w.recording, ev.UnsetRead)) == (5, [])
    w.world.observer("Health", [OnAdd])(lambda it: (it[w.Health].hp[0], it.entity(0).get(w.Health)))
    w.probe.add(w.Health)
    assert len(events(w.recording, ev.UnsetRead)) == 2
    assert dump(replayed(w.recording)) == dump(live(w.world))


def test_the_causes_of_an_observers_command_lead_back_to_the_system(w):
    w.world.observer("Moving", [OnAdd])(lambda it: it.entity(0).set(w.Health, hp=3))
    w.once(lambda it: w.ship.add(w.Moving))
    step = max(at for at, event in enumerate(events(w.recording)) if isinstance(event, ev.ValueSet))
    chain = []
    while step is not None:
        chain.append(type(w.recording.event(step)).__name__)
        step = w.recording.cause_of(step)
    assert " ".join(chain) == (
        "ValueSet CommandApplied Enqueued ObserverStarted RowMoved CommandApplied Enqueued "
        "CallbackStarted SystemStarted FrameStarted"
    )


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda w: w.world.observer("Health", []), "needs an event"),
        (lambda w: w.world.observer("Health", ["OnAdd"]), "Expected an event, not 'OnAdd'"),
        (lambda w: w.world.observer("Health", [Monitor, OnAdd]), "Monitor cannot be combined"),
        (lambda w: w.world.observer("[filter] Health", [OnAdd]), "Nothing could wake"),
        (lambda w: w.world.observer("Health", [World().event("Hit")]), "belongs to another world"),
        (lambda w: w.world.observer("Health", [OnAdd])(3), "An observer is a function"),
        (lambda w: w.world.hooks(w.Moving, on_add=print), "Only your own components have hooks"),
        (lambda w: w.world.hooks(w.Health), "needs a function"),
        (lambda w: [w.world.hooks(w.Health, on_set=print) for _ in "12"], "has an on_set hook already"),
        (
            lambda w: (w.world.hooks(w.Health, on_add=lambda it: it[w.Position]), w.ship.add(w.Health)),
            "A hook gets only its own component",
        ),
        (lambda w: w.world.event("OnAdd"), "already declared"),
        (lambda w: w.ship.emit(OnSet, w.Position), "The engine emits OnSet itself"),
        (lambda w: w.ship.emit("Hit", w.Position), "takes an event that world.event"),
        (lambda w: w.ship.modified(w.Health), "Ship has no Health"),
        (lambda w: w.ship.modified(w.Moving), "holds no data"),
        (
            lambda w: w.once(lambda it: w.world.observer("Health", [OnAdd])),
            "Declare observers between frames",
        ),
    ],
)
def test_misuse_is_named(w, misuse, message):
    with pytest.raises(EcsError, match=message):
        misuse(w)


def test_a_recording_of_a_world_in_use_knows_its_observers_and_threads(make):
    w = make(recorded=False)
    w.world.set_threads(3)
    log = logging(w, "Moving", OnAdd, name="Fuel")
    recording = record(w.world)
    w.ship.add(w.Moving)
    (started,) = events(recording, ev.ObserverStarted)
    assert (recording.catalog.system(started.system), recording.state_at(0).threads, len(log)) == (
        "Fuel",
        3,
        1,
    )
