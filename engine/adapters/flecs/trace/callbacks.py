"""The steps of one run of a system: its callbacks, and the writes that are put down to each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .... import events as ev
from ....events.ids import EVERY
from ....query.matching import Matcher
from ....query.terms_on_ids import find
from ....storage.storage import Storage
from . import records as rec
from .comparison import Change
from .replayed import Replayed
from .steps import Slot


class Call(NamedTuple):
    event: ev.CallbackStarted
    writes: Slot


def seen_callback(world: Replayed, system: ev.SystemDeclared, visit: rec.Visit) -> ev.CallbackStarted | None:
    """Return None for rows that are hidden, or that an immediate system has put there itself."""
    if visit.length == rec.NONE:
        return None
    event = ev.CallbackStarted(system.system, ev.ROOT, 0, 0, stage=visit.worker)
    if visit.table != rec.NONE:
        table = world.ids.shape(visit.table).table
        count = 0 if table is None else min(visit.length, world.storage.tables[table].count - visit.start)
        if table is None or count <= 0:
            return None
        event.table, event.start, event.count = table, visit.start, count
    for index, number, source in visit.fields:
        if index < len(system.terms):
            id_ = world.ids.id_of(world.ids.traced_id(number))
            if id_[1] > 0 and (id_[0], EVERY) in system.terms[index].ids:
                event.pairs += (id_,)
            if source and id_[1] >= 0 and world.owns(source, id_):
                event.shared += (ev.SharedField(index, id_, source),)
    return event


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


def write(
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
