"""Stop waiting for code that has been replaced. The save may be the fix for an endless loop."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from ..sources.scene import Scene

_LOOK_SECONDS = 0.3

T = TypeVar("T")


class Saved(Exception):
    """The scene's files have changed."""


async def unless_saved(scene: Scene, version: int, work: Coroutine[Any, Any, T]) -> T:
    """Work that is quick gets finished in any case."""
    task = asyncio.create_task(work)
    try:
        while not (await asyncio.wait([task], timeout=_LOOK_SECONDS))[0]:
            if scene.version != version:
                raise Saved
        return task.result()
    finally:
        task.cancel()
