"""Why, history, breakpoints and compare on observers and workers."""

import re
from itertools import product

import pytest

from ecstep import Monitor, OnAdd, OnRemove, OnSet, World
from ecstep import events as ev
from ecstep.analysis.breakpoints import stops
from ecstep.analysis.comparison import DifferenceSearch
from ecstep.analysis.history import history
from ecstep.analysis.why import why_entity
from ecstep.analysis.why_observer import _Frame, why_observer
from support import conformance
from support.folders import CASES
from support.storage import record_steps
from support.traces import steps_of


def watch(w, query, *kinds, **options):
    w.world.observer(query, kinds, name="Watch", **options)(lambda it: None)


def why(w, entity=None):
    recording = w.recording
    observer = next(one for one in recording.catalog.systems if one.name == "Watch")
    reasons = why_observer(recording, len(recording) - 1, observer, (entity or w.ship)._id)
    return [re.sub(r" \(test_\S+\)", "", reason.text) for reason in reasons]


@pytest.mark.parametrize("commands", ["staged", "immediate"])
def test_a_failing_term_is_named_as_it_was_at_the_time(make, commands):
    w = make(commands=commands)
    watch(w, "Health, [filter] Moving", OnAdd)
    w.probe.add(w.Moving)
    w.once(lambda it: (w.ship.add(w.Health), w.probe.add(w.Health)))
    w.ship.add(w.Moving)
    assert why(w) == [
        "Watch does not run when Ship gains Health: "
        "the term Moving fails, because Ship lacks that at the time.",
        "Watch does not run when Ship gains Moving: [filter] Moving is a condition, and never wakes it.",
    ]
    assert why(w, w.probe) == ["Watch runs for Probe on OnAdd of Health."]


def test_a_column_write_is_no_event(w):
    watch(w, "Position", OnSet)
    w.once(lambda it: it[w.Position].x.fill(7), "Position")
    assert why(w) == [
        "Once writes Ship's Position as a column, which is no event. Only set() and modified() run Watch."
    ]


@pytest.mark.parametrize("commands", ["staged", "immediate"])
@pytest.mark.parametrize(
    "announce",
    [
        lambda w, it: w.ship.modified(w.Position),
        lambda w, it: it.select(it[w.Position].y < 3).modified(w.Position),
    ],
    ids=["entity", "selection"],
)
def test_a_column_write_that_modified_follows_is_not_blamed(make, commands, announce):
    w = make(commands=commands)
    watch(w, "Position", OnSet)
    w.once(lambda it: (it[w.Position].x.fill(7), announce(w, it)), "Position")
    assert why(w) == ["Watch runs for Ship on OnSet of Position."]
    assert "as a column, which is no event" in why(w, w.probe)[0]


def test_a_column_write_after_the_run_is_still_no_event(make):
    w = make(commands="immediate")
    watch(w, "Position", OnSet)
    w.once(lambda it: (w.ship.modified(w.Position), it[w.Position].x.fill(7)), "Position")
    assert [text[:11] for text in why(w)] == ["Watch runs ", "Once writes"]


@pytest.mark.parametrize("yield_existing", [False, True])
@pytest.mark.parametrize("event", [OnAdd, OnSet, OnRemove, Monitor])
@pytest.mark.parametrize("query", ["Position", "Health", "Position, Moving", "Position, !Health", "Moving"])
def test_yield_existing_is_advised_just_where_it_would_bring_a_run(make, query, event, yield_existing):
    def answer(yield_existing):
        w = make()
        w.ship.set(w.Health, hp=1).add(w.Moving).remove(w.Moving)
        watch(w, query, event, yield_existing=yield_existing)
        has_run = any(one.entity == w.ship._id for _, one in steps_of(w.recording, ev.ObserverStarted))
        return " ".join(why(w)), has_run

    (text, has_run), (_, would_run) = answer(yield_existing), answer(True)
    assert text.count("With yield_existing=True") == (would_run and not has_run)
    assert ("Watch runs for Ship as it is declared" in text) == has_run


def test_a_late_observer_whose_term_fails_is_told_of_that_term(w):
    watch(w, "Moving, Position", OnAdd)
    assert why(w)[0] == (
        "Watch does not run when Ship gains Position: "
        "the term Moving fails, because Ship lacks that at the time."
    )


def test_a_late_hook_gets_no_advice_that_only_an_observer_can_take(w):
    w.world.hooks(w.Position, on_add=len)
    first = why_observer(w.recording, 0, w.recording.catalog.systems[0], w.ship._id)[0]
    assert first.text == "Position.on_add does not run when Ship gains Position: it is not declared yet."


def test_an_add_that_its_batch_cancels_is_no_event(w):
    watch(w, "Moving", OnAdd, OnRemove)
    w.once(lambda it: w.ship.add(w.Moving).remove(w.Moving))
    assert why(w) == [
        "“add Moving” from Once is no event (cancelled by command 2). "
        "A batch fires only for the difference that it makes."
    ]


def test_a_singleton_that_was_set_later_is_named(w):
    Gravity = w.world.component("Gravity", g=float, singleton=True)
    watch(w, "Moving, Gravity", OnAdd)
    w.ship.add(w.Moving)
    w.world.progress()
    w.world.singleton(Gravity).set(Gravity, g=1)
    assert why(w) == [
        "Nothing in frame 1 concerns Watch and Ship. In the set-up, this did:",
        "Watch does not run when Ship gains Moving: the singleton Gravity is not set at the time. "
        "It is set later, but a singleton never wakes an observer that has other terms.",
    ]


