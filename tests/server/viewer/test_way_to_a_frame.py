"""An address lands on its frame, or says why it cannot, and a viewer may give up waiting for it."""

import json
import re

import pytest

from support.server import decoded, open_tab, panels_in, serving, write_scene
from support.traces import trace, write_flock

FAR = 999_999_999
SLOW = """
    import time

    def scene(world):
        Clock = world.component("Clock", ticks=int)
        world.entity("Tower").add(Clock)

        @world.system("Clock")
        def Tick(it):
            time.sleep(0.02)
"""


def until_far(tab, **action):
    tab.websocket.send(json.dumps({"actions": [action]}))
    while not (reply := decoded(tab.websocket.recv(timeout=60))).get("far"):
        assert "progress" in reply
    return reply["progress"]


def give_up(tab):
    return tab.raw(json.dumps({"say": "give-up"}))


def test_a_frame_that_takes_many_time_limits_is_reached(tmp_path):
    with serving(write_scene(tmp_path, SLOW), time_limit=1) as server, open_tab(server) as tab:
        reply = tab.do("open", address="/scene/mine?at=170.Tick.1")
    assert reply["address"].endswith("at=170.Tick.1") and not reply["notice"]


def test_a_viewer_who_gives_up_stays_in_place_and_can_go_on(server):
    with open_tab(server, "/scene/commands?hierarchy=parent&time-step=7&at=1.Move.1") as tab:
        assert re.match(r"Running frame [\d,]+ of 999,999,999", until_far(tab, do="jump", frame=FAR))
        reply = give_up(tab)
        assert reply["error"] == "You stopped waiting for frame 999,999,999."
        assert reply["address"] == tab.opened["address"]
        tab.websocket.send(json.dumps({"say": "give-up"}))  # too late, so it gets no answer
        assert tab.do("jump", frame=5)["address"].endswith("at=5.start.0")


def test_one_who_has_no_view_yet_gets_the_furthest_frame(tmp_path):
    with serving(write_scene(tmp_path, SLOW)) as server, open_tab(server) as tab:
        until_far(tab, do="open", address=f"/scene/mine?inspect-entity=Tower&at={FAR}")
        reply = give_up(tab)
    frame = re.fullmatch(r"You stopped waiting .* This is frame (\d+).", reply["notice"])[1]
    assert reply["address"].endswith(f"inspect-entity=Tower&at={frame}.start.0")


@pytest.mark.parametrize(
    ("frame", "lands", "notice"),
    [
        (
            3,
            "5.start.0",
            "There is no frame 3. The program did not record it, and this is the next, frame 5.",
        ),
        (90, "6.", "This run ends in frame 6, before frame 90."),
    ],
)
def test_a_frame_that_a_trace_lacks_is_named(frame, lands, notice):
    address = f"/scene/colony_paused?at={frame}.Walk.1"
    with serving(trace("colony_paused")) as server, open_tab(server, address) as tab:
        assert f"at={lands}" in tab.opened["address"] and tab.opened["notice"] == notice


def test_the_strip_of_a_trace_that_begins_late_is_filled(tmp_path):
    path = write_flock(tmp_path / "late.trace", 3, 20, first_frame=380)
    with serving(path) as server, open_tab(server, "/scene/late") as tab:
        strip = panels_in(tab.opened)["strip"]
        assert 'min="379" max="399"' in strip and '<rect class="run" x="0%" width="100%"' in strip
        assert not tab.opened["notice"] and not tab.do("jump", frame=379)["notice"]
        assert tab.do("jump", frame=100)["notice"] == "There is no frame 100. This run begins with frame 380."
