"""observer-loop: observers go on triggering each other, and the engine has stopped them."""

from functools import partial
from itertools import islice

from ... import events as ev
from ...narration import wording
from .advice import all_of
from .check import Check, Words
from .frame import Frame


class ObserverLoop(Check):
    kind = "observer-loop"
    needs = ("commands",)

    def look_at(self, frame: Frame) -> None:
        for step, loop in frame.observer_loops:
            self.report(loop.cycle, step, partial(self._words, step, loop), (loop.site,))

    def _words(self, step: int, loop: ev.ObserverLoop) -> Words:
        names = self.names
        # Twice round the cycle, because an observer may alternate between two commands.
        commands = list(islice(self.commands_behind(step), 2 * len(loop.cycle)))[::-1]
        path = " → ".join(map(names.system, (*loop.cycle, loop.cycle[0])))
        quoted = all_of(map(self.quoted, commands))
        what = (
            f"Observers go on triggering each other, {path}{f', through {quoted}' if quoted else ''}. "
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
