"""Findings on real traces of the programs in tests/bevy."""

from functools import cache

import pytest

from ecstep.adapters.bevy.reader import read_trace
from ecstep.analysis.findings import diagnose
from tests.support.bevy import TRACES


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
