"""A worker's part in checking an exercise."""

from collections.abc import Callable, Sequence

from ecstep import World
from ecstep.ecs.edits import Edit

from ..problems import BrokenScene
from . import protocol
from .judging import judge
from .loading import loaded_exercise
from .watchdog import Watchdog


def run_trial(
    world: World,
    build: Callable[[], object],
    edits: Sequence[Edit],
    watchdog: Watchdog,
    send: Callable[[protocol.Reply], None],
) -> None:
    """The exercise's frames get the time limit once, and so does its check."""
    if not (exercise := loaded_exercise()):
        raise BrokenScene("The file was saved without its EXERCISE while it was being checked.")

    def before_check() -> None:
        with watchdog.paused():
            send(protocol.Paused(exercise.frames))
        watchdog.reset("The check", "finishing")

    watchdog.reset("The scene", f"finishing frame {exercise.frames:,}")
    verdict = judge(exercise, world, build, edits, before_check)
    watchdog.stop()
    send(protocol.Judged(verdict))
