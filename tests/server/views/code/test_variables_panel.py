"""The panel of variables and output, and which lines the code panel shows."""

import re
from textwrap import dedent

import pytest

from ecstep import World, record
from ecstep import events as ev
from ecstep.events.base import Printed, Scope
from ecstep.server.views.code.hidden_lines import hidden_lines
from support.server import ecstep, lecture, open_tab, panels_in, serving, text_of, write_scene

pytestmark = pytest.mark.slow

SCENE = """
import os, sys, time

print("loading")

def scene(world):
    Health, Hit = world.component("Health", hp=float), world.tag("Hit")
    for _ in range(2):
        world.entity("<b>Drone</b>").set(Health, hp=1)

    @world.system("Health")
    def Hurt(it):
        word, folder = "#1 <i>ouch</i>", os.path.join("private", "folder")
        now, place = time.time(), id(object())
        for drone in it:
            third = 1 / 3
            print("<script>hit</script>", end=" ")
            drone.add(Hit)
        print(time.perf_counter())
        print("a warning", file=sys.stderr)
"""
PRIVATE = r"private.{1,2}folder"


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    with lecture(write_scene(tmp_path_factory.mktemp("scene"), SCENE)) as room:
        yield room


def values_in(panel):
    return {name: text_of(html) for name, html in re.findall(r'data-local="(\w+)"[^>]*>(.*)', panel)}


def panel_at(room, place, cookie):
    with open_tab(room.url, f"/scene/mine?at={place}", cookie) as tab:
        return panels_in(tab.opened)["locals"]


def test_values_are_text_and_entities_have_their_names(room):
    panel = panel_at(room, "1.Hurt.3", room.cookie)
    values = values_in(panel)
    assert (values["drone"], values["word"]) == ("<b>Drone</b> #1", "'#1 <i>ouch</i>'")
    assert (values["third"], "Hit" in values) == ("0.333333", False)
    assert re.findall(r'data-local="(\w+)" data-changed', panel) == ["drone", "third"]
    assert not re.search("<script>|<i>ouch|<b>Drone", panel)


def test_output_grows_with_the_steps(room):
    printed = [
        text_of(panel_at(room, at, room.cookie).partition("data-output>")[2])
        for at in ("1.Hurt.2", "1.Hurt.3", "2")
    ]
    assert printed[:2] == ["loading", "loading <script>hit</script>"]
    assert re.fullmatch(r"loading (<script>hit</script> ){2}[0-9.]+ a warning", printed[2])


def test_guests_see_no_standard_error_and_no_text_that_the_source_lacks(room):
    with open_tab(room.url, "/scene/mine?at=2.Hurt.3", room.cookie) as presenter:
        own = panels_in(presenter.opened)["locals"]
        with open_tab(room.url) as follower:
            followed = panels_in(follower.do("follow"))["locals"]
    assert re.search(PRIVATE, own)
    assert "a warning" in own
    for public in (followed, panel_at(room, "2.Hurt.3", None)):
        assert (values_in(public)["folder"], values_in(public)["word"]) == ("(text)", "'#1 <i>ouch</i>'")
        assert "hit" in public
        assert not re.search(f"a warning|{PRIVATE}", public)


def test_the_clock_in_a_variable_or_in_output_is_no_instability(tmp_path):
    done = ecstep("trace", write_scene(tmp_path, SCENE))
    assert done.returncode == 0
    assert (done.stderr.count("<script>hit</script>"), done.stderr.count("loading")) == (6, 1)


def test_a_scene_that_is_stopped_shows_the_variables_and_the_last_words_of_its_loop(tmp_path):
    source = """
    def scene(world):
        @world.system("")
        def Wait(it):
            left = 3
            print("waiting")
            while left:
                pass
    """
    with (
        serving(write_scene(tmp_path, source), time_limit=1) as url,
        open_tab(url, "/scene/mine?at=1.Wait.9") as tab,
    ):
        panel = panels_in(tab.opened)["locals"]
    assert values_in(panel)["left"] == "3"
    assert "waiting" in panel


