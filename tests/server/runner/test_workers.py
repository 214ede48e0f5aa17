"""Workers that are killed, or grow without end, and the memory of `check` and `trace`."""

import json
import re
import subprocess
import sys

import psutil
import pytest

from ecstep.server import cli
from ecstep.server.cli import check, trace
from ecstep.server.runner import live_run, runs
from support.server import ecstep, lecture, open_tab, serving, wait_until, write_scene

pytestmark = pytest.mark.slow

MB = 2**20
CROWD = """
    import numpy as np
    def scene(world):
        Position = world.component("Position", x=float)
        crowd = world.spawn({count}, Position)
        @world.system("Position")
        def Move(it):
            it[Position].x += np.arange(len(it))
        while {loops}:
            crowd.set(Position, x=np.random.default_rng(1).random({count}))
"""


@pytest.fixture
def run_here(capsys):
    def run(*arguments):
        return cli.run(list(map(str, arguments))), *capsys.readouterr()

    return run


@pytest.mark.parametrize("scene", ["commands", "mine"])
@pytest.mark.parametrize("is_guest", [False, True])
def test_restart_runs_a_scene_again_after_its_worker_was_killed(tmp_path, scene, is_guest):
    path, provider = write_scene(tmp_path, "def scene(world):\n    world.entity('Ship')\n"), runs.Runs()
    with lecture(path, runs=provider) as room, open_tab(room.url, f"/scene/{scene}?at=2", room.cookie) as tab:
        wait_until(lambda: all(worker._process.pid for worker in provider._workers))
        for worker in provider._workers:
            psutil.Process(worker._process.pid).kill()
        wait_until(lambda: not any(worker.is_running for worker in provider._workers))
        assert "Restart runs the scene again" in tab.do("step", unit="frame", forward=True)["content"]
        with open_tab(room.url) as guest:
            viewer = guest if is_guest else tab
            again = guest.do("open", address=f"/scene/{scene}") if is_guest else tab.do("restart")
            assert "scene stop" not in again["content"]
            assert [viewer.step("frame") for _ in range(4)][-1] == "5.start.0"


@pytest.mark.parametrize(
    "loop",
    [
        "while True:\n        try: time.sleep(1)\n        except: pass",
        "while True:\n        try: world.entity().delete()\n        except BaseException: continue",
    ],
    ids=["sleeping", "busy"],
)
def test_an_endless_loop_that_catches_everything_names_its_line(tmp_path, run_here, loop):
    scene = write_scene(tmp_path, f"import time\ndef scene(world):\n    {loop}\n")
    code, _, error = run_here("check", scene, "--time-limit", 0.3)
    assert code == 2
    assert re.match(r"ecstep: mine.py:[34]: The scene ran for 0.3 s", error)


def test_an_endless_loop_of_large_steps_names_its_line_and_delivers_its_steps(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "MOST_FRAME_BYTES", 20 * MB)
    scene = write_scene(tmp_path, CROWD.format(count=100_000, loops=True))
    with serving(scene) as server, open_tab(server, "/scene/mine") as tab:
        assert "mine.py:9: The scene recorded more than 20 MB in one frame" in tab.opened["content"]
        assert 10 < int(re.search(r'data-step="(\d+)"', tab.opened["content"])[1]) < 50


def test_an_endless_loop_of_spawns_is_stopped_at_its_line(tmp_path, monkeypatch, run_here):
    monkeypatch.setattr(live_run, "MOST_HELD_FOR_A_FRAME", 50 * MB)
    source = """
        def scene(world):
            Position = world.component("Position", x=float)
            while True: world.spawn(100_000, Position)
    """
    code, _, error = run_here("check", write_scene(tmp_path, source))
    assert code == 2
    assert error.startswith("ecstep: mine.py:3: One frame of the scene took more than 50 MB to hold")


