"""Print the table of docs/performance.md: `python -m tests.benchmarks [JOB ...]`. This is no test."""

import os
import platform
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from . import debugger, engine, flecs_worlds, lab, room, world_view
from .harness import print_rows

PARTS = engine, debugger, world_view, flecs_worlds, lab, room
JOBS = {job.__name__: job for part in PARTS for job in part.JOBS}

if unknown := set(sys.argv[1:]) - set(JOBS):
    sys.exit(f"No job is called {', '.join(unknown)}. The jobs are {', '.join(JOBS)}.")
print(f"{os.cpu_count()} cores, Python {platform.python_version()}, numpy {np.__version__}\n")
print("| Work | Measured | Target | |\n|---|---|---|---|", flush=True)
# Each job gets a new process, because a child's peak memory starts at the size of its parent.
with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
    for name in sys.argv[1:] or JOBS:
        pool.submit(print_rows, JOBS[name]).result()
