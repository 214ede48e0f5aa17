"""Run a scene for `trace` and `check`."""

from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ..problems import Problem
from ..runner.runs import Runs
from ..scenes.run import Run
from ..scenes.scene import DEFAULT_FRAMES
from .arguments import frames_of
from .console import complain


@asynccontextmanager
async def started(options: Namespace, budget: int) -> AsyncIterator[Run]:
    """A run that has taken its first few frames. If those are all, its settings have been checked."""
    runs = Runs(options.time_limit, budget, keep_spare=False, time_step=options.time_step)
    frames = frames_of(options)
    try:
        run = await runs.open(options.scene, dict(options.set), 0)
        while not run.has_run(min(frames, DEFAULT_FRAMES)):
            await run.advance(min(frames, DEFAULT_FRAMES), keep_from=0)
        if not len(run.recording):
            raise Problem(run.failure)
        if run.query_problem:
            raise Problem(run.query_problem)
        if run.has_run(frames):
            _check_names(run)
        for warning in filter(None, [*run.warnings, run.unused_time_step()]):
            complain(f"warning: {warning}")
        yield run
        _check_names(run)
    finally:
        await runs.close()


def _check_names(run: Run) -> None:
    if problem := run.unknown_sparse_id():
        raise Problem(problem)
