"""The steps of one run of a system: its callbacks, and the writes that are put down to each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ... import events as ev
from ...query.matching import Matcher
from ...query.terms_on_ids import find
from ...storage.storage import Storage
from .comparison import Change, Comparison
from .replayed import Replayed
from .steps import Author, Key, Slot


class Call(NamedTuple):
    event: ev.CallbackStarted
    writes: Slot


class SystemRun:
    def __init__(
        self,
        world: Replayed,
        comparison: Comparison,
        start: ev.SystemStarted | ev.SystemSkipped,
        authors: dict[Key, Author],
    ) -> None:
        self.start = start
        self._world, self._steps, self._comparison, self._authors = world, world.steps, comparison, authors
        self._calls: list[Call] = []
        self._keys: list[Key] = []
        self._creations = world.steps.slot()  # which callback has created an entity is not known
        self._last = world.steps.last

    def call(self, callback: ev.CallbackStarted) -> None:
        self._last = self._steps.add(callback, self.start)
        if not self._calls:
            self._creations = self._steps.slot()
        self._calls.append(Call(callback, self._steps.slot()))

    def may_queue(self, key: Key, callback: ev.Event | None = None) -> None:
        """The effects that the next merge lands under this key are shown as queued here."""
        self._authors[key] = Author(self.start.system, callback or self.start, self._steps.slot(), key[0])
        self._keys.append(key)

    def end(self, writable: set[int]) -> None:
        """Values that differ are its writes. Its query hands the `writable` kinds to a callback for that."""
        steps, comparison = self._steps, self._comparison
        has_moved = steps.last is not self._last  # so the rows may no longer be those that the callbacks had
        creations = steps.slot() if has_moved else self._creations
        with steps.into(creations):
            comparison.new_entities(self.start)
        for creation in creations if len(self._calls) > 1 else ():
            if isinstance(creation, ev.EntityCreated | ev.EntitiesSpawned):
                creation.stray = True
        has_moved |= comparison.rows()
        _write(self._world, comparison.changes(), self._calls, self.start, writable, has_moved)
        for key in self._keys if has_moved else ():  # an effect may concern an entity that is new by now
            self._authors[key] = self._authors[key]._replace(slot=steps.slot())
        comparison.finish()


def matched_callbacks(world: Replayed, system: ev.SystemDeclared) -> Iterator[ev.CallbackStarted]:
    """For a system whose own loop could not be watched, these are the rows that its query matches."""
    if not any(term.on_entity for term in system.terms):
        return
    matcher = Matcher(system.terms, world.storage)
    for table in world.storage.tables.values() if matcher.has_its_singletons() else ():
        if table.count and table.id != ev.ROOT and (match := matcher.match(table)):
            for start, stop, *_ in [(0, table.count)] if match.whole else match.runs():
                shared = tuple(_shared_fields(world.storage, system, table.entity_cells[start]))
                yield ev.CallbackStarted(
                    system.system, table.id, start, stop - start, shared=shared, is_matched=True
                )


def _shared_fields(storage: Storage, system: ev.SystemDeclared, entity: int) -> Iterator[ev.SharedField]:
    """Parents are left out. Whether their values are up to date depends on an order that was not seen."""
    for index, term in enumerate(system.terms):
        if (term.source or term.up == "IsA") and term.operator != "not":
            found = find(storage, term, storage.ids_of(entity))
            if found and found.source and found.id[1] >= 0:
                yield ev.SharedField(index, found.id, found.source)


def _write(
    world: Replayed,
    changes: list[Change],
    calls: list[Call],
    started: ev.Event,
    writable: set[int],
    has_moved: bool,
) -> None:
    """Only what the whole system changed is known.

    A write goes under the first callback that had its row, or else under the first that was given its
    entity as a parent, prefab or singleton. Any other follows the last callback. Unless the query has handed
    the value to that callback, any of them may have written it, so the write is marked as stray.
    """
    by_table: dict[int, list[Call]] = {}
    by_source: dict[tuple[int, tuple[int, int]], Call] = {}
    for call in () if has_moved else calls:  # the rows may no longer be those that the callbacks had
        by_table.setdefault(call.event.table, []).append(call)
        for shared in call.event.shared:
            by_source.setdefault((shared.source, shared.id), call)
    has_several = len(calls) > 1

    def write_under(call: Call, change: Change, is_handed: bool) -> None:
        is_stray = has_several and not is_handed
        with world.steps.into(call.writes):
            world.write_rows(*change, started if is_stray else call.event, stray=is_stray)

    for change in changes:
        is_left = np.ones(len(change.rows), bool)
        is_writable = change.id[0] in writable
        for call in by_table.get(change.store, ()):
            first, stop = change.rows.searchsorted([call.event.start, call.event.start + call.event.count])
            if (are_its := is_left[first:stop]).any():
                part = change.part(slice(first, stop))
                write_under(call, part if are_its.all() else part.part(are_its), is_writable)
                is_left[first:stop] = False
        store = world.storage.store(change.store)
        for position in np.flatnonzero(is_left).tolist() if by_source and store else ():
            assert store
            if sharer := by_source.get((store.entity_cells[change.rows.item(position)], change.id)):
                write_under(sharer, change.part(slice(position, position + 1)), True)
                is_left[position] = False
        if is_left.any():
            world.write_rows(*change.part(is_left), started, stray=has_several)
