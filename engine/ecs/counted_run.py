"""Run a scene for a number of frames, also if it has a loop of its own."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from .editor import Editor
from .world import World


class _FramesAreOver(BaseException):
    """Leaves a scene that runs a loop of its own, past any `except Exception`."""


def run_frames(world: World, build: Callable[[], object], frames: int, editor: Editor) -> Iterator[None]:
    """`build` calls the scene's function. This yields after each frame that the scene leaves to it.

    What the scene does between the last of these frames and the next is part of that frame.
    """
    progress, done = world.progress, 0

    def counted_progress(dt: float | None = None) -> None:
        nonlocal done
        world._require_between_frames("Call progress()")
        editor.edit_after(done)
        if done == frames:
            raise _FramesAreOver
        done += 1
        progress(dt)

    world.progress = counted_progress  # type: ignore[method-assign]
    with suppress(_FramesAreOver):
        build()
        while True:
            yield
            world.progress()
    del world.progress
