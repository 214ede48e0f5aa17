"""Run a scene for its exercise's frames, and then its check. This runs the user's code, as a worker does."""

import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from inspect import cleandoc

import numpy as np

from ecstep import EcsError, World
from ecstep.ecs.editor import Editor
from ecstep.ecs.edits import Edit
from ecstep.ecs.record import attach
from ecstep.exercise import Exercise

from ..sources.failures import describe
from ..sources.verdict import Assignment, Verdict

_MOST_CHARACTERS = 1_000


class _FramesAreOver(BaseException):
    """Leaves a scene that runs a loop of its own, past any `except Exception`."""


def assignment_of(exercise: Exercise | None) -> Assignment | None:
    if exercise is None:
        return None
    return Assignment(cleandoc(exercise.task), tuple(map(cleandoc, exercise.hints)))


def judge(
    exercise: Exercise,
    world: World,
    build: Callable[[], object],
    edits: Sequence[Edit] = (),
    before_check: Callable[[], None] = lambda: None,
) -> Verdict:
    """`build` calls the scene's function on this world."""
    try:
        _run_frames(world, build, exercise.frames, edits)
    except BaseException as error:
        return Verdict("scene-failed", _short(describe(error)[0]))
    before_check()
    try:
        result = exercise.check(world)
    except AssertionError as error:
        return Verdict("unsolved", _short(str(error) or _failed_line(error)))
    except BaseException as error:
        is_scenes = isinstance(error, EcsError) and error.origin.system  # in a frame that the check ran
        return Verdict("scene-failed" if is_scenes else "check-failed", _short(describe(error)[0]))
    if result is None:
        return Verdict("solved")
    if isinstance(result, bool | np.bool_):
        return Verdict("solved") if result else Verdict("unsolved", "The check returned False.")
    return Verdict(
        "check-failed", _short(f"A check says what is wrong with assert, but this one returned {result!r}.")
    )


def _run_frames(world: World, build: Callable[[], object], frames: int, edits: Sequence[Edit]) -> None:
    """What the scene does between the last of these frames and the next is part of that frame."""
    progress, done = world.progress, 0

    def counted_progress(dt: float | None = None) -> None:
        nonlocal done
        world._require_between_frames("Call progress()")
        editor.edit_after(done)
        if done == frames:
            raise _FramesAreOver
        done += 1
        progress(dt)

    if edits:
        attach(world, lambda _: None)  # an edit reports to a recorder
    editor = Editor(world, edits)
    world.progress = counted_progress  # type: ignore[method-assign]
    with suppress(_FramesAreOver):
        build()
        while True:
            world.progress()
    del world.progress


def _failed_line(error: AssertionError) -> str:
    last = traceback.extract_tb(error.__traceback__)[-1]
    return f"Line {last.lineno} does not hold: {last.line}"


def _short(text: str) -> str:
    text = text.encode(errors="replace").decode()
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…"
