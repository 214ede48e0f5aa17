"""Why, Origin and compare on Bevy's traces, where access is known and reads are not."""

import re

import pytest
from msgspec.structs import replace

from ecstep import EcsError
from ecstep import events as ev
from ecstep.adapters.bevy import records as rec
from ecstep.adapters.bevy.frames import Frames
from ecstep.adapters.bevy.messages import UPDATE_SYSTEM
from ecstep.analysis.abilities import state_behind
from ecstep.analysis.comparison import DifferenceSearch
from ecstep.analysis.directory import Directory
from ecstep.analysis.origin.answers import Origin
from ecstep.analysis.origin.question import question_about
from ecstep.analysis.origin.summary import explanation
from ecstep.analysis.why import why_entity
from support.bevy import TRACES
from support.bevy_files import recorded
from support.bevy_records import (
    BALL,
    BRAIN,
    DISABLED,
    HITS,
    IS_RESOURCE,
    KINDS,
    NAME,
    SCORE,
    SPEED,
    SPOT,
    Game,
    query,
    resource,
    steps_in,
)
from support.storage import checked_recording


def end_of(recording, frame):
    return [one for one in recording.outline.of_frames(frame, frame) if one.kind != "between"][-1].stop - 1


def why(recording, system, entity, frame):
    declared = next(one for one in recording.catalog.systems if one.name == system)
    reasons = why_entity(recording, end_of(recording, frame), declared, Directory(recording).find(entity)[0])
    return " ".join(one.text for one in reasons)


def explained(recording, entity, what, frame):
    find = Directory(recording).find
    asked = question_about(recording, end_of(recording, frame), find(entity)[0], what, find)
    return explanation(Origin(recording), asked)


def in_order(text, parts):
    return re.search(".*".join(map(re.escape, parts)), text, re.DOTALL)


# Why


@pytest.mark.parametrize(
    ("trace", "question", "parts"),
    [
        ("arena", "walk Ant 4", ["is able to get Ant in frame 4, in run 2 of 2", "changes Ant's Transform"]),
        ("arena", "walk Turret 1", ["FixedUpdate does not run", "a short frame has no run"]),
        (
            "arena",
            "bury Bat 4",
            ["not able", "Query<&Health, With<Hurt>> does not match Bat: Bat lacks Hurt."],
        ),
        ("arena", "aim 25v0 3", ["Brain> does not match", "Health>> matches Ant", "may have passed over it"]),
        ("arena", "aim Turret 2", ["in_state<Stage> of the set Combat is false", "State<Stage> is Waiting"]),
        ("arena", "heal Cat 9", ["skipped", "Populated<Entity, With<Hurt>>", "It last ran in frame 7."]),
        ("arena", "spawn_creeps Ant 3", ["it has no query", "It spawns Ant (src/arena.rs:"]),
        ("arena", "spawn_creeps Ant 5", ["OnEnter(Fighting) does not run", "It last ran in frame 3."]),
        ("arena", "report Score 3", ["it asks for that resource, and can read it"]),
        ("arena", "judge Cat 4", ["is able", "the whole world"]),
        ("arena", "sync_simple_transforms Barrel 1", ["not able", "Barrel has ChildOf"]),
        ("oddities", "leak 8 2", ["not able", "#8 is disabled", "Allow<Disabled>"]),
        ("oddities", "count<Ship> 8 2", ["is able", "Allow<Disabled>)> matches Ship #8"]),
    ],
)
def test_why(trace, question, parts):
    system, entity, frame = question.split()
    assert in_order(why(recorded(trace), system, entity, int(frame)), parts)


@pytest.mark.parametrize(
    ("system", "frame", "words"),
    [
        ("walk", 1, "walk does not run in frame 1: its schedule FixedUpdate does not run."),
        ("walk", 4, "walk runs 2 times in frame 4."),
        ("begin", 4, "begin does not run in frame 4: its condition in_state<Stage> is false."),
    ],
)
def test_without_an_entity_why_says_whether_it_runs(system, frame, words):
    arena = recorded("arena")
    declared = next(one for one in arena.catalog.systems if one.name == system)
    assert why_entity(arena, arena.outline.steps_of(frame, frame).stop - 1, declared, 0)[0].text == words


