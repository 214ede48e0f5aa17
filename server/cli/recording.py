"""Run a scene for `trace` and `check`."""

import asyncio
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ..problems import Problem
from ..runner.runs import Runs
from ..sources.frame_span import FrameSpan, span_of
from ..sources.run import Run
from ..sources.scene import DEFAULT_FRAMES
from .arguments import frames_of
from .console import ProgressBar, complain

_LOOK_SECONDS = 0.1


@asynccontextmanager
async def started(options: Namespace, budget: int) -> AsyncIterator[tuple[Run, FrameSpan]]:
    """A run that has come to the frames that were asked for.

    It has taken its first few frames in any case. If those are all, its settings have been checked.
    """
    runs = Runs(options.time_limit, budget, keep_spare=False, time_step=options.time_step)
    try:
        run = await _opened(runs, options)
        span = span_of(run, options.first_frame, frames_of(options))
        run.end_at(span.last)
        while not run.has_run(min(span.last, DEFAULT_FRAMES)):
            await run.advance(min(span.last, DEFAULT_FRAMES))
        if not len(run.recording):
            raise Problem(run.failure)
        if run.query_problem:
            raise Problem(run.query_problem)
        if run.has_run(span.last):
            _check_names(run)
        for warning in filter(None, [*run.warnings, span.remark, run.unused_time_step()]):
            complain(f"warning: {warning}")
        await span.skip_to_start(run)
        yield run, span
        _check_names(run)
        with ProgressBar() as bar:
            for share in run.indexing:
                bar.show(f"Writing the index: {share:.0%}")
    finally:
        await runs.close()


async def _opened(runs: Runs, options: Namespace) -> Run:
    """A large saved recording takes long to open."""
    opening = asyncio.create_task(runs.open(options.scene, dict(options.set), 0))
    with ProgressBar() as bar:
        while not (await asyncio.wait([opening], timeout=_LOOK_SECONDS))[0]:
            if options.scene.activity:
                bar.show(options.scene.activity)
    return opening.result()


def _check_names(run: Run) -> None:
    if problem := run.unknown_sparse_id():
        raise Problem(problem)
