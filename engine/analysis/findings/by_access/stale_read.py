"""stale-read: a system misses an entity, because no sync point follows the commands that make it match.

That is usual and mostly harmless, so the reader's next turn must show that it has mattered.
"""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from .... import events as ev
from ....events.fields import Array
from ....narration import facts, wording
from ....narration.dialect import dialect
from ....recording.order import are_unordered, must_precede
from ....recording.recording import Recording
from ..check import Check, Words
from ..finding import Severity
from ..frame import Frame
from ..merges import MergeRecord
from ..row_tests import are_matches
from ..source.sources import Sources
from .turns import Turn, Turns, named

# The reader has no next turn, or by then the entity no longer matches, or it acts on it only then.
_Outcome: TypeAlias = Literal["once", "gone", "late"]


class _Miss(NamedTuple):
    reader: Turn
    query: int
    command: ev.Command
    entities: Array  # that have the same ids and get the same commands
    is_new: bool

    @property
    def has_no_rows(self) -> bool:
        return not self.reader.queries[self.query][1]


class StaleReadByAccess(Check):
    kind = "stale-read"
    needs = ("access", "ordering")

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._waiting: list[_Miss] = []  # for the next turn of their reader
        self._readers: dict[Hashable, dict[int, _Miss]] = {}  # by cause, the first of each

    def look_at(self, frame: Frame) -> None:
        turns, words = frame.derived(Turns), dialect(self.names)
        for miss in self._waiting:
            if turn := next((one for one in turns.offered if one.number == miss.reader.number), None):
                self._judge(miss, turn)
        self._waiting = []
        for miss in (one for merge in frame.merges for one in self._misses(merge, turns)):
            if not words.is_one_off(miss.reader.system):
                self._waiting.append(miss)
            # One that clears away the old entities is meant to miss the new.
            elif miss.has_no_rows and words.verb("delete") not in miss.reader.words:
                self._take(miss, "once", miss.entities)

    def _misses(self, merge: MergeRecord, turns: Turns) -> Iterator[_Miss]:
        names, last = self.names, {one.number: one for one in turns.offered}
        readers = [one for one in last.values() if one.section.first < merge.sync.first]
        alike: dict[Hashable, list[int]] = {}
        for entity, commands in merge.by_entity.items():
            effects = tuple((one.op, one.id, one.system) for one in commands)
            key = merge.rows.ids_of(entity), effects, turns.frame.is_new(entity)
            alike.setdefault(key, []).append(entity)
        for group in alike.values():
            ids, commands = merge.rows.ids_of(group[0]), merge.by_entity[group[0]]
            writers = {one.system for one in commands if not names.systems[one.system].of_engine}
            for reader in readers:
                rivals = [one for one in writers if self._may_wait_for(reader.number, one)]
                for query, terms in enumerate(reader.system.queries if rivals else ()):
                    awaited = (one for one, _ in merge.queued.awaited(terms, ids, commands))
                    if command := next((one for one in awaited if one.system in rivals), None):
                        entities = np.concatenate([np.array(merge.stands_for(e), ev.ENTITY) for e in group])
                        yield _Miss(reader, query, command, entities, turns.frame.is_new(group[0]))

    def _may_wait_for(self, reader: int, writer: int) -> bool:
        """A reader that the program has put first is meant to see the change in the next frame."""
        is_later = must_precede(self.names, writer, reader)
        return reader != writer and (is_later or are_unordered(self.names, reader, writer))

    def _judge(self, miss: _Miss, turn: Turn) -> None:
        if miss.is_new and not must_precede(self.names, miss.command.system, turn.number):
            return
        storage, entities = turn.rows, miss.entities
        is_match = are_matches(storage, entities, turn.system.queries[miss.query])
        if len(gone := entities[~is_match & storage.index.are_alive(entities)]):
            is_starved = miss.has_no_rows and not turn.queries[miss.query][1]
            self._take(miss, "gone", gone, "warning" if is_starved and not miss.is_new else "note")
        elif is_match.any() and (turn.touches(entities) or (turn.acts and not miss.reader.acts)):
            self._take(miss, "late", entities[is_match])

    def _take(self, miss: _Miss, outcome: _Outcome, entities: Array, severity: Severity = "note") -> None:
        reader, command = miss.reader, miss.command
        cause = command.system, outcome, None if miss.is_new else command.id
        misses = self._readers.setdefault((cause, severity), {})
        words, sites = partial(self._words, misses, outcome), (reader.system.site, command.site)
        topic = "misses rows", reader.number
        if self.report(cause, reader.section.first, words, sites, entities, severity, topic):
            misses.setdefault(reader.number, miss._replace(entities=entities[:1]))

    def _words(self, misses: dict[int, _Miss], outcome: _Outcome) -> Words:
        names, (first, *others) = self.names, misses.values()
        reader, command, entity = first.reader.system, first.command, first.entities.item(0)
        verb, writer = dialect(names).verb, command.system
        deed = f"{verb('create')}s it" if first.is_new else f"{verb('add')}s its {names.id(command.id)}"
        then = {
            "once": f"{reader.name} has no other turn, as it is in {reader.phase}.",
            "gone": f"By its next turn the entity no longer matches, so {reader.name} never gets it.",
            "late": f"{reader.name} gets it only in its next turn.",
        }[outcome]
        what = wording.sentences(
            f"{named(names, reader.system)} misses {names.entity(entity)}, because "
            f"{self.at(writer, command.site or names.systems[writer].site)} {deed} with a command "
            f"that has not been applied yet. {then}",
            f"The same goes for {wording.all_systems(names, (one.reader.number for one in others))}."
            if others
            else "",
        )
        waits = [facts.Wait(one, miss.command.id, False, False) for one, miss in misses.items()]
        return what, self.say(facts.StaleRead(writer, entity, "new" if first.is_new else "old", waits, []))
