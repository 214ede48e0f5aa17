"""stale-read: a system looks for what is still queued."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from ... import events as ev
from ...events.ids import EVERY, Id
from ...events.terms import Term
from ...narration import facts, wording
from ...recording.recording import Recording
from ...storage.inheritance import owner_of
from ..facts import added_id
from .check import Check, Words
from .frame import Act, Frame
from .outdated_sets import OutdatedSets
from .queued_changes import changes_state, gives
from .source.sources import Sources


class _Miss(NamedTuple):
    step: int
    reader: int
    site: int
    verb: str  # "" for the reader's own query
    awaited: list[tuple[ev.Command, Term]]


@dataclass
class _Parties:
    """All who belong to one cause."""

    misses: dict[tuple[int, int], _Miss] = field(default_factory=dict)  # the first of each reader and line
    bystanders: dict[int, None] = field(default_factory=dict)  # whose commands a sync point would merge too


@lru_cache(maxsize=1024)
def _kinds_that_help(terms: tuple[Term, ...], is_a: int, child_of: int, parent: int) -> frozenset[int]:
    """Only an id of these kinds can make an entity match."""
    kinds = {kind for term in terms if term.on_entity and term.operator == "and" for kind, _ in term.ids}
    if child_of in kinds or any(term.up == "ChildOf" for term in terms):
        kinds |= {child_of, parent}
    return frozenset(kinds | {is_a})


class StaleRead(Check):
    kind = "stale-read"
    needs = ()
    trusts_callbacks = True
    uses_reads = True

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._parties: dict[Hashable, _Parties] = {}

    def look_at(self, frame: Frame) -> None:
        for merge in frame.merges:
            self._frame, self._merge = frame, merge
            self._adds = [one for one in merge.commands if one.op in ("add", "set") and not one.written]
            self._examined: dict[tuple[int, int, tuple[Term, ...]], tuple[int, set[int]]] = {}
            self._children: dict[Id, list[ev.Command]] = {}
            for command in self._adds:
                self._children.setdefault(added_id(command, self.names.registry), []).append(command)
            self._first_queued = {entry.system: step for step, entry in reversed(merge.entries)}
            runs_later = {section.system for section in merge.later}
            for section in merge.earlier if self._adds else ():
                is_waiting = isinstance(section.opener, ev.SystemSkipped) and section.opener.why == "timer"
                if (reader := section.system) not in runs_later and not is_waiting:
                    system = self.names.systems[reader]
                    self._check_query(section.first, reader, system.site, "", system.terms)
                for act in frame.acts_of[section.first]:
                    if isinstance(act.event, ev.Read | ev.Missed) and not act.place.observer:
                        self._check_read(act, act.event)

    def _check_query(self, step: int, reader: int, site: int, verb: str, terms: tuple[Term, ...]) -> None:
        """A query that runs many times need only look at the commands since its last run."""
        merge, registry = self._merge, self.names.registry
        if merge.queued_at[self._adds[0].number] > step:
            return
        position, missed = self._examined.get((reader, site, terms), (0, set()))
        kinds = _kinds_that_help(terms, registry.is_a, registry.child_of, registry.parent)
        entities: dict[int, None] = {}
        while (
            position < len(self._adds) and merge.queued_at[(command := self._adds[position]).number] <= step
        ):
            position += 1
            if command.id[0] in kinds and command.entity not in missed:
                entities[command.entity] = None
        self._examined[reader, site, terms] = position, missed
        for entity in entities:
            ids = merge.rows.ids_of(entity)
            if found := merge.queued.awaited(terms, ids, merge.waiting_for(entity, step)):
                missed.add(entity)
                self._take(_Miss(step, reader, site, verb, found))

    def _check_read(self, act: Act, read: ev.Read | ev.Missed) -> None:
        registry, merge, storage = self.names.registry, self._merge, self._merge.rows
        if isinstance(read, ev.Read) and read.verb == "query":
            self._check_query(act.step, act.place.system, read.site, "query", read.terms)
            return
        if read.verb == "children":
            term = Term(((registry.child_of, read.entity),))
            commands = [
                one for one in self._children.get(term.ids[0], ()) if merge.queued_at[one.number] <= act.step
            ]
        elif read.entity in merge.by_entity:
            if (act.step, read.site) in self._frame.derived(OutdatedSets).explained:
                return
            wanted = (registry.child_of, EVERY) if read.verb == "parent" else read.id
            term = Term((wanted,), up="IsA")
            commands = [one for one in merge.waiting_for(read.entity, act.step) if not one.written]
        else:
            return
        for command in commands:
            brings_value = read.verb == "get" and command.values
            if (id_ := merge.queued.brings(command, term)) and (
                brings_value or not owner_of(storage, command.entity, id_)
            ):
                self._take(_Miss(act.step, act.place.system, read.site, read.verb, [(command, term)]))
                if read.verb != "children":
                    break

    def _take(self, miss: _Miss) -> None:
        merge, command = self._merge, miss.awaited[0][0]
        entity, writer = command.entity, command.system
        situation: facts.Situation = "old"
        if writer == miss.reader:
            situation = "own"
        elif self._frame.is_new(entity):
            situation = "new"
        elif changes_state(
            self.names,
            merge.rows,
            writer,
            merge.rows.ids_of(entity),
            merge.by_entity[entity],
        ):
            situation = "state"
        cause = writer, situation, None if situation == "new" else command.id[0]
        parties = self._parties.setdefault(cause, _Parties())
        sites = [miss.site, *(one.site for one, _ in miss.awaited)]
        if situation == "new" and (created := self._frame.created_at(entity)):
            sites.append(self.recording.event(created).site)
        words = partial(self._words, situation, parties)
        severity: Literal["note", "warning"] = (
            "note" if situation in ("new", "state") or command.rivals else "warning"
        )
        topic = ("misses rows", miss.reader) if severity == "note" else None
        if self.report(cause, miss.step, words, sites, merge.stands_for(entity), severity, topic):
            parties.misses.setdefault((miss.reader, miss.site), miss)
            for system, step in self._first_queued.items():
                if step < miss.step and system not in (writer, miss.reader):
                    parties.bystanders[system] = None

    def _words(self, situation: facts.Situation, parties: _Parties) -> Words:
        first, *others = parties.misses.values()
        command, term = first.awaited[0]
        entity = self.names.entity(command.entity)
        if first.verb in ("has", "get"):
            finds = "misses the new" if command.op == "set" and first.verb == "get" else "finds no"
            misses = f"{finds} {self.names.id(term.ids[0])} on {entity}"
        elif first.verb in ("parent", "targets"):
            misses = f"misses the new {'parent' if first.verb == 'parent' else 'target'} of {entity}"
        else:
            misses = f"misses {'the new ' if situation == 'new' else ''}{entity} in this frame"
        what = f"{self._who(first)} {misses}, because {self.quoted(command)} is still in the queue."
        if others:
            what += f" The same goes for {wording.all_of(map(self._who, others))}."
        waits, bystanders = [*map(self._wait, parties.misses.values())], list(parties.bystanders)
        return what, self.say(facts.StaleRead(command.system, command.entity, situation, waits, bystanders))

    def _who(self, miss: _Miss) -> str:
        where = self.at(miss.reader, miss.site)
        return f"{self.say(facts.Lookup(miss.verb))} in {where}" if miss.verb else where

    def _wait(self, miss: _Miss) -> facts.Wait:
        command, term = miss.awaited[0]
        id_ = gives(command, term, self.names.registry) or term.ids[0]
        return facts.Wait(miss.reader, id_, bool(miss.verb), term.access == "filter")
