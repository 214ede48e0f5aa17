"""What real flecs did. A sample is kept here; the full suites run too when they lie beside the project."""

import pytest

from ecstep import World, diagnose, record
from ecstep import events as ev
from ecstep.ecs.commands import paths
from ecstep.ecs.record import attach
from ecstep.narration import narrate
from ecstep.recording import codec
from support.conformance import load, play
from support.folders import CASES, SHARED
from support.storage import assert_consistent, checked_recording, dump, events, live, record_steps, replayed

SAMPLE = CASES
FULL = SHARED / "conformance"
SUITES = ("cases/*", "[es]*.jsonl*", "features/*")
SAMPLES = sorted(SAMPLE.glob("*.jsonl*"))
WHOLE = {path.name: path for pattern in SUITES for path in sorted(FULL.glob(pattern))}
FILES = [*(path for path in SAMPLES if path.name not in WHOLE), *WHOLE.values()]
EXACT = [path for path in FILES if not path.name.startswith("edge")]


def cases_of(path):
    """A full suite brings its sample along, so that a case which is in both is played once."""
    cases, sample = load(path), SAMPLE / path.name
    return cases + [case for case in (load(sample) if sample in SAMPLES else ()) if case not in cases]


def label(path):
    return f"{'sample' if path.parent == SAMPLE else 'full'}-{path.name.partition('.')[0]}"


@pytest.mark.slow
@pytest.mark.parametrize("path", EXACT, ids=label)
def test_matches_flecs(path):
    for case in cases_of(path):
        assert play(case, World()) == case["expect"], case["name"]


@pytest.mark.slow
@pytest.mark.parametrize("path", EXACT, ids=label)
def test_matches_flecs_while_recording_and_replays(path):
    for number, case in enumerate(cases_of(path)):
        world = World()
        recording = record_steps(world) if number % 25 else record(world)
        assert play(case, world) == case["expect"], case["name"]
        assert dump(replayed(recording)) == dump(live(world)), case["name"]


@pytest.fixture
def lowest_limits(monkeypatch):
    for name, value in (("LOOP_LIMIT", 0), ("LONG_QUEUE", 1), ("SHORTEST_STRETCH", 1)):
        monkeypatch.setattr(paths, name, value)


@pytest.mark.slow
@pytest.mark.usefixtures("lowest_limits")
@pytest.mark.parametrize("path", EXACT, ids=label)
def test_matches_flecs_with_the_vectorised_path_wherever_it_applies(path):
    """Some commands always take the plain path, so a case may never reach a vectorised merge."""
    cases, reached = cases_of(path), 0
    for case in cases:
        recording = record_steps(world := World())
        assert play(case, world) == case["expect"], case["name"]
        reached += bool(events(recording, ev.QueueSwept | ev.BulkApplied))
    print(f"{reached} of {len(cases)} cases reach a vectorised merge")
    assert reached >= len(cases) // (10 if "observers" in cases[0] else 3)


@pytest.mark.parametrize("path", [path for path in FILES if path not in EXACT], ids=label)
def test_edge_cases_leave_a_sound_world(path):
    for case in cases_of(path):
        world = World()
        play(case, world)
        assert_consistent(live(world))


@pytest.mark.slow
@pytest.mark.parametrize("path", SAMPLES, ids=label)
def test_every_event_survives_encoding_and_has_a_sentence(path):
    for case in load(path):
        world, emitted = World(), []
        attach(world, emitted.append)
        play(case, world)
        recording = checked_recording(codec.decode(codec.encode(emitted)))
        assert dump(replayed(recording)) == dump(live(world)), case["name"]
        for event in events(recording):
            words = narrate(event, recording.catalog)
            assert words.log
            assert words.caption.endswith(".")
        assert all(finding.message.endswith(".") for finding in diagnose(recording))


STORIES = [*load(SAMPLE / "stories.jsonl"), *load(SAMPLE / "feature-stories.jsonl")]


@pytest.mark.parametrize("case", STORIES, ids=lambda case: case["name"])
def test_the_stories_get_their_diagnoses(case):
    world = World()
    recording = record_steps(world)
    play(case, world)
    assert sorted({finding.kind for finding in diagnose(recording)}) == case["diagnoses"]


def values_by_entity(states):
    """What each entity has, and which shared values each system gave it, whatever the tables are."""
    given = [
        sorted(
            (call["system"], row, repr(field and (field[0], field[1 + at * (field[0] == "self")])))
            for call in state["calls"]
            if call != "sync"
            for at, row in enumerate(call["rows"])
            for field in call.get("fields", ())
        )
        for state in states
    ]
    return given, [state["alive"] for state in states]


def reparents_in_a_system(case):
    """Parent takes effect at once there, and ChildOf at the merge."""
    return any({"ChildOf", "parent"} & {*step["do"][1:3]} for one in case["systems"] for step in one["body"])


@pytest.mark.parametrize("suite", ["prefabs", "traversal"])
def test_prefabs_and_traversal_give_the_same_values_under_parent(suite):
    cases = [case for case in load(SAMPLE / f"{suite}.jsonl.gz") if not reparents_in_a_system(case)]
    assert len(cases) > 5
    for case in cases:
        found = values_by_entity(play(case, World(hierarchy="parent")))
        assert found == values_by_entity(case["expect"]), case["name"]
