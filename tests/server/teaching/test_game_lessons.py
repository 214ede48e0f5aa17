"""Every number that the lessons prefabs, transforms and game state, and the right answers of their tours."""

import math

import pytest

from ecstep import diagnose
from ecstep import events as ev
from ecstep.server.teaching.lessons import game, prefabs, transforms
from support.lessons import Played

pytestmark = pytest.mark.slow


def answers(lesson):
    return [stop.choices[stop.answer] for stop in lesson.TOUR if stop.ask]


def holders(state, component):
    """The sizes of the tables that have rows and a column of their own for it."""
    wanted = state.storage.registry.by_name[component].id
    return [table.count for table in state.tables if table.count and wanted in table.ids]


def test_prefabs_share_a_value_until_it_is_overridden():
    played = Played("prefabs")
    assert played.values(1, "Position") == {"Tank": 0, "Rex": 8, "Ada": 8, "Bo": 8}
    assert played.values(0, "Speed") == {"Tank": 8}
    assert played.values(1, "Speed") == {"Tank": 8, "Rex": 20}
    assert played.values(2, "Position") == {"Tank": 0, "Rex": 28, "Ada": 16, "Bo": 16}
    assert played.values(2, "Speed") == {"Tank": 8}
    assert played.values(3, "Position")["Rex"] == 28 + 8
    assert [played.callbacks(frame, "Move") for frame in (1, 2, 3)] == [[3], [2, 1], [3]]
    assert answers(prefabs)[:3] == ["The 3 instances", "Only Rex's", "8"]


def test_a_write_to_the_shared_value_changes_the_prefab_and_every_instance():
    played = Played("prefabs")
    speeds = [played.world.lookup(name).get(played.world["Speed"]).v for name in ("Tank", "Rex", "Ada", "Bo")]
    assert (played.callbacks(3, "Mud"), speeds) == ([3], [4] * 4)
    assert "shared-write" in played.findings()
    assert answers(prefabs)[3] == "4, as is Tank's"


@pytest.mark.parametrize(("hierarchy", "sizes"), [("childof", [1, 1, 1]), ("parent", [3])])
def test_the_turrets_of_the_instances(hierarchy, sizes):
    tables = Played("prefabs", hierarchy=hierarchy, turret=True).world.tables()
    of_turrets = [one for one in tables if len(one) and one.entities[0].name == "Turret"]
    assert [len(one) for one in of_turrets if "Prefab" not in one.type] == sizes


@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
def test_the_hand_lags_with_up_and_not_with_cascade(hierarchy):
    late, in_time = (Played("transforms", hierarchy=hierarchy, term=term) for term in ("up", "cascade"))
    assert late.values(0, "Global") == {"Body": 0, "Arm": 0, "Hand": 0}
    assert late.values(1, "Global") == {"Body": 3, "Arm": 3, "Hand": 0}
    assert late.values(2, "Global") == {"Body": 6, "Arm": 6, "Hand": 3}
    assert late.values(3, "Global") == {"Body": 9, "Arm": 9, "Hand": 6}
    assert in_time.values(1, "Global") == {"Body": 3, "Arm": 3, "Hand": 3}
    assert late.who(1, ev.CellWritten) == ["Body", "Hand", "Hand", "Arm", "Arm"]
    assert in_time.who(1, ev.CellWritten) == ["Body", "Arm", "Arm", "Hand", "Hand"]
    assert (late.findings(), in_time.findings()) == (["late-value"], [])
    assert answers(transforms) == ["0, where it was", "No, the gap stays", "The order of the tables"]


def test_the_games_first_frames(capsys):
    played = Played("game", frames=24)
    assert played.events(1, ev.FrameStarted)[0].dt == 1 / 30
    assert [frame for frame in range(1, 25) if played.callbacks(frame, "Fire")] == [6, 12, 18, 24]
    assert [frame for frame in range(1, 25) if played.callbacks(frame, "Spawn")] == [12, 24]
    # Two tables of raiders, one of moons, and one for each gun. The guns come last.
    assert sorted(played.callbacks(1, "Place")[:3]) == [1, 2, 3]
    assert played.callbacks(1, "Place")[3:] == [1, 1, 1]
    assert [played.names.name(one) for one in played.values(7, "Target").values()] == ["Scout"]
    assert [played.observed(frame) for frame in range(1, 9)] == [[]] * 8
    assert [(name, who.split()[0]) for name, who in played.observed(9)] == [
        ("Wound", "Scout"),
        ("Burst", "Scout"),
    ]
    assert [event.name for event in played.events(9, ev.EntityCreated)] == ["Spark"] * 5
    assert played.values(10, "Score") == {"Score": 1}
    assert capsys.readouterr().out.startswith("Scout down. Score: 1\n")
    assert answers(game) == ["It is passed over", "In this frame's merge"]


def test_the_game_stays_lively_and_bounded_for_a_thousand_frames(capsys):
    played = Played("game", frames=1_000)
    states = [played.state(frame) for frame in range(100, 1_001, 100)]
    points = [played.values(frame, "Score")["Score"] for frame in range(100, 1_001, 100)]
    assert points == sorted(set(points))
    assert all(15 <= len(state.storage.index.living()) <= 60 for state in states)
    assert {len(state.tables) for state in states} == {len(states[0].tables)}
    assert {len(holders(state, "Target")) for state in states} - {0} == {1}
    assert played.values(1_000, "Score", "landed")["Score"] > 0
    places = zip(*(played.values(1_000, "Position", axis).values() for axis in "xy"), strict=True)
    assert max(math.hypot(*place) for place in places) < 25


@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
def test_the_game_has_no_warnings(hierarchy, capsys):
    found = diagnose(Played("game", frames=120, hierarchy=hierarchy).recording)
    assert [one.kind for one in found if one.severity == "warning"] == []
