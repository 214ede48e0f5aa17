import json

import pytest

from support.command import ecstep_process
from support.folders import ROOT
from support.server import ecstep, write_scene

pytestmark = pytest.mark.slow

TURRETS = ROOT / "docs" / "turrets.py"
SAVED = ROOT / "tests" / "promises" / "format-1" / "version-1.ecstep"


def test_trace_prints_three_frames_with_their_lines():
    result = ecstep_process("trace", "commands")
    assert result.returncode == 0
    assert "Ship moves to [Position, Velocity, Moving]" in result.stdout
    assert "(commands.py:" in result.stdout
    assert result.stdout.splitlines()[-1].endswith("Frame 3 is over, and the command queue is empty.")


def test_trace_as_json_under_other_settings():
    options = ["--frames", "1", "--set", "commands=immediate", "--set", "annotate=true", "--format", "json"]
    steps = json.loads(ecstep("trace", "sync-points", *options).stdout)
    assert [step["step"] for step in steps] == list(range(len(steps)))
    assert (steps[-1]["frame"], "Enqueued" in {step["kind"] for step in steps}) == (1, False)


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        (["commands"], 0, "0 warnings and 0 notes in 3 frames"),
        (["commands", "--set", "commands=immediate"], 1, "warning: iterated-table-changed, frame 1"),
        (["sync-points", "--ignore", "stale-read"], 0, "0 warnings"),
        (["sync-points", "--set", "comet=false"], 0, "note: sync-surprise"),
        ([SAVED, "--format", "json"], 1, '"kind": "command-lost"'),
        (["nope"], 2, "there is no file nope, and the lessons are basics"),
        (["commands", "--set", "annotate=true"], 2, "no setting called “annotate”"),
        (["commands", "--set", "dont_fragment=Nope"], 2, "declares no “Nope”"),
        (["commands", "--set", "immediate"], 2, "expected name=value"),
        (["commands", "--frames", "-1"], 2, "whole number of frames"),
        (["commands", "--ignore", "typos"], 2, "invalid choice"),
        ([ROOT / "README.md"], 2, "is not an ecstep recording"),
        ([SAVED, "--set", "commands=immediate"], 2, "cannot be run under other settings"),
    ],
)
def test_check_exits_with_what_it_found(arguments, code, text):
    result = ecstep("check", *arguments)
    assert result.returncode == code
    assert text in (result.stderr if code == 2 else result.stdout)
    assert "Traceback" not in result.stderr


def test_a_process_of_its_own_says_what_the_command_says_in_this_one(tmp_path):
    scene = write_scene(tmp_path, "def scene(world):\n    print('Möwe'); world.entity('Möwe')\n    1 / 0")
    for arguments in (["trace", scene], ["check", TURRETS], ["check", "--frames"]):
        here, alone = ecstep(*arguments), ecstep_process(*arguments)
        assert (here.returncode, here.stdout, here.stderr) == (alone.returncode, alone.stdout, alone.stderr)


def test_an_endless_loop_is_stopped_at_the_time_limit_and_the_steps_before_it_are_printed(tmp_path):
    scene = write_scene(
        tmp_path, "def scene(world):\n    print('hello'); world.entity('Ship')\n    while True: id(1)\n"
    )
    result = ecstep("trace", scene, "--time-limit", "0.5")
    assert (result.returncode, "Ship is created" in result.stdout) == (2, True)
    assert result.stderr.startswith("hello\necstep: mine.py:3: The scene ran for 0.5 s")


@pytest.mark.parametrize(("seed", "code"), [("", 2), ("1", 0)])
def test_unseeded_random_numbers_are_reported(tmp_path, seed, code):
    source = f"""
        import random
        def scene(world):
            Luck, rng = world.component("Luck", v=float), random.Random({seed})
            ship = [world.entity(name) for name in {{"a", "b", "c", "d"}}][0].add(Luck)
            world.progress()
            world.system("Luck", name="Roll")(lambda it: ship.set(Luck, v=rng.random()))
    """
    result = ecstep("check", write_scene(tmp_path, source))
    assert result.returncode == code
    assert ("different events when it is run again, first in frame 2" in result.stderr) == bool(code)
    assert ("(mine.py:6)" in result.stderr) == bool(code)


def test_the_tutorial_goes_from_symptom_to_cure(tmp_path):
    before = ecstep("check", TURRETS)
    tutorial = " ".join((ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8").split())
    assert before.returncode == 1
    assert " ".join(before.stdout.split()) in tutorial
    source = TURRETS.read_text(encoding="utf-8").replace('"[in] Health"', '"[in] Health, [out] Damage()"', 1)
    cured = write_scene(tmp_path, source)
    assert ecstep("check", cured).stdout == "0 warnings and 0 notes in 3 frames.\n"
    deaths = [
        step["frame"]
        for step in json.loads(ecstep("trace", cured, "--format", "json").stdout)
        if step["kind"] == "EntityDeleted"
    ]
    assert deaths == [3, 3]
