"""What a system's own code visits and changes, and the bytes and 64-byte lines that it touches.

Each array is taken to start on a line. The engine's own work, such as moving rows, is not counted.
"""

from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import events as ev
from ..events.fields import Array
from ..events.ids import Id
from ..recording.catalog import Catalog
from ..recording.recording import Recording
from ..recording.sections import Section
from ..storage.index import SLOT, slots_of
from ..storage.objects import record_type
from ..storage.presence import MAP_TYPE
from ..storage.row_store import Store
from ..storage.storage import Storage

LINE = 64
ALL = np.iinfo(np.int64).max  # a step after every other
READS = (ev.ValueRead, ev.ColumnRead, ev.WalkStarted, ev.MemberTested, ev.MembersTested)
IDS, MAP, OBJECTS = "ids", "map", "objects"
Lines: TypeAlias = dict[tuple[int, str], Array]  # by store and array


class Lane(NamedTuple):
    """Where one field lies in memory: element i is `size` bytes at `offset + i * stride` of an array."""

    store: int
    array: str
    offset: int
    stride: int
    size: int
    kind: int


def lanes(store: Store, catalog: Catalog) -> dict[str, Lane]:
    """By the field's label, or IDS and MAP for a presence array."""
    kind = catalog.registry.kinds[-store.id] if store.id < 0 else None
    if kind and kind.spec.store == "presence":
        sizes = {IDS: store.entities.itemsize, MAP: MAP_TYPE.itemsize}
        return {name: Lane(store.id, name, 0, size, size, kind.index) for name, size in sizes.items()}
    if kind and kind.spec.store == "objects":
        record = record_type(kind)
        assert record.fields
        return {
            f.label: Lane(
                store.id, OBJECTS, record.fields[f.name][1], record.itemsize, f.dtype.itemsize, kind.index
            )
            for f in store.fields
        }
    labels = {catalog.label(field): field for field in store.fields}
    return {
        label: Lane(store.id, label, 0, field.dtype.itemsize, field.dtype.itemsize, field.id[0])
        for label, field in labels.items()
    }


class Tally(NamedTuple):
    visited: int
    changed: int
    wasted: int  # gone through one at a time, with nothing to show for it
    nbytes: int
    lines: int


class _Firsts:
    """For each position or entity, the first step at which something happened to it."""

    def __init__(self) -> None:
        self._notes: list[tuple[Array, int]] = []  # in the order of their steps
        self._firsts: tuple[Array, Array] | None = None

    def note(self, keys: Array, step: int) -> None:
        self._notes.append((keys, step))

    def by(self, step: int) -> Array:
        if not self._notes:
            return np.zeros(0, ev.ENTITY)
        if self._firsts is None:
            keys, at = np.unique(np.concatenate([keys for keys, _ in self._notes]), return_index=True)
            steps = np.repeat([step for _, step in self._notes], [len(keys) for keys, _ in self._notes])
            self._firsts = keys, steps[at]
        found: Array = self._firsts[0][self._firsts[1] <= step]
        return found


def _differ(old: Any, new: Any) -> Any:
    """Compare two values, or two arrays element by element. NaN written over NaN is no change."""
    return (old != new) & ((old == old) | (new == new))


def _would_change(command: ev.Command, storage: Storage) -> bool:
    if not storage.index.is_alive(command.entity):
        return False
    if command.op in ("add", "remove"):
        return storage.has(command.entity, command.id) == (command.op == "remove")
    return not command.written  # a value that was written in place has been counted as a write


