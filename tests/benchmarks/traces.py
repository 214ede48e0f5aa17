"""Opening a trace of a real flecs program. What recording costs that program needs flecs, and is not here."""

import os
import random
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ecstep.adapters.flecs.trace.reader import TraceReader

from ..support.server import open_tab
from ..support.traces import write_flock
from .debugger import running_server
from .harness import Result, command_cost, no_indexes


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
        yield Result("A trace of 100 frames in which 100,000 entities move: command to page", shown, "s")
        yield Result("The same, `ecstep check`", seconds, "s")
        yield Result("The same, its peak memory above a tiny trace's", megabytes - idle, "MB")


def _seconds(tab, action, **details):
    start = time.perf_counter()
    tab.do(action, **details)
    return time.perf_counter() - start


def _p95_ms(seconds):
    return 1_000 * float(np.percentile(seconds, 95))


def trace_index():
    """ECSTEP_BENCHMARK_TRACE names a real game's trace, in place of the flock."""
    with TemporaryDirectory() as folder, no_indexes() as indexes:
        given = os.environ.get("ECSTEP_BENCHMARK_TRACE")
        path = Path(given) if given else write_flock(Path(folder) / "flock.trace", 10_000, 3_000)
        frames, start = TraceReader(path).verify(), time.perf_counter()
        with running_server(path) as (_, url), open_tab(url, f"/scene/{path.stem}") as tab:
            shown, steps = time.perf_counter() - start, []
            while not any(indexes.glob("*.index")):
                time.sleep(0.25)
                steps.append(_seconds(tab, "step", unit="event", forward=True))
        yield Result(f"A trace of {len(frames):,} frames: command to first picture", shown, "s")
        yield Result("The same, a step while the rest is read, p95", _p95_ms(steps), "ms")
        with running_server(path) as (_, url), open_tab(url) as tab:
            last = _seconds(tab, "open", address=f"/scene/{path.stem}?at={frames[-1]}")
            jumps = [_seconds(tab, "jump", frame=frame) for frame in random.Random(1).choices(frames, k=100)]
        yield Result("The same, its last frame in a new server, from the index", last, "s")
        yield Result("The same, any frame after that, p95", _p95_ms(jumps), "ms")


JOBS = [traces, trace_index]
