"""What one system or merge did: how much work it had, and what it did with one component."""

from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from .. import events as ev
from ..events.ids import NO_ID
from ..events.terms import Term
from ..query.sync_rules import queues
from ..recording.catalog import Catalog
from ..recording.recording import Recording
from ..recording.sections import Section
from .history import is_same

Declared: TypeAlias = Literal["reads", "writes", "queues", "requires", "excludes"]
Deed: TypeAlias = Literal["changes", "rewrites", "loses", "adds or removes", "looks up"] | ev.Op
_CHANGES = ev.with_effect(*ev.CHANGES)


@dataclass
class Work:
    """None is not known. An observer's rows are the times that it ran."""

    first: int  # its first step
    rows: int | None = 0
    commands: int | None = 0


@dataclass
class Use:
    """The deeds of a system, merge or observer. A queued command counts under its `op`."""

    first: int
    deeds: Counter[Deed] = field(default_factory=Counter)


class Changed(NamedTuple):
    changed: int
    written: int


def values_changed(write: ev.Write) -> Changed:
    if isinstance(write, ev.CellWritten):
        return Changed(int(not is_same(write.old, write.new)), 1)
    if isinstance(write, ev.ValueSet):
        return Changed(
            sum(not is_same(write.old.get(key), new) for key, new in write.new.items()), len(write.new)
        )
    old, new = write.old, write.new
    return Changed(int(np.count_nonzero((old != new) & ((old == old) | (new == new)))), len(new))


def has_effect(recording: Recording, section: Section) -> bool:
    """Whether it changed, queued or printed anything, or something went wrong in it."""
    for event in recording.events(section.first + 1, section.stop):
        if event.about.tone == "danger" or event.output:
            return True
        if type(event) in _CHANGES and (not isinstance(event, ev.Write) or values_changed(event).changed):
            return True
    return section.stop < len(recording) and bool(recording.event(section.stop).output)


def _with_authors(recording: Recording, section: Section) -> Iterator[tuple[int, ev.Event, int]]:
    """Yield each step after the first with the observer that takes it, or else with NO_SYSTEM."""
    observers: dict[int, int] = {}
    for step, event in enumerate(recording.events(section.first + 1, section.stop), section.first + 1):
        if type(event) is ev.ObserverStarted:
            observers[step] = event.system
            yield step, event, event.system
        else:
            yield step, event, observers.get(step - event.cause, ev.NO_SYSTEM)


def work_in(recording: Recording, section: Section) -> dict[int, Work]:
    """Return the section's own work under NO_SYSTEM, and then that of each observer that runs in it."""
    opener, catalog = section.opener, recording.catalog
    own = Work(section.first)
    found, commands, rows, is_called = {ev.NO_SYSTEM: own}, Counter[int](), Counter[int](), False
    for step, event, author in _with_authors(recording, section):
        if type(event) is ev.CallbackStarted:
            rows[ev.NO_SYSTEM], is_called = rows[ev.NO_SYSTEM] + event.count, True
        elif type(event) is ev.ObserverStarted:
            found.setdefault(author, Work(step))
            rows[author] += 1
        elif isinstance(event, ev.Enqueued | ev.BulkEnqueued):
            commands[author] += ev.size_of(event.command)
    if isinstance(opener, ev.SyncPoint):
        commands[ev.NO_SYSTEM] = opener.commands
    for author, work in found.items():
        work.rows, work.commands = rows[author], commands[author] if catalog.holds("commands") else None
    if not (is_called or _had_no_rows(opener, catalog)):
        own.rows = None
    if not is_called and isinstance(recording.event(section.stop - 1), ev.Failed) and not own.commands:
        own.commands = None  # the program has ended before its queue was seen
    return found


def _had_no_rows(opener: ev.Event, catalog: Catalog) -> bool:
    """Whether a section without callbacks is known to have had none."""
    if not isinstance(opener, ev.SystemStarted):
        return False
    return catalog.holds("visits") and not (opener.filled or catalog.systems[opener.system].beyond)


