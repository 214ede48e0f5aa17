"""Let a run go on in the background, so that a viewer need not wait for its frames."""

import asyncio

from ..sources.run import Run, RunProvider


def under_way(run: Run) -> asyncio.Task[None] | None:
    work: asyncio.Task[None] | None = run.memo.get("running ahead")
    return work if work and not work.done() else None


def run_ahead(runs: RunProvider, run: Run, frame: int) -> None:
    if not (run.has_run(frame) or run.retired or under_way(run)):
        run.memo["running ahead"] = asyncio.create_task(runs.advance(run, frame))
