"""Set up the marking of handed-in files, after making sure that the original can be used."""

import asyncio
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ecstep.narration.wording import listed

from ..problems import Problem
from ..runner.runs import Runs
from ..sources.kinds import PythonScene
from ..sources.scene import Scene
from ..teaching.marking import Copies
from .console import complain


async def _require_exercise(original: Scene, time_limit: float) -> None:
    runs = Runs(time_limit, keep_spare=False, is_silent=True)
    try:
        await (await runs.start(original, {})).retire()
    except Problem as problem:
        raise Problem(f"Nothing was marked, as the original cannot be used. {problem}") from None
    finally:
        await runs.close()


@contextmanager
def marking(
    original: Path | None, handed_in: Collection[Path], time_limit: float
) -> Iterator[Callable[[Scene], None]]:
    """Gives what to call before each scene is checked. Without an original, a scene runs where it is."""
    if original is None:
        yield lambda _: None
        return
    with closing(Copies(original, handed_in)) as copies:
        if copies.shared:
            complain(f"note: too much to copy for each student, so all share {listed(copies.shared, 3)}.")
        copies.prepare(scene := PythonScene(original.stem, original))
        asyncio.run(_require_exercise(scene, time_limit))
        yield copies.prepare
