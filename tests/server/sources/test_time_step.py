"""The time step, from the scene, an address and the command line."""

import re

import pytest

from ecstep import World, record
from ecstep.server.problems import Problem
from ecstep.server.sources.time_step import seconds_in, spelled
from support.server import ecstep, lecture, open_tab, panels_in, serving, text_of, write_scene
from support.siege import SIEGE

pytestmark = pytest.mark.slow

OWN_LOOP = "def scene(world):\n    while True:\n        world.progress(0.25)\n"


@pytest.mark.parametrize(
    ("typed", "shown"),
    [("1/30", "1/30"), (" 2 / 60 ", "1/30"), ("0.033", "0.033"), ("1/2", "0.5"), ("2.0", "2"), ("", "")],
)
def test_a_time_step_is_spelled_briefly_and_exactly(typed, shown):
    assert spelled(seconds_in(typed)) == shown
    assert seconds_in(shown) == seconds_in(typed)


@pytest.mark.parametrize(
    "typed", ["0", "-1", "1/0", "nan", "inf", "1e9", "fast", "0,5", "1/2/3", "/30", "1e-999"]
)
def test_nonsense_is_refused(typed):
    with pytest.raises(Problem, match=f"such as 0.05 or 1/30, not “{re.escape(typed)}”"):
        seconds_in(typed)


def seconds_and_field(tab, query):
    panels = panels_in(tab.do("open", address=f"/scene/mine?at=1.Tick.9&{query}&find-entity=King"))
    field = re.search(r'name="time-step" value="(.*?)"', panels["strip"])[1]
    return re.search(r"Clock.seconds 0 → (\S+?)King", text_of(panels["log"]).replace(" King", "King"))[
        1
    ], field


def test_the_scene_has_its_own_unless_the_address_gives_one(tmp_path):
    with serving(write_scene(tmp_path, SIEGE)) as server, open_tab(server) as tab:
        assert seconds_and_field(tab, "") == ("0.0333333", "1/30")
        assert seconds_and_field(tab, "time-step=1/4") == ("0.25", "0.25")
        assert "such as 0.05 or 1/30" in tab.do("set", name="time-step", value="soon")["error"]
        compared = panels_in(tab.do("open", address="/scene/mine?show-tool=compare&compare=time-step%3D2"))
        assert "Clock.seconds is 0.0333333 on the left, and 2 on the right" in text_of(compared["tool"])
        assert "time-step" not in tab.do("set", name="time-step", value="")["address"].partition("compare")[0]


def test_that_of_the_server_holds_for_guests_too_and_yields_to_an_address(tmp_path):
    with lecture(write_scene(tmp_path, SIEGE), time_step="0.5") as room:
        with open_tab(room.url) as guest:
            assert seconds_and_field(guest, "commands=immediate") == ("0.5", "0.5")
        with open_tab(room.url, cookie=room.cookie) as tab:
            assert seconds_and_field(tab, "") == ("0.5", "0.5")
            assert seconds_and_field(tab, "time-step=3") == ("3", "3")


def test_the_commands_take_it(tmp_path):
    scene = write_scene(tmp_path, SIEGE + "\n    assert world.time_step == 1 / 8\n")
    assert "from 0 to 0.125" in ecstep("trace", scene, "--frames", 1, "--time-step", "1/8").stdout
    assert ecstep("check", scene, "--time-step", "0.125").returncode == 0
    fixed = "--set", "commands=staged", "--set", "hierarchy=childof", "--frames", 1
    assert ecstep("export", scene, "-o", tmp_path / "a.html", "--time-step", "1/8", *fixed).returncode == 0
    refused = ecstep("--time-step", "0")
    assert refused.returncode == 2 and "--time-step: must be a number of seconds above 0" in refused.stderr


def test_it_says_so_where_the_time_step_has_no_effect(tmp_path):
    with serving(write_scene(tmp_path, OWN_LOOP)) as server, open_tab(server, "/scene/mine") as tab:
        assert not tab.opened["notice"]
        assert (
            "no effect, as the scene calls progress(0.25)"
            in tab.do("set", name="time-step", value="2")["notice"]
        )
    world = World()
    recording = record(world)
    world.progress()
    recording.save(tmp_path / "saved.ecstep")
    assert "is no Python scene" in ecstep("trace", tmp_path / "saved.ecstep", "--time-step", "2").stderr