def test_each_part_of_a_joined_condition_is_looked_at():
    arena = recorded("arena")
    skip = next(one for one in steps_in(arena, ev.SystemSkipped) if one.why == "condition")
    skip = replace(skip, reason="resource_exists<StaticTransformOptimizations> && in_state<Stage>")
    assert re.fullmatch(
        r"State<Stage> is \w+ then. StaticTransformOptimizations is Enabled then.",
        state_behind(arena, skip, len(arena) - 1),
    )


def test_why_agrees_with_what_the_report_printed():
    arena = recorded("arena")
    lines = [one for one in (TRACES / "arena.txt").read_text().splitlines() if "kills" in one]
    for frame, line in enumerate(lines, 1):
        for creep in ("Ant", "Bat", "Cat"):
            assert why(arena, "report", creep, frame).startswith("report is able") == (creep in line)


def one_frame_of(access, source=None):
    game = Game()
    if source:
        game.records[0] = rec.Source("src/main.rs", source, False)
    game.build([walk := game.system("game::walk", access)])
    game.put(20, {SPOT: 0, BALL: ()})
    game.put(21, {SPOT: 0})
    with game.frame():
        game.run(walk)
    return game.recording()


def test_why_names_the_filter_that_cannot_be_seen():
    source = "fn main() {}\nfn walk(\n  all: Query<Entity, Changed<Spot>>, // Added<Ball>\n) {\n}\n"
    text = why(one_frame_of(query(reads=[SPOT]), source), "walk", "20", 1)
    assert text.endswith("may have passed over it: the recording cannot show the effect of Changed<Spot>.")


@pytest.mark.parametrize(
    ("filters", "of_ball", "of_other"),
    [
        ([([SPOT, BALL], []), ([SPOT, SPEED], [])], "matches Ball #20", "#21 has none of Ball and Speed."),
        (
            [([SPOT, SPEED], []), ([SPOT], [BALL])],
            "ecstep cannot say which part fails",
            ")>> matches Spot #21",
        ),
        ([([], [BALL])], "#20 has Ball.", "Query<Option<&Spot>, Without<Ball>> matches Spot #21"),
    ],
)
def test_why_follows_or_and_option(filters, of_ball, of_other):
    recording = one_frame_of(
        rec.Access([SPOT], [], "", [(has, [*lacks, DISABLED]) for has, lacks in filters])
    )
    assert of_ball in why(recording, "walk", "20", 1)
    assert of_other in why(recording, "walk", "21", 1)


@pytest.mark.parametrize(
    ("is_ordered", "advice"), [(False, "give walk .after(arm)"), (True, "ignore_deferred")]
)
def test_why_tells_of_commands_that_have_not_landed(is_ordered, advice):
    game = Game()
    arm, walk = game.system("game::arm", role="commands"), game.system("game::walk", query(reads=[SPEED]))
    game.build([arm, walk], [(arm, walk)] if is_ordered else [])
    game.put(20, {SPOT: 0})
    with game.frame():
        game.run(arm)
        game.run(walk)
        with game.applying(arm):
            game.put(20, {SPEED: 1}, line=7)
    parts = ["#20 lacks Speed", "“insert Speed” from arm (src/main.rs:7) is still waiting", advice]
    assert in_order(why(game.recording(), "walk", "20", 1), parts)


# Origin