def test_a_late_observer_and_one_that_waits_for_another_event(w):
    watch(w, "Position", OnRemove)
    assert (
        why(w)[0]
        == "Watch does not run when Ship gains Position: that is an OnAdd, and it waits for OnRemove."
    )
    w.once(lambda it: w.ship.set(w.Position, x=1))
    assert why(w) == [
        "Watch does not run when Ship's Position is set: that is an OnSet, and it waits for OnRemove."
    ]


def test_a_queued_set_is_judged_at_its_turn(w):
    watch(w, "Health, Moving", OnSet)
    w.once(lambda it: (w.ship.set(w.Health, hp=1).add(w.Moving), w.probe.set(w.Health, hp=1)))
    assert why(w) == ["Watch runs for Ship on OnAdd of Moving.", "Watch runs for Ship on OnSet of Health."]
    assert "when Probe's Health is set: the term Moving fails" in why(w, w.probe)[0]


def test_a_deletion_in_several_steps_gets_no_false_miss(make):
    w = make(dont_fragment=["Health"])
    w.ship.add(w.Health)
    w.world.progress()
    watch(w, "Position, Health", Monitor)
    w.once(lambda it: w.ship.delete())
    assert why(w) == ["Watch runs for Ship on OnRemove of Position."]


def test_where_nothing_happens_it_says_how_far_it_looked(w):
    watch(w, "Health", OnAdd)
    for _ in range(30):
        w.world.progress()
    assert why(w) == [
        "Watch does not run for Ship: nothing happens to its Health in frame 11 up to frame 30. "
        "Earlier frames were not searched.",
        "At this step, the term Health fails too.",
    ]


def test_a_system_that_waits_for_a_singleton_says_so(w):
    w.world.component("Gravity", g=float, singleton=True)
    w.once(lambda it: None, "Position, Gravity")
    (reason,) = why_entity(w.recording, len(w.recording) - 1, w.recording.catalog.systems[0], w.ship._id)
    assert reason.text == "Once does not get Ship: the singleton Gravity is not set."


def test_history_and_breakpoints_know_observers_and_workers(w):
    watch(w, "Moving", OnAdd)
    w.world.set_threads(3)
    w.world.system("Position", multi_threaded=True)(lambda it: it.entity(0).add(w.Moving))
    w.world.progress()
    recording, steps = w.recording, range(len(w.recording))
    assert history(recording, w.ship._id, 0, len(recording))[-1].text == "Watch on OnAdd: Ship"
    assert [recording.event(step).entity for step in stops(recording, steps, "system", "Watch")] == [1, 2]
    on_worker = [recording.event(step) for step in stops(recording, steps, "worker", "1")]
    assert [type(event) for event in on_worker] == [ev.CallbackStarted, ev.QueueStarted]
    assert stops(recording, steps, "worker", "2") == []


def first_in_callbacks(left, right):
    search = DifferenceSearch()
    search.advance(left.recording, right.recording, 1)
    assert search.in_world is None
    return search.in_callbacks.text


def test_compare_sees_observers_that_run_on_one_side_only(make):
    sides = make(), make(commands="immediate")
    for w in sides:
        watch(w, "Moving", OnAdd)
        w.once(lambda it, w=w: w.ship.add(w.Moving).remove(w.Moving))
    assert first_in_callbacks(*sides) == "Watch runs 0 times in frame 1 on the left, and 1 time on the right."


def test_compare_sees_how_workers_share_the_rows(make):
    sides = make(), make()
    for w, threads in zip(sides, (1, 2), strict=True):
        w.world.set_threads(threads)
        w.world.system("Position", name="Move", multi_threaded=True)(lambda it: None)
        w.world.progress()
    assert first_in_callbacks(*sides) == (
        "Move in frame 1 gets 2 rows in 1 callback on the left, "
        "and 2 rows in 2 callbacks on 2 workers on the right."
    )


def test_on_real_programs_it_expects_just_the_runs_that_there_were():
    """The reasons are worked out apart from the engine, so this ties the two together."""
    runs = 0
    for case in conformance.load(CASES / "observers.jsonl.gz")[:12]:
        recording = record_steps(world := World())
        conformance.play(case, world)
        observers = [
            one for one in recording.catalog.systems if one.role == "observer" and len(one.terms) == 1
        ]
        for observer, entity, frame in product(observers, recording.catalog.names, range(case["frames"] + 1)):
            asked = _Frame(recording, observer, entity, frame)
            steps = [step for step in range(asked.first, asked.stop) if recording.touched(step).has(entity)]
            changes = [change for step in steps for change in asked.changes.at(step)]
            ran = [one for one in map(recording.event, steps) if isinstance(one, ev.ObserverStarted)]
            expected = sum(asked._obstacle(change, False) is None for change in changes)
            assert expected == sum(one.system == observer.system for one in ran), (
                case["name"],
                observer.name,
            )
            runs += expected
    assert runs > 100


def test_a_monitor_that_had_stopped_matching_is_not_told_of_the_delete(w):
    w.ship.add(w.Health)
    watch(w, "Health, !Moving", Monitor)
    w.once(lambda it: (w.ship.add(w.Moving), w.probe.add(w.Health)))
    w.ship.delete()
    assert why(w)[:2] == [
        "Watch runs for Ship when it gains Moving, which for !Moving is an OnRemove.",
        "Watch does not run when Ship loses Health: "
        "the term !Moving fails, because Ship has that at the time.",
    ]
