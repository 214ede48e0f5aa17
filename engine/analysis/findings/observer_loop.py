"""observer-loop: observers go on triggering each other, and the engine has stopped them."""

from functools import partial

from ... import events as ev
from ...narration import wording
from .advice import all_of
from .check import Check, Words
from .frame import Frame


class ObserverLoop(Check):
    kind = "observer-loop"

    def look_at(self, frame: Frame) -> None:
        for step, loop in frame.observer_loops:
            self.report(loop.cycle, step, partial(self._words, step, loop), (loop.site,))

    def _words(self, step: int, loop: ev.ObserverLoop) -> Words:
        names = self.names
        commands: list[ev.Command | ev.BulkCommand] = []
        cause = self.recording.cause_of(step)
        while cause is not None and len(commands) < 2 * len(loop.cycle):  # an observer may alternate
            if isinstance(event := self.recording.event(cause), ev.Enqueued | ev.BulkEnqueued):
                commands.insert(0, event.command)
            cause = self.recording.cause_of(cause)
        path = " → ".join(map(names.system, (*loop.cycle, loop.cycle[0])))
        quoted = all_of(map(self.quoted, commands))
        what = (
            f"Observers go on triggering each other, {path}{f', through {quoted}' * bool(quoted)}. "
            f"They were stopped after {wording.counted(loop.rounds, 'round')}."
        )
        if not any(command.op == "set" for command in commands):
            return (
                what,
                "Each of these fires the next. Give one of them a condition under which it is left out.",
            )
        return what, (
            "Every set fires, even if the value is unchanged. In one of them, compare with the present value "
            "first, and change nothing if it is right already."
        )
