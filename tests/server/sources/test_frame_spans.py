"""--frames is a count, from the first frame that there is or from --first-frame."""

import json
import struct

import pytest

from ecstep.adapters.flecs.trace.reader import TraceReader
from ecstep.analysis.findings import KINDS
from ecstep.server import cli
from ecstep.server.cli import check
from ecstep.server.sources import trace as trace_source
from support.server import write_scene
from support.traces import HEADER_SIZE, block, blocks_in, recorded, split_records, trace, write_flock

pytestmark = pytest.mark.slow

NAN_IN_FRAME_5 = """
def scene(world):
    Heat = world.component("Heat", degrees=float)
    world.spawn(1, Heat)

    @world.system("Heat")
    def Warm(it):
        heat = it[Heat]
        heat.degrees[0] = float("nan") if heat.degrees[0] == 4 else heat.degrees[0] + 1
"""
FIXED = "--set", "flecs_entities=false"


@pytest.fixture
def run(capsys):
    return lambda *arguments: (cli.run(list(map(str, arguments))), *capsys.readouterr())


@pytest.fixture(params=["trace", "recording"])
def late(request, tmp_path):
    """It holds frames 600 to 602, and a NaN appears in frame 601."""

    def renumbered(record):
        if record[0] != 8:
            return record
        return record[:5] + struct.pack("<I", 599 + record[5]) + record[9:]

    data, path = trace("double_roles").read_bytes(), tmp_path / "late.trace"
    bodies = [b"".join(map(renumbered, split_records(body))) for body in blocks_in(data)]
    path.write_bytes(data[:HEADER_SIZE] + b"".join(map(block, [*bodies, b""])))
    if request.param == "recording":
        recorded(path.with_suffix("")).save(path := tmp_path / "late.ecstep")
    return path


def frames_printed(run, *arguments):
    code, output, _ = run("trace", *arguments, "--format", "json")
    assert code == 0
    return sorted({step["frame"] for step in json.loads(output)})


def test_check_counts_from_the_first_frame_of_a_file(run, late):
    for options, code, summary in [
        (["--frames", 1], 0, "0 warnings and 0 notes in 1 frame."),
        (["--frames", 2], 1, "1 warning and 0 notes in 2 frames."),
        (["--first-frame", 601, "--frames", 1], 1, "1 warning and 0 notes in 1 frame."),
        (["--first-frame", 602], 0, "0 warnings and 0 notes in 1 frame."),
    ]:
        found, output, error = run("check", late, *options)
        assert (found, output.splitlines()[-1], error) == (code, summary, "")
    assert "holds only 3 frames from frame 600 on, and not 10." in run("check", late, "--frames", 10)[2]


def test_check_does_not_pass_for_frames_that_it_was_asked_about_and_did_not_see(run, late, tmp_path):
    def code(file, *options):
        found, output, error = run("check", file, "--ignore", "not-a-number", *options)
        assert "0 warnings" in output and ("The check is not complete" in error) == bool(found)
        return found

    assert [code(late), code(late, "--frames", 3), code(late, "--frames", 4)] == [0, 0, 2]
    assert code(late, "--first-frame", 602, "--frames", 2) == 2
    cut = tmp_path / f"cut{late.suffix}"
    cut.write_bytes(late.read_bytes()[:-40])
    # A trace may still grow, or its game has crashed. A recording that is cut has lost frames.
    assert code(cut) == (0 if late.suffix == ".trace" else 2)
    assert [code(cut, "--frames", 2), code(cut, "--frames", 3)] == [0, 2]


def test_check_does_not_pass_for_a_count_of_frames_that_has_a_gap(run):
    ignored = [option for kind in KINDS for option in ("--ignore", kind)]
    counts = [], ["--frames", 2], ["--frames", 3], ["--first-frame", 2]
    assert [run("check", trace("colony_paused"), *ignored, *count)[0] for count in counts] == [0, 0, 2, 0]


def test_trace_prints_those_frames_and_the_set_up_only_before_the_first(run, late):
    assert frames_printed(run, late, "--frames", 0) == [599]
    assert frames_printed(run, late, "--frames", 2) == [599, 600, 601]
    assert frames_printed(run, late, "--first-frame", 601, "--frames", 1) == [601]


