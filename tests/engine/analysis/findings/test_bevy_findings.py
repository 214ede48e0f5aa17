"""Findings on real traces of the programs in tests/bevy."""

from functools import cache

import pytest

from ecstep.adapters.bevy import records as rec
from ecstep.analysis.findings import diagnose, not_looked_for
from support import bevy
from support.bevy import TRACES
from support.bevy_files import read_trace
from support.bevy_records import BALL, HITS, IS_RESOURCE, SCORE, SPEED, SPOT, Game, query, resource


@cache
def found(name):
    return diagnose(read_trace(TRACES / f"{name}.trace"))


@pytest.mark.parametrize(
    ("name", "kind", "cure"),
    [
        ("camera", "ambiguous-order", "give follow_player .after(move_player)"),
        ("camera_chained", "late-value", "that puts follow_player before move_player"),
    ],
)
def test_a_camera_that_lags_is_one_finding_with_both_systems_and_the_order(name, kind, cure):
    [finding] = found(name)
    assert (finding.kind, finding.severity) == (kind, "note")
    assert "follow_player (src/camera.rs:35) can read Hero's Transform.translation.x" in finding.what
    assert "move_player (src/camera.rs:31) changes it from 0 to 2" in finding.what
    assert "a frame behind" in finding.what
    assert cure in finding.cure


def test_the_kinds_that_cannot_be_looked_for_are_named():
    missing = set(not_looked_for(read_trace(TRACES / "camera.trace").catalog.provenance))
    assert {"lost-update", "write-overwritten", "unset-read in observers"} <= missing
    assert missing.isdisjoint({"ambiguous-order", "late-value", "stale-read", "unseen-event", "not-a-number"})


@pytest.mark.parametrize("name", ["camera_cured", "arena"])
def test_a_correct_game_has_no_findings(name):
    assert found(name) == []


# For each mistake: the finding, its severity, the cause that it names, and the cure that the program takes.
MISTAKES = {
    "Label": ("late-value", "note", "can read Cart's GlobalTransform", "read the Transform of an entity"),
    "Drone": (
        "late-value",
        "note",
        "runs before physics",
        "to PostUpdate, and give it .after(physics) and .before(TransformSystems::Propagate)",
    ),
    "Mirror": ("late-value", "note", "runs before slide", "puts slide after TransformSystems::Propagate"),
    "Scope": (
        "late-value",
        "note",
        "runs before sight",
        "in place of GlobalTransform let it read the Transform",
    ),
    "Kite": ("late-value", "note", "runs before stroll", "to Update, and give it .after(stroll)"),
    "Flash": ("unset-read", "note", "the Added filter of emit", "compute_global_transform()"),
    "Sword": ("stale-read", "note", "arm has no other turn", "give arm .after(spawn_knight)"),
    "Shield": ("stale-read", "warning", "inserts its Struck", "give dent .after(strike)"),
    "Alarm": ("unseen-event", "warning", "never gets Noise", "to PostUpdate, and give it .before(hush)"),
    "Coin": ("unseen-event", "warning", "on_timer is false", "take .run_if() off bank"),
    "Hound": ("not-a-number", "warning", "Hound's Transform.translation.x", "normalize_or_zero()"),
    "Arrow": ("not-a-number", "warning", "Arrow's Transform.translation.x", "normalize_or_zero()"),
}


@pytest.mark.parametrize(("kind", "severity", "cause", "cure"), MISTAKES.values(), ids=MISTAKES)
def test_a_common_mistake_is_found_with_its_cause_and_its_cure(kind, severity, cause, cure):
    [finding] = [one for one in found("mistakes") if cause in one.what]
    assert (finding.kind, finding.severity) == (kind, severity)
    assert cure in finding.cure


def test_each_mistake_shows_in_the_program_and_is_told_once():
    assert set((TRACES / "mistakes.txt").read_text().split()) == set(MISTAKES)
    assert len(found("mistakes")) == len(MISTAKES)


@pytest.mark.slow
@pytest.mark.skipif(not bevy.CARGO, reason=bevy.WITHOUT_CARGO)
def test_the_cures_end_both_the_mistakes_and_the_findings(tmp_path):
    ran = bevy.run("mistakes", 6, "cured", trace=tmp_path / "cured.trace")
    assert (ran.returncode, ran.stdout) == (0, "")
    assert diagnose(read_trace(tmp_path / "cured.trace")) == []


