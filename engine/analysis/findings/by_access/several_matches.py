"""several-matches: a system is skipped, because a parameter that wants one entity matches several.

A recording does not say which of a system's queries want one. The evidence is that a query has several
matches, that it had one in the system's last turn, and that nothing else has gone missing since.
"""

from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

import numpy as np

from .... import events as ev
from ....events.fields import Array
from ....narration import access_facts, wording
from ....narration.dialect import dialect
from ....query.terms_on_ids import matches
from ....recording.recording import Recording
from ....storage.storage import Storage
from ...abilities import holder_of, queries_of, query_name
from ...reach import near_start
from ..check import Check, Words
from ..frame import Frame
from ..source.sources import Sources
from .turns import NOBODY, Turn, Turns, named

_MOST_NAMED = 4


class _Supply(NamedTuple):
    """What a system's parameters can get."""

    matches: list[Array]  # of each query
    missing: set[Hashable]  # the queries that match nothing, and the resources that do not exist


def _supply(system: ev.SystemDeclared, rows: Storage) -> _Supply:
    tables = [one for one in rows.tables.values() if one.count]
    found = [
        np.concatenate(
            [NOBODY, *(one.entities[: one.count] for one in tables if matches(rows, terms, one.ids))]
        )
        for terms in queries_of(system)
    ]
    absent = [term.ids[0] for term in system.resources if not holder_of(rows, term.ids[0])]
    return _Supply(found, {*absent, *(query for query, some in enumerate(found) if not len(some))})


class SeveralMatches(Check):
    """The systems that are stopped by the same entities are one cause."""

    kind = "several-matches"
    needs = ("access",)

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._last_turns: dict[int, int | _Supply] = {}  # by system: its step, until more is needed
        self._unexplained: set[int] = set()  # the systems that something unseen has kept from running
        self._cause_of: dict[int, Hashable] = {}  # by system
        self._stopped: dict[Hashable, dict[int, None]] = {}  # the systems, by cause

    def look_at(self, frame: Frame) -> None:
        met: set[Hashable] = set()
        for turn in frame.derived(Turns).offered:
            if type(turn.section.opener) is ev.SystemStarted:
                self._last_turns[turn.number] = turn.section.first
            elif (found := self._crowded(turn)) and not self.sources.ignores(turn.system.site, self.kind):
                self._take(turn, *found, met)

    def _crowded(self, turn: Turn) -> tuple[int, Array] | None:
        """Return the query that accounts for the skip, with its entities."""
        system = turn.system
        if system.beyond or not queries_of(system) or turn.number in self._unexplained:
            return None
        now, last = _supply(system, turn.rows), self._last_turns.get(turn.number)
        if isinstance(last, int):
            last = self._last_turns[turn.number] = _supply(system, self.recording.rows_at(last))
        if now.missing - (last.missing if last else set()):
            return None
        crowded = [
            (query, some)
            for query, some in enumerate(now.matches)
            if len(some) > 1 and (not last or len(last.matches[query]) == 1)
        ]
        # It may be waiting for a change or a message, and only a turn could have spoken against that.
        may_wait = turn.limit or any(self.names.spec(one).holds_messages for one in turn.resources.ids)
        if not crowded or (may_wait and not last):
            self._unexplained.add(turn.number)
            return None
        return min(crowded, key=lambda one: len(one[1]))

    def _take(self, turn: Turn, query: int, entities: Array, met: set[Hashable]) -> None:
        cause = self._cause_of.setdefault(turn.number, tuple(np.sort(entities)[:2].tolist()))
        systems = self._stopped.setdefault(cause, {})
        systems[turn.number] = None
        if cause not in met:
            met.add(cause)
            step = turn.section.first
            latest = "" if ("note", cause) in self.causes else self._latest(entities, step)
            self.report(cause, step, partial(self._words, systems, query, entities, latest), (), (), "note")

    def _latest(self, entities: Array, step: int) -> str:
        """Return a sentence on who made the newest of them."""
        names, recording = self.names, self.recording
        first, created = max(near_start(recording, step), self.earliest), dialect(names).created
        births = [*recording.scan(range(first, step), {ev.EntityCreated, ev.EntitiesSpawned})]
        for at, event in reversed(births):
            if len(made := np.intersect1d(np.asarray(event.created, ev.ENTITY), entities)):
                section = recording.outline.section_at(at)
                command = next(self.commands_behind(at), None)
                system, site = (command.system, command.site) if command else (section.system, event.site)
                who = named(names, system) if system != ev.NO_SYSTEM and not site else self.at(system, site)
                latest = names.entity(made.item(-1))
                return f"The latest, {latest}, was {created} by {who} in frame {section.frame:,}."
        since = f"frame {recording.outline.frame_at(first):,}" if first else "the recording starts"
        return f"They were {created} before {since}."

    def _words(self, systems: dict[int, None], query: int, entities: Array, latest: str) -> Words:
        names, (system, *others) = self.names, systems
        some = [names.entity(one) for one in entities[:_MOST_NAMED].tolist()]
        if rest := len(entities) - len(some):
            some.append(f"{rest:,} more")
        its = query_name(names, names.systems[system], query)
        what = (
            f"{named(names, system)} is skipped, since a parameter seems to want exactly one entity, "
            f"and its {its} matches {wording.listed(some, len(some))}."
        )
        also = wording.listed([named(names, one) for one in others])
        also = also and f"The same entities stop {also}."
        return wording.sentences(what, latest, also), self.say(access_facts.SeveralMatches())