@pytest.mark.parametrize(
    ("trace", "question", "parts"),
    [
        (
            "camera",
            "Eye Transform.translation.x 3",
            [
                "follow_player (src/camera.rs:39) changes Eye's Transform.translation.x from 0 to 2",
                "follow_player is able to read Hero's Transform.translation.x, which is 2.",
                "move_player (src/camera.rs:31) changes Hero's Transform.translation.x from 2 to 4 later",
                "give follow_player .after(move_player)",
            ],
        ),
        (
            "arena",
            "Ant Health.0 3",
            ["take_hits (", "the message Hit { target: #25, damage: 6 }, from shoot"],
        ),
        ("arena", "Ant  5", ["A command of bury", "despawns Ant in frame 4", "Ant's Health.0, which is -2"]),
        (
            "arena",
            "State<Stage>  3",
            ["is Fighting", "apply_state_transition", "begin (", "NextState<Stage> in"],
        ),
        ("arena", "Score last 4", ['Score.last is "Ant"', "The observer count_kill (", "a command of bury"]),
        ("arena", "Messages<Hit>  4", ["shoot (", "writes the message Hit", "able to read Turret's Ammo.\n"]),
        ("arena", "Bat Transform.translation.x 5", ["walk (", "Time.delta_secs, which is 0.015"]),
        ("arena", "Barrel GlobalTransform.translation.x 1", ["propagate_parent_transforms changes"]),
        ("arena", "Turret Transform.translation.x 5", ["walk is not able to write", "Turret lacks Speed"]),
    ],
)
def test_origin(trace, question, parts):
    entity, what, frame = question.split(" ")
    text = explained(recorded(trace), entity, what, int(frame))
    assert in_order(text, parts)
    assert " reads " not in text


def test_what_comes_with_a_component_is_set_and_not_changed():
    assert 'sets Ant\'s Name to "Ant" in frame 3' in explained(recorded("arena"), "Ant", "Name.0", 3)


def test_a_component_leads_to_its_last_change():
    text = explained(recorded("camera"), "Hero", "Transform", 3)
    assert (
        "Last change: move_player (src/camera.rs:31) changes Hero's Transform.translation.x from 2 to 4"
        in text
    )


@pytest.mark.parametrize("what", ["", "x", "Score", "Score.x"])
def test_a_removed_resource_does_not_exist(what):
    game = Game()
    game.build([end := game.system("game::end", role="commands")])
    game.put(5, {SCORE: 1, IS_RESOURCE: ()})
    with game.frame():
        game.run(end)
        with game.applying(end):
            game.put(5, {SCORE: None})
    with game.frame():
        game.run(end)
    assert explained(recording := game.recording(), "Score", what, 2).splitlines()[:2] == [
        "The resource Score does not exist at the end of frame 2.",
        "  A command of end removes the resource Score in frame 1.",
    ]
    assert "that resource does not exist then" in why(recording, "end", "Score", 2)


def test_a_count_starts_with_the_recording():
    game = Game()
    game.build([think := game.system("game::think", query(writes=[BRAIN]))])
    game.put(20, {BRAIN: ()})
    for _ in range(3):
        with game.frame(), game.running(think):
            game.put(20, {BRAIN: ()})
    frames = Frames()
    frames.pass_over(game.blocks[0])
    recording = checked_recording([step for block in game.blocks[1:] for step in frames.steps_of(block)])
    assert "marked as changed in 2 turns" in explained(recording, "20", "Brain.changes", 3)


@pytest.mark.parametrize("has_turn", [False, True])
def test_origin_tells_of_messages_that_a_writer_never_gets(has_turn):
    game = Game()
    hit = game.system("game::hit", resource(HITS, writes=True))
    tally = game.system("game::tally", resource(HITS), resource(SCORE, writes=True))
    update = game.system(UPDATE_SYSTEM, role="exclusive")
    game.build([update, hit, tally])
    game.put(5, {HITS: (), IS_RESOURCE: ()})
    game.put(6, {SCORE: 0, IS_RESOURCE: ()})
    for frame in (1, 2, 3):
        with game.frame():
            with game.running(update):
                game.put(5, {HITS: ()})
            with game.running(hit):
                if frame == 1:
                    game.put(5, {HITS: ()})
                    game.records.append(rec.Sent(HITS, 1, ["Hit(6)"]))
            if has_turn and frame == 2:
                game.run(tally)
    words = "tally never gets the message Hit(6), from hit in frame 1. That expires in frame 3"
    assert (words in explained(game.recording(), "Score", "", 3)) != has_turn


def test_the_cured_camera_is_not_late():
    assert "late" not in explained(recorded("camera_cured"), "Eye", "Transform.translation.x", 3)


def test_a_system_that_only_reads_the_world_is_no_suspect():
    text = explained(recorded("oddities"), "8", "Fuel.0", 2)
    assert "any component" in text and "closure" not in text


