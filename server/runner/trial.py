"""A worker's part in checking an exercise."""

import os
from collections.abc import Callable, Sequence

from ecstep import World
from ecstep.ecs.edits import Edit
from ecstep.exercise import Exercise

from ..problems import BrokenScene
from ..teaching.judging import judge
from . import protocol
from .limits import Limits


def run_trial(
    world: World,
    build: Callable[[], object],
    edits: Sequence[Edit],
    watchdog: Limits,
    send: Callable[[protocol.Reply], None],
    exercise: Exercise | None,
    check_folder: str = "",
) -> None:
    """The exercise's frames get the time limit once, and so does its check."""
    if not exercise:
        raise BrokenScene("The file has no EXERCISE = Exercise(...).")

    def before_check() -> None:
        with watchdog.paused():
            send(protocol.Paused(exercise.frames))
        if check_folder:
            os.chdir(check_folder)
        watchdog.reset("The check", "finishing")

    watchdog.reset("The scene", f"finishing frame {exercise.frames:,}")
    verdict = judge(exercise, world, build, edits, before_check)
    watchdog.stop()
    send(protocol.Judged(verdict))
