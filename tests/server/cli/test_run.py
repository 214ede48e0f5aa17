"""`ecstep run` starts a game, shows it live, and pauses it. A stand-in takes the place of a flecs game."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest

from ecstep.adapters.flecs.trace.reader import TraceReader
from ecstep.server import cli
from support import stand_in_game
from support.server import cookie_for, decoded, open_tab, panels_in, text_of, wait_until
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


def next_of(tab):
    """A panel that has changed may also come with a report of progress."""
    return decoded(tab.websocket.recv(timeout=60))


def bar_in(reply):
    return text_of(panels_in({"content": "", **reply}).get("live", ""))


def until(tab, words, reply):
    """Return the first reply whose bar says this."""
    while words not in bar_in(reply):
        reply = next_of(tab)
    return reply


def until_at(tab, place, reply):
    """The page may move a moment after the bar has changed."""
    while f"at={place}" not in reply.get("address", ""):
        reply = next_of(tab)


def order(tab, name, words):
    tab.websocket.send(json.dumps({"actions": [{"do": "game", "order": name}]}))
    is_answered, found = False, None
    while not (is_answered and found):
        reply = next_of(tab)
        is_answered = is_answered or not ("progress" in reply or "unasked" in reply)
        if words in bar_in(reply):
            found = reply
        if found:
            found["address"] = reply.get("address", found["address"])
    return found


@pytest.mark.slow
def test_the_page_steps_the_game_and_a_breakpoint_pauses_it_in_the_frame_of_the_hit(tmp_path):
    (tmp_path / "game.trace").write_text("an earlier trace")
    launcher = ["sh", "-c", 'sleep 0.3; cd /; "$@"; exit $?', "build"]  # the game is a child of the child
    with running(tmp_path, launcher=launcher) as game, open_tab(game.url, "/scene/game-2") as tab:
        until(tab, "sh is paused after frame 1", tab.opened)
        until_at(tab, "2.", order(tab, "step", "paused after frame 2"))
        assert game.frames_run() == 2
        tab.do("break", on="value", name="Position.x > 40.5")
        hit = order(tab, "resume", "paused after frame 40")
        assert "A breakpoint was hit in frame 40." in hit["content"]
        until_at(tab, "40.Move.2", hit)
        assert game.frames_run() == 40
        order(tab, "resume", "paused after frame 41")  # the other entity
        tab.do("break", on="value", name="Position.x > 40.5", remove=True)
        until_at(tab, f"{FRAMES}.", order(tab, "resume", "sh exited with code 0"))
        wait_until(lambda: "`ecstep game-2.trace` opens it again" in game.said())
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
        until_at(tab, f"{FRAMES}.after", order(tab, "resume", "was ended by SIGKILL"))
        assert f"crashed after frame {FRAMES}" in httpx.get(f"{game.url}/scene/game", trust_env=False).text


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


@pytest.mark.slow
def test_beside_a_cargo_toml_the_advice_is_for_bevy_alone(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Cargo.toml").touch()
    assert cli.run(["run", "--", "true"]) == 2
    assert "must add EcstepPlugin" in (said := capsys.readouterr().err) and "flecs" not in said
