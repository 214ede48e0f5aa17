"""The steps of one run of a system: its callbacks, and the writes that are put down to each."""

from collections.abc import Callable

import numpy as np

from ... import events as ev
from .comparison import Change, Comparison
from .replayed import Replayed
from .steps import Author, Key

Queuing = Callable[[dict[Key, Author], bool], None]  # is told the authors, and whether rows have moved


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
        self._calls: list[ev.CallbackStarted] = []
        self._keys: list[Key] = []
        self._creations = world.steps.slot()  # which callback has created an entity is not known
        self._last = world.steps.last

    def call(self, *callbacks: ev.CallbackStarted) -> None:
        if not callbacks:
            return
        self._steps.add_all(callbacks, self.start)
        if not self._calls:
            if isinstance(self.start, ev.SystemStarted):
                self.start.is_matched = callbacks[0].is_matched
            self._creations = []
            self._steps.slot_after(callbacks[0]).append(self._creations)
        self._calls += callbacks
        self._last = callbacks[-1]

    def may_queue(self, key: Key, callback: ev.Event | None = None) -> None:
        """The effects that the next merge lands under this key are shown as queued here."""
        self._authors[key] = Author(self.start.system, callback or self.start, self._steps.slot(), key[0])
        self._keys.append(key)

    def end(self, writable: set[int], queue: Queuing | None = None) -> None:
        """Values that differ are its writes. Its query hands the `writable` kinds to a callback for that.

        If its commands are known, `queue` puts them in their authors' slots, once the rows are right.
        """
        steps, comparison = self._steps, self._comparison
        has_moved = steps.last is not self._last  # so the rows may no longer be those that the callbacks had
        has_work = comparison.has_work
        if has_work:
            has_moved = self._compare_rows(has_moved)
        if queue:
            self._follow_moves(has_moved)
            queue({key: self._authors[key] for key in self._keys}, has_moved)
        if has_work and (changes := comparison.changes()):
            _write(self._world, changes, self._calls, self.start, writable, has_moved)
        if not queue:
            self._follow_moves(has_moved)
        comparison.finish()

    def _follow_moves(self, has_moved: bool) -> None:
        for key in self._keys if has_moved else ():  # an effect may concern an entity that is new by now
            self._authors[key] = self._authors[key]._replace(slot=self._steps.slot())

    def _compare_rows(self, has_moved: bool) -> bool:
        """Say whether rows have moved, before the comparison or in it."""
        steps, comparison = self._steps, self._comparison
        creations = steps.slot() if has_moved else self._creations
        end = steps.redirect(creations)
        comparison.new_entities(self.start)
        steps.redirect(end)
        for creation in creations if len(self._calls) > 1 else ():
            if isinstance(creation, ev.EntityCreated | ev.EntitiesSpawned):
                creation.stray = True
        return comparison.rows() or has_moved


def _has_all(call: ev.CallbackStarted, change: Change) -> bool:
    return bool(call.start <= change.rows.item(0) and change.rows.item(-1) < call.start + call.count)


def _write(
    world: Replayed,
    changes: list[Change],
    calls: list[ev.CallbackStarted],
    started: ev.Event,
    writable: set[int],
    has_moved: bool,
) -> None:
    """Only what the whole system changed is known.

    A write goes under the first callback that had its row, or else under the first that was given its
    entity as a parent, prefab or singleton. Any other follows the last callback. Unless the query has handed
    the value to that callback, any of them may have written it, so the write is marked as stray.
    """
    by_table: dict[int, list[ev.CallbackStarted]] = {change.store: [] for change in changes}
    by_source: dict[tuple[int, tuple[int, int]], ev.CallbackStarted] = {}
    for call in () if has_moved else [one for one in calls if one.table in by_table or one.shared]:
        if call.table in by_table:  # after a move, the rows may not be those that it had
            by_table[call.table].append(call)
        for shared in call.shared:
            by_source.setdefault((shared.source, shared.id), call)
    has_several, steps = len(calls) > 1, world.steps

    def write_under(call: ev.CallbackStarted, change: Change, is_handed: bool) -> None:
        is_stray = has_several and not is_handed
        end = steps.redirect(steps.slot_after(call))
        world.write_rows(*change, started if is_stray else call, stray=is_stray)
        steps.redirect(end)

    for change in changes:
        is_writable, of_table = change.id[0] in writable, by_table[change.store]
        if of_table and _has_all(of_table[0], change):
            write_under(of_table[0], change, is_writable)
            continue
        is_left = np.ones(len(change.rows), bool)
        for call in of_table:
            first, stop = change.rows.searchsorted([call.start, call.start + call.count])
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
