"""A Bevy trace in the commands and behind the page's socket."""

import json
import re

import pytest

from ecstep.adapters.traces.reader import Reader
from ecstep.recording import index_cache
from ecstep.server import cli
from ecstep.server.sources.bevy_trace import BevyTrace
from ecstep.server.sources.kinds import scene_in
from ecstep.server.teaching.library import Library
from support.bevy import TRACES
from support.bevy_files import walking, write
from support.server import open_tab, panels_in, serving, text_of
from support.traces import open_head, write_flock

OF_FLECS = re.compile(r"flecs|ecstep\.h\b|its world", re.IGNORECASE)


@pytest.fixture
def said(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "game.trace", walking())
    write(tmp_path / "fast.trace", walking(speed=2))

    def run(command, code=0):
        assert cli.run(command.split()) == code
        text = "".join(capsys.readouterr())
        assert not OF_FLECS.search(text.replace(str(tmp_path), ""))
        return text

    return run


def test_it_is_known_by_its_first_bytes_whatever_its_name(tmp_path):
    assert isinstance(scene_in(write(tmp_path / "world.json", walking()), "game"), BevyTrace)


def test_a_course_takes_the_traces_of_both_engines_and_no_other(tmp_path):
    write(tmp_path / "bevy.trace", walking())
    write_flock(tmp_path / "flecs.trace", 2, 1)
    (tmp_path / "other.trace").write_text("of another tool")
    assert [scene.engine for scene in Library(tmp_path).course.scenes] == ["Bevy", "flecs"]


@pytest.mark.parametrize(
    ("command", "code", "words"),
    [
        ("trace game.trace", 0, "Spot.x goes from 2 to 3.  (src/main.rs:4)"),
        ("check game.trace", 0, "in 3 frames."),
        ("check .", 0, "fast.trace"),
        ("explain game.trace #20 Spot.x", 0, "walk (src/main.rs:4)"),
        ("explain game.trace Ball Spot.x", 0, "#21's Spot.x is 9"),
        ("explain game.trace Spot", 2, "2 entities have Spot: #20 and #21."),
        ("diff game.trace fast.trace", 1, "Spot.x"),
        ("inspect game.trace", 2, "is a trace of a Bevy game"),
        ("trace game.trace --set speed=2", 2, "no setting called “speed”. It has none."),
        ("trace game.trace --set hierarchy=parent", 2, "cannot be run under other settings"),
        pytest.param("export game.trace -o game.html", 0, "3 frames", marks=pytest.mark.slow),
    ],
)
def test_each_command_takes_it(said, command, code, words):
    assert words in said(command, code)


def test_only_text_leaves_out_the_steps_of_bevys_own_systems(said):
    command = f"trace {TRACES / 'camera.trace'} --frames 1"
    folded, whole = said(command), said(f"{command} --show-engine").splitlines()
    *lines, note = folded.splitlines()
    assert "move_player starts" in folded and "sync_simple_transforms" not in folded
    assert set(lines) < set(whole) and f"leaves out {len(whole) - len(lines)} steps" in note
    assert len(json.loads(said(f"{command} --format json"))) == len(whole)


@pytest.mark.parametrize(
    ("note", "words"),
    [
        (0, "or it crashed without a panic"),
        (4, "exited, without dropping its App"),
        (5, "has reached the limit of 8 GB"),
        (6, "the disk was full"),
        (7, "bevy_ecstep gave up"),
    ],
)
def test_each_ending_is_told_in_bevys_words(said, tmp_path, note, words):
    write(tmp_path / "game.trace", walking(), open_head(note))
    assert words in said("trace game.trace")


def test_the_index_gives_the_same_without_reading_again(said, monkeypatch):
    monkeypatch.setattr(index_cache, "LEAST_BYTES", 0)
    first = said("trace game.trace")
    monkeypatch.delattr(Reader, "next_frame")
    assert said("trace game.trace") == first


@pytest.mark.slow
def test_the_page_says_how_it_was_recorded_and_offers_no_report(tmp_path):
    with (
        serving(write(tmp_path / "game.trace", walking())) as url,
        open_tab(url, "/scene/game") as tab,
    ):
        page = text_of("".join(panels_in(tab.opened).values()))
    assert "It ran on Bevy 0.19.1." in page and "The systems ran on one thread" in page
    assert "Report" not in page and not OF_FLECS.search(page)