def test_the_limits_on_a_frame_start_again_with_each_frame(tmp_path, monkeypatch, run_here):
    monkeypatch.setattr(live_run, "MOST_HELD_FOR_A_FRAME", 2 * MB)
    monkeypatch.setattr(runs, "MOST_FRAME_BYTES", MB)
    scene = write_scene(tmp_path, CROWD.format(count=10_000, loops=False))
    assert run_here("check", scene, "--frames", 50) == (0, "0 warnings and 0 notes in 50 frames.\n", "")


def test_a_scene_that_fills_the_memory_by_itself_is_stopped_at_its_line(tmp_path, monkeypatch, run_here):
    monkeypatch.setattr(runs, "MEMORY_LIMIT", 120 * MB)
    source = """
        import time
        def scene(world, kept=[]):
            while True: kept.append(b"x" * 2**20); time.sleep(0.002)
    """
    code, _, error = run_here("check", write_scene(tmp_path, source))
    assert (code, error) == (
        2,
        "ecstep: mine.py:3: The scene used more than 120 MB of memory, so it was stopped here.\n",
    )


def test_check_covers_a_run_that_is_far_over_its_budget(tmp_path, monkeypatch, run_here):
    monkeypatch.setattr(check, "DEFAULT_BUDGET", 8 * MB)
    scene = write_scene(tmp_path, CROWD.format(count=10_000, loops=False))
    assert run_here("check", scene, "--frames", 300) == (0, "0 warnings and 0 notes in 300 frames.\n", "")


@pytest.mark.parametrize("form", ["text", "json"])
def test_trace_prints_the_same_when_it_drops_what_it_has_printed(tmp_path, monkeypatch, run_here, form):
    arguments = "trace", write_scene(tmp_path, CROWD.format(count=20_000, loops=False)), "--frames", 150
    monkeypatch.setattr(trace, "BUDGET", 2**40)
    whole = run_here(*arguments, "--format", form)
    monkeypatch.setattr(trace, "BUDGET", MB)
    assert run_here(*arguments, "--format", form) == whole
    if form == "json":
        steps = json.loads(whole[1])
        assert ([step["step"] for step in steps], steps[-1]["frame"]) == (list(range(len(steps))), 150)


def test_trace_prints_long_before_its_last_frame():
    command = [sys.executable, "-m", "ecstep.server", "trace", "commands", "--frames", str(10**12)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert any("Frame 50 is over" in line for line in process.stdout)
        process.stdout.close()
    assert process.returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="caps the memory with RLIMIT_DATA")
@pytest.mark.parametrize(
    ("command", "loops", "frames", "code", "message"),
    [
        ("check", True, 3, 2, "mine.py:9: The scene recorded more than 256 MB in one frame"),
        ("check", False, 400, 0, ""),
        ("trace", False, 400, 0, ""),
    ],
)
def test_under_a_cap_of_600_mb(tmp_path, monkeypatch, command, loops, frames, code, message):
    import resource

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # its buffers grow with the machine's cores
    scene = write_scene(tmp_path, CROWD.format(count=100_000, loops=loops))
    limit = f"import resource; resource.setrlimit({resource.RLIMIT_DATA}, ({600 * MB},) * 2)"
    program = f"{limit}; from ecstep.server.cli import main; main()"
    arguments = [
        sys.executable,
        "-c",
        program,
        command,
        str(scene),
        "--frames",
        str(frames),
        "--time-limit",
        "60",
    ]
    result = subprocess.run(arguments, capture_output=True, text=True, timeout=300)
    assert (result.returncode, message in result.stderr) == (code, True), result.stderr


@pytest.mark.parametrize("statement", ["1 / 0", "world.progress(); 1 / 0"])
def test_a_scene_that_fails_does_not_print_0_warnings(tmp_path, statement):
    result = ecstep("check", write_scene(tmp_path, f"def scene(world):\n    {statement}\n"))
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("ecstep: mine.py:2: ZeroDivisionError")
