"""Time several ways to do one job in turns, so that they meet the same machine and the same noise."""

import gc
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch


class Result(NamedTuple):
    work: str
    measured: float
    unit: str

    def row(self):
        figure = f"{self.measured:,.0f}" if self.measured >= 100 else f"{self.measured:.3g}"
        return f"| {self.work} | {figure} {self.unit} |"


def race(rounds, **contenders):
    """The median seconds of each contender.

    One marked `slow` runs in three of the rounds only. A contender's `prepare` runs off the clock.
    """
    times = {name: [] for name in contenders}
    for work in contenders.values():
        work()
    gc.collect()
    gc.freeze()  # else each contender would pay for the collector's walks over the others' objects
    names = list(contenders)
    for round_ in range(rounds):
        for name in names if round_ % 2 else reversed(names):
            if getattr(contenders[name], "slow", False) and round_ % max(1, rounds // 3):
                continue
            getattr(contenders[name], "prepare", tuple)()
            start = time.perf_counter()
            contenders[name]()
            times[name].append(time.perf_counter() - start)
    gc.unfreeze()
    return {name: median(samples) for name, samples in times.items()}


@contextmanager
def no_indexes():
    """What starts meanwhile has an empty cache, and leaves the user's own alone."""
    with TemporaryDirectory() as folder, patch.dict(os.environ, ECSTEP_INDEXES=folder):
        yield Path(folder)


def command_cost(*arguments):
    """The seconds that `ecstep` takes, and its peak resident size in MB. Windows has no wait4."""
    command = [sys.executable, "-m", "ecstep.server", *arguments]
    start = time.perf_counter()
    with (
        no_indexes(),
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process,
    ):
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def slow(work):
    work.slow = True
    return work


def print_rows(job):
    with no_indexes():
        for result in job():
            print(result.row(), flush=True)
