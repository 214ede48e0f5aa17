"""observer-loop: observers go on triggering each other, and the engine has stopped them."""

from functools import partial
from itertools import islice

from ... import events as ev
from ...narration import facts, wording
from .check import Check, Words
from .frame import Frame


class ObserverLoop(Check):
    kind = "observer-loop"
    needs = ("operations",)

    def look_at(self, frame: Frame) -> None:
        for step, loop in frame.observer_loops:
            self.report(loop.cycle, step, partial(self._words, step, loop), (loop.site,))

    def _words(self, step: int, loop: ev.ObserverLoop) -> Words:
        names = self.names
        # Twice round the cycle, because an observer may alternate between two commands.
        commands = list(islice(self.commands_behind(step), 2 * len(loop.cycle)))[::-1]
        path = " → ".join(map(names.system, (*loop.cycle, loop.cycle[0])))
        quoted = wording.all_of(map(self.quoted, commands))
        what = (
            f"Observers go on triggering each other, {path}{f', through {quoted}' if quoted else ''}. "
            f"They were stopped after {wording.counted(loop.rounds, 'round')}."
        )
        return what, self.say(facts.ObserverLoop(any(command.op == "set" for command in commands)))
