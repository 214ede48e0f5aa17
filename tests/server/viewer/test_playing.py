"""Playing by frame runs frames ahead of the viewer."""

import asyncio

import pytest

from ecstep.server.runner.runs import Runs
from ecstep.server.teaching.library import Library
from ecstep.server.viewer.actions import Open, Step, perform
from ecstep.server.viewer.compare import SideBySide
from ecstep.server.viewer.viewer import Viewer
from support.world_view import write_scenes


async def frames_run_after_one_step(files, view, playing):
    runs = Runs(keep_spare=False)
    side_by_side = SideBySide(Viewer(Library(*files), runs))
    try:
        await perform(side_by_side, Open(f"/scene/{view}"))
        await perform(side_by_side, Step("frame", forward=True, playing=playing))
        run = side_by_side.viewer.run
        if ahead := run.memo.get("running ahead"):
            await ahead
        return run.frames_done
    finally:
        await runs.close()


@pytest.mark.parametrize(
    ("view", "playing", "least", "most"),
    [("range", False, 2, 2), ("range", True, 3, 18), ("crowd?count=100000", True, 3, 4)],
)
def test_frames_are_run_ahead_but_few_of_a_large_world(tmp_path, view, playing, least, most):
    assert least <= asyncio.run(frames_run_after_one_step(write_scenes(tmp_path), view, playing)) <= most
