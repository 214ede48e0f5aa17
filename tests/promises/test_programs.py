"""What a program can rely on: names, arguments, flags and JSON keys."""

import json
import runpy
from pathlib import Path

import pytest

import ecstep as package
from ecstep import stores
from support.server import ecstep

PROGRAM = Path(__file__).parent / "public_names.py"


@pytest.mark.parametrize(
    "part", ["entities", "selections", "systems", "stores", "observers", "prefabs", "exercises"]
)
def test_a_program_for_the_first_release_still_runs(part):
    runpy.run_path(str(PROGRAM))[part]()


def test_it_can_still_record_and_diagnose(tmp_path):
    runpy.run_path(str(PROGRAM))["recordings"](tmp_path)


def test_the_program_uses_every_public_name():
    text = PROGRAM.read_text(encoding="utf-8")
    assert [name for name in (*package.__all__, *stores.__all__) if name not in text] == []


@pytest.mark.slow
def test_trace_keeps_its_flags_and_keys():
    flags = "--frames", 1, "--set", "ships=1", "--set", "side=b", "--time-limit", 30, "--format", "json"
    steps = json.loads(ecstep("trace", PROGRAM, *flags).stdout)
    assert steps[-1].keys() >= {"step", "frame", "system", "kind", "text", "source"}
    assert [step["kind"] for step in steps if step["system"] == "Launch"] == [
        "SystemStarted",
        "CallbackStarted",
        "RowReached",
        "Enqueued",
    ]


@pytest.mark.slow
def test_check_keeps_its_flags_keys_and_exit_codes():
    found = ecstep("check", PROGRAM, "--format", "json")
    (finding,) = json.loads(found.stdout)
    assert finding.keys() >= {"kind", "severity", "step", "frame", "count", "message"}
    assert (found.returncode, ecstep("check", PROGRAM, "--ignore", "stale-read").returncode) == (1, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ((), "--port --no-browser --time-limit --share --host --proxy --version"),
        (("export",), "-o --output --frames --set --time-limit"),
        (("inspect",), "--query --set --format"),
        (("lab",), "--creatures --format"),
    ],
)
def test_the_other_commands_keep_their_flags(command, flags):
    offered = ecstep(*command, "--help").stdout.replace("[", " ").replace("]", " ").replace(",", " ").split()
    assert set(flags.split()) <= set(offered)
