"""One frame, gone through once for all checks: who read, wrote and queued what, and on which row."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import astuple

from ... import events as ev
from ...events.base import Data
from ...events.fields import Array, Value
from ...events.ids import Id
from ...events.terms import Term
from ...recording.recording import Recording
from ...recording.sections import Section
from ...recording.touched import Entities, Step
from ...storage.storage import Storage
from .merges import MergeRecord, merges
from .source.sources import Sources

ColumnWrite = ev.CellWritten | ev.ColumnWritten
Write = ev.Write
_ACTS = ev.with_effect("writes", "queues") | {ev.Missed, ev.UnsetRead}
_MOVE_ROWS = ev.with_effect("changes ids", "places rows") - {ev.EntityCreated}
_MAY_BE_COPIES = (ev.ValueSet, ev.ColumnWritten)
_QUEUING = (ev.Enqueued, ev.BulkEnqueued)
_LOOKUPS = (ev.Read, ev.Missed)
_FEW = 64  # up to this many, a loop is quicker than numpy
_Facts = TypeVar("_Facts")


class Place(Data):
    """Where the program is. Each step is 0 until there is such a thing."""

    section: Section
    system: int
    callback: ev.CallbackStarted | None = None
    callback_step: int = 0  # or that of the observer's start
    row: int = 0  # the entity that the callback's loop has last come to
    row_step: int = 0
    row_site: int = 0
    observer: ev.ObserverStarted | None = None  # inside one, the place is no system's

    @property
    def author(self) -> int:
        return self.observer.system if self.observer else self.system


class Act(Data):
    step: int  # for a read, which is no step, the step before it
    event: ev.Event | ev.Read
    place: Place
    rows_as_at: int  # a step at which all rows lie where they do now


class Cell(Data):
    entity: int
    field: str
    old: Value | None  # None for a value that is only queued
    new: Value


class Frame:
    def __init__(self, recording: Recording, sources: Sources, sections: list[Section]) -> None:
        self.recording = recording
        self.sources = sources
        self.sections = sections
        self.acts: list[Act] = []  # reads, failed lookups, writes and queued commands, in order
        self.acts_of: dict[int, list[Act]] = {}  # by the first step of their section
        # By section: what callbacks are given of other entities, each as a `get`, with its term.
        self.shared_fields: dict[int, list[tuple[Act, Term]]] = {}
        self.observer_runs: list[tuple[int, ev.ObserverStarted]] = []  # each with its step
        self.observer_loops: list[tuple[int, ev.ObserverLoop]] = []
        self._derived: dict[object, Any] = {}
        self._storages: dict[int, Storage] = {}
        self._created: dict[int, int] = {}
        self._spawns: list[ev.EntitiesSpawned] = []
        self._rows_as_at = self._first = sections[0].first
        self._events = recording.events(self._first, sections[-1].stop + 1)
        self._rows_before: dict[int, int] = {}  # `rows_as_at` for the start of each section
        self._rows_after: dict[int, int] = {}
        for section in sections:
            self._rows_before[section.first] = self._rows_as_at
            self.acts_of[section.first] = acts = list(self._go_through(section))
            self.acts += acts
            self._rows_after[section.first] = self._rows_as_at
        looked_at = {act.event.entity for act in self.acts if isinstance(act.event, _LOOKUPS)}
        queuing = [(act.step, act.event) for act in self.acts if isinstance(act.event, _QUEUING)]
        self.merges: list[MergeRecord] = list(merges(recording, sections, queuing, looked_at - {0}))

    def derived(self, work_out: Callable[["Frame"], _Facts]) -> _Facts:
        """Work out once what several checks need. They only read it, so their order does not matter."""
        if work_out not in self._derived:
            self._derived[work_out] = work_out(self)
        facts: _Facts = self._derived[work_out]
        return facts

    def _go_through(self, section: Section) -> Iterator[Act]:
        place = outer = Place(section, section.system)
        got, call_step = None, 0  # most callbacks of a real game do nothing, and so need no Place
        # The reads that a section ends with are carried by the first step of the next.
        first, stop = section.first, section.stop
        events = self._events[first - self._first : stop + 1 - self._first]
        for step, event in enumerate(events, first):
            if type(event) is ev.CallbackStarted and not (event.reads or event.shared):
                call, call_step = event, step
                continue
            if call_step:
                place, call_step = Place(section, call.system, call, call_step), 0
            if event.reads and step > first:
                got = event.reads[-1].entity, event.reads[-1].site
                for read in event.reads:
                    yield Act(step - 1, read, place, self._rows_as_at)
            if step == stop:
                break
            if place.observer and step - event.cause != self.observer_runs[-1][0]:
                place = outer
            if type(event) is ev.CallbackStarted:
                place = Place(section, event.system, event, step)
                if event.shared:
                    self._note_shared(event, place)
            elif type(event) in _ACTS:
                if not (isinstance(event, _MAY_BE_COPIES) and event.base):  # the engine's own
                    yield Act(step, event, place, self._rows_as_at)
            elif type(event) is ev.ObserverStarted:
                self.observer_runs.append((step, event))
                outer, place = place, Place(section, ev.NO_SYSTEM, None, step, observer=event)
            elif type(event) is ev.ObserverLoop:
                self.observer_loops.append((step, event))
            elif type(event) in _MOVE_ROWS:
                self._rows_as_at = step
                if type(event) is ev.EntitiesSpawned:
                    self._spawns.append(event)
            elif type(event) is ev.EntityCreated:
                self._created[event.entity] = step
            elif type(event) is ev.RowReached or type(event) is ev.StaleRowReached:
                place = self._on_row(place, step, event.entity, event.site)
            elif type(event) is ev.ValueRead and place.callback and event.store == place.callback.table:
                is_visit = (event.entity, event.site) != got  # a traced read of a column stands for one
                place = self._on_row(place, step, event.entity, event.site) if is_visit else place

    def callbacks(self, section: Section) -> Iterator[Act]:
        rows_as_at = self._rows_before[section.first]
        for step, event in enumerate(self.recording.events(section.first, section.stop), section.first):
            if type(event) is ev.CallbackStarted:
                yield Act(step, event, Place(section, event.system, event, step), rows_as_at)
            elif type(event) in _MOVE_ROWS:
                rows_as_at = step

    def _note_shared(self, call: ev.CallbackStarted, place: Place) -> None:
        terms = self.recording.catalog.systems[call.system].terms
        self.shared_fields.setdefault(place.section.first, []).extend(
            (
                Act(place.callback_step, ev.Read("get", source, id_, call.site), place, self._rows_as_at),
                terms[at],
            )
            for at, id_, source in map(astuple, call.shared)
        )

    def _on_row(self, place: Place, step: int, entity: int, site: int) -> Place:
        """An inner loop that looks at other rows does not change whose turn it is."""
        if place.row and site != place.row_site and self.sources.is_in_inner_loop(site, place.row_site):
            return place
        return Place(place.section, place.system, place.callback, place.callback_step, entity, step, site)

    # Rows

    def storage_at(self, act: Act) -> Storage:
        """Its rows and parents are those that the act met, but its values may be older."""
        return self._storage_at(act.rows_as_at)

    def _storage_at(self, step: int) -> Storage:
        if step not in self._storages:
            if len(self._storages) > _FEW:
                self._storages.clear()
            self._storages[step] = self.recording.rows_at(step)
        return self._storages[step]

    def rows_before(self, section: Section) -> Storage:
        """Entities that have no ids yet may be missing."""
        return self._rows_at(self._rows_before[section.first])

    def rows_after(self, section: Section) -> Storage:
        return self._rows_at(self._rows_after[section.first])

    def moves_rows(self, section: Section) -> bool:
        return self._rows_before[section.first] != self._rows_after[section.first]

    @property
    def moves_any_rows(self) -> bool:
        return self._rows_as_at != self._first

    def _rows_at(self, step: int) -> Storage:
        """A merge has the rows at hand already."""
        known = (merge.rows for merge in self.merges if self._rows_before[merge.sync.first] == step)
        return next(known, None) or self._storage_at(step)

    def given(self, section: Section) -> Array:
        """Return the entities of all of a system's callbacks."""
        rows = [np.asarray(self.own_rows(act), ev.ENTITY) for act in self.callbacks(section)]
        return np.concatenate([np.zeros(0, ev.ENTITY), *rows])

    def start_of(self, section: Section) -> Act:
        place = Place(section, section.system)
        return Act(section.first, section.opener, place, self._rows_before[section.first])

    @cached_property
    def rows_at_end(self) -> Storage:
        return self.recording.rows_at(self.sections[-1].stop - 1)

    def row_of(self, act: Act) -> int:
        """Return the entity whose turn it is in the callback's loop, or 0 outside that loop."""
        place = act.place
        return 0 if self.sources.is_after_loop(act.event.site, place.row_site) else place.row

    def own_rows(self, act: Act) -> Entities:
        """Return the entity whose turn it is, or else all of the callback's."""
        if act.place.row and (row := self.row_of(act)):
            return (row,)
        call = act.place.callback
        table = call and self.storage_at(act).tables.get(call.table)
        return (
            table.entities[call.start : min(call.start + call.count, table.count)] if call and table else ()
        )

    def is_own_row(self, act: Act, entity: int) -> bool:
        if act.place.row and (row := self.row_of(act)):
            return entity == row
        call = act.place.callback
        if not call or not call.count or not (storage := self.storage_at(act)).index.is_alive(entity):
            return False
        return (
            storage.table_of(entity).id == call.table
            and 0 <= storage.row_of(entity) - call.start < call.count
        )

    def parent_of(self, act: Act, entity: int) -> int:
        storage = self.storage_at(act)
        return storage.parent_of(entity) if storage.index.is_alive(entity) else 0

    def created_at(self, entity: int) -> int:
        """Return the step in this frame that created the entity by itself, or 0."""
        return self._created.get(entity, 0)

    def is_new(self, entity: int) -> bool:
        return entity in self._created or entity in self._spawned

    @cached_property
    def _spawned(self) -> set[int]:
        return {entity for event in self._spawns for entity in event.entities.tolist()}

    @cached_property
    def queued_by(self) -> dict[int, Act]:
        """The acts that queue a command, by their step."""
        return {act.step: act for act in self.acts if isinstance(act.event, ev.Enqueued | ev.BulkEnqueued)}

    def queued_by_observers(self, section: Section) -> dict[int, ev.Command | ev.BulkCommand]:
        """Return their commands in this section, by step."""
        return {
            act.step: act.event.command
            for act in self.acts_of[section.first]
            if act.place.observer and isinstance(act.event, ev.Enqueued | ev.BulkEnqueued)
        }

    @cached_property
    def last_get(self) -> dict[tuple[int, Id], int]:
        """For each entity and id, the step before its last `get`."""
        return {
            (act.event.entity, act.event.id): act.step
            for act in self.acts
            if isinstance(act.event, ev.Read) and act.event.verb == "get"
        }

    # Values

    def entities_written(self, act: Act, event: ev.ColumnWritten) -> Array:
        """Return what `Recording.touched` would, without a replay up to each write."""
        touched = event.touched(Step(self.recording.catalog, lambda: self.storage_at(act)))
        return np.asarray(touched.entities, ev.ENTITY)

    def cells(self, act: Act, among: Collection[int]) -> Iterator[Cell]:
        """Yield the values that the act writes or queues for these entities. No two acts share one."""
        match event := act.event:
            case ev.CellWritten() if event.entity in among and not event.lost:
                yield Cell(event.entity, event.field, event.old, event.new)
            case ev.ValueSet() if event.entity in among:
                for name, value in event.new.items():
                    yield Cell(event.entity, name, event.old[name], value)
            case ev.ColumnWritten():
                for at, entity in _positions(self.entities_written(act, event), among):
                    yield Cell(entity, event.field, event.old.item(at), event.new.item(at))
            case ev.Enqueued(command=command) if command.entity in among and not command.written:
                for name, value in (command.values or {}).items():
                    yield Cell(command.entity, name, None, value)
            case ev.BulkEnqueued(command=bulk) if bulk.op == "set":
                for at, entity in _positions(bulk.entities, among):
                    for name, values in () if bulk.written[at] else bulk.values.items():
                        yield Cell(entity, name, None, values.item(at if values.ndim else 0))


def _positions(entities: Array, among: Collection[int]) -> list[tuple[int, int]]:
    if len(entities) <= max(_FEW, len(among)):
        return [(at, entity) for at, entity in enumerate(entities.tolist()) if entity in among]
    found = np.flatnonzero(np.isin(entities, np.fromiter(among, ev.ENTITY)))
    return list(zip(found.tolist(), entities[found].tolist(), strict=True))