@pytest.mark.parametrize(
    ("moved", "is_accepted", "kinds"), [(20, False, ["ambiguous-order"]), (21, False, []), (20, True, [])]
)
def test_a_conflict_counts_only_if_one_system_changes_what_the_other_can_get(moved, is_accepted, kinds):
    game = Game()
    walk = game.system("game::walk", query(writes=[SPOT]))
    watch = game.system("game::watch", query(reads=[SPOT], has=[BALL]))
    game.build([walk, watch])
    game.records.append(rec.Conflicts("Update", [] if is_accepted else [(walk, watch, [SPOT])]))
    game.put(20, {SPOT: 0, BALL: ()})
    game.put(21, {SPOT: 0})
    with game.frame():
        with game.running(walk):
            game.put(moved, {SPOT: 1})
        game.run(watch)
    assert [one.kind for one in diagnose(game.recording())] == kinds


@pytest.mark.parametrize(
    ("is_new", "acts", "is_ordered", "cures"),
    [
        (False, True, False, ["give roll .after(kick)"]),
        (False, False, False, []),
        (True, True, False, []),
        (True, True, True, ["drop _ignore_deferred"]),
    ],
)
def test_a_command_that_comes_a_frame_late_must_matter(is_new, acts, is_ordered, cures):
    game = Game()
    kick = game.system("game::kick", role="commands")
    roll = game.system("game::roll", query(writes=[SPOT], has=[SPEED]))
    game.build([kick, roll], [(kick, roll)] if is_ordered else [])
    game.put(21 if is_new else 20, {SPOT: 0})
    with game.frame():
        game.run(kick)
        game.run(roll)
        with game.applying(kick):
            game.put(20, {SPOT: 0, SPEED: 1})
    with game.frame():
        game.run(kick)
        with game.running(roll):
            game.put(20, {SPOT: 1} if acts else {})
    findings = diagnose(game.recording())
    assert [(one.kind, one.severity) for one in findings] == [("stale-read", "note")] * len(cures)
    assert all(cure in one.cure for one, cure in zip(findings, cures, strict=True))


@pytest.mark.parametrize(
    ("condition", "has_other_reader", "severities"),
    [("on_timer", True, ["warning"]), ("is_playing", False, ["note"]), ("is_playing", True, [])],
)
def test_messages_that_expire_while_a_reader_is_skipped(condition, has_other_reader, severities):
    game = Game()
    swap = game.system("bevy_ecs::message::update::message_update_system", role="exclusive")
    shoot = game.system("game::shoot", resource(HITS, writes=True))
    bleed = game.system("game::bleed", resource(HITS))
    other = game.system("game::count", *([resource(HITS)] if has_other_reader else []))
    game.records.append(rec.Condition(1, f"game::{condition}", ""))
    game.build([swap, shoot, bleed, other], guards=[(1, [bleed])])
    game.put(20, {IS_RESOURCE: (), HITS: ()})
    for frame in range(3):
        with game.frame():
            game.run(swap)
            with game.running(shoot):
                game.put(20, {} if frame else {HITS: ()})
            game.records.append(rec.Refused(1))
            game.run(other)
    assert [(one.kind, one.severity) for one in diagnose(game.recording())] == [
        ("unseen-event", one) for one in severities
    ]


def advice_for_unordered(reset_path="game::reset", earn_path="game::earn", is_reset_first=False):
    game = Game()
    earn, reset = (game.system(path, resource(SCORE, writes=True)) for path in (earn_path, reset_path))
    order = [reset, earn] if is_reset_first else [earn, reset]
    game.build(order)
    game.records.append(rec.Conflicts("Update", [(earn, reset, [SCORE])]))
    game.put(20, {IS_RESOURCE: (), SCORE: 0})
    for frame in range(6):
        with game.frame():
            for system in order:
                with game.running(system):
                    if system == reset or frame % 3 == 1:
                        game.put(20, {SCORE: 0 if system == reset else 2})
    [finding] = diagnose(game.recording())
    return finding.cure


@pytest.mark.parametrize("is_reset_first", [False, True])
def test_without_evidence_the_advice_tells_both_orders_and_picks_none(is_reset_first):
    cure = advice_for_unordered(is_reset_first=is_reset_first)
    wipes = (
        "reset finds what earn has just done to Score and can overwrite it: for that, give reset .after(earn)"
    )
    keeps = "reset finds Score as it was before earn changes it: for that, give earn .after(reset)"
    recorded, other = (keeps, wipes) if is_reset_first else (wipes, keeps)
    assert f"In the recorded one, {recorded}. In the other, {other}." in cure
    assert "To settle it" not in cure


