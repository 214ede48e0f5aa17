"""An endless chain of observers repeats itself for thousands of steps, so an export leaves its middle out."""

from ecstep import events as ev
from ecstep.recording.recording import Recording

KEPT_FIRST, KEPT_LAST = 150, 50


def repeating_steps(recording: Recording) -> set[int]:
    steps: set[int] = set()
    start = 0
    for step, event in recording.scan(range(len(recording))):
        if type(event) is ev.QueueStarted and event.round == 1:
            start = step
        elif type(event) is ev.ObserverLoop and start:
            steps.update(range(start + KEPT_FIRST, step - KEPT_LAST))
    return steps
