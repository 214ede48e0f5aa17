"""not-a-number: it names the first line, however the value is written and however far it spreads."""

import math

import numpy as np
import pytest

from ecstep import World, diagnose, record
from support.findings import Game

SPOILED = ["warning not-a-number"]
FAR = float("inf")


def by_column(g, it, values):
    it[g.Position].x = values


def by_cell(g, it, values):
    for row, value in enumerate(values):
        it[g.Position].x[row] = value


def by_set(g, it, values):
    for entity, value in zip(it, values, strict=True):
        entity.set(g.Position, x=value)


def by_queued_set(g, it, values):
    for entity, value in zip(it, values, strict=True):
        entity.set(g.Local, x=value)


def by_queued_selection(g, it, values):
    it.select(np.ones(len(it), bool)).set(g.Local, x=values)


@pytest.mark.slow
@pytest.mark.parametrize(("size", "switches"), [(2, {}), (2_100, {}), (2, {"dont_fragment": ["Local"]})])
@pytest.mark.parametrize("write", [by_column, by_cell, by_set, by_queued_set, by_queued_selection])
@pytest.mark.parametrize("cured", [False, True])
def test_each_way_to_write_and_the_bound_that_cures_it(write, size, switches, cured):
    g = Game(**switches)
    crowd = g.world.spawn(size - 1, g.Position).set(g.Position, y=1)
    arrived = g.entity("Missile").add(g.Position)

    @g.system("Position")
    def Home(it):
        distance = np.abs(it[g.Position].y)
        write(g, it, it[g.Position].y / (np.maximum(distance, 1e-9) if cured else distance))

    assert g.play() == ([] if cured else SPOILED)
    assert math.isfinite((arrived.get(g.Local) or arrived.get(g.Position)).x) == cured
    assert (crowd[0].get(g.Local) or crowd[0].get(g.Position)).x == 1
    if not cured:
        (finding,) = g.findings
        assert finding.what.startswith("Home (test_not_a_number.py:") and finding.count == 1
        assert "changes Missile's" in finding.what and "np.maximum(distance, 1e-9)" in finding.cure


def test_a_value_that_spreads_is_one_finding_and_another_source_is_a_second():
    g = Game()
    ship = g.entity("Ship").add(g.Position).add(g.Local)
    g.entity("Camera").add(g.Position).add(g.Idle)
    g.entity("Rock").add(g.Position).add(g.Marked)

    @g.system("Local")
    def Steer(it):
        it[g.Local].x /= it[g.Local].x

    @g.system("Position, [in] Local")
    def Move(it):
        it[g.Position].x += it[g.Local].x

    @g.system("Position, Idle")
    def Follow(it):
        it[g.Position].y = ship.get(g.Position).x

    @g.system("Position, Marked")
    def Fall(it):
        it[g.Position].y = np.log(it[g.Position].x)

    assert g.play(3) == SPOILED * 2
    assert "Local.x from 0 to NaN. After that, Position.x and Position.y stop" in g.findings[0].what
    assert "Rock's Position.y from 0 to -inf" in g.findings[1].what


def test_an_overflow_of_a_narrow_field():
    g = Game()
    Heat = g.world.component("Heat", t=np.float32)
    g.world.spawn(3, Heat).set(Heat, t=1e30)

    @g.system("Heat")
    def Warm(it):
        it[Heat].t *= 1e5

    assert (g.play(4), g.findings[0].count) == (SPOILED, 3)


def test_infinity_as_a_marker_is_no_warning_but_a_nan_made_from_it_is():
    g = Game()
    g.entity("Scout").set(g.Position, x=math.inf, y=np.nan).add(g.Local)
    assert g.play() == []

    @g.system("Local")
    def Forget(it):
        it[g.Local].x = FAR

    assert g.play() == ["note not-a-number"]

    @g.system("Position")
    def Shrink(it):
        it[g.Position].x *= 0

    assert g.play() == [*SPOILED, "note not-a-number"]


def test_a_set_up_that_computes_one():
    g = Game()
    with np.errstate(all="ignore"):
        g.world.spawn(30, g.Position).set(g.Position, x=1 / np.arange(30))
    assert g.play() == SPOILED


def test_an_infinity_that_is_computed_beside_a_marker_is_a_warning():
    g = Game()
    g.world.spawn(2, g.Position)

    @g.system("Position")
    def Repel(it):
        x = it[g.Position].x
        distances = np.where(np.eye(2), np.inf, np.abs(x[:, None] - x))
        it[g.Position].y = 1 / distances.min(axis=1)

    assert g.play() == SPOILED


def test_one_assignment_to_several_fields_counts_once_for_each_entity():
    g = Game()
    g.world.spawn(3, g.Position)

    @g.system("Position")
    def Normalize(it):
        it[g.Position].x = it[g.Position].y = it[g.Position].x / it[g.Position].y

    assert (g.play(2), g.findings[0].count) == (SPOILED, 3)


@pytest.mark.parametrize("switches", [{}, {"dont_fragment": ["Local"]}])
@pytest.mark.parametrize(
    ("frames_before", "value", "is_noted"), [(2, math.nan, True), (0, math.nan, False), (2, math.inf, False)]
)
def test_a_nan_from_before_a_recording_that_starts_in_mid_run(switches, frames_before, value, is_noted):
    world = World(**switches)
    Local = world.component("Local", x=float, y=float)
    world.entity("Rock").add(Local)
    world.entity("Guard").set(Local, x=value, y=value)
    for _ in range(frames_before):
        world.progress()
    recording = record(world)
    world.progress()
    what = "Guard's Local.x already holds NaN when the recording starts, after frame 2. So does Local.y."
    found = [(one.severity, one.what, one.count) for one in diagnose(recording)]
    assert found == ([("note", what, 1)] if is_noted else [])
