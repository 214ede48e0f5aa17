"""Why's verdict is what the recording shows. Its rules only give the reason."""

import os
import random

import pytest
from msgspec.structs import replace

from ecstep import EcsError, OnAdd, World
from ecstep import events as ev
from ecstep.analysis.reasons import sync_place
from ecstep.analysis.why import why_entity
from ecstep.analysis.why_observer import why_observer
from support import conformance
from support.folders import CASES
from support.storage import record_steps
from support.traces import NAMES, recorded, steps_of
from support.verdicts import Tally

SUITES = sorted((CASES).glob("*.jsonl*"))
ASKS_ALL = bool(os.environ.get("ECSTEP_ALL_VERDICTS"))


def assert_true_verdicts(recordings):
    """Each system is asked about at its own turn and at another step, for up to 8 entities of each frame."""
    tally, chance = Tally(), random.Random(1)

    def pick_entities(entities):
        return entities if ASKS_ALL else chance.sample(entities, min(len(entities), 8))

    def pick_steps(frame, system):
        turn = frame.turns.get(system, frame.steps[0])
        return {turn, *frame.steps} if ASKS_ALL else {turn, chance.choice(frame.steps)}

    for label, recording in enumerate(recordings):
        tally.check(recording, pick_steps, pick_entities, label=label)
    assert tally.wrong == []
    assert tally.without_reason == []
    assert tally.counts["given"] and tally.counts["not given"]


def played(case):
    recording = record_steps(world := World())
    conformance.play(case, world)
    return recording


@pytest.mark.slow
@pytest.mark.parametrize("path", SUITES, ids=lambda path: path.name.partition(".")[0])
def test_every_verdict_on_the_conformance_programs_is_what_happened(path):
    cases = conformance.load(path)
    assert_true_verdicts(map(played, cases if ASKS_ALL else random.Random(1).sample(cases, 2)))


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_every_verdict_on_the_traces_is_what_happened(name):
    assert_true_verdicts([recorded(name)])


def answer(recording, frame, system, entity, **changes):
    """Ask at the start of the frame. `changes` falsify the declaration that Why's rules read."""
    names = recording.catalog
    declared = replace(next(one for one in names.systems if one.name == system), **changes)
    number = next(one for one, name in names.names.items() if name == entity)
    step = next(step for step, event in steps_of(recording, ev.FrameStarted) if event.frame == frame)
    explain = why_entity if declared.role == "system" else why_observer
    return " ".join(reason.text for reason in explain(recording, step, declared, number))


@pytest.fixture(scope="module")
def garrison():
    return recorded("garrison")


@pytest.mark.parametrize(
    ("frame", "system", "entity", "words"),
    [
        (1, "Heal", "Ada", "Heal gets Ada: every term holds."),
        (2, "Heal", "Ada", "Heal does not get Ada: it is disabled in frame 2. Every term of its query holds"),
        (4, "Heal", "Ada", "it is disabled in frame 4, and has been since frame 2."),
        (5, "Heal", "Ada", "Heal gets Ada"),
        (3, "Feed", "Ada", "Feed does not get Ada: it is disabled in frame 3."),
        (3, "Sleep", "Ada", "Sleep does not get Ada: it is disabled in frame 3."),
        (1, "Drill", "Ada", "Drill does not get Ada: it has no phase, so it never runs by itself"),
        (1, "Muster", "Ada", "it has a timer, runs only every 2 frames, and is not due in frame 1."),
        (2, "Muster", "Ada", "Muster gets Ada"),
        (2, "Arrive", "Ada", "Arrive does not get Ada: its phase is OnStart"),
        (1, "Soak", "Ada", "Ada inherits Armour from Soldier"),
        (1, "Soak", "Veteran", "Soak does not get Veteran: Veteran is a prefab"),
        (1, "Heal", "Soldier", "Heal does not get Soldier: Soldier is a prefab"),
        (1, "Patrol", "Ben", "Ben inherits Alert from Sentry"),
        (1, "March", "Ada", "March gets Ada in frame 1. ecstep has no reason"),
        (1, "March", "Ben", "March does not get Ben in frame 1. ecstep has no reason"),
        (1, "March", "Ben", "Ben's Speed is toggled off."),
        (1, "Sprint", "Ada", "In frame 1, Sprint changes a value of Ada."),
        (1, "Sprint", "Ben", "In frame 1, Sprint changes none of Ben's values."),
        (2, "Medic", "Ben", "Feed writes Ben's Health as a column, which is no event."),
        (4, "Medic", "Ben", "Medic does not run when Ben's Health is set: it is disabled in frame 4."),
    ],
)
def test_it_says_what_keeps_flecs_from_calling(garrison, frame, system, entity, words):
    assert words in answer(garrison, frame, system, entity)


