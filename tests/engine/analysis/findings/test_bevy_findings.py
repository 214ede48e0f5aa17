"""Findings on real traces of the programs in tests/bevy."""

from functools import cache

import pytest

from ecstep.adapters.bevy.reader import read_trace
from ecstep.analysis.findings import diagnose
from support import bevy
from support.bevy import TRACES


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
