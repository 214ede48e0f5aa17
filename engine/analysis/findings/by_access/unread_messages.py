"""unseen-event: messages expire before a system that can read them has had a turn."""

from functools import partial
from typing import NamedTuple

from .... import events as ev
from ....events.ids import Id
from ....narration import facts
from ....query.access import use_of
from ....recording.recording import Recording
from ..check import Check, Words
from ..finding import Severity
from ..frame import Frame
from ..source.sources import Sources
from .turns import Turns, named


class _Batch(NamedTuple):
    """The messages of one write."""

    step: int
    event: ev.MessagesWritten
    writer: int
    frame: int


class UnreadMessages(Check):
    kind = "unseen-event"
    needs = ("access", "messages")

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._batches: dict[Id, list[_Batch]] = {}  # that have not expired, the oldest first
        self._started: dict[int, int] = {}  # for each system, the step of its last turn
        self._skipped: dict[int, tuple[int, ev.SystemSkipped]] = {}  # and of its last skip

    def look_at(self, frame: Frame) -> None:
        messages = frame.derived(Turns).messages[::-1]
        for section in frame.sections:
            if type(opener := section.opener) is ev.SystemStarted:
                self._started[opener.system] = section.first
            elif type(opener) is ev.SystemSkipped:
                self._skipped[opener.system] = section.first, opener
            while messages and messages[-1][0] < section.stop:
                step, event = messages.pop()
                batches = self._batches.setdefault(event.id, [])
                if isinstance(event, ev.MessagesWritten):
                    batches.append(_Batch(step, event, section.system, section.frame))
                    continue
                # The checks may have started after the first of some were written.
                batches[:] = [one for one in batches if one.frame >= event.frame]
                if batches and batches[0].frame == event.frame:
                    self._expire(batches[: event.writes], step, section.frame)
                    del batches[: event.writes]

    def _expire(self, batches: list[_Batch], step: int, frame: int) -> None:
        id_, systems = batches[0].event.id, self.names.systems
        users = [(one, use) for one in systems if id_ in (use := use_of(one.resources)).ids]
        readers = [one for one, use in users if id_ not in use.writable]
        for batch in batches:
            is_own = batch.writer == ev.NO_SYSTEM or not systems[batch.writer].of_engine
            missing = [one for one in readers if self._started.get(one.system, -1) < batch.step]
            # The engine's systems often mark the resource and write nothing.
            for reader in missing if is_own or batch.event.count else ():
                at, skip = self._skipped.get(reader.system, (-1, None))
                if skip and at > batch.step and not reader.of_engine:
                    # Other conditions, such as one for a state, are often there to turn a reader off.
                    is_timed = "timer" in skip.reason or skip.why == "phase"
                    if is_timed or (is_own and len(missing) == len(readers)):
                        self._take(batch, skip, step, frame, "warning" if is_timed else "note")

    def _take(self, batch: _Batch, skip: ev.SystemSkipped, step: int, frame: int, severity: Severity) -> None:
        sites = self.names.systems[skip.system].site, batch.event.site
        words = partial(self._words, batch, skip, frame)
        self.report((skip.system, batch.event.id), step, words, sites, (), severity)

    def _words(self, batch: _Batch, skip: ev.SystemSkipped, frame: int) -> Words:
        names, reader, writer = self.names, self.names.systems[skip.system], batch.writer
        site = batch.event.site or (writer != ev.NO_SYSTEM and names.systems[writer].site)
        why = {
            "condition": f"its run condition {skip.reason} is false"
            if skip.reason
            else "of something unrecorded",
            "phase": f"{reader.phase} does not run",
        }.get(skip.why, "one of its parameters is not available")
        what = (
            f"{named(names, skip.system)} never gets what {self.at(writer, site)} writes to "
            f"{names.id(batch.event.id)} in frame {batch.frame:,}. That expires in frame {frame:,}, "
            f"and until then {reader.name} is skipped, because {why}."
        )
        return what, self.say(facts.UnreadMessages(skip.system, skip.why == "parameter"))
