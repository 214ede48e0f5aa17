"""Votes outlast ecstep, in files that only their owner can read."""

import asyncio
import csv
import os
import re
import signal
import stat
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from ecstep import Stop
from ecstep.server.room.archive import RESUME_SECONDS, VoteArchive
from ecstep.server.sources.tour_steps import steps_of_tour
from support.quiz import QUIZ, vote
from support.server import cookie_for, lecture, open_tab, write_scene

pytestmark = pytest.mark.slow

QUESTION = "/scene/mine?tour-stop=2-ask"
ANN = f"ecstep-voter={'a' * 32}"
TOUR = steps_of_tour([Stop("Yes.", ask="Really?", choices=["Yes", "No"])])


def votes_in(data):
    return [int(row["votes"]) for row in csv.DictReader(data.decode("utf-8-sig").splitlines())]


def with_a_vote(archive):
    polls = archive.room.polls
    polls.show("quiz", TOUR, TOUR[0])
    polls.vote(polls.current.id, "ann", 1)
    return archive


@pytest.mark.skipif(sys.platform != "linux", reason="expects signals, modes and XDG_DATA_HOME")
def test_a_round_goes_on_after_a_crash_and_after_ctrl_c(tmp_path, get):
    path = write_scene(tmp_path, QUIZ)

    @contextmanager
    def started(until):
        options = "--share", "--host", "127.0.0.1", "--port", "0", "--no-browser"
        command = [sys.executable, "-m", "ecstep.server", path, *options]
        environment = {**os.environ, "XDG_DATA_HOME": str(tmp_path / "data")}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
            try:
                link = re.search(r"http\S+", process.stdout.readline())[0]
                yield (room := SimpleNamespace(url=link.partition("/presenter")[0], cookie=cookie_for(link)))
            finally:
                process.send_signal(until)
            room.said = process.communicate(timeout=60)[0]

    with (
        started(until=signal.SIGKILL) as room,
        open_tab(room.url, QUESTION, room.cookie) as presenter,
        open_tab(room.url, cookie=ANN) as ann,
    ):
        vote(ann, poll := presenter.opened["poll"], 2)
    with started(until=signal.SIGINT) as room, open_tab(room.url, cookie=ANN) as ann:
        assert votes_in(get(f"{room.url}/votes.csv", headers={"Cookie": room.cookie}).content) == [0, 0, 1]
        assert "error" not in vote(ann, poll, 1)
    (totals,) = (folder := tmp_path / "data/ecstep/votes").glob("*.csv")
    assert (votes_in(totals.read_bytes()), f"kept in {totals}" in room.said) == ([0, 1, 0], True)
    modes = {one.suffix: stat.S_IMODE(one.stat().st_mode) for one in folder.iterdir()}
    assert modes.pop("", 0o600) == 0o600  # the crash may have cut a write short
    assert (stat.S_IMODE(folder.stat().st_mode), modes) == (0o700, {".csv": 0o600, ".room": 0o600})
    assert b"a" * 32 not in totals.with_suffix(".room").read_bytes()


@pytest.mark.parametrize("what", ["long ago", "other files", "still running", "damaged"])
def test_another_lecture_starts_afresh_and_leaves_the_earlier_totals(tmp_path, what):
    async def give_lecture():
        await (first.store() if what == "still running" else first.close())

    first = with_a_vote(VoteArchive(tmp_path, []))
    asyncio.run(give_lecture())
    state = first.path.with_suffix(".room")
    if what == "long ago":
        os.utime(state, (0, time.time() - RESUME_SECONDS - 1))
    elif what == "damaged":
        state.write_bytes(state.read_bytes()[:40])
    second = VoteArchive(tmp_path, [tmp_path / "week2"] if what == "other files" else [])
    assert (list(second.room.polls), list(second.earlier())) == ([], [first.path.name])
    assert (votes_in(first.path.read_bytes()), state.exists()) == ([0, 1], what != "long ago")


def test_only_the_presenter_gets_the_votes_of_earlier_lectures(tmp_path, get):
    asyncio.run(with_a_vote(VoteArchive(tmp_path, [tmp_path / "week1"])).close())
    with lecture(archive=VoteArchive(tmp_path, [])) as room:
        presenter = {"Cookie": room.cookie}
        invitation = get(f"{room.url}/fragments/invitation", headers=presenter).text
        link = room.url + re.search('href="(/votes/[^"]+)"', invitation)[1]
        assert votes_in(get(link, headers=presenter).content) == [0, 1]
        assert get(link).status_code == 403
        assert get(link.replace(".csv", ".room"), headers=presenter).status_code == 404


def test_votes_that_cannot_be_stored_still_count_and_the_presenter_is_told(tmp_path, get, capsys):
    path = write_scene(tmp_path, QUIZ)
    with (
        lecture(path, archive=VoteArchive(path / "votes", [])) as room,
        open_tab(room.url, QUESTION, room.cookie) as presenter,
        open_tab(room.url) as ann,
    ):
        assert "error" not in vote(ann, presenter.opened["poll"], 0)
        assert votes_in(get(f"{room.url}/votes.csv", headers={"Cookie": room.cookie}).content) == [1, 0, 0]
        assert "cannot keep" in get(f"{room.url}/fragments/invitation", headers={"Cookie": room.cookie}).text
    assert capsys.readouterr().err.count("cannot keep the votes") == 1
