"""The steps that an export has no view of, since there are thousands of them."""

from ecstep import events as ev
from ecstep.narration.dialect import dialect
from ecstep.recording.recording import Recording

from ..viewer.engine_parts import engine_parts, is_engines

KEPT_FIRST, KEPT_LAST = 150, 50


def steps_left_out(recording: Recording) -> set[int]:
    """They are the engine's own, or the middle of an endless chain of observers. The last step stays."""
    if not engine_parts(recording.catalog).exist:
        return _repeating(recording)
    sections = (one for one in recording.outline.sections() if is_engines(recording, one))
    return {step for one in sections for step in range(one.first, one.stop)} - {len(recording) - 1}


def why_left_out(recording: Recording) -> str:
    if engine_parts(recording.catalog).exist:
        return (
            f"This file leaves out the steps in which only {dialect(recording.catalog).engine} itself acts."
        )
    return "This file leaves out the middle of an endless chain of observers."


def _repeating(recording: Recording) -> set[int]:
    steps: set[int] = set()
    start = 0
    for step, event in recording.scan(range(len(recording))):
        if type(event) is ev.QueueStarted and event.round == 1:
            start = step
        elif type(event) is ev.ObserverLoop and start:
            steps.update(range(start + KEPT_FIRST, step - KEPT_LAST))
    return steps
