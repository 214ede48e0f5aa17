"""A tour goes on at its stop when the scene is saved, and an export holds all of it or says what it lacks."""

from types import SimpleNamespace
from urllib.parse import unquote

import httpx
import pytest

from ecstep import Stop
from ecstep.server.export import runs as export_runs
from ecstep.server.sources.notes import Notes
from ecstep.server.sources.tour_steps import steps_of_tour
from ecstep.server.viewer.changed_tour import keep_stop
from ecstep.server.viewer.view_options import ViewOptions
from ecstep.server.viewer.viewer import Viewer
from support.server import data_in, open_tab, panels_in, serving, text_of, write_scene

SCENE = """
from ecstep import Stop
A, B, C, NEW = Stop("a"), Stop("b", ask="B?"), Stop("c", ask="C?"), Stop("new")
def scene(world, speed: int = 1):
    world.entity("Ship").set(world.component("Speed", x=int), x=speed)
TOUR = [%s]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tours")


@pytest.fixture(scope="module")
def url(folder):
    with serving(write_scene(folder, SCENE % "A, B, C")) as address:
        yield address


A, B, C, NEW = Stop("a"), Stop("b", ask="B?"), Stop("c", ask="C?"), Stop("new")


@pytest.mark.parametrize(
    ("before", "tour", "after", "notice"),
    [
        ("2-ask", [NEW, A, B, C], "3-ask", ""),
        ("2", [B, C], "1", ""),
        ("2", [A, C, NEW, B], "4", ""),
        ("2", [A, NEW, Stop("reworded", ask="B?"), C], "3", ""),
        ("1", [Stop("reworded"), B, C], "1", ""),
        ("2-ask", [A, Stop("b"), C], "2", ""),
        ("1", [Stop("a", ask="A?"), B, C], "1-ask", ""),
        ("2", [A, C], "2-ask", "no longer has that stop, so it is now at stop 2"),
        ("3", [A], "1", "no longer has that stop"),
        ("1", [], "", "The tour has ended"),
    ],
)
def test_a_changed_tour_keeps_the_stop_or_says_that_it_is_gone(before, tour, after, notice):
    viewer = Viewer(None, None)
    viewer.run, viewer.options = (
        SimpleNamespace(notes=Notes.of("", "", tour)),
        ViewOptions({"tour-stop": before}),
    )
    keep_stop(viewer, steps_of_tour([A, B, C]))
    assert (viewer.options["tour-stop"], notice in viewer.notice, bool(viewer.notice)) == (
        after,
        True,
        bool(notice),
    )


def test_a_stop_that_is_inserted_while_the_tab_is_hidden_does_not_end_the_tour(folder, url):
    write_scene(folder, SCENE % "A, B, C")
    with open_tab(url, "/scene/mine?tour-stop=2-ask") as tab:
        address = tab.opened["address"]
    write_scene(folder, SCENE % "NEW, A, B, C")
    with open_tab(url, "/scene/mine") as tab:
        assert "B?" in text_of(panels_in(tab.do("open", address=address, resumes=True))["tour"])
        assert "has no stop “9”" in tab.do("open", address="/scene/mine?tour-stop=9")["notice"]


def press_export(url, query):
    response = httpx.post(f"{url}/export", content=f"/scene/mine?{query}", trust_env=False, timeout=120)
    return data_in(response.text), unquote(response.headers["Ecstep-Remarks"])


@pytest.mark.slow
def test_an_export_takes_the_frames_and_numbers_that_the_tour_needs(folder, url, monkeypatch):
    write_scene(folder, SCENE % 'A, Stop("far", frame=5), Stop("fast", ask="?", settings={"speed": 7})')
    data, remarks = press_export(url, "speed=7&tour-stop=1")
    variants, tour = data["transitions"]["variants"], data["transitions"]["tour"]
    assert (list(tour), data["opening"]["tourStep"], remarks) == (["", "1", "2", "3-ask", "3"], "1", "")
    places = [
        next(move["place"] for move in tour[name] if move["action"].get("move") == "here") for name in "23"
    ]
    assert [variants[place["variant"]]["settings"]["speed"] for place in places] == ["1", "7"]
    assert 'type="number"' not in "".join(
        data["views"]["lines"][line]
        for layer in data["views"]["variants"]
        for line in dict(data["views"]["fragments"][one] for one in layer)["switches"]
    )

    monkeypatch.setattr(export_runs, "MOST_SETTINGS", 4)
    data, remarks = press_export(url, "tour-stop=2")
    assert (list(data["transitions"]["tour"]), remarks.endswith("are left out: 3.")) == (["", "1", "2"], True)