def test_an_export_holds_those_frames(run, late, tmp_path):
    command = "export", late, "-o", tmp_path / "out.html", *(FIXED if late.suffix == ".trace" else ())
    assert "2 frames under 1 setting" in run(*command, "--frames", 2)[1]
    assert "1 frame under 1 setting" in run(*command, "--first-frame", 602)[1]
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "Frame 602" in page and "Frame 600" not in page and "Command queue" in page


@pytest.mark.parametrize("command", ["check", "trace", "export"])
def test_a_first_frame_that_the_file_lacks_is_an_error(run, late, tmp_path, command):
    output = ("-o", tmp_path / "out.html") if command == "export" else ()
    for first, nearest in (1, "next is frame 600"), (603, "last is frame 602"):
        code, printed, error = run(command, late, "--first-frame", first, *output)
        assert (code, printed) == (2, "") and f"does not hold frame {first}. The {nearest}." in error


def test_frames_that_were_not_recorded_do_not_count(run):
    paused = trace("colony_paused")
    assert frames_printed(run, paused, "--frames", 3) == [0, 1, 2, 5]
    assert "lacks 2 frames between frame 1 and frame 5" in run("check", paused, "--frames", 3)[2]
    assert run("check", paused, "--first-frame", 3)[0] == 2


def test_a_scene_runs_its_earlier_frames_and_leaves_them_out(run, tmp_path):
    scene = write_scene(tmp_path, NAN_IN_FRAME_5)
    assert frames_printed(run, scene, "--first-frame", 4) == [4, 5, 6]
    code, output, _ = run("check", scene, "--first-frame", 5, "--frames", 1)
    assert code == 1 and "not-a-number, frame 5" in output and output.endswith("in 1 frame.\n")
    options = "--first-frame", 5, "--frames", 2, "--set", "hierarchy=childof", "-o", tmp_path / "out.html"
    assert "2 frames under 2 settings" in run("export", scene, *options)[1]


def test_check_covers_a_trace_that_is_far_over_its_budget(run, tmp_path, monkeypatch):
    monkeypatch.setattr(check, "DEFAULT_BUDGET", 2 * 2**20)
    path = write_flock(tmp_path / "flock.trace", 5_000, 120)
    code, output, _ = run("check", path)
    assert code == 0 and output.endswith("in 120 frames.\n")
    code, output, _ = run("check", path, "--first-frame", 111)
    assert code == 0 and output.endswith("in 10 frames.\n")


def test_later_frames_of_a_trace_are_not_read(run, monkeypatch):
    read, next_frame = [], TraceReader.next_frame
    monkeypatch.setattr(trace_source, "_SECONDS_AT_START", -1)
    monkeypatch.setattr(TraceReader, "next_frame", lambda one: read.append(one.frame + 1) or next_frame(one))
    assert run("check", trace("colony"), "--frames", 2)[1].endswith("in 2 frames.\n")
    assert read == [1, 2]


def after_verifying(monkeypatch, change):
    verify = TraceReader.verify
    monkeypatch.setattr(TraceReader, "verify", lambda reader: (verify(reader), change())[0])


def test_check_gives_one_count_of_a_trace_that_grows_meanwhile(run, tmp_path, monkeypatch):
    data, path = trace("colony").read_bytes(), tmp_path / "game.trace"
    path.write_bytes(data[:HEADER_SIZE] + b"".join(map(block, blocks_in(data)[:2])))
    after_verifying(monkeypatch, lambda: path.write_bytes(data))
    _, output, error = run("check", path)
    assert "It ends after frame 2." in error and output.endswith("in 2 frames.\n")


def test_check_fails_if_the_game_is_run_again_meanwhile(run, tmp_path, monkeypatch):
    path = tmp_path / "game.trace"
    path.write_bytes(trace("annotated_sync").read_bytes())
    after_verifying(monkeypatch, lambda: path.write_bytes(trace("colony").read_bytes()))
    code, _, error = run("check", path)
    assert code == 2 and "game.trace was overwritten while it was being read." in error
