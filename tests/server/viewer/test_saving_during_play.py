"""A save is taken up while frames play, and while the old code is stuck."""

import json
import time

import pytest

from support.server import decoded, open_tab, panels_in, serving, text_of, write_scene
from support.traces import HEAD_SIZE, HEADER_SIZE, blocks_in, trace

pytestmark = pytest.mark.slow

SCENE = """
    {top}
    def scene(world):
        Position = world.component("Position", x=float, y=float)
        world.entity("{name}").set(Position, x=0, y=0)
        @world.system("Position")
        def Move(it):
            it[Position].x += 1
            while it[Position].x[0] == {stuck_in}:
                pass
"""
PLAY = {"do": "step", "unit": "frame", "forward": True, "playing": True}
NEVER = 600  # a time limit that outlasts the patience of a tab


def save(folder, name="Old", stuck_in=-1, top=""):
    return write_scene(folder, SCENE.format(name=name, stuck_in=stuck_in, top=top))


def ask(tab, action):
    tab.websocket.send(json.dumps({"actions": [action]}))


def wait_for_progress(tab, start):
    deadline = time.monotonic() + 60
    while not (said := decoded(tab.websocket.recv(timeout=60))["progress"]).startswith(start):
        assert time.monotonic() < deadline, said


def answer(tab):
    deadline = time.monotonic() + 60
    while "progress" in (reply := decoded(tab.websocket.recv(timeout=60))):
        assert time.monotonic() < deadline, reply
    return reply


def test_a_save_is_shown_though_requests_never_pause(tmp_path):
    with serving(save(tmp_path)) as server, open_tab(server, "/scene/mine") as tab:
        for _ in range(3):  # the server always finds a request waiting
            ask(tab, PLAY)
        save(tmp_path, "Newer")
        deadline = time.monotonic() + 60
        while not (reply := tab.reply()).get("unasked"):
            assert time.monotonic() < deadline
            ask(tab, PLAY)
        assert "Newer" in panels_in(reply)["code"] and "Newer" in panels_in(reply)["stage"]


def test_a_trace_grows_though_requests_never_pause(tmp_path):
    data, path = trace("colony").read_bytes(), tmp_path / "game.trace"
    size = HEADER_SIZE + sum(HEAD_SIZE + len(body) for body in blocks_in(data)[:2])
    path.write_bytes(data[:size])
    with serving(path) as server, open_tab(server, "/scene/game") as tab:
        for _ in range(3):
            ask(tab, {"do": "restart"})
        with path.open("ab") as file:
            file.write(data[size:-HEAD_SIZE])
        deadline = time.monotonic() + 60
        while "It ends after frame 6." not in text_of(tab.reply()["content"]):
            assert time.monotonic() < deadline
            ask(tab, {"do": "restart"})


def test_play_comes_up_to_an_endless_loop_and_goes_on_when_it_is_mended(tmp_path):
    with (
        serving(save(tmp_path, stuck_in=7), time_limit=NEVER) as server,
        open_tab(server, "/scene/mine") as tab,
    ):
        for frame in range(2, 7):
            ask(tab, PLAY)
            assert answer(tab)["address"].endswith(f"at={frame}.start.0")
        ask(tab, PLAY)
        wait_for_progress(tab, "Running frame 7 ")
        save(tmp_path, "Newer")
        assert answer(tab)["address"].endswith("at=7.start.0")
        assert "Newer" in panels_in(tab.do("pause"))["stage"]


@pytest.mark.parametrize(
    ("loop", "progress"), [({"stuck_in": 5}, "Running frame 5 "), ({"top": "while True: pass"}, "Loading")]
)
def test_a_scene_that_is_stuck_while_it_opens_gives_way_to_its_fix(tmp_path, loop, progress):
    with serving(save(tmp_path, **loop), time_limit=NEVER) as server, open_tab(server) as tab:
        ask(tab, {"do": "open", "address": "/scene/mine?at=9"})
        wait_for_progress(tab, progress)
        save(tmp_path, "Newer")
        reply = answer(tab)
        assert reply["address"].endswith("at=9.start.0") and "Newer" in text_of(panels_in(reply)["stage"])


def test_a_save_that_does_not_load_leaves_the_wait_to_the_next_one(tmp_path):
    with (
        serving(save(tmp_path, stuck_in=3), time_limit=NEVER) as server,
        open_tab(server, "/scene/mine") as tab,
    ):
        ask(tab, {"do": "jump", "frame": 3})
        wait_for_progress(tab, "Running frame 3 ")
        save(tmp_path, top="(")
        for _ in range(4):
            wait_for_progress(tab, "Running frame 3 ")
        save(tmp_path, "Newer")
        assert "Newer" in panels_in(answer(tab))["stage"]
