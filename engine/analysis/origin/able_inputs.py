"""The entries for what a system was able to read, where its access is known and its reads are not."""

from collections.abc import Iterator
from typing import NamedTuple

from ...events.ids import Id
from ...events.terms import Term
from ...narration import access_facts, facts, say, wording
from ...narration.dialect import dialect
from ...query.access import readable
from ...recording.order import are_unordered
from ...recording.recording import Recording
from ...recording.touched import entities_of
from ..abilities import (
    SystemRun,
    has_whole_world,
    holder_of,
    is_engines_resource,
    last_start,
    queries_of,
    query_name,
)
from ..history import is_same
from .authors import queued_in
from .field_ranks import FieldRanks
from .messages import Messages
from .question import Act, Entry, Question
from .reasons import dead_target, late_change
from .sentences import state_of

_MOST_ROWS = 3  # of one query
_MOST_FIELDS = 3  # of one component
_MOST_INPUTS = 12


class _Input(NamedTuple):
    distance: float
    asked: Question


class AbleInputs:
    def __init__(self, recording: Recording, act: Act, run: int) -> None:
        self._recording, self._act, self._names = recording, act, recording.catalog
        self._system, self._ranks = self._names.systems[act.system], FieldRanks(self._names, act)
        self._run = SystemRun([recording.outline.section_at(run)])
        self._start = self._run.first  # the order of its own writes is not known
        last = last_start(recording, self._start, act.system)
        self._before = recording.state_at(last.first if last else self._start).storage
        self._storage = recording.state_at(self._start).storage
        self._notes: list[str] = []

    def entries(self) -> Iterator[Entry]:
        system, messages = self._system, Messages(self._recording, self._act, self._start)
        rows = [*self._rows()]
        places = [(entity, id_, far) for terms, entity, far in rows for id_ in self._held(terms, entity)]
        for term in system.resources:
            if (id_ := term.ids[0]) in messages:
                if term.access == "in" or say(access_facts.ReadsToo(system.system, id_), self._names):
                    yield from messages.entries(id_)
            elif holder := holder_of(self._storage, id_):
                places.append((holder, id_, 0.75 if is_engines_resource(self._names, id_) else 0))
        found = sorted(one for place in dict.fromkeys(places) for one in self._fields(*place))
        unique = [*{one.asked: one for one in reversed(found)}.values()][::-1]
        for one in unique[:_MOST_INPUTS]:
            yield from self._of_input(one)
        own = (terms for terms, entity, _ in rows if entity == self._act.entity)
        for id_ in dict.fromkeys(term.ids[0] for terms in own for term in terms if term.access == "none"):
            asked = Question(self._start, self._act.entity, id_)
            text = f"{state_of(self._recording, asked)}, which {system.name}'s query looks at."
            far = 4.5 if system.of_engine else 3
            yield Entry("condition", text, self._start, self._act.systems, (asked,), asked, distance=far)
        if has_whole_world(system):
            text = f"{system.name} has access to the whole world, so it may have read anything."
            yield Entry("note", text, self._start, distance=0.5)
        elif self._notes or system.any_access or unique[_MOST_INPUTS:]:
            more = f": {wording.listed([*dict.fromkeys(self._notes)])}" if self._notes else ""
            text = f"{system.name} is able to read more than is listed here{more}."
            yield Entry("note", text, self._start, distance=2.5)

    def _rows(self) -> Iterator[tuple[tuple[Term, ...], int, float]]:
        """Yield the rows of each query that are likeliest to matter, with how far they lead."""
        storage, own = self._storage, self._act.entity
        tables: dict[int, list[int]] = {}
        for _, call in self._run.calls(self._recording):
            tables.setdefault(call.query, []).append(call.table)
        commands = queued_in(self._recording, next(self._run.steps()))
        commanded = [int(entity) for command in commands for entity in entities_of(command)[:_MOST_ROWS]]
        near = self._near_entities(commanded)
        for query, terms in enumerate(queries_of(self._system)):
            held = [storage.tables[one] for one in tables.get(query, ()) if one in storage.tables]
            count = sum(table.count for table in held)
            ranked = {one: far for one, far in near.items() if storage.table_of(one) in held}
            if own in ranked and own in commanded:  # the others have got the same treatment
                ranked |= {one: 5 for one, far in ranked.items() if far > 0.25}
            if not ranked or count <= _MOST_ROWS:
                others = (
                    one for table in held for one in table.entities[: table.count][:_MOST_ROWS].tolist()
                )
                far = 0 if count == 1 else 5 if ranked else 1 if count <= _MOST_ROWS else 2.5
                ranked = dict.fromkeys(others, far) | ranked
            chosen = sorted(ranked, key=ranked.__getitem__)[:_MOST_ROWS]
            yield from ((terms, entity, ranked[entity]) for entity in chosen)
            if count > len(chosen) and readable(terms):
                more = wording.counted(count - len(chosen), "other entity", "other entities")
                self._notes.append(f"{more} in its {query_name(self._names, self._system, query)}")

    def _near_entities(self, commanded: list[int]) -> dict[int, float]:
        """The entity itself, those that it points at, and those for which the same run has commands."""
        recording, storage, own = self._recording, self._storage, self._act.entity
        near = dict.fromkeys(commanded, 0.5)
        if storage.index.is_alive(own):
            for state in (storage, recording.state_at(self._run.sections[0].stop - 1).storage):
                for id_ in state.ids_of(own) if state.index.is_alive(own) else ():
                    fields = state.registry.fields_of(id_).values()
                    near |= {int(state.read(own, id_)[one.name]): 0.25 for one in fields if one.holds_entity}
        near[own] = 0
        return {entity: far for entity, far in near.items() if entity and storage.index.is_alive(entity)}

    def _held(self, terms: tuple[Term, ...], entity: int) -> Iterator[Id]:
        return (id_ for id_ in readable(terms) if self._storage.has(entity, id_))

    def _fields(self, entity: int, id_: Id, far: float) -> list[_Input]:
        """Of fields that rank alike, those that have changed since its last run come first."""
        act, fields = self._act, self._names.registry.fields_of(id_)
        now = self._storage.read(entity, id_) if fields else {}
        was_there = self._before.index.is_alive(entity) and self._before.has(entity, id_)
        before = self._before.read(entity, id_) if was_there and fields else now
        ranks = {
            name: min(self._ranks.of(name), 2 if len(fields) > 1 else 1)
            + (0.125 if is_same(before[name], now[name]) else 0)
            for name in fields
        }
        if (entity, id_) == (act.entity, act.id):
            far += 0.5 if self._ranks.goes_on_from_old_value else 3
        kind = self._names.registry.kinds[id_[0]]
        if kind.spec.of_engine and all(map(is_same, before.values(), now.values())):
            is_opaque = [*fields] == [kind.spec.counter]
            far += 2 if is_opaque or self._ranks.lacks(kind.name) else 0
        best = min(ranks.values(), default=0)
        chosen = sorted((name for name in ranks if ranks[name] <= best + 0.125), key=ranks.__getitem__)
        return [
            _Input(0.5 + far + ranks[name] + place / 2, Question(self._start, entity, id_, name))
            for place, name in enumerate(chosen[: _MOST_FIELDS if best < 2 else 1])
        ]

    def _of_input(self, one: _Input) -> Iterator[Entry]:
        recording, names, (distance, asked), who = self._recording, self._names, one, self._system.name
        value = asked.value(recording)
        assert value is not None
        which = "" if asked.is_count(names) else f", which is {asked.shown(names, value)}"
        text = f"{who} is able to read {asked.label(names)}{which}."
        yield Entry("input", text, self._start, self._act.systems, (asked,), asked, value, distance)
        late = late_change(recording, asked, f"Perhaps too late for {who}", self._act, [asked.entity])
        # The engine turns its clocks back and forth around fixed steps.
        is_routine = late and is_engines_resource(self._names, asked.id) and self._are_engines(*late.systems)
        if late and not is_routine and not self._starts_off(late):
            text = wording.sentences(late.text, *map(self._order_with, late.systems))
            yield late._replace(text=text, distance=distance)
        yield from (dead._replace(distance=distance) for dead in dead_target(recording, asked))

    def _starts_off(self, late: Entry) -> bool:
        """A system that sets things up is meant to come before those of other phases."""
        phases = {self._names.systems[one].phase for one in late.systems}
        return dialect(self._names).is_one_off(self._system) and self._system.phase not in phases

    def _are_engines(self, *systems: int) -> bool:
        return all(self._names.systems[one].of_engine for one in systems)

    def _order_with(self, writer: int) -> str:
        names, reader = self._names, self._system
        if self._are_engines(writer, reader.system):
            return ""
        cure = say(facts.Reorder(reader.system, "after", writer), names)
        is_free = are_unordered(names, reader.system, writer)
        free = "Nothing orders the two systems." if is_free else ""
        return wording.sentences(free, f"If {reader.name} should see that, {cure}.")
