"""unseen-event: an entity matches a system for less than a frame, and is swept away before its turn."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ... import events as ev
from ...events.fields import Array
from ...events.ids import NO_ID, IdPattern
from ...events.terms import Term
from ...narration import facts, wording
from ...narration.dialect import dialect
from ...query.terms_on_ids import failing_singletons, matches, required_kinds
from ...recording.order import are_unordered
from ...recording.recording import Recording
from ...recording.sections import Section
from ...recording.touched import entities_of
from ...storage.storage import Storage
from .check import Check, Words
from .frame import Frame
from .reading import as_array
from .row_tests import alike, are_matches, passing
from .source.sources import Sources

_ENTITY = NO_ID[0]  # in place of the kind that is removed, where the whole entity goes


class _Sweep(NamedTuple):
    section: Section
    kind: int
    entities: Array
    step: int
    site: int


class _Miss(NamedTuple):
    sweep: _Sweep
    entity: int
    frame: int
    turn: str  # the reader's is "before" or "after" the sweeper's, or it is "not due"


class UnseenEvent(Check):
    kind = "unseen-event"
    needs = ("visits",)

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._previous: Frame | None = None
        self._takes: dict[int, set[int]] = {}  # for each system, the kinds that it took from all rows so far
        self._misses: dict[int, dict[int, _Miss]] = {}  # by sweeper, the first of each reader

    def look_at(self, frame: Frame) -> None:
        self._frame = frame
        for section in frame.sections:
            if type(opener := section.opener) is ev.SystemStarted and self._takes.get(opener.system, True):
                is_own = not self.names.systems[opener.system].of_engine
                for sweep in self._sweeps(section, opener.system) if is_own else ():
                    self._check(sweep)
        self._previous = frame

    def _sweeps(self, section: Section, system: int) -> list[_Sweep]:
        """A system that has once spared a row picks its victims, and is never asked again."""
        given = self._frame.given(section)
        if not len(given):
            if not any(term.on_entity for term in self.names.systems[system].terms):
                self._takes[system] = set()
            return []
        sweeps = {one.kind: one for one in self._taken(section, given)}
        kinds = self._takes[system] = self._takes.get(system, set(sweeps)) & set(sweeps)
        if not kinds:
            self.withdraw(system)
        return [sweeps[kind] for kind in sorted(kinds)]

    def _taken(self, section: Section, given: Array) -> Iterator[_Sweep]:
        frame, queued = self._frame, dict[int, list[tuple[int, ev.Command | ev.BulkCommand]]]()
        for act in frame.acts_of[section.first]:
            if isinstance(act.event, ev.Enqueued | ev.BulkEnqueued) and not act.place.observer:
                command = act.event.command
                if command.op in ("delete", "clear", "remove") and not getattr(command, "rivals", ()):
                    queued.setdefault(command.id[0], []).append((act.step, command))
        for kind, entries in queued.items():
            if np.isin(given, np.concatenate([as_array(entities_of(one)) for _, one in entries])).all():
                yield _Sweep(section, kind, given, entries[0][0], entries[0][1].site)
        if not frame.moves_rows(section):
            return
        before, after = frame.rows_before(section), frame.rows_after(section)
        if not before.index.is_alive(first := given.item(0)):
            return
        at_once = partial(_Sweep, section, entities=given, step=section.first, site=section.opener.site)
        if not after.index.are_alive(given).any():
            yield at_once(kind=_ENTITY)
        elif after.index.is_alive(first):
            for kind in {kind for kind, _ in before.ids_of(first) - after.ids_of(first)}:
                if not passing(after, given, partial(_has_kind, after, kind)).any():
                    yield at_once(kind=kind)

    def _check(self, sweep: _Sweep) -> None:
        frame, sweeper = self._frame, sweep.section.system
        storage = frame.rows_before(sweep.section)
        readers = (one for one in self.names.systems if not one.of_engine)
        for reader in (replace(one, terms=terms) for one in readers for terms in one.queries):
            turn = self._turn_of(reader, sweep.section) if reader.system != sweeper else ""
            kinds = required_kinds(reader.terms) if turn else set()
            if not kinds or sweep.kind not in (_ENTITY, *kinds) or failing_singletons(reader.terms, storage):
                continue
            missed = self._unvisited(
                sweep, reader, sweep.entities[are_matches(storage, sweep.entities, reader.terms)]
            )
            if len(missed) and self._takes_all_of(reader, sweep, storage):
                self._take(sweep, reader, turn, missed)

    def _turn_of(self, reader: ev.SystemDeclared, sweeping: Section) -> str:
        """Return "" for one that is not meant to run in this frame."""
        turns = [one for one in self._frame.sections if one.system == reader.system]
        if turns and getattr(turns[0].opener, "why", "") not in ("timer", "condition", "phase"):
            return "before" if turns[0].first < sweeping.first else "after"
        is_off = reader.system in getattr(self._frame.sections[0].opener, "disabled", ())
        is_declared = self.names.declared_at.get(reader.system, 0) <= sweeping.first
        return "not due" if wording.period(reader) and is_declared and not is_off else ""

    def _unvisited(self, sweep: _Sweep, reader: ev.SystemDeclared, entities: Array) -> Array:
        """Return those that have come to match since the last frame began, and stop before it gets them."""
        frame, previous, missed = self._frame, self._previous, [entities[:0]]
        at = frame.sections.index(sweep.section)
        for section in frame.sections[at + 1 :]:
            if not len(entities):
                break
            if section.system == reader.system:
                entities = entities[~np.isin(entities, frame.given(section))]
            elif frame.moves_rows(section) or len(missed) == 1:
                is_there = are_matches(frame.rows_after(section), entities, reader.terms)
                missed.append(entities[~is_there])
                entities = entities[is_there]
        entities, missed = np.concatenate(missed), missed[:1]
        earlier = [(one, section) for one in (previous, frame) if one for section in one.sections]
        for owner, section in reversed(earlier[: len(earlier) - len(frame.sections) + at]):
            if not len(entities):
                break
            if section.system == reader.system:
                entities = entities[~np.isin(entities, owner.given(section))]
            elif owner.moves_rows(section) and section.kind != "setup":
                was_there = are_matches(owner.rows_before(section), entities, reader.terms)
                missed.append(self._events_among(entities[~was_there], owner, section, sweep, reader))
                entities = entities[was_there]
        return np.concatenate(missed)

    def _events_among(
        self, entities: Array, frame: Frame, arrival: Section, sweep: _Sweep, reader: ev.SystemDeclared
    ) -> Array:
        """An event is doomed as it arrives. What an entity from before only has queued is a stale-read."""
        sweeper = self.names.systems[sweep.section.system]
        if sweep.kind == _ENTITY and len(entities):
            entities = entities[are_matches(frame.rows_after(arrival), entities, sweeper.terms)]
        for merge in (one for one in frame.merges if one.sync is arrival):
            turns = [one for one in merge.earlier if one.system == reader.system]
            turn = turns[0].first if turns and getattr(turns[0].opener, "why", "") != "timer" else 0
            waiting = [
                entity
                for step, one in merge.entries
                if one.op in ("add", "set") and one.id[0] in required_kinds(reader.terms)
                if step < turn or are_unordered(self.names, reader.system, one.system)
                for entity in map(int, entities_of(one))
                if not frame.is_new(entity)
            ]
            entities = entities[~np.isin(entities, as_array(waiting))]
        return entities

    def _takes_all_of(self, reader: ev.SystemDeclared, sweep: _Sweep, storage: Storage) -> bool:
        """Else it picks some, as a shield that blocks a hit does, or the reader waits for no event at all."""
        sweeper = self.names.systems[sweep.section.system]
        if not (extra := _conditions(sweeper.terms) - _conditions(reader.terms)):
            return True
        own = required_kinds(sweeper.terms)
        if (own & required_kinds(reader.terms)) if sweep.kind == _ENTITY else (sweep.kind in own):
            return False
        wider = tuple(term for term in reader.terms if required_kinds([term]) != {sweep.kind})
        all_ids = (storage.ids_of(one) for one, _ in alike(storage, as_array(storage.index.living())))
        terms = tuple(term for term in sweeper.terms if _conditions([term]) & extra)
        return all(matches(storage, terms, ids) for ids in all_ids if matches(storage, wider, ids))

    def _take(self, sweep: _Sweep, reader: ev.SystemDeclared, turn: str, missed: Array) -> None:
        sweeper = sweep.section.system
        misses = self._misses.setdefault(sweeper, {})
        sites, topic = (reader.site, sweep.site), ("misses rows", reader.system)
        if self.report(sweeper, sweep.step, partial(self._words, misses), sites, missed, topic=topic):
            misses.setdefault(reader.system, _Miss(sweep, missed.item(0), sweep.section.frame, turn))

    def _words(self, misses: dict[int, _Miss]) -> Words:
        names, ((reader, (sweep, entity, frame, turn)), *others) = self.names, misses.items()
        system, sweeper, verb = names.systems[reader], sweep.section.system, dialect(names).verb
        deed = (
            f"{verb('delete')}s it"
            if sweep.kind == _ENTITY
            else f"{verb('remove')}s its {names.kind(sweep.kind)}"
        )
        why = {
            "not due": f"runs only {wording.period(system)}, and is not due in time",
            "before": "has had its turn by the time that it matches",
            "after": "has its turn only afterwards",
        }[turn]
        what = (
            f"{self.at(reader, system.site)} never gets {names.entity(entity)}, which matches its query for "
            f"less than a frame. In frame {frame:,}, {self.at(sweeper, sweep.site)} {deed}, as it does with "
            f"every row. {system.name} {why}."
        )
        if others:
            what += f" {wording.all_systems(names, (one for one, _ in others))} also never gets some of them."
        return what, " ".join(dict.fromkeys(self._cure(one, miss) for one, miss in misses.items()))

    def _cure(self, reader: int, miss: _Miss) -> str:
        name, sweeper = self.names.system(reader), miss.sweep.section.system
        if miss.turn == "not due":
            return (
                f"Let {name} clear away what it has handled, in place of {self.names.system(sweeper)}. "
                f"Or {self.say(facts.Untimed(reader))}."
            )
        fact = (
            facts.Reorder(reader, "before", sweeper)
            if miss.turn == "before"
            else facts.Reorder(sweeper, "after", reader)
        )
        return f"For {name} to get them, {self.say(fact)}."


def _has_kind(storage: Storage, kind: int, entity: int) -> bool:
    return any(one == kind for one, _ in storage.ids_of(entity))


def _conditions(terms: Iterable[Term]) -> set[tuple[str, tuple[IdPattern, ...]]]:
    return {(term.operator, term.ids) for term in terms if term.on_entity and term.operator != "optional"}
