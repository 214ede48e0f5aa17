"""Why an observer or hook did or did not run for an entity."""

from collections.abc import Iterator

from msgspec.structs import replace

from .. import events as ev
from ..events.ids import Id
from ..narration import facts, say, wording
from ..narration.dialect import dialect
from ..query.terms_on_ids import failing_singletons, failing_terms, holds_value, mentions
from ..recording.recording import Recording
from ..storage.storage import Storage
from . import history
from .facts import term_text
from .observed_changes import Change, ObservedChanges
from .obstacles import is_singleton, why_fails, why_skipped, why_sources_fail
from .reasons import NO_REASON, Reason
from .turns import why_disabled
from .why import gets, no_reason_for

FRAMES_SEARCHED = 20
_MOST_REASONS = 8


def why_observer(recording: Recording, step: int, observer: ev.SystemDeclared, entity: int) -> list[Reason]:
    """Explain this step's frame or, if nothing in it concerns the observer, the last frame that did."""
    outline, names = recording.outline, recording.catalog
    frame = outline.frame_at(step)
    if not any(term.on_entity for term in observer.terms):  # in a trace, it watches fixed sources
        own = [
            replace(term, on_entity=True, source=0) if term.source == entity else term
            for term in observer.terms
        ]
        observer = replace(observer, terms=tuple(own))
    frames = range(frame, max(frame - FRAMES_SEARCHED, outline.first_frame - 1), -1)
    for searched in frames:
        if reasons := _Frame(recording, observer, entity, searched).reasons():
            break
    when, name = _frame_name(searched), names.entity(entity)
    if not reasons:
        span = when if searched == frame else f"{when} up to {_frame_name(frame)}"
        wanted = wording.listed(
            [names.id(id_) for term in observer.terms if term.on_entity for id_ in term.ids]
        )
        text = f"{observer.name} does not run for {name}"
        if wanted:
            text += f": nothing happens to its {wanted} in {span}."
        elif observer.beyond:
            text += f" in {span}. {no_reason_for(observer)}"
        else:
            text += f" in {span}: none of its terms is about {name}."
        earlier = " Earlier frames were not searched." if searched > outline.first_frame else ""
        return [Reason(text + earlier), *_state_now(recording, step, observer, entity)]
    if len(reasons) > _MOST_REASONS:
        reasons[_MOST_REASONS:] = [Reason(f"{len(reasons) - _MOST_REASONS:,} more follow in {when}.")]
    if searched != frame:
        lead = f"Nothing in {_frame_name(frame)} concerns {observer.name} and {name}. In {when}, this did:"
        reasons.insert(0, Reason(lead))
    return reasons


def _frame_name(frame: int) -> str:
    return wording.frame_name(frame)


def _state_now(recording: Recording, step: int, observer: ev.SystemDeclared, entity: int) -> list[Reason]:
    names, storage = recording.catalog, recording.state_at(step).storage
    if not storage.index.is_alive(entity):
        return [Reason(f"{names.entity(entity)} is not alive at this step.")]
    if observer.role != "hook" and (
        skipped := why_skipped(names, observer.terms, storage.ids_of(entity), entity)
    ):
        return [Reason(f"Besides, {skipped}.")]
    failing = failing_terms(storage, observer.terms, storage.ids_of(entity))
    return [Reason(f"At this step, the term {term_text(names, term)} fails too.") for term in failing]


