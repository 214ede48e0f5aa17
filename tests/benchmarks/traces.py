"""Opening a trace of a real flecs program. What recording costs that program needs flecs, and is not here."""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from ecstep.recording.recording import DEFAULT_BUDGET

from ..support.server import open_tab
from ..support.traces import write_flock
from .debugger import running_server
from .harness import Result, command_cost


def traces():
    if sys.platform == "win32":
        return
    with TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1) as pool:  # a child starts with its parent's peak size, so keep that low
            small, large = (
                pool.submit(write_flock, Path(folder) / f"{count}.trace", count, 100).result()
                for count in (10, 100_000)
            )
        (_, idle), (seconds, megabytes) = (command_cost("check", str(path)) for path in (small, large))
        start = time.perf_counter()
        with running_server(large) as (_, url), open_tab(url, f"/scene/{large.stem}?at=100.Move.1") as tab:
            assert tab.opened["address"].endswith("at=100.Move.1")
            shown = time.perf_counter() - start
        yield Result("A trace of 100 frames in which 100,000 entities move: command to page", shown, "s", 10)
        yield Result("The same, `ecstep check`", seconds, "s", 10)
        yield Result(
            "The same, its peak memory above a tiny trace's", megabytes - idle, "MB", DEFAULT_BUDGET >> 20
        )


JOBS = [traces]