@pytest.mark.parametrize(
    ("path", "spelled", "target"),
    [
        ("Pipe(game::sell, game::report)", "sell.pipe(report)", "(sell)"),
        ("Pipe(Pipe(game::a<u8, u8>, game::b), game::c)", "a::<u8, u8>.pipe(b).pipe(c)", "(a::<u8, u8>)"),
        ("Pipe(game::main::{{closure}}, game::report)", "(|..| ..).pipe(report)", "(report)"),
        ("game::wipe<alloc::vec::Vec<game::Ball>>", "wipe::<Vec<Ball>>", "(wipe::<Vec<Ball>>)"),
        ("game::Pool<game::Ball>::wipe<u8>", "Pool::<Ball>::wipe::<u8>", "(Pool::<Ball>::wipe::<u8>)"),
        ("game::ui::plugin::{{closure}}", "the closure in game::ui::plugin", "() on a set that you put the"),
    ],
)
def test_advice_spells_a_system_as_the_source_does(path, spelled, target):
    cure = advice_for_unordered(path)
    assert f"give {spelled} .after(earn)" in cure
    assert f"give earn .after{target}" in cure


def test_advice_does_not_order_against_a_function_that_the_schedule_has_twice():
    cure = advice_for_unordered("Pipe(game::sell, game::log)", "Pipe(game::sell, game::report)")
    assert "give sell.pipe(log) .after(report)" in cure


def skipped_for_a_parameter(frames, *more_access):
    """Each frame has the number of balls, the number of others, and whether the two systems run."""
    game = Game()
    spawn = game.system("game::spawn", role="commands")
    access = query(reads=[SPEED]), query(reads=[SPOT], has=[BALL]), *more_access
    users = [game.system(f"game::{name}", *access) for name in ("walk", "shoot")]
    game.build([spawn, *users])
    game.put(10, {IS_RESOURCE: (), HITS: ()})
    for balls, others, runs in frames:
        wanted = {20 + at: {SPOT: 0, BALL: ()} for at in range(balls)} | {
            40 + at: {SPEED: 0} for at in range(others)
        }
        with game.frame():
            game.run(spawn)
            with game.applying(spawn):
                for entity in game.cells.keys() - wanted.keys() - {10}:
                    game.despawn(entity)
                for entity in sorted(wanted.keys() - game.cells.keys()):
                    game.put(entity, wanted[entity], line=7)
            for system in users:
                game.run(system, "" if runs else "skipped")
    return [one for one in diagnose(game.recording()) if one.kind == "several-matches"]


@pytest.mark.parametrize("others", [0, 1, 2])
def test_a_second_entity_that_stops_systems_is_one_note_with_its_spawner(others):
    [finding] = skipped_for_a_parameter([(1, others, True), (2, others, False), (3, others, False)])
    assert (finding.severity, finding.count) == ("note", 2)
    assert finding.what.startswith("walk (src/main.rs:3) is skipped")
    assert "Query<&Spot, With<Ball>> matches " in finding.what and "#20 and " in finding.what
    assert (
        "#21, was spawned by spawn (src/main.rs:7) in frame 2. The same entities stop shoot." in finding.what
    )


@pytest.mark.parametrize(
    ("frames", "more_access", "notes"),
    [
        ([(2, 3, False)], [], 1),
        ([(0, 3, False)], [], 0),
        ([(1, 1, True), (0, 2, False)], [], 0),
        ([(2, 3, False)], [resource(SCORE)], 0),
        ([(2, 3, False)], [resource(HITS)], 0),
        ([(1, 1, True), (2, 1, False)], [resource(HITS)], 1),
        ([(1, 1, True), (1, 1, False), (2, 1, False)], [], 0),
        ([(2, 2, True), (3, 2, False)], [], 0),
    ],
)
def test_several_matches_are_blamed_only_if_nothing_else_explains_the_skip(frames, more_access, notes):
    assert len(skipped_for_a_parameter(frames, *more_access)) == notes


@pytest.mark.parametrize(("access", "notes"), [({"writes": [SPOT]}, 1), ({"reads": [SPOT]}, 0)])
def test_a_nan_in_the_engines_component_at_the_start_counts_if_the_game_can_write_it(access, notes):
    game = Game()
    game.records = [
        one._replace(path="bevy_ui::Spot") if isinstance(one, rec.Kind) and one.number == SPOT else one
        for one in game.records
    ]
    game.build([walk := game.system("game::walk", query(**access))])
    game.put(20, {SPOT: float("nan")})
    game.blocks += [[]] * 9  # the frames that were not recorded
    with game.frame():
        game.run(walk)
    del game.blocks[:9]
    assert [one.kind for one in diagnose(game.recording())] == ["not-a-number"] * notes
