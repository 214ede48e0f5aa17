"""The error that stopped a scene, as it stands above the tables."""

from typing import NamedTuple

from ...problems import PRIVATE_FAILURE
from ...viewer.moment import Moment
from .cycle import Cycle, fatal_cycle


class LaterFailure(NamedTuple):
    message: str
    step: int
    frame: int
    cycle: Cycle | None


def failure_now(moment: Moment) -> str | None:
    if moment.run.failure is None or moment.step != len(moment.recording) - 1:
        return None
    return PRIVATE_FAILURE if moment.hides_failure else moment.run.failure


def later_failure(moment: Moment) -> LaterFailure | None:
    """The author of a scene wants to read its error at once. A lesson must not give away what comes."""
    run, last = moment.run, len(moment.recording) - 1
    if not run.failure or moment.step == last or run.scene.is_lesson or moment.hides_failure:
        return None
    return LaterFailure(run.failure, last, run.recording.outline.frame_at(last), fatal_cycle(moment))