@pytest.mark.parametrize(
    ("what", "words"),
    [
        ("Helth", "no component or resource. Did you mean Health?"),
        ("Hit", "Did you mean Messages<Hit>?"),
        ("Health.hp", "It has Health.0."),
        ("Ammo.0", "it lacks #[derive(Reflect)]"),
        ("Transform.scale", "It has Transform.scale.x, Transform.scale.y and Transform.scale.z."),
        ("Transform.scael.z", "Did you mean Transform.scale.z?"),
    ],
)
def test_a_wrong_name_gets_help(what, words):
    with pytest.raises(EcsError, match=re.escape(words)):
        explained(recorded("arena"), "Turret", what, 3)


# Compare


def compared(left, right):
    search = DifferenceSearch(of_two_files=True)
    search.advance(left, right, left.outline.last_frame)
    return [one.text for one in (search.in_callbacks, search.in_world) if one], " ".join(search.remarks())


def test_two_runs_that_do_the_same_are_equal():
    assert compared(recorded("camera"), recorded("camera_chained"))[0] == []


def test_clocks_and_the_engines_own_runs_are_left_out_and_named():
    def ticking(now):
        game = Game()
        at = game.records.index(KINDS[SCORE - 1])
        game.records[at] = game.records[at]._replace(path="bevy_time::time::Time<bevy_time::real::Real>")
        game.build([load := game.system("bevy_asset::load")])
        game.put(5, {SCORE: now, IS_RESOURCE: ()})
        with game.frame():
            for _ in range(now):
                game.run(load)
        return game.recording()

    found, remarks = compared(ticking(1), ticking(2))
    assert not found
    assert "clocks were left out, in Time<Real>." in remarks and "were left out, for load." in remarks


def test_another_order_is_named_with_the_value_that_it_changes_for_good():
    assert compared(recorded("camera"), recorded("camera_cured"))[0] == [
        "In frame 1, follow_player runs before move_player on the left, and after it on the right.",
        "After follow_player in frame 2 on the right, "
        "Eye's Transform.translation.x is 0 on the left, and 2 on the right.",
    ]


def played(order=(0, 1, 2, 3), runs=1, damage=6, name="a", thinks=False):
    """Only `walk` and `look` share something."""
    game = Game()
    access = [query(reads=[BALL]), resource(HITS, writes=True), query(writes=[SPOT]), query(reads=[SPOT])]
    systems = [
        game.system(f"game::{a}", b) for a, b in zip(("idle", "hit", "walk", "look"), access, strict=True)
    ]
    game.build([systems[at] for at in order])
    game.records.append(rec.Text(ord(name), "long " * 24, True))
    game.put(20, {SPOT: 0, BRAIN: (), NAME: ord(name)})
    game.put(5, {HITS: (), IS_RESOURCE: ()})
    with game.frame():
        for at in order:
            for _ in range(runs if at == 0 else 1):
                with game.running(systems[at]):
                    if at == 1:
                        game.put(5, {HITS: ()})
                        game.records.append(rec.Sent(HITS, 1, [f"Hit({damage})"]))
                    game.put(20, {SPOT: 1, **({BRAIN: ()} if thinks else {})} if at == 2 else {})
    return game.recording()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"order": (1, 0, 2, 3)}, "idle runs before hit on the left, and after it on the right."),
        ({"order": (1, 0, 3, 2)}, "walk runs before look on the left, and after it on the right."),
        ({"runs": 2}, "idle runs 1 time on the left, and 2 times on the right."),
        ({"runs": 0}, "idle runs only on the left."),
        ({"damage": 7}, "After hit in frame 1, Messages<Hit> has gained Hit(6) on the left, and Hit(7) on"),
        ({"thinks": True}, "Brain is 0 on the left, and 1 on the right."),
        ({"name": "b"}, "with other bytes after that"),
    ],
)
def test_each_sort_of_difference_is_found(change, words):
    found, remarks = compared(played(), played(**change))
    assert len(found) == 1 and words in found[0]
    assert "only the number of changes was compared for Brain." in remarks
