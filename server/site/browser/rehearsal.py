"""Run a course's scenes before they are published. Node.js runs `rehearse` in the site's own Python."""

from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp

import msgspec
from msgspec import Struct

from ...problems import Problem
from ...runner.runs import Runs
from ...sources.run import Run
from ...sources.scene import Scene
from .engine import COURSE, adapt_python
from .inline_worker import listen_for_ticks
from .library import SiteLibrary
from .page import Page
from .runs import InlineRuns


class Feat(Struct):
    """What a scene has done on the lecturer's machine, and so must do on the site."""

    scene: str
    settings: dict[str, str]
    frames: int  # 0 is the set-up alone
    has_verdict: bool


def has_verdict(run: Run) -> bool:
    return bool(run.standing and not run.standing.verdict.is_error)


async def run_to(run: Run, frame: int) -> None:
    while not run.has_run(frame):
        await run.advance(frame)


async def why_not_repeated(runs: Runs, scene: Scene, feat: Feat) -> str:
    try:
        run = await runs.start(scene, feat.settings)
    except Problem as problem:
        return str(problem)
    try:
        await run_to(run, feat.frames)
    finally:
        await run.retire()
    if run.failure and run.frames_done < feat.frames:
        return run.failure
    return run.standing.verdict.message if run.standing and feat.has_verdict and not has_verdict(run) else ""


async def rehearse(
    feats: str, time_limit: float, memory_in_use: Callable[[], int], tell: Callable[[str], None]
) -> None:
    """`tell` gets a line of JSON once this is ready, and then one for each feat: why it failed, if it did."""
    adapt_python()
    listen_for_ticks()
    library = SiteLibrary(COURSE, Path(mkdtemp()))
    runs = InlineRuns(library, Page(memory_in_use=memory_in_use), time_limit)
    tell('""')
    for feat in msgspec.json.decode(feats, type=list[Feat]):
        tell(msgspec.json.encode(await why_not_repeated(runs, library.find(feat.scene), feat)).decode())
