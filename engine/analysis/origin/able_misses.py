"""Why a system whose access or commands could have changed something has not."""

from collections.abc import Iterable, Iterator
from itertools import islice

from ... import events as ev
from ...events.ids import NO_ID
from ...narration import access_facts, say, wording
from ...narration.dialect import dialect
from ...recording.recording import Recording
from ..abilities import (
    Obstacles,
    SystemRun,
    absent_resource,
    can_write,
    holder_of,
    queries_of,
    query_name,
    query_obstacles,
    resources_behind,
    runs_in,
    state_behind,
    why_no_run,
    why_run_is_skipped,
)
from .authors import has_acted
from .failing_ids import failing_ids
from .messages import expired_unread
from .question import Act, Entry, Question, frame_steps, question_of_resource

_MOST_REASONS = 2


def able_misses(
    recording: Recording, asked: Question, is_held: bool, seen: Iterable[int]
) -> tuple[list[list[Entry]], list[Entry]]:
    """Return the entries of each system, and notes on the rest. `seen` have done the like to some entity."""
    names, seen = recording.catalog, set(seen)
    misses = [_Miss(recording, one, asked, is_held) for one in names.systems]
    told = [one for one in misses if one.writing or one.has_resource or one.system.system in seen]
    rest = [one.system for one in misses if one not in told and one.system.any_access == "inout"]
    others = [one.name for one in rest if not one.of_engine]
    if of_engine := len(rest) - len(others):
        others.append(f"{of_engine:,} of {dialect(names).engine}'s own systems")
    more = f", and so could {wording.all_of(others)}, with access to any component" if others else ""
    text = f"Any system's commands could change it too{more}."
    note = Entry("note", text, systems=tuple(one.system for one in rest), distance=4.5)
    writers = (one.system for one in told if (one.writing or one.has_resource) and not one.system.of_engine)
    unread = [entry for one in writers for entry in expired_unread(recording, one, asked.step)]
    return [[*one.entries()] for one in told], [*unread, note]


class _Miss:
    def __init__(
        self, recording: Recording, system: ev.SystemDeclared, asked: Question, is_held: bool
    ) -> None:
        self._recording, self._names = recording, recording.catalog
        self._asked, self._is_held = asked, is_held
        self.system, self._queries = system, queries_of(system)
        self.has_resource = bool(asked.field) and can_write(system.resources, asked.id)
        queries = enumerate(self._queries if asked.field else ())
        self.writing = [at for at, terms in queries if can_write(terms, asked.id)]

    def entries(self) -> Iterator[Entry]:
        """There are none for a frame in which it did touch the thing."""
        recording, system = self._recording, self.system
        frame, runs = self._last_runs()
        when = f"in {wording.frame_name(frame)}"
        if not frame or any(has_acted(recording, self._asked, self._is_held, at) for at in _steps(runs)):
            return
        if not runs:
            text = f"{system.name} does not run {when}: {why_no_run(recording, frame, system)}."
            yield self._entry(text, None, far=4.5 if dialect(self._names).is_one_off(system) else 2.5)
        elif skip := runs[-1].skip:
            text = f"{system.name} does not run {when}: {why_run_is_skipped(self._names, skip)}."
            text = wording.sentences(text, state_behind(recording, skip, runs[-1].first))
            is_meant = not self.writing or not self._nearest(runs[-1].first)[1].terms
            yield self._entry(
                text, runs[-1].first, *self._condition(skip, runs[-1]), far=0 if is_meant else 2
            )
        else:
            yield self._of_run(runs[-1], when)

    def _last_runs(self) -> tuple[int, list[SystemRun]]:
        """Return the latest frame whose runs are over by the step of the question, or 0."""
        recording, step, number = self._recording, self._asked.step, self.system.system
        frame = recording.outline.frame_at(step)
        runs = runs_in(recording, frame, number)
        if (over := [one for one in runs if one.sections[0].stop - 1 <= step]) or not runs:
            return frame, over
        before = frame_steps(recording, step).start - 1
        if not recording.rows_at(before).index.is_alive(self._asked.entity):
            return 0, []
        frame = recording.outline.frame_at(before)
        return frame, runs_in(recording, frame, number)

    def _of_run(self, run: SystemRun, when: str) -> Entry:
        names, asked, name = self._names, self._asked, self.system.name
        act = Act(self.system.system, (), run.first, run.first, asked.entity, "", asked.field, asked.id)
        found = run.queries_with(self._recording, asked.entity)
        if self.has_resource or (is_matched := any(one in found for one in self.writing)):
            text = f"{name} is able to write {asked.label(names)} {when}, and leaves it as it is."
            if not self.has_resource and is_matched:
                filters = say(access_facts.UnseenFilters(self.system.system), names)
                text += f" The recording cannot show {filters}."
            return self._entry(text, run.first, act)._replace(about=asked)
        if not self.writing:
            is_aside = not (found or asked.resource(names))  # what it reads is then about other entities
            text = f"{name} runs {when}, and {self._undone()}."
            return self._entry(text, run.first, act, far=3.5 if is_aside else 0)._replace(about=asked)
        query, obstacles = self._nearest(run.first)
        storage, terms = self._recording.rows_at(run.first), self._queries[query]
        leads = islice(failing_ids(storage, run.first, terms, asked.entity), _MOST_REASONS)
        why = obstacles.text and f": {obstacles.text}"
        label = query_name(names, self.system, query)
        text = f"{name} is not able to write {asked.label(names)} {when}. Its {label} does not match{why}."
        return self._entry(text, run.first, *leads, far=obstacles.terms)

    def _nearest(self, step: int) -> tuple[int, Obstacles]:
        """Return the writing query that comes closest to matching, and its obstacles."""
        storage, entity = self._recording.rows_at(step), self._asked.entity
        found = [
            (at, query_obstacles(self._names, storage, self._queries[at], entity)) for at in self.writing
        ]
        return min(found, key=lambda one: one[1].terms)

    def _undone(self) -> str:
        names, asked = self._names, self._asked
        if asked.field:
            return f"leaves {asked.label(names)} as it is"
        verb, name = dialect(names).verb, names.entity(asked.entity)
        if asked.id == NO_ID:
            return f"does not {verb('delete')} {name}"
        if resource := asked.resource(names):
            return f"does not {'remove' if self._is_held else verb('add')} {resource}"
        if self._is_held:
            return f"does not remove {names.id(asked.id)} from {name}"
        return f"does not give {name} {names.id(asked.id)}"

    def _condition(self, skip: ev.SystemSkipped, run: SystemRun) -> Iterator[Question]:
        names, storage = self._names, self._recording.rows_at(run.first)
        for kind in resources_behind(names, skip):
            if holder := holder_of(storage, kind.id):
                yield question_of_resource(self._recording, run.first, holder, kind)
            else:
                named = (entity for entity, name in names.names.items() if name == kind.name)
                absent = (one for one in named if absent_resource(names, storage, one))
                yield from (Question(run.first, one, kind.id) for one in absent)

    def _entry(self, text: str, step: int | None, *leads: Question | Act, far: float = 0) -> Entry:
        is_by_commands = self._asked.field and not (self.writing or self.has_resource)  # mostly a spawner
        distance = 1 + far + (2 if self.system.of_engine else 0) + (4.5 if is_by_commands else 0)
        return Entry("missed", text, step, (self.system.system,), leads, distance=distance)


def _steps(runs: list[SystemRun]) -> Iterator[range]:
    return (steps for run in runs for steps in run.steps())
