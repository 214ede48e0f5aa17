"""A user's scene runs in a worker, and whatever it does there, the server explains and goes on."""

import os

import pytest

from support.server import open_tab, serving, text_of, write_scene

pytestmark = pytest.mark.slow

SET_UP = """
import os, sys, time
def scene(world):
    Position = world.component("Position", x=int)
    world.entity("Ship").add(Position)
    @world.system("Position")
    def Move(it):
        it[Position].x += 1
        if it[Position].x[0] == 2:
            {}
"""


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("{}['key']", "Move (mine.py:9): The system raised KeyError"),
        ("sys.exit(3)", "mine.py:9: The scene called sys.exit(3)"),
        ("while True: time.time()", "mine.py:9: The scene ran for 1 s without finishing a frame"),
        ("time.sleep(99)", "mine.py:9: The scene ran for 1 s"),
        ("os._exit(7)", "mine.py:9: The scene's process ended abruptly (exit code 7)"),
        ("sum(range(10**15))", "mine.py:9: The scene did not answer for 1 s"),
        ("input()", "Move (mine.py:9): The system raised EOFError"),
    ],
)
def test_a_failure_is_shown_at_the_last_step_and_earlier_steps_stay(tmp_path, statement, message):
    scene = write_scene(tmp_path, SET_UP.format(statement))
    with serving(scene, time_limit=1) as server, open_tab(server, "/scene/mine") as tab:
        assert not tab.opened["ended"]
        end = tab.do("open", address="/scene/mine?at=9")
        assert end["ended"]
        assert message in text_of(end["content"])
        assert "Ship Position.x 1 → 2" in text_of(end["content"]), "no step before the failure is lost"
        assert tab.do("step", unit="frame", forward=True)["address"] == end["address"]
        assert tab.do("restart")["address"].endswith("1.start.0")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def scene(world:\n", "mine.py:1: SyntaxError"),
        ("x = 1\nimport no_such_module\n", "mine.py:2: ModuleNotFoundError"),
        ("x = 1\0", "mine.py holds a NUL byte"),
        ("x = 1\n", "mine.py has no function called scene"),
        ("def scene(): pass\n", "must take the world"),
        ("def scene(world, at: int = 1): pass\n", "The parameter name at is reserved"),
        ("def scene(world, count: int): pass\n", "count of scene() needs a default"),
        ("def scene(world):\n    world.query('Nope')\n", "mine.py:2: Bad query at position 1"),
    ],
)
def test_a_scene_that_cannot_start_names_the_cause(tmp_path, get, source, message):
    with serving(write_scene(tmp_path, source)) as server:
        assert message in text_of(get(f"{server}/scene/mine").text)


def test_parameters_helpers_printing_and_a_separate_process(tmp_path, get):
    write_scene(tmp_path, "def fill(world, name):\n    world.entity(name)\n", "helper")
    source = """
        from __future__ import annotations
        import os
        from typing import Literal
        from helper import fill

        def scene(world, count: int = 1, rate: float = 0.5, mode: Literal["a", "b"] = "a", on=False):
            print("this must not reach the protocol")
            fill(world, f"{count!r}/{rate!r}/{mode}/{on}")
            fill(world, f"in-server={os.getpid() == %d}")
    """
    with serving(write_scene(tmp_path, source % os.getpid())) as server:
        page = text_of(get(f"{server}/scene/mine?count=1e3&rate=2&mode=B&on=TRUE").text)
        assert "1000/2.0/b/True in-server=False" in page
        assert "count must be a whole number" in text_of(get(f"{server}/scene/mine?count=1.5").text)


def test_a_scene_with_its_own_endless_main_loop_is_stepped_frame_by_frame(tmp_path):
    scene = write_scene(tmp_path, "def scene(world):\n    while True:\n        world.progress()\n")
    with serving(scene) as server, open_tab(server, "/scene/mine") as tab:
        assert [tab.step("system") for _ in range(3)] == ["2.start.0", "3.start.0", "4.start.0"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8"])
def test_a_saved_file_is_run_anew_whatever_its_line_endings(tmp_path, get, encoding):
    scene = write_scene(tmp_path, "def scene(world):\n    world.entity('Before')\n")
    with serving(scene) as server:
        assert "Before" in get(f"{server}/scene/mine").text
        scene.write_bytes("def scene(world):\r\n\tworld.entity('Après')\r\n".encode(encoding))
        os.utime(scene, (1, 1))
        assert "world.entity('Après')" in text_of(get(f"{server}/scene/mine").text)