def commands_applied(
    recording: Recording, section: Section
) -> Iterator[tuple[int, ev.Command | ev.BulkCommand]]:
    """Yield each with the step at which it has its turn."""
    for step, event in enumerate(recording.events(section.first, section.stop), section.first):
        cause = recording.cause_of(step) if isinstance(event, ev.BulkApplied) else None
        if isinstance(event, ev.CommandApplied):
            yield step, event.command
        elif cause is not None and isinstance(queued := recording.event(cause), ev.BulkEnqueued):
            yield step, queued.command


def uses_in(recording: Recording, section: Section, kinds: Set[int]) -> dict[int, Use]:
    """Return what was done with these kinds, by authors as in `work_in`."""
    found: dict[int, Use] = {}

    def note(author: int, step: int, deed: Deed, count: int) -> None:
        if count:
            found.setdefault(author, Use(step)).deeds[deed] += count

    for step, event, author in _with_authors(recording, section):
        for deed, count in _deeds(recording, step, event, kinds):
            note(author, step, deed, count)
    # A read is no step, and the next step carries it.
    for step, _, author in [
        (section.first, section.opener, ev.NO_SYSTEM),
        *_with_authors(recording, section),
    ]:
        reads = recording.event(step + 1).reads if step + 1 < len(recording) else ()
        note(author, step, "looks up", sum(read.id[0] in kinds for read in reads))
    return found


def _deeds(recording: Recording, step: int, event: ev.Event, kinds: Set[int]) -> list[tuple[Deed, int]]:
    if isinstance(event, ev.Write):
        if event.id[0] not in kinds:
            return []
        changed, written = values_changed(event)
        if getattr(event, "lost", None) or getattr(event, "reallocated", False):
            return [("loses", written)]
        return [("changes", changed), ("rewrites", written - changed)]
    if isinstance(event, ev.Enqueued | ev.BulkEnqueued):
        return [(event.command.op, ev.size_of(event.command))] if event.command.id[0] in kinds else []
    if isinstance(event, ev.ValueRead | ev.ColumnRead | ev.Missed):
        return [("looks up", 1)] if event.id[0] in kinds else []
    if event.about.effect == "changes ids" and any(id_[0] in kinds for id_ in recording.touched(step).ids):
        return [("adds or removes", 1)]
    return []


def declared_use(recording: Recording, system: int, kinds: Set[int]) -> list[Declared]:
    """Return what the terms of a system or observer say that it does with these kinds."""
    catalog, found = recording.catalog, list[Declared]()
    has_data = any(catalog.registry.kinds[kind].fields for kind in kinds)
    declared = catalog.systems[system]
    for term in chain(*declared.queries):
        if any(id_ == NO_ID or id_[0] in kinds for id_ in term.ids):
            found += _declared(term, has_data)
    for term in declared.resources:
        if any(id_[0] in kinds for id_ in term.ids):
            found += _by_access(term.access, "writes")
    return list(dict.fromkeys(found + _by_access(declared.any_access, "writes")))


def _declared(term: Term, has_data: bool) -> list[Declared]:
    if not (term.on_entity or term.source):
        return _by_access(term.access, "queues")
    if term.operator == "not":
        return ["excludes", "queues"] if queues(term) else ["excludes"]
    if not has_data or term.access in ("none", "filter"):
        return ["requires" if term.operator == "and" and len(term.ids) == 1 else "reads"]
    is_own = term.on_entity and term.own  # a value that is found elsewhere is read-only by default
    return _by_access(("inout" if is_own else "in") if term.access == "default" else term.access, "writes")


def _by_access(access: str, change: Declared) -> list[Declared]:
    uses: dict[str, list[Declared]] = {"in": ["reads"], "out": [change], "inout": ["reads", change]}
    return uses.get(access, [])
