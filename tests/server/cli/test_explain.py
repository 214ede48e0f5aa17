"""`ecstep explain`, for a scene, a recording and a trace."""

import json

import pytest

from ecstep import World, record
from ecstep.server.cli import run
from ecstep.server.teaching.lessons import commands
from support.traces import trace


@pytest.fixture
def saved(tmp_path):
    recording = record(world := World())
    commands.scene(world)
    for _ in range(4):
        world.progress()
    recording.save(path := tmp_path / "run.ecstep")
    return str(path)


@pytest.mark.slow
def test_a_scene_is_explained_at_the_end_of_the_frame(capsys):
    assert run(["explain", "commands", "Ship", "Position.x", "--frame", "5", "--format", "json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["cures"] == []
    assert answer["text"].startswith("Ship's Position.x is 5 at the end of frame 5.\n  Move (commands.py:")


@pytest.mark.parametrize(
    ("arguments", "first_line"),
    [
        (["Position.x"], "Ship's Position.x is 4 at the end of frame 4."),
        (["Moving", "--frame", "0"], "Ship lacks Moving at the end of the set-up."),
        (["--frame", "2"], "Ship is alive at the end of frame 2."),
    ],
)
def test_a_recording_is_explained(saved, capsys, arguments, first_line):
    assert run(["explain", saved, "Ship", *arguments]) == 0
    assert capsys.readouterr().out.splitlines()[0] == first_line


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["Shp", "Moving"], "No entity is called “Shp”"),
        (["Ship", "Position.z"], "Position has no field “z”"),
        (["Ship", "Moving", "--frame", "9"], "does not hold frame 9"),
    ],
)
def test_what_is_not_there_is_named(saved, capsys, arguments, problem):
    assert run(["explain", saved, *arguments]) == 2
    assert problem in capsys.readouterr().err


@pytest.mark.slow
def test_a_trace_says_what_may_have_been_read(capsys):
    assert run(["explain", str(trace("missing_sync")), "South", "Ammo.rounds"]) == 0
    assert "Fire may have read South's Target.distance" in capsys.readouterr().out
