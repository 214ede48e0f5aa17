"""`ecstep run` starts a game, shows it live, and pauses it. A stand-in takes the place of a flecs game."""

import re
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from ecstep.adapters.flecs.trace.reader import TraceReader
from ecstep.server import cli
from support import stand_in_game
from support.server import cookie_for, open_tab, panels_in, text_of, wait_until
from support.traces import write_flock

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in needs flock")
FRAMES = 100


@contextmanager
def running(folder, *options, launcher=(), ending="close"):
    """The game is paused after its first frame."""
    game = [sys.executable, stand_in_game.__file__, write_flock(folder / "source", 2, FRAMES), ending]
    command = [sys.executable, "-m", "ecstep.server", "run", "--no-browser", "--port", "0", "--paused"]
    log = folder / "log"
    with log.open("a") as output:
        ecstep = subprocess.Popen(
            [*command, *options, "--", *launcher, *game], cwd=folder, stdout=output, stderr=output
        )
    try:
        wait_until(lambda: "ecstep is at" in log.read_text() or ecstep.poll() is not None)
        link = re.search(r"ecstep is at (\S+)", log.read_text())[1]
        yield SimpleNamespace(
            ecstep=ecstep,
            link=link,
            url=re.match(r"http://[^/]+", link)[0],
            said=log.read_text,
            frames_run=lambda: len(re.findall(r"^frame \d+$", log.read_text(), re.MULTILINE)),
        )
    finally:
        ecstep.terminate()
        ecstep.wait()


def until(tab, words, reply=None):
    """Return the first reply whose bar says this."""
    while words not in text_of(panels_in({"content": "", **(reply or {})}).get("live", "")):
        reply = tab.reply()
    return reply


def order(tab, name, words):
    return until(tab, words, tab.do("game", order=name))


@pytest.mark.slow
def test_the_page_steps_the_game_and_a_breakpoint_pauses_it_in_the_frame_of_the_hit(tmp_path):
    (tmp_path / "game.trace").write_text("an earlier trace")
    launcher = ["sh", "-c", 'sleep 0.3; cd /; "$@"; exit $?', "build"]  # the game is a child of the child
    with running(tmp_path, launcher=launcher) as game, open_tab(game.url, "/scene/game-2") as tab:
        until(tab, "sh is paused after frame 1", tab.opened)
        assert "at=2." in order(tab, "step", "paused after frame 2")["address"]
        assert game.frames_run() == 2
        tab.do("break", on="value", name="Position.x > 40.5")
        hit = order(tab, "resume", "paused after frame 40")
        assert "A breakpoint was hit in frame 40." in hit["content"] and "at=40.Move" in hit["address"]
        assert game.frames_run() == 40
        order(tab, "resume", "paused after frame 41")  # the other entity
        tab.do("break", on="value", name="Position.x > 40.5", remove=True)
        assert f"at={FRAMES}." in order(tab, "resume", "sh exited with code 0")["address"]
        wait_until(lambda: "`ecstep game-2.trace` opens the trace again" in game.said())
    assert (tmp_path / "game.trace").read_text() == "an earlier trace"
    assert len(TraceReader(tmp_path / "game-2.trace").verify()) == FRAMES


@pytest.mark.slow
def test_a_guest_cannot_resume_the_game_and_a_killed_ecstep_does(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with running(tmp_path, "--share", "--host", "127.0.0.1") as game:
        with open_tab(game.url, "/scene/game") as guest:
            assert "Only the presenter" in guest.do("game", order="resume")["error"]
        with open_tab(game.url, "/scene/game", cookie_for(game.link)) as tab:
            until(tab, "paused after frame 1", tab.opened)
            order(tab, "step", "paused after frame 2")
        assert game.frames_run() == 2
        game.ecstep.kill()
        wait_until(lambda: game.frames_run() == FRAMES)


@pytest.mark.slow
def test_the_page_follows_the_game_to_its_crash(tmp_path):
    with running(tmp_path, ending="crash") as game, open_tab(game.url, "/scene/game") as tab:
        reply = order(tab, "resume", "was ended by SIGKILL")
        assert f"at={FRAMES}.after" in reply["address"]
        assert f"crashed after frame {FRAMES}" in tab.do("step", unit="event", forward=False)["content"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "name the game after two dashes"),
        (["--", "./nothing"], "there is no program ./nothing."),
        (["--", "notes"], "For the one in this folder, write ./notes"),
        (["--", "./notes"], "cannot start ./notes: Permission denied."),
        (["-o", "no/folder.trace", "--", "true"], "cannot write the trace no/folder.trace."),
        (["--", "sh", "-c", "exit 3"], "sh exited with code 3, and has recorded nothing."),
        (["-o", "notes", "--", "false"], "false exited with code 1, and has recorded nothing."),
        pytest.param(["--", "true"], "must call ecstep_record(world)", marks=pytest.mark.slow),
    ],
)
def test_a_game_that_gives_no_frame_is_explained(arguments, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_flock(tmp_path / "notes", 2, 1)  # from an earlier run, so it must not be shown
    assert cli.run(["run", *arguments]) == 2
    assert words in capsys.readouterr().err
