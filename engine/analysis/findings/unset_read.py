"""unset-read: an OnAdd observer or hook reads the value of the component that is being added."""

from functools import partial

from ... import events as ev
from ...events.ids import Id
from ...narration import wording
from .check import Check, Words
from .frame import Act, Frame, Write


class UnsetRead(Check):
    kind = "unset-read"

    def look_at(self, frame: Frame) -> None:
        initialised: set[tuple[int, Id]] = set()  # by an on_add hook or an OnAdd observer, which is their job
        for act in frame.acts:
            event, run = act.event, act.place.observer
            if run is None or run.why != "OnAdd":
                continue
            if isinstance(event, Write) and event.id == run.id:
                initialised.add((run.entity, run.id))
            elif isinstance(event, ev.UnsetRead) and (event.entity, event.id) not in initialised:
                words, declared = partial(self._words, act, event, run), self.names.systems[run.system].site
                self.report((run.system, event.id), act.step, words, (event.site, declared), (event.entity,))

    def _words(self, act: Act, read: ev.UnsetRead, run: ev.ObserverStarted) -> Words:
        names, observer = self.names, self.names.systems[run.system]
        values = self.recording.state_at(act.step).storage.read(read.entity, read.id)
        seen = wording.values(names, read.id, values)
        value = f"{names.exactly(read.entity)}'s {names.id(read.id)}"
        what = f"{self.at(run.system, read.site)} reads {value} on OnAdd"
        if any(values.values()):
            what += (
                f". It finds {seen} only because a batch has written that already. "
                "A set on its own adds first, and then it finds zeros."
            )
        else:
            what += f", and finds {seen}: a set adds the component first, and writes its value afterwards."
        if observer.role == "hook":
            return what, "Read it in the on_set hook instead."
        if "Monitor" in observer.events:
            return what, "Read it in an observer of its own, with events=[OnSet]."
        if "OnSet" in observer.events:
            return what, "Read it only when it.event is OnSet."
        return what, "Wait for OnSet instead of OnAdd."
