"""Opening a world that flecs saved: the time and memory of the command, and the time to the page."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from ..support.flecs import fleets
from ..support.server import open_tab
from .debugger import running_server
from .harness import Result


def _inspect(path):
    """Seconds, and the peak resident size in MB."""
    command = [sys.executable, "-m", "ecstep.server", "inspect", str(path), "--query", "Position"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _to_page(path):
    start = time.perf_counter()
    with running_server(path) as (_, url), open_tab(url, f"/scene/{path.stem}") as tab:
        assert "What splits the tables" in tab.opened["content"]
        return time.perf_counter() - start


def flecs_worlds():
    """Needs wait4, so it does not run on Windows."""
    if sys.platform == "win32":
        return
    with TemporaryDirectory() as folder:
        paths = {count: Path(folder, f"fleets-{count}.json") for count in (100, 100_000, 400_000)}
        for count, path in paths.items():
            path.write_text(json.dumps({"results": fleets(count)}), encoding="utf-8")
        idle, (seconds, megabytes), larger = (_inspect(path) for path in paths.values())
        yield Result("`inspect` a flecs world of 100,000 entities, with all cures", seconds, "s", 10)
        yield Result("The same: peak memory", megabytes, "MB")
        yield Result(
            "The same, from the command to the report on the page", _to_page(paths[100_000]), "s", 10
        )
        for what, position, base in (("time", 0, seconds), ("memory", 1, megabytes)):
            growth = (larger[position] - idle[position]) / (base - idle[position]) / 4
            yield Result(f"Four times the entities: {what} for each", growth, "× as much", 1.3)


JOBS = [flecs_worlds]