class Traffic:
    """Of one system in one frame. Every question is asked up to a step."""

    def __init__(self, recording: Recording, section: Section) -> None:
        self._touched: dict[Lane, _Firsts] = {}
        self._written: dict[Lane, _Firsts] = {}
        self._visited, self._changed, self._passed = _Firsts(), _Firsts(), _Firsts()
        self._paid_off = _Firsts()  # entities whose visit led to a change, or may have
        self._reached: set[int] = set()  # one at a time
        self._writes_cells = False
        self._recording = recording
        self._first_step = section.first
        self._lanes: dict[int, dict[str, Lane]] = {}
        self._at = 0  # the entity that a loop has come to
        self._is_idle = True  # nothing has changed since then
        for step, event in enumerate(recording.events(section.first, section.stop), section.first):
            self._take(step, event)
        self._come_to(0, section.stop - 1)  # no write can follow the last step
        if self._writes_cells:
            # It chose those cells from a whole column, as a loop over a copy does, whose reads are no steps.
            scanned = np.setdiff1d(self.visited(ALL), np.array([*self._reached], ev.ENTITY))
            self._passed.note(np.setdiff1d(scanned, self.changed(ALL)), section.stop - 1)

    def tally(self, step: int) -> Tally:
        return Tally(
            len(self._visited.by(step)),
            len(self._changed.by(step)),
            len(self.wasted(step)),
            sum(lane.size * len(firsts.by(step)) for lane, firsts in self._touched.items()),
            sum(map(len, self.lines(step).values())),
        )

    def visited(self, step: int) -> Array:
        return self._visited.by(step)

    def changed(self, step: int) -> Array:
        return self._changed.by(step)

    def wasted(self, step: int) -> Array:
        return np.setdiff1d(self._passed.by(step), self._paid_off.by(step), assume_unique=True)

    def elements(self, step: int, written: bool = False) -> dict[Lane, Array]:
        found = {
            lane: firsts.by(step) for lane, firsts in (self._written if written else self._touched).items()
        }
        return {lane: positions for lane, positions in found.items() if len(positions)}

    def lines(self, step: int, written: bool = False) -> Lines:
        """An aligned value never lies across two lines."""
        found: Lines = {}
        for lane, positions in self.elements(step, written).items():
            lines = (lane.offset + positions * lane.stride) // LINE
            found[lane[:2]] = np.union1d(found.get(lane[:2], lines[:0]), lines)
        return found

    def _take(self, step: int, event: ev.Event) -> None:
        match event:
            case ev.RowReached() | ev.StaleRowReached():
                self._come_to(event.entity, step)
            case ev.SlotVisited():
                self._come_to(event.entity, step)
                self._touch(step, event.store, IDS, [event.row])
            case ev.ValueRead():
                self._come_to(event.entity, step)
                self._touch(step, event.store, self._label(event.id, event.field), [event.row])
            case ev.CellWritten() if not event.lost:
                self._writes_cells = True
                if _differ(event.old, event.new):
                    self._change([event.entity], step)
                self._touch(step, event.store, self._label(event.id, event.field), [event.row], True)
            case ev.ValueSet():
                if any(_differ(event.old.get(name), new) for name, new in event.new.items()):
                    self._change([event.entity], step)
                for name in event.new:
                    self._touch(step, event.store, self._label(event.id, name), [event.row], True)
            case ev.ColumnRead() | ev.ColumnWritten():
                self._take_column(step, event)
            case ev.MemberTested() if self._is_presence(event.store):
                self._touch(step, event.store, MAP, [event.entity & SLOT])
            case ev.MembersTested():
                self._touch(step, event.store, MAP, slots_of(event.entities))
            case ev.SparseInserted() | ev.SparseRemoved():
                self._change([event.entity], step)
                if self._is_presence(-event.id[0]):
                    self._touch(step, -event.id[0], IDS, [event.row], True)
                    self._touch(step, -event.id[0], MAP, [event.entity & SLOT], True)
            case ev.Enqueued() | ev.BulkEnqueued():
                self._take_command(step, event.command)
            case _ if event.about.effect == "changes ids" and not len(event.created):
                self._change(event.subjects, step)

    def _take_column(self, step: int, event: ev.ColumnRead | ev.ColumnWritten) -> None:
        store, is_write = self._store(step, event.store), isinstance(event, ev.ColumnWritten)
        if store is None or (isinstance(event, ev.ColumnWritten) and event.reallocated):
            return
        is_live = event.rows < store.count
        rows = event.rows[is_live].astype(np.int64)
        self._visited.note(store.entities[rows], step)
        if isinstance(event, ev.ColumnWritten):
            self._change(store.entities[rows[_differ(event.old, event.new)[is_live]]], step)
        self._touch(step, event.store, self._label(event.id, event.field), rows, is_write)

    def _take_command(self, step: int, entry: ev.Command | ev.BulkCommand) -> None:
        storage = self._recording.state_at(step).storage
        useful = [
            command.entity
            for command in ev.unpack(entry)
            if command.entity in self._queued_earlier or _would_change(command, storage)
        ]
        self._change(useful, step)

    @cached_property
    def _queued_earlier(self) -> set[int]:
        """Entities with commands from earlier systems, which may change what they have before the merge."""
        state = self._recording.state_at(self._first_step)
        waiting = state.queue.entries[state.taken : state.queued]
        return {command.entity for entry in waiting for command in ev.unpack(entry)}

    def _come_to(self, entity: int, step: int) -> None:
        """A visit counts as wasted only once the loop has gone on, since a write may yet follow."""
        if entity != self._at:
            if self._at and self._is_idle:
                self._passed.note(np.array([self._at], ev.ENTITY), step)
            if entity:
                self._reached.add(entity)
                self._visited.note(np.array([entity], ev.ENTITY), step)
            self._at, self._is_idle = entity, True

    def _change(self, entities: ev.SomeEntities, step: int) -> None:
        if not len(entities):
            return
        changed = np.asarray(entities, ev.ENTITY)
        self._is_idle = False
        self._changed.note(changed, step)
        if self._at:  # an entity that the loop has yet to reach owes its change to this visit, not to its own
            changed = np.array([self._at, *self._reached.intersection(changed.tolist())], ev.ENTITY)
        self._paid_off.note(changed, step)

    def _touch(
        self, step: int, store: int, name: str, positions: Array | list[int], write: bool = False
    ) -> None:
        if store not in self._lanes and (found := self._store(step, store)):
            self._lanes[store] = lanes(found, self._recording.catalog)
        if lane := self._lanes.get(store, {}).get(name):
            for kept in (self._touched, self._written) if write else (self._touched,):
                if lane not in kept:
                    kept[lane] = _Firsts()
                kept[lane].note(np.asarray(positions, np.int64), step)

    def _store(self, step: int, id_: int) -> Store | None:
        return self._recording.state_at(step).storage.store(id_)

    def _label(self, id_: Id, field: str) -> str:
        return self._recording.catalog.field(id_, field)

    def _is_presence(self, store: int) -> bool:
        return self._recording.catalog.registry.kinds[-store].spec.store == "presence"


def shared_lines(ours: Traffic, step: int, theirs: Traffic) -> Lines | None:
    """The lines that one writes and the other touches, if the two could run on two threads.

    None if they could not, because one writes a field that the other uses, or if neither writes.
    """
    sides = [(ours, step), (theirs, ALL)]
    used, written = ([one.elements(until, kind).keys() for one, until in sides] for kind in (False, True))
    # What `ours` is still to do decides as well, or the answer would change as it runs.
    clash = ours.elements(ALL, True).keys() & used[1] or ours.elements(ALL).keys() & written[1]
    if clash or not all(used) or not any(written):
        return None
    shared: Lines = {}
    for (writer, writer_step), (other, other_step) in (sides, sides[::-1]):
        touched = other.lines(other_step)
        for array, lines in writer.lines(writer_step, written=True).items():
            if len(both := np.intersect1d(lines, touched.get(array, lines[:0]))):
                shared[array] = np.union1d(shared.get(array, both), both)
    return shared