def test_a_lesson_shows_variables_only_when_asked(room):
    with open_tab(room.url, "/scene/commands?at=1.MarkMoving.3", room.cookie) as tab:
        assert not panels_in(tab.opened)["locals"].strip()
        assert (
            values_in(panels_in(tab.do("set", name="show-locals", value="true"))["locals"])["entity"]
            == "Ship"
        )


def test_every_step_has_a_line_of_code_to_show(room):
    with open_tab(room.url, "/scene/presence?at=0", room.cookie) as tab:
        panels, seen = panels_in(tab.opened), []
        for unit in ("frame", "sync", "event", "frame", "event"):
            line = re.search(r'data-line="(\d+)"', panels["code-place"])[1]
            seen.append(panels["code"].count(f'"line-number">{line}<'))
            panels |= panels_in(tab.do("step", unit=unit, forward=True))
    assert seen == [1] * 5


def test_a_step_sends_its_place_in_the_code_and_not_the_code(room):
    with open_tab(room.url, "/scene/commands?at=1.MarkMoving.2", room.cookie) as tab:
        sent = panels_in(tab.do("step", unit="system", forward=True))
    assert {"code", "code-place"} & set(sent) == {"code-place"}


@pytest.mark.parametrize(
    "tour",
    [
        'TOUR = [Stop("secret")]',
        'TOUR = []\nTOUR.append(\n    Stop("secret"),\n)',
        'TOUR = []\nTOUR += [Stop("secret")]\nTOUR.extend([Stop("secret")])\nTOUR[0] = Stop("secret")',
        'TOUR = []\nfor word in ["secret"]:\n    TOUR.insert(0, Stop(word))',
        'WORDS = {}\nWORDS["a"] = "secret"\nfirst = Stop(WORDS["a"] * SHIPS)\nTOUR: list = [first]',
        'def stops():\n    yield Stop("secret")\n\n# The secret is in the next line.\nTOUR = list(stops())',
        'import ecstep as e\ndef add(word):\n    TOUR.append(e.Stop(word))\nTOUR = []\nadd("secret")',
        'def check(world):\n    assert 0, "secret"\nH = ["secret"]\nEXERCISE = Exercise("", check, 3, H)',
    ],
)
def test_the_code_panel_leaves_out_all_that_builds_a_tour(tour):
    scene = dedent("""\
        SHIPS = 2
        def launch(world):
            world.spawn(SHIPS)
        def scene(world):
            launch(world)
            @world.system("")
            def Stop(it):
                pass
        """)
    text = f"from ecstep import Exercise, Stop\n{scene}{tour}\n"
    shown = [line for number, line in enumerate(text.split("\n"), 1) if number not in hidden_lines(text)]
    assert "\n".join(shown).startswith(scene)
    assert "secret" not in "".join(shown)


def test_whatever_another_writer_calls_a_variable_is_shown_as_text(tmp_path):
    world = World()
    recording = record(world)
    world.system("")(lambda it: world.entity())
    world.progress()
    step = next(at for at in range(len(recording)) if type(recording.event(at)) is ev.EntityCreated)
    odd = {"far": "#4294967295v7 #" + "9" * 30, "open": "'<b>\\", '"><b>': "1." + "1" * 9_000 + "e+999"}
    many = {f"v{number}": "1" for number in range(500)}
    recording.event(step).locals = (Scope("<b>", odd | many, depth=63, since=1),)
    recording.event(step).output = (Printed(""), Printed("\x1b[31m<b>\n" * 5_000))
    recording.save(tmp_path / "odd.ecstep")
    with serving(tmp_path / "odd.ecstep") as url, open_tab(url, "/scene/odd") as tab:
        panel = panels_in(tab.do("goto", step=step))["locals"]
    assert values_in(panel)["far"].startswith("#4294967295v7 (deleted)")
    assert (panel.count("data-local="), panel.count("data-printed-in="), panel.count("<b>")) == (40, 40, 1)
    assert "\x1b" not in panel
