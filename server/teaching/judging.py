"""Run a scene for its exercise's frames, and then its check. This runs the user's code, as a worker does."""

import traceback
from collections.abc import Callable, Sequence
from inspect import cleandoc

import numpy as np

from ecstep import EcsError, World
from ecstep.ecs.counted_run import run_frames
from ecstep.ecs.editor import Editor
from ecstep.ecs.edits import Edit
from ecstep.exercise import Exercise

from ..problems import shortened
from ..sources.failures import describe
from ..sources.verdict import Assignment, Verdict

_MOST_CHARACTERS = 1_000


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
        for _ in run_frames(world, build, exercise.frames, Editor(world, edits)):
            pass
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


def _failed_line(error: AssertionError) -> str:
    last = traceback.extract_tb(error.__traceback__)[-1]
    return f"Line {last.lineno} does not hold: {last.line}"


def _short(text: str) -> str:
    return shortened(text.encode(errors="replace").decode(), _MOST_CHARACTERS)
