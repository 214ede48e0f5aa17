"""Why a system or an observer that could have changed something has not."""

from collections.abc import Iterator
from itertools import islice

from ... import events as ev
from ...events.ids import NO_ID
from ...narration import wording
from ...narration.dialect import dialect
from ...recording.recording import Recording
from ...recording.sections import Section
from ..obstacles import why_sources_fail
from ..reasons import NO_REASON
from ..turns import Turn, turn_of, why_not_called
from ..why import gets, obstacles_to
from ..why_observer import why_observer
from .authors import has_acted
from .candidates import Candidate
from .failing_ids import failing_ids
from .losses import stray_writes
from .near_matches import lacking_least, newly_matching
from .question import Act, Entry, Question, frame_name, frame_steps

_MOST_REASONS = 2
_MOST_TURNS_TRIED = 30
_FRAMES_OF_A_MATCH = 8  # how far back an entity may have matched that a system has passed over


class Miss:
    """`steps` are those that may be searched. They end with that of the question."""

    def __init__(
        self, recording: Recording, candidate: Candidate, asked: Question, steps: range, is_held: bool
    ) -> None:
        self._recording, self._names, self._asked, self._steps = recording, recording.catalog, asked, steps
        self._system, self._is_own, self._sites = candidate
        self._name, self._is_held = self._system.name, is_held

    def entries(self) -> list[Entry]:
        """There are none for a turn in which it did touch the thing."""
        found = self._of_system() if self._system.role == "system" else self._of_observer()
        return [*{entry.text: entry for entry in found}.values()]

    def _entry(self, text: str, step: int | None, *leads: Question | Act, distance: float = 1) -> Entry:
        return Entry("missed", text, step, (self._system.system,), leads, distance=distance)

    def _when(self, step: int) -> str:
        return f"in {frame_name(self._recording, step)}"

    # Systems

    def _of_system(self) -> Iterator[Entry]:
        recording, system = self._recording, self._system
        if not (turn := self._last_turn()):
            return
        if absence := why_not_called(recording, turn, system):
            yield self._entry(f"{self._name} does not run: {absence}.", (turn.section or turn.start).first)
            due = next(self._due_turns(range(self._steps.start, turn.start.first), False), None)
            turn = None if due is None else turn_of(recording, due.first, system, self._asked.entity)
        if turn:
            yield from self._of_turn(turn)
            yield from () if self._has_its_chance(turn) else self._last_chance(turn)
        if not (self._is_own or system.beyond):
            yield from self._passed_over()

    def _last_turn(self) -> Turn | None:
        """Return the latest that is over by the step of the question."""
        recording, step = self._recording, self._asked.step
        for at in (step, frame_steps(recording, step).start - 1):
            if at < 0 or recording.outline.section_at(at).kind == "setup":
                return None
            if at < step and not recording.rows_at(at).index.is_alive(self._asked.entity):
                return None
            turn = turn_of(recording, at, self._system, self._asked.entity)
            if turn and turn.start.first <= step and (not turn.section or turn.section.stop - 1 <= step):
                return turn
        return None

    def _due_turns(self, steps: range, forward: bool) -> Iterator[Section]:
        for section in self._recording.outline.sections(steps, forward):
            opener = section.opener
            is_due = isinstance(opener, ev.SystemStarted) or getattr(opener, "why", "") != "timer"
            if is_due and section.system == self._system.system:
                yield section

    def _has_its_chance(self, turn: Turn) -> bool:
        has_run = bool(turn.section and isinstance(turn.section.opener, ev.SystemStarted))
        is_unknown = bool(self._system.beyond) and not turn.is_seen
        return turn.given_at is not None or (has_run and (is_unknown or not self._is_own))

    def _last_chance(self, turn: Turn) -> Iterator[Entry]:
        """Tell of the last earlier turn that it could have done it in."""
        recording, entity = self._recording, self._asked.entity
        turns = self._due_turns(range(self._steps.start, turn.start.first), False)
        started = (one for one in turns if isinstance(one.opener, ev.SystemStarted))
        for section in islice(started, _MOST_TURNS_TRIED):
            if self._is_own and not gets(self._names, recording.rows_at(section.first), self._system, entity):
                continue
            earlier = turn_of(recording, section.first, self._system, entity)
            if earlier and self._has_its_chance(earlier):
                yield from self._of_turn(earlier)
            return

    def _of_turn(self, turn: Turn) -> Iterator[Entry]:
        recording, system, section = self._recording, self._system, turn.section
        step = (section or turn.start).first
        if section and self._has_its_chance(turn):
            if has_acted(recording, self._asked, self._is_held, range(step, section.stop)):
                return
            if turn.given_at is not None:
                runs, name = (
                    "runs" if turn.is_seen else "probably runs",
                    self._names.entity(self._asked.entity),
                )
                yield self._idle(f"{runs} for {name}", turn.given_at, [turn.given_at])
                yield from stray_writes(recording, self._asked, self._act_of(turn.given_at))
            else:
                calls = recording.scan(range(step, section.stop), {ev.CallbackStarted})
                yield self._idle("runs", step, [at for at, _ in islice(calls, _MOST_REASONS)] or [step])
        elif system.beyond:
            text = f"{self._name} does not get {self._names.entity(self._asked.entity)} {self._when(step)}"
            yield self._entry(f"{text}. {NO_REASON}: its query uses {system.beyond}.", step, distance=2)
        elif self._is_own:
            yield self._not_given(self._asked.entity, step)
        else:
            failing = why_sources_fail(self._names, recording.rows_at(step), system.terms)
            why = failing[0] if failing else "nothing matches its query at its turn"
            yield self._entry(
                f"{self._name} does not run {self._when(step)}: {why}.", step, *self._leads(0, step)
            )
            if not failing and not any(self._passed_over()) and (nearest := self._nearest_match(step)):
                yield self._not_given(nearest, step)

    def _passed_over(self) -> Iterator[Entry]:
        """Tell of an entity that matches for a while, but not at the system's turn."""
        recording, outline, stop = self._recording, self._recording.outline, self._steps.stop
        frame = outline.frame_at(self._asked.step)
        start = max(self._steps.start, outline.steps_of(frame - _FRAMES_OF_A_MATCH, frame).start)
        found = [*newly_matching(recording, self._system.terms, range(start, stop), False)]
        # One that its next turn has missed says more than one that came after its last turn.
        turns = [(entity, next(self._due_turns(range(at, stop), True), None)) for at, entity in found]
        last = next(self._due_turns(range(start, stop), False), None)
        for entity, turn in [*turns, *((entity, last) for entity, turn in turns if not turn)]:
            if turn and not gets(self._names, recording.rows_at(turn.first), self._system, entity):
                yield self._not_given(entity, turn.first)
                return

    def _not_given(self, entity: int, step: int) -> Entry:
        names, storage = self._names, self._recording.state_at(step).storage
        verdict = f"{self._name} does not get {names.entity(entity)} {self._when(step)}"
        if not (obstacles := obstacles_to(names, storage, self._system, entity)):
            return self._entry(f"{verdict}. {NO_REASON}: by its own rules, every term holds.", step)
        text = f"{verdict}: {', and '.join(one.rstrip('.') for one in obstacles[:_MOST_REASONS])}."
        distance = 4 if storage.is_prefab(entity) else len(obstacles)  # few systems are meant for a prefab
        return self._entry(text, step, *self._leads(entity, step), distance=distance)

    # Observers

    def _of_observer(self) -> Iterator[Entry]:
        recording, system, asked = self._recording, self._system, self._asked
        for step, run in recording.scan(self._steps, {ev.ObserverStarted}, False):
            assert isinstance(run, ev.ObserverStarted)
            if run.system == system.system and (run.entity == asked.entity or not self._is_own):
                end = self._act_of(step).step
                if end > asked.step:
                    continue
                if not has_acted(recording, self._asked, self._is_held, range(step, end)):
                    yield self._idle(f"runs for {self._names.entity(run.entity)}", step, [step])
                break
        if not (entity := asked.entity if self._is_own else self._nearest_match(asked.step)):
            return
        reasons = why_observer(recording, asked.step, system, entity)
        placed = [(one.step, one.text) for one in reasons if one.step is not None]
        misses = [one for one in placed if not isinstance(recording.event(one[0]), ev.ObserverStarted)]
        for step, text in [one for one in misses if one[0] <= asked.step][-_MOST_REASONS:]:
            lead = "" if self._name in text else f"{self._name} does not run for this: "
            yield self._entry(lead + text, step, *self._leads(entity, step))
        if not placed:
            text = wording.sentences(*(one.text for one in reasons[:_MOST_REASONS]))
            yield self._entry(text, None, *self._leads(entity, asked.step), distance=1.5)

    # Both

    def _leads(self, entity: int, step: int) -> list[Question]:
        storage = self._recording.state_at(step).storage
        return [*islice(failing_ids(storage, step, self._system.terms, entity), _MOST_REASONS)]

    def _nearest_match(self, step: int) -> int:
        recording, terms = self._recording, self._system.terms
        found = (entity for _, entity in newly_matching(recording, terms, self._steps, False))
        return next(found, 0) or lacking_least(recording.rows_at(step), terms)

    def _idle(self, runs: str, step: int, calls: list[int]) -> Entry:
        names, asked = self._names, self._asked
        if asked.field:
            deed = f"leaves {asked.label(names)} as it is"
        elif asked.id == NO_ID:
            deed = f"does not {dialect(names).verb('delete')} {names.entity(asked.entity)}"
        else:
            deed = f"does not {'remove' if self._is_held else 'add'} {names.id(asked.id)}"
        text = f"{self._name} {runs} {self._when(step)}, and {deed}."
        return self._entry(text, step, *map(self._act_of, calls))._replace(about=asked)

    def _act_of(self, run: int) -> Act:
        """It ends with the entity's row, or else with the callback."""
        recording, entity = self._recording, self._asked.entity
        is_observer, has_reached = self._system.role != "system", False
        stop = recording.outline.section_at(run).stop
        for step, event in recording.scan(range(run + 1, stop)):
            is_row = isinstance(event, ev.RowReached)
            is_over = step - event.cause != run if is_observer else isinstance(event, ev.CallbackStarted)
            if is_over or (is_row and has_reached):
                stop = step
                break
            has_reached |= is_row and entity in event.subjects
        return Act(
            self._system.system,
            self._sites,
            min(stop, len(recording) - 1),
            run,
            entity,
            "",
            self._asked.field,
        )
