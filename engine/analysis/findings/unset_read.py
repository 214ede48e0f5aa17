"""unset-read: an OnAdd observer or hook reads the value of the component that is being added."""

from functools import partial

from ... import events as ev
from ...events.ids import Id
from ...narration import facts, wording
from .check import Check, Words
from .frame import Act, Frame, Write


class UnsetRead(Check):
    kind = "unset-read"
    part = "observers"
    needs = ("operations",)

    def look_at(self, frame: Frame) -> None:
        # The fields that an on_add hook or an OnAdd observer has given a value, which is their job.
        initialised: dict[tuple[int, Id], set[str]] = {}
        for act in frame.acts if frame.observer_runs else ():
            event, run = act.event, act.place.observer
            if run is None or run.why != "OnAdd":
                continue
            if isinstance(event, Write) and event.id == run.id:
                fields = event.new if isinstance(event, ev.ValueSet) else [event.field]
                initialised.setdefault((run.entity, run.id), set()).update(fields)
            elif isinstance(event, ev.UnsetRead) and not self._is_for_existing(act):
                unset = self._fields_read(event) - initialised.get((event.entity, event.id), set())
                if unset:
                    sites = event.site, self.names.systems[run.system].site
                    words = partial(self._words, act, event, run)
                    self.report((run.system, event.id), act.step, words, sites, (event.entity,))

    def _is_for_existing(self, act: Act) -> bool:
        """`yield_existing` tells of components that were added, and set, long before."""
        cause = self.recording.cause_of(act.place.callback_step)
        return cause is not None and isinstance(self.recording.event(cause), ev.SystemDeclared)

    def _fields_read(self, read: ev.UnsetRead) -> set[str]:
        fields = set(self.names.registry.fields_of(read.id))
        used = {read.field} if read.field else self.sources.fields_used(read.site)
        return fields if used is None else fields & used

    def _words(self, act: Act, read: ev.UnsetRead, run: ev.ObserverStarted) -> Words:
        names = self.names
        values = self.recording.state_at(act.step).storage.read(read.entity, read.id)
        seen = wording.values(names, read.id, values)
        value = f"{names.entity(read.entity)}'s {names.id(read.id)}"
        what = f"{self.at(run.system, read.site)} reads {value} on OnAdd"
        if any(values[name] for name in self._fields_read(read)):
            what = wording.sentences(
                f"{what}. It finds {seen} only because a batch has written that already.",
                self.say(facts.Rule("batched value")),
            )
        else:
            what = wording.sentences(f"{what}, and finds {seen}.", self.say(facts.Rule("zeros")))
        return what, self.say(facts.UnsetRead(run.system))
