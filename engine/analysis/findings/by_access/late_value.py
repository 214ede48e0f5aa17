"""late-value: the program's own order puts a system before the change that it follows."""

from functools import partial

from ....events.ids import Id
from ....narration import wording
from ....recording.order import are_unordered
from ....recording.recording import Recording
from ..check import Check, Words
from ..frame import Frame
from ..source.sources import Sources
from .lags import Lag, Lags


class LateValueByAccess(Check):
    kind = "late-value"
    needs = ("access", "ordering")

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        # The lag of an unordered pair is an ambiguous-order, unless the program has accepted that.
        self._lags = Lags(self.names, lambda reader, writer: not are_unordered(self.names, reader, writer))
        self._known: dict[tuple[int, Id], dict[int, Lag]] = {}  # the first of each writer

    def look_at(self, frame: Frame) -> None:
        for lag in self._lags.shown_by(frame):
            late, reader = lag.late, self.names.systems[lag.reader]
            # One of the game's systems that runs too late is one cause, however many of the engine's miss it.
            cause = (late.system if reader.of_engine else lag.reader), late.id
            known = self._known.setdefault(cause, {})
            sites = reader.site, late.act.event.site, lag.answer.act.event.site
            entities = () if self.names.spec(late.id).is_resource else (late.entity,)
            step = lag.answer.act.step
            if self.report(cause, step, partial(self._words, known), sites, entities, "note"):
                known.setdefault(late.system, lag)

    def _words(self, known: dict[int, Lag]) -> Words:
        first, *others = known.values()
        last = max(known.values(), key=lambda lag: lag.late.act.step - lag.step)
        what = first.told(self.names)
        if others:
            writers = wording.all_systems(self.names, (one.late.system for one in others))
            what += f" It also runs before {writers}."
        return what, last.cure(self.say, last.late.system)
