"""Run a scene for `trace` and `check`."""

from argparse import Namespace

from ..problems import Problem
from ..runner.runs import Runs
from ..scenes.run import Run
from .arguments import frames_of
from .console import complain


async def record(options: Namespace) -> Run:
    runs, frames = Runs(options.time_limit, keep_spare=False), frames_of(options)
    try:
        run = await runs.open(options.scene, dict(options.set), 0)
        while not run.has_run(frames):
            await run.advance(frames, keep_from=0)
    finally:
        await runs.close()
    if problem := run.unknown_sparse_id() or run.query_problem:
        raise Problem(problem)
    if not len(run.recording):
        raise Problem(run.failure)
    for warning in run.warnings:
        complain(f"warning: {warning}")
    return run