class _Frame:
    def __init__(self, recording: Recording, observer: ev.SystemDeclared, entity: int, frame: int) -> None:
        self.recording = recording
        self.names = recording.catalog
        self.observer = observer
        self.declared_at = self.names.declared_at.get(observer.system, -1)
        self.entity = entity
        self.changes = ObservedChanges(recording, observer, entity)
        self.name = self.names.entity(entity)
        sections = recording.outline.of_frames(frame, frame)
        self.first, self.stop = (sections[0].first, sections[-1].stop) if sections else (0, 0)

    def reasons(self) -> list[Reason]:
        """That it ran is read from the steps. Only why it did not is worked out from its terms."""
        if self.first == self.stop:
            return []
        recording, wanted = self.recording, history.EntitySet(frozenset({self.entity}))
        steps = [one.step for one in history.mentions(recording, wanted, self.first, self.stop)]
        runs = {
            step: event
            for step in steps
            if isinstance(event := recording.event(step), ev.ObserverStarted)
            and event.system == self.observer.system
        }
        changes = [change for step in steps for change in self.changes.at(step)]
        obstacles = {change: self._obstacle(change, skips_unasked=bool(runs)) for change in changes}
        found = [Reason(self._run_words(step, run), step) for step, run in runs.items()]
        found += self._misses(self._without_a_run(obstacles, runs), obstacles)
        announced = {one.id: one.turn for one in changes if one.event == "OnSet"}
        for step, run in runs.items():
            if run.why == "OnSet":
                announced[run.id] = max(step, announced.get(run.id, 0))
        found += {
            reason.text: reason for step in reversed(steps) for reason in self._non_events(step, announced)
        }.values()
        return sorted(found, key=lambda reason: reason.step or 0)

    def _without_a_run(
        self, obstacles: dict[Change, str | None], runs: dict[int, ev.ObserverStarted]
    ) -> list[Change]:
        """Put each run down to the nearest change of its id, and return the other changes.

        One that our rules would pass over may get a run too: a deletion takes several steps, and its
        observers run before all of them.
        """
        left, answered = dict(obstacles), set[int]()
        for step, run in runs.items():
            fitting = [
                change
                for change, obstacle in left.items()
                if change.id == run.id and obstacle != "" and not self._is_too_early(change)
            ]
            if fitting and not self._is_catching_up(step):
                change = min(fitting, key=lambda one: (left[one] is not None, abs(one.turn - step)))
                answered.update([change.step], range(step, change.step))
                del left[change]
        # A move or a deletion runs an observer once, however many of its terms it concerns.
        return [
            one
            for one, obstacle in left.items()
            if obstacle or (obstacle is None and one.step not in answered)
        ]

    def _misses(self, changes: list[Change], obstacles: dict[Change, str | None]) -> Iterator[Reason]:
        name = self.observer.name
        early = [one for one in changes if obstacles[one] is None and self._is_too_early(one)]
        for change in changes:
            words = self._words(change)
            if self._is_in_a_pause(change.step):
                yield Reason(
                    f"{words} while recording is paused, so it is not known whether {name} runs.", change.step
                )
                continue
            if obstacle := obstacles[change]:
                text = f": {obstacle}."
            elif self._is_too_early(change):
                text = wording.sentences(
                    ": it is not declared yet.", self._catching_up() if change == early[-1] else ""
                )
            elif disabled := why_disabled(self.recording, change.turn, self.observer):
                text = f": {disabled}."
            else:
                text = f". {NO_REASON}: by its own rules, it would run."
            yield Reason(f"{name} does not run when {words}{text}", change.step)

    def _is_too_early(self, change: Change) -> bool:
        return change.turn < self.declared_at

    def _is_catching_up(self, run: int) -> bool:
        return self.recording.cause_of(run) == self.declared_at

    def _is_in_a_pause(self, step: int) -> bool:
        cause = self.recording.cause_of(step)
        event = None if cause is None else self.recording.event(cause)
        return isinstance(event, ev.Unexplained) and event.why == "paused"

    def _catching_up(self) -> str:
        """Advise catching up only where it would make a run that the recording lacks."""
        recording, observer, at = self.recording, self.observer, self.declared_at
        if observer.role == "hook":
            return ""
        later = enumerate(recording.events(at, recording.outline.section_at(at).stop), at)
        if any(
            isinstance(event, ev.ObserverStarted)
            and event.entity == self.entity
            and self._is_catching_up(step)
            for step, event in later
        ):
            return say(facts.DeclaredLate(True), self.names)
        can_yield = not {"OnAdd", "OnSet", "Monitor"}.isdisjoint(observer.events)
        if can_yield and gets(self.names, recording.state_at(at).storage, observer, self.entity):
            return say(facts.DeclaredLate(False), self.names)
        return ""

    def _run_words(self, step: int, run: ev.ObserverStarted) -> str:
        runs, id_ = f"{self.observer.name} runs for {self.name}", self.names.id(run.id)
        if self._is_catching_up(step):
            return f"{runs} as it is declared, with an {run.why} of {id_}."
        if any(term.operator == "not" and mentions(term, run.id) for term in self.observer.terms):
            change = "loses" if run.why == "OnAdd" else "gains"
            return f"{runs} when it {change} {id_}, which for !{id_} is an {run.why}."
        return f"{runs} on {run.why} of {id_}."

    def _words(self, change: Change) -> str:
        id_ = self.names.id(change.id)
        words = {"OnAdd": f"{self.name} gains {id_}", "OnRemove": f"{self.name} loses {id_}"}
        default = f"{self.name}'s {id_} is set" if change.event == "OnSet" else f"{change.event} is emitted"
        return words.get(change.event, default)

    def _obstacle(self, change: Change, skips_unasked: bool) -> str | None:
        """Return why it does not run for this, None if it does, or "" if that is not worth saying."""
        observer, names, terms = self.observer, self.names, self.changes.terms_on(change.id)
        term = next((term for term in terms if term.access != "filter"), None)
        if term is None:
            return "" if skips_unasked else say(facts.OnlyCondition(change.id), names)
        event, is_monitor = change.event, "Monitor" in observer.events
        if term.operator == "not":
            event = {"OnAdd": "OnRemove", "OnRemove": "OnAdd"}.get(event, "")
        stands_in = event == "OnAdd" and "OnSet" in observer.events and not holds_value(term, names.registry)
        if not (event in observer.events or stands_in or (is_monitor and event in ("OnAdd", "OnRemove"))):
            waits = f"that is {f'an {event}' if event.startswith('On') else 'another event'}"
            return "" if skips_unasked else f"{waits}, and it waits for {wording.listed(observer.events)}"
        storage = self.recording.state_at(change.step).storage
        ids = change.old if event == "OnRemove" else change.new
        if observer.role == "hook":
            return None
        if skipped := why_skipped(names, observer.terms, ids, self.entity):
            return skipped
        if not (term.up if change.is_shared else term.own):
            whose = "its own" if change.is_shared else "an inherited one"
            return f"the term {term_text(names, term)} asks for {whose}"
        was, now = (failing_terms(storage, observer.terms, ids) for ids in (change.old, change.new))
        if is_monitor and not was and not now:
            return f"{self.name} matches both before and after"
        failing = was if event == "OnRemove" else now
        if is_monitor:  # it stays silent if the entity matches neither before nor after
            failing = ([term for term in now if term in was] or was) if now else []
        if failing:
            because = why_fails(
                names, storage, failing[0], change.old if failing[0] in was else change.new, self.entity
            )
            first, stop, rest = because.partition(". ")
            return f"the term {term_text(names, failing[0])} fails, because {first} at the time{stop}{rest}"
        return self._singleton_obstacle(storage)

    def _singleton_obstacle(self, storage: Storage) -> str | None:
        missing = failing_singletons(self.observer.terms, storage)
        if not missing:
            return None
        if not is_singleton(self.names, missing[0]):
            return f"{why_sources_fail(self.names, storage, self.observer.terms)[0]} at the time"
        singleton = dialect(self.names).singleton
        label = f"{singleton} {self.names.id(missing[0].ids[0])}"
        if missing[0].operator == "not":
            return f"the {label} is set at the time"
        end = self.recording.state_at(len(self.recording) - 1).storage
        rule = say(facts.Rule("singleton term"), self.names)
        later = f". It is set later{rule and f', but {rule}'}"
        unset = f"the {label} is not set at the time"
        return unset if failing_singletons(missing, end) else unset + later

    def _non_events(self, step: int, announced: dict[Id, int]) -> Iterator[Reason]:
        """Yield what looks as if it should have been an event, and is none.

        `announced` has the last step at which each id is set or modified, which makes up for earlier writes.
        """
        event, names, observer = self.recording.event(step), self.names, self.observer
        if isinstance(event, ev.CellWritten) or (isinstance(event, ev.ColumnWritten) and not event.base):
            if (
                "OnSet" in observer.events
                and self.changes.terms_on(event.id)
                and announced.get(event.id, 0) < step
            ):
                who = wording.at(names, self.recording.state_at(step).running, event.site)
                text = f"{who} writes {self.name}'s {names.id(event.id)} as a column, which is no event."
                yield Reason(wording.sentences(text, say(facts.NoEvent(observer.system), names)), step)
        elif isinstance(event, ev.BatchFolded):
            commands = {entry.number: entry for entry in self.recording.state_at(step).queue.entries}
            for number, fate, by in event.fates:
                if fate not in ("folded", "overwritten") and number in commands:
                    yield from self._without_effect(step, commands[number], wording.outcome(fate, by))
        elif isinstance(event, ev.CommandApplied) and event.idle:
            yield from self._without_effect(step, event.command, "changes no id")
        elif isinstance(event, ev.CommandDropped):
            yield from self._without_effect(step, event.command, wording.outcome(event.why, 0))

    def _without_effect(self, step: int, command: ev.Command | ev.BulkCommand, fate: str) -> Iterator[Reason]:
        still_fires = command.op == "set" and fate == "changes no id"
        if self.changes.terms_on(command.id) and not still_fires:
            who = wording.at(self.names, command.system, command.site)
            action = f"“{wording.action(self.names, command)}” from {who}"
            is_cancelled = fate.startswith("cancelled")
            rule = say(facts.Rule("cancelling"), self.names) if is_cancelled else ""
            yield Reason(wording.sentences(f"{action} is no event ({fate}).", rule), step)