def test_in_a_trace_too_modified_makes_up_for_a_column_write(garrison):
    assert answer(garrison, 2, "Medic", "Ada") == "Medic runs for Ada on OnSet of Health."


def test_it_gives_no_verdict_on_what_happened_while_recording_was_paused():
    assert answer(recorded("colony_paused"), 2, "Yawn", "Ant2") == (
        "Ant2 gains Tired while recording is paused, so it is not known whether Yawn runs."
    )


def test_where_its_rules_disagree_with_the_recording_it_has_no_reason(w):
    w.world.observer("Health", [OnAdd], name="Watch")(len)
    w.world.system("Position", name="All")(len)
    w.world.system("Moving", name="None")(lambda it: None)
    w.once(lambda it: w.ship.add(w.Health).add(w.Likes, w.probe))
    _, position, moving, _ = (one.terms for one in w.recording.catalog.systems)
    assert answer(w.recording, 1, "All", "Ship", terms=moving) == (
        "All gets Ship in frame 1. ecstep has no reason for that: "
        "by its own rules, the term Moving fails, because Ship lacks that."
    )
    assert answer(w.recording, 1, "None", "Ship", terms=position) == (
        "None does not get Ship in frame 1. ecstep has no reason for that: "
        "by its own rules, every term holds."
    )
    likes = (replace(moving[0], ids=((w.Likes.index, w.probe._id),)),)
    assert answer(w.recording, 1, "Watch", "Ship", terms=likes) == (
        "Watch does not run when Ship gains (Likes, Probe). ecstep has no reason for that: "
        "by its own rules, it would run. Watch runs for Ship on OnAdd of Health."
    )


def test_a_system_that_is_not_due_or_not_declared_or_not_reached_gets_nothing(w):
    w.world.system("Position", name="Slow", rate=2)(len)
    w.world.progress()
    w.world.system("Position", name="Crash")(lambda it: 1 / 0)
    w.world.system("Position", name="Late")(len)
    with pytest.raises(EcsError):
        w.world.progress()
    assert "Slow does not get Ship: it has a timer" in answer(w.recording, 1, "Slow", "Ship")
    assert "Slow gets Ship" in answer(w.recording, 2, "Slow", "Ship")
    assert "Late does not get Ship: it is not declared yet." in answer(w.recording, 1, "Late", "Ship")
    assert "Late does not get Ship: an error stops frame 2 first." in answer(w.recording, 2, "Late", "Ship")


def test_before_a_sync_point_the_verdict_is_that_of_the_turn_after_it(w):
    w.world.system("[out] Moving()", name="Launch")(lambda it: w.ship.add(w.Moving))
    w.once(len, "Moving")
    assert answer(w.recording, 1, "Once", "Ship").startswith(
        "Once gets Ship in frame 1: at its turn, every term holds. "
        "At this step, the term Moving fails, because Ship lacks that."
    )


def test_the_commands_of_an_immediate_system_land_after_it_and_not_at_the_end_of_the_frame():
    recording = recorded("arena")
    sync = next(one for one in recording.outline.of_frames(3, 3) if one.key == "Smoke~sync")
    assert sync_place(recording, sync.first) == "at the sync point after Smoke"
