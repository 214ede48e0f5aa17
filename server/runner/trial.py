"""A worker's part in checking an exercise."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ecstep import World
from ecstep.ecs.edits import Edit

from ..problems import BrokenScene
from . import protocol
from .judging import judge
from .limits import Limits
from .loading import load_scene, loaded_exercise


def run_trial(
    world: World,
    build: Callable[[], object],
    edits: Sequence[Edit],
    watchdog: Limits,
    send: Callable[[protocol.Reply], None],
    exercise_file: str = "",
) -> None:
    """The exercise's frames get the time limit once, and so does its check."""
    if exercise_file:
        load_scene(Path(exercise_file))
    if not (exercise := loaded_exercise()):
        raise BrokenScene(f"{Path(exercise_file).name or 'The file'} has no EXERCISE = Exercise(...).")

    def before_check() -> None:
        with watchdog.paused():
            send(protocol.Paused(exercise.frames))
        watchdog.reset("The check", "finishing")

    watchdog.reset("The scene", f"finishing frame {exercise.frames:,}")
    verdict = judge(exercise, world, build, edits, before_check)
    watchdog.stop()
    send(protocol.Judged(verdict))
