"""fragmentation: a relationship spreads a system's rows over many small tables, which could be fewer."""

from functools import partial
from statistics import median
from typing import NamedTuple

from ... import events as ev
from ...events.ids import Id
from ...narration import facts, wording
from ...narration.dialect import dialect
from ...query.cost import cost_of
from ...recording.catalog import Catalog
from ...recording.recording import Recording
from ...recording.sections import Section
from ...storage.groups import cured
from .check import Check, Words
from .frame import Frame
from .source.sources import Sources

FEWEST_FRAGMENTS, MOST_MEDIAN_ROWS = 8, 4
_Family = tuple[int, tuple[Id, ...]]  # a relationship, and the rest of a type


class _Visit(NamedTuple):
    """One run of a system."""

    system: int
    sizes: list[int]  # of the tables that differ only in the relationship's target
    callbacks: int
    cured: int  # the callbacks that it would take instead


def _asked_for(names: Catalog, system: ev.SystemDeclared) -> set[int]:
    terms = [term for term in system.terms if term.on_entity]
    searches_ancestors = any(term.up == "ChildOf" for term in terms)
    return {kind for term in terms for kind, _ in term.ids}.union(
        [names.registry.child_of] if searches_ancestors else []
    )


def _families_of(names: Catalog, system: ev.SystemDeclared, table: int) -> list[_Family]:
    """Return one for each relationship of the table that the system ignores."""
    # IsA cannot leave the type, and a search of ancestors gives a callback for each row under Parent.
    selected = {names.registry.depth, names.registry.is_a} | _asked_for(names, system)
    type_ = names.types[table]
    ignored = {kind for kind, target in type_ if target} - selected
    return [(kind, tuple([id_ for id_ in type_ if id_[0] != kind])) for kind in ignored]


class Fragmentation(Check):
    kind = "fragmentation"
    needs = ("visits",)

    def __init__(self, recording: Recording, sources: Sources) -> None:
        super().__init__(recording, sources)
        self._visits: dict[int, dict[int, _Visit]] = {}  # by relationship, the first of each system
        self._cured: dict[tuple[int, int, int], int] = {}
        self._families: dict[int, dict[int, list[_Family]]] = {}  # by system and table

    def look_at(self, frame: Frame) -> None:
        for section in frame.sections:
            if isinstance(started := section.opener, ev.SystemStarted) and started.tables >= FEWEST_FRAGMENTS:
                self._check(section, self.names.systems[started.system], started.workers)

    def _check(self, section: Section, system: ev.SystemDeclared, workers: int) -> None:
        if not any(term.on_entity for term in system.terms):  # its query is not known
            return
        events, known = (
            self.recording.events(section.first, section.stop),
            self._families.setdefault(system.system, {}),
        )
        calls = [event for event in events if type(event) is ev.CallbackStarted]
        rows: dict[int, int] = {}
        for call in [call for call in calls if known.get(call.table, True)]:
            rows[call.table] = max(rows.get(call.table, 0), call.start + call.count)
        families: dict[_Family, list[int]] = {}
        for table, count in rows.items():
            if table not in known:
                known[table] = _families_of(self.names, system, table)
            for family in known[table]:
                families.setdefault(family, []).append(count)
        fragmented: dict[int, list[int]] = {}  # the first such family of each relationship
        for (relationship, _), sizes in families.items():
            if len(sizes) >= FEWEST_FRAGMENTS and median(sizes) <= MOST_MEDIAN_ROWS:
                fragmented.setdefault(relationship, sizes)
        for relationship, sizes in sorted(fragmented.items()):
            visit = self._visits.get(relationship, {}).get(system.system)
            if not visit:  # laying out the world is slow, so a cure that helps is measured once
                if (key := (system.system, relationship, len(calls))) not in self._cured:
                    storage = cured(self.recording.state_at(section.first).storage, relationship)
                    self._cured[key] = cost_of(storage, system.terms, workers).callbacks
                visit = _Visit(system.system, sizes, len(calls), self._cured[key])
            self._take(section.first, relationship, visit)

    def _take(self, step: int, relationship: int, visit: _Visit) -> None:
        if visit.callbacks - visit.cured >= FEWEST_FRAGMENTS // 2:
            visits, site = self._visits.setdefault(relationship, {}), self.names.systems[visit.system].site
            if self.report(relationship, step, partial(self._words, relationship), (site,), severity="note"):
                visits.setdefault(visit.system, visit)

    def _words(self, relationship: int) -> Words:
        names, (first, *others) = self.names, self._visits[relationship].values()
        name, middle = names.kind(relationship), median(first.sizes)
        what = (
            f"{self.at(first.system, names.systems[first.system].site)} ignores {name}, "
            f"yet visits {wording.counted(len(first.sizes), dialect(names).table)} that differ only in its "
            f"target, with a median of {wording.number(middle)} row{'s' if middle != 1 else ''}."
        )
        if others:
            systems = (self.at(one.system, names.systems[one.system].site) for one in others)
            what += f" The same goes for {wording.all_of(systems)}."
        asking = [system.system for system in names.systems if relationship in _asked_for(names, system)]
        asked = _asked_for(names, names.systems[first.system])
        is_exact = not any(names.registry.kinds[kind].sparse for kind in asked)
        fact = facts.Fragmentation(relationship, first.callbacks, first.cured, asking, is_exact)
        return what, self.say(fact)
