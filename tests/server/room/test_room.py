"""Following, exploring, and the limits on guests."""

import asyncio
import json
from contextlib import ExitStack

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from ecstep.server.room import guest, limits
from ecstep.server.room.broadcast import Broadcast
from ecstep.server.room.guest_scheduler import GuestScheduler
from ecstep.server.runner.runs import Runs
from support.server import lecture, open_tab, panels_in, write_scene

FOLLOW = json.dumps({"actions": [{"do": "follow"}]})
COUNTED = """
def scene(world, count: int = 3, huge: bool = False, endless: bool = False):
    with open(__file__ + ".runs", "a") as log:
        log.write("run\\n")
    Position = world.component("Position", x=float)
    world.spawn(2_000_000 if huge else count, Position)
    while endless:
        pass
"""


@pytest.fixture(scope="module")
def room():
    with lecture() as opened:
        yield opened


@pytest.fixture
def presenter(room):
    with open_tab(room.url, "/scene/commands", room.cookie) as tab:
        yield tab


@pytest.fixture
def student(room):
    with open_tab(room.url) as tab:
        yield tab


def test_a_follower_ends_with_the_presenters_panels_however_many_steps_it_misses(presenter, student):
    ours, theirs = panels_in(presenter.opened), panels_in(student.do("follow"))
    for missed in (1, 1, 7, 2, 20):
        for _ in range(missed):
            ours |= panels_in(last := presenter.do("step", unit="event", forward=True))
        reply = student.do("follow")
        theirs |= panels_in(reply)
        assert (reply["followed"], theirs) == (last["address"], ours)
        assert "title" not in panels_in(reply)


def test_a_stalled_follower_is_sent_one_view_and_no_more(presenter, student):
    student.do("follow")
    student.websocket.send(FOLLOW)
    for _ in range(30):
        last = presenter.do("step", unit="event", forward=True)
    student.reply()
    presenter.do("set", name="hierarchy", value="parent")
    assert student.do("follow")["followed"] == last["address"].replace("childof", "parent")


def test_a_follower_gets_as_many_views_as_it_has_asked_for_and_then_the_newest(presenter, student):
    student.websocket.send(json.dumps({"say": "send-views", "count": 3}))
    assert student.reply()["followed"] == presenter.opened["address"]
    for _ in range(2):
        address = presenter.do("step", unit="event", forward=True)["address"]
        assert student.reply()["followed"] == address
    for _ in range(3):
        address = presenter.do("step", unit="event", forward=True)["address"]
    assert student.do("follow")["followed"] == address
    student.websocket.send(json.dumps({"say": "send-views", "count": 1000}))
    assert "error" in student.reply()


def test_a_guest_cannot_drive_the_room(room, presenter, student):
    with open_tab(room.url, "/scene/factions", cookie=room.cookie[:-1]) as explorer:
        assert explorer.step() == "1.Render.0"
    assert student.do("follow")["followed"] == presenter.opened["address"]


def test_a_guest_who_leaves_or_rejoins_gets_every_panel(presenter, student):
    everything = set(panels_in(presenter.opened))
    for _ in range(2):
        assert set(panels_in(student.do("follow"))) == everything
        student.websocket.send(FOLLOW)  # still unanswered when the guest acts
        assert set(panels_in(student.do("open", address=presenter.opened["address"]))) == everything


def test_a_quiet_room_sends_a_heartbeat(presenter, student, monkeypatch):
    monkeypatch.setattr(guest, "HEARTBEAT_SECONDS", 0.01)
    student.do("follow")
    assert student.do("follow") == {"followed": presenter.opened["address"], "content": ""}


def test_a_whole_hall_shares_one_encoded_message():
    async def play():
        broadcast = Broadcast(GuestScheduler())
        waits = [asyncio.create_task(broadcast.newer_than(0)) for _ in range(100)]
        await asyncio.sleep(0)
        broadcast.publish("/scene/x", {"caption": "one"})
        await asyncio.gather(*waits)
        return broadcast.changes_since(0) is broadcast.changes_since(0)

    assert asyncio.run(play())


def test_guests_take_turns_and_wait_for_the_presenter():
    async def play():
        scheduler, order = GuestScheduler(), []

        async def work(name):
            await scheduler.turn()
            order.append(name)

        with scheduler.priority():
            tasks = [asyncio.create_task(work(name)) for name in range(10)]
            for _ in range(5):
                await asyncio.sleep(0)
            order.append("presenter")
        await asyncio.gather(*tasks)
        return order

    assert asyncio.run(play()) == ["presenter", *range(10)]


