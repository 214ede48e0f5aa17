"""A real Bevy program is recorded in part, or comes to a bad end."""

import os
import subprocess
import sys

import pytest

from ecstep import events as ev
from ecstep.adapters.bevy.reader import BevyReader
from ecstep.server.sources.game import Game
from support import bevy
from support.bevy_files import read_trace
from support.server import wait_until
from support.traces import frame_ends, read_all, steps_of

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not bevy.CARGO, reason=bevy.WITHOUT_CARGO)]
on_unix = pytest.mark.skipif(sys.platform == "win32", reason="it needs a shell or signals")


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "game.trace"


def counts(recording):
    """The program's counter goes up by one in each frame."""
    names = recording.catalog.names
    writes = [one for _, one in steps_of(recording, ev.CellWritten)]
    return [one.new for one in writes if names.get(one.entity) == "Counter"]


def last_words(recording):
    return recording.event(len(recording) - 1).message


@pytest.mark.parametrize(
    ("settings", "frames"),
    [
        ({"FIRST": 4, "FRAMES": 2}, [4, 5]),
        ({"LAST": 3}, [8, 9, 10]),
        ({"LAST": 1}, [10]),
        ({"LAST": 5}, [6, 7, 8, 9, 10]),
        ({"FIRST": 2, "FRAMES": 7, "LAST": 2}, [7, 8]),
    ],
)
def test_the_settings_choose_the_frames(trace, settings, frames):
    assert bevy.run("endings", 10, trace=trace, **settings).stderr == ""
    recording = read_trace(trace)
    assert (list(frame_ends(recording)), counts(recording), recording.warning) == (frames, frames, "")


@pytest.mark.parametrize("settings", [{}, {"LAST": 2}], ids=["plain", "ring"])
@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("panic", "in frame 5: the count has reached 5"),
        ("command", "in frame 5: a command has failed"),
        ("exit", "The program called process::exit in frame 5, while fail was running."),
        ("abort", "The program ended in frame 5, where fail was the last system to start."),
    ],
)
def test_the_frame_of_a_bad_end_is_shown_up_to_there(trace, how, words, settings):
    recorded = bevy.run("endings", 5, how, trace=trace, **settings)
    assert recorded.returncode == bevy.run("endings", 5, how).returncode != 0
    recording = read_trace(trace)
    assert counts(recording)[-2:] == [4, 5] and words in last_words(recording)


def test_a_panic_after_the_recorded_frames_is_not_put_in_them(trace):
    bevy.run("endings", 5, "panic", trace=trace, FRAMES=2)
    assert "some time after frame 2, when it was no longer being recorded" in last_words(read_trace(trace))


def test_a_bad_setting_is_named_and_leaves_the_game_and_the_last_trace_alone(trace):
    trace.write_text("an earlier trace")
    result = bevy.run("camera", 3, trace=trace, LAST="ten")
    assert 'ECSTEP_LAST must be a whole number from 1 up, not "ten"' in result.stderr
    assert (result.stdout, trace.read_text()) == (bevy.run("camera", 3).stdout, "an earlier trace")


@on_unix
def test_the_game_goes_on_when_its_trace_can_grow_no_more(trace):
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 64; exec "$@"', "sh", bevy.program(), "endings", "500"]
    result = subprocess.run(limited, env=os.environ | {"ECSTEP_TRACE": trace}, capture_output=True, text=True)
    assert result.returncode == 0 and result.stderr.count("goes on without recording") == 1
    recording = read_trace(trace)
    assert 1 < len(counts(recording)) < 500 and "is incomplete" in recording.warning


@on_unix
def test_the_control_file_steps_the_game_and_a_kill_loses_no_frame(trace):
    control = Game("programs", starts_paused=True)
    settings = {"ECSTEP_TRACE": trace, "ECSTEP_CONTROL": control.control_path}

    def frames_once_paused():
        reader = BevyReader(trace)
        return list(frame_ends(read_all(reader))) if reader.verify() and reader.ending.how == "paused" else []

    with subprocess.Popen([bevy.program(), "endings", "100"], env=os.environ | settings) as game:
        try:
            wait_until(lambda: trace.exists() and trace.read_bytes()[-12:-7] == b"OPEN\2")
            assert frames_once_paused() == [1]
            control.run_until(3)
            wait_until(lambda: frames_once_paused() == [1, 2, 3])
        finally:
            game.kill()
            game.wait()
            control.release()
    recording = read_trace(trace)
    assert counts(recording) == [1, 2, 3] and "It was killed" in recording.warning
