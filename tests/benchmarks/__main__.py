"""Print the figures of docs/performance.md: `python -m tests.benchmarks [JOB ...]`. This is no test."""

import os
import platform
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

import numpy as np

from .harness import print_rows

FILES = sorted(Path(__file__).parent.glob("[!_]*.py"))
PARTS = [import_module(f".{file.stem}", __package__) for file in FILES if "\nJOBS = " in file.read_text()]
JOBS = {job.__name__: job for part in PARTS for job in part.JOBS}

if unknown := set(sys.argv[1:]) - set(JOBS):
    sys.exit(f"No job is called {', '.join(unknown)}. The jobs are {', '.join(JOBS)}.")
print(f"{os.cpu_count()} cores, Python {platform.python_version()}, numpy {np.__version__}\n")
print("| Work | Measured |\n|---|---|", flush=True)
# Each job gets a new process, because a child's peak memory starts at the size of its parent.
with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
    for name in sys.argv[1:] or JOBS:
        pool.submit(print_rows, JOBS[name]).result()