def test_the_presenter_sees_who_has_come(room, presenter, student):
    student.do("follow")
    with open_tab(room.url, "/scene/tables"):
        seen = httpx.get(f"{room.url}/fragments/attendance", headers={"Cookie": room.cookie}, trust_env=False)
    assert seen.json() == {"following": 1, "exploring": 1}


def test_viewers_of_one_setting_share_one_run(tmp_path):
    path, runs = write_scene(tmp_path, COUNTED), Runs()
    with lecture(path, runs=runs) as room, ExitStack() as tabs:

        def started_by(address, viewers, cookie=None):
            before = len(path.with_suffix(".py.runs").read_text()) if cookie is None else 0
            for _ in range(viewers):
                assert "content" in tabs.enter_context(open_tab(room.url, address, cookie)).opened
            return (len(path.with_suffix(".py.runs").read_text()) - before) // len("run\n")

        assert started_by("/scene/mine", 2, room.cookie) == 2  # the run, and its determinism check
        assert started_by("/scene/mine?at=5", 10) == 0
        assert started_by("/scene/mine?commands=immediate", 10) == 1
        assert len(runs._runs) == 1  # guests push out none of the presenter's


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("count=101", "For a guest, count goes up to 100."),
        ("huge=true", "too large to explore"),
        ("at=11", "Guests can explore frames up to 10"),
        ("edits=" + json.dumps([[1, "create", "A"]] * 6), "A guest's run may have 5 edits."),
    ],
)
def test_a_guest_cannot_cause_much_work(tmp_path, query, message):
    with lecture(write_scene(tmp_path, COUNTED)) as room, open_tab(room.url, f"/scene/mine?{query}") as tab:
        assert message in tab.opened["error"]
        assert "content" in tab.do("open", address="/scene/mine?count=100&at=10")


def test_a_guests_endless_scene_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FRAME_SECONDS", 0.5)
    with lecture(write_scene(tmp_path, COUNTED)) as room, open_tab(room.url, "/scene/mine?endless=1") as tab:
        assert "The scene stopped here" in tab.opened["content"]


def test_a_large_run_can_be_followed_but_not_explored(tmp_path):
    with lecture(write_scene(tmp_path, COUNTED)) as room, open_tab(room.url) as student:
        with open_tab(room.url, "/scene/mine?count=1000000", room.cookie) as presenter:
            followed = student.do("follow")["followed"]
            assert followed == presenter.opened["address"]
        assert student.do("open", address=followed) == {
            "error": "This run is too large to explore on the presenter's machine."
        }


def test_a_guest_reaches_the_far_frames_that_the_presenter_has_run_and_no_further(room, student):
    with open_tab(room.url, "/scene/tables?at=30", room.cookie):
        assert student.do("open", address="/scene/tables?at=29")["address"].endswith("at=29.start.0")
        assert student.step("frame") == "30.start.0"
        assert "frames up to 10" in student.do("step", unit="frame", forward=True)["error"]
        student.do("break", on="event", name="stale row")
        assert "No breakpoint is hit" in student.do("continue", forward=True)["notice"]


def test_too_many_new_runs_at_once_are_refused(room, student, monkeypatch):
    monkeypatch.setattr(limits, "MOST_WAITING_RUNS", 0)
    assert "busy with other guests" in student.do("open", address="/scene/presence?percent=3")["error"]


def test_a_long_message_is_refused_and_the_guest_stays(student):
    assert "may have 16,384 characters" in student.do("open", address="/scene/" + "x" * 20_000)["error"]
    assert "content" in student.do("open", address="/scene/commands")


def test_a_flood_is_told_why_and_closed(presenter, student, monkeypatch):
    monkeypatch.setattr(limits, "ACTIONS_A_SECOND", 0)
    for _ in range(limits.BURST + 1):
        student.websocket.send(FOLLOW)
    while "farewell" not in (reply := student.reply()):
        pass
    assert "actions a second" in reply["farewell"]
    with pytest.raises(ConnectionClosed) as closed:
        student.reply()
    assert closed.value.rcvd.code == 1008
    assert presenter.step() == "1.Move.0"


def test_a_full_room_turns_away_guests_but_not_the_presenter(monkeypatch):
    monkeypatch.setattr(limits, "MOST_GUESTS", 1)
    with lecture() as room, open_tab(room.url, "/scene/nothing"), open_tab(room.url) as late:
        assert "The room is full" in late.reply()["farewell"]
        with open_tab(room.url, "/scene/commands", room.cookie) as presenter:
            assert "content" in presenter.opened
