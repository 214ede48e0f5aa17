"""No check depends on another, or on the order in which they run."""

import random

import pytest

from ecstep import World, diagnose
from ecstep.analysis import findings
from ecstep.analysis.findings import KINDS, by_cause
from support.conformance import load, play
from support.findings import Game
from support.folders import CASES
from support.storage import record_steps


def story(case):
    recording = record_steps(world := World())
    play(case, world)
    return recording


def one_cause_of_three_kinds():
    """A get that misses a queued value is also a stale read, and the second set overrides the first."""
    g = Game()
    target = g.entity("Target").add(g.Health)

    @g.system("")
    def Hit(it):
        for points in (5, 8):
            old = target.get(g.Damage)
            target.set(g.Damage, points=points + (old.points if old else 0))

    assert g.play() == ["warning lost-update"]
    return g.recording


@pytest.fixture(scope="module")
def recordings():
    stories = [*load(CASES / "stories.jsonl"), *load(CASES / "feature-stories.jsonl")]
    return [one_cause_of_three_kinds(), *(story(case) for case in stories if case["diagnoses"])]


def test_any_order_gives_the_same_findings(recordings, monkeypatch):
    expected, checks = [diagnose(one) for one in recordings], findings.CHECKS
    for order in (checks[::-1], *(random.Random(seed).sample(checks, len(checks)) for seed in range(3))):
        monkeypatch.setattr(findings, "CHECKS", order)
        assert [diagnose(one) for one in recordings] == expected


def test_a_check_finds_the_same_without_the_others(recordings):
    for recording in recordings:
        sections = list(recording.outline.sections())
        alone = [by_cause(recording, sections, without=set(KINDS) - {kind}) for kind in KINDS]
        assert {key: one for found in alone for key, one in found.items()} == by_cause(recording, sections)
