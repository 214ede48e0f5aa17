"""Turn the moves, sets and observer runs of a trace into steps. In a merge, they also fill the queue.

A marker follows the commands of each callback, so what happens before it arrives is that callback's effect.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple, TypeAlias

import numpy as np

from ... import events as ev
from ...analysis.history import is_same
from ...events.fields import Values
from ...events.ids import NO_ID, Id
from ...recording.checks import require
from ...storage.row_order import groups
from . import records as rec
from .ids import Shape, TracedId
from .replayed import Cause, Replayed, differs
from .steps import Author
from .systems import Systems

MOST_SINGLE = 200  # moves and sets of one callback that get steps of their own
MOST_SINGLE_IN_ALL = 2_000  # where a merge has more, that limit is LEAST_TOGETHER
LEAST_TOGETHER = 4

Key: TypeAlias = tuple[int, int]  # a marker's worker and serial number
_Change: TypeAlias = rec.Placed | rec.Values


class _Run(NamedTuple):
    """An observer that has not returned yet."""

    serial: int
    author: Author | None  # None if it is hidden


def _markers_of(records: list[rec.Happening]) -> list[Key | None]:
    """For each record, the next marker whose callback or observer had started by then."""
    keys: list[Key | None] = []
    ahead: list[Key] = []
    not_started: set[Key] = set()
    for record in reversed(records):
        if isinstance(record, rec.Marker):
            ahead.append((record.worker, record.serial))
        elif isinstance(record, rec.Observed):
            not_started.add((rec.NONE, record.serial))
        while ahead and ahead[-1] in not_started:
            ahead.pop()
        keys.append(ahead[-1] if ahead else None)
    return keys[::-1]


class Happenings:
    """Goes once through the records of one system, one merge, or the time between two frames."""

    def __init__(
        self,
        world: Replayed,
        systems: Systems,
        records: list[rec.Happening],
        authors: dict[Key, Author] | None = None,
        cause: Cause = None,
        threads: int = 1,
    ) -> None:
        """`authors` is given for a merge. Elsewhere changes are made at once, by `cause`."""
        self._world, self._steps, self._systems, self._records = world, world.steps, systems, records
        self._is_merge, self._authors = authors is not None, authors or {}
        self._cause, self._threads = cause, threads
        self._keys = _markers_of(records) if self._is_merge else [None] * len(records)
        self._runs: list[_Run] = []
        self._author: Author | None = None
        self._queue: tuple[int, int] | None = None if threads > 1 else (0, 0)
        self._queue_start: ev.QueueStarted | None = None
        self._turn: Cause = None  # the latest of this author's effects
        self._latest: dict[int, ev.Event] = {}  # each entity's last change, which its observers follow from
        self._announced: dict[tuple[int, Id], Key | None] = {}
        self._early_turns: dict[tuple[int, Id], ev.Event] = {}  # of sets that have moved their entity
        self._sets: dict[tuple[int, int], list[tuple[int, bytes]]] = {}  # by entity and traced id
        self._unborn: set[int] = set()  # created during this merge, so they are in no queue before it
        self._folded: list[tuple[ev.Command, Key | None]] = []
        self._plain_effects = Counter[Key | None]()
        last_places = {
            one: record.table for record in records if type(record) is rec.Placed for one in record.entities
        }
        # A new component or system passes through ordinary tables before it turns out to be one.
        self._hidden = {
            entity
            for entity, table in last_places.items()
            if table != rec.NONE and world.ids.shape(table).is_hidden and not world.is_alive(entity)
        }

    def add_steps(self) -> None:
        records = self._records
        total = sum(len(one.entities) for one in records if isinstance(one, _Change))
        most = MOST_SINGLE if total <= MOST_SINGLE_IN_ALL else LEAST_TOGETHER
        stretches = [
            list(positions)
            for _, positions in groupby(
                range(len(records)), lambda at: (self._keys[at], _is_plain(records[at]) or -1 - at)
            )
        ]
        are_long = [
            _is_plain(records[one[0]])
            and len({entity for at in one for entity in records[at].entities}) > most  # type: ignore[union-attr]
            for one in stretches
        ]
        for positions, is_long in zip(stretches, are_long, strict=True):
            for at in positions if self._is_merge and not is_long else ():
                if type(record := records[at]) is rec.Values and record.report == rec.Report.SET:
                    for entity, data in self._rows(record):
                        self._sets.setdefault((entity, record.id), []).append((at, data))
        for positions, is_long in zip(stretches, are_long, strict=True):
            author = self._authors.get(self._keys[positions[0]] or (rec.NONE, rec.NONE))
            if author is not self._author:
                self._author, self._turn = author, None
            if is_long:
                self._together([record for at in positions if isinstance(record := records[at], _Change)])
            else:
                for at in positions:
                    self._take(at, records[at])
        self._name_rivals()

    def _take(self, at: int, record: rec.Happening) -> None:
        match record:
            case rec.Placed():
                for entity in record.entities:
                    self._place(at, entity, record)
            case rec.Values():
                if traced := self._shown(record):
                    for entity, data in self._rows(record):
                        self._report(at, record, traced, entity, data)
            case rec.Observed():
                self._start_observer(record)
            case rec.Returned():
                self._end_observer()

    def _shape(self, record: rec.Placed) -> Shape | None:
        shape = None if record.table == rec.NONE else self._world.ids.shape(record.table)
        require(not (shape and shape.is_sparse), "an entity moves to a sparse set")
        return shape

    def _shown(self, record: rec.Values) -> TracedId | None:
        traced = self._world.ids.traced_id(record.id)
        is_needed = record.data or self._world.ids.shows_built_in or not traced.is_built_in
        return traced if is_needed and (record.report < rec.Report.GAINED or traced.is_sparse) else None

    def _rows(self, record: rec.Values) -> Iterator[tuple[int, bytes]]:
        size = self._world.ids.traced_id(record.id).layout.size if record.report < rec.Report.GAINED else 0
        require(len(record.data) == size * len(record.entities), "a value has the wrong size")
        for row, entity in enumerate(record.entities):
            yield entity, record.data[row * size : (row + 1) * size]

    # The queue

    @property
    def _direct_cause(self) -> Cause:
        run = self._runs[-1].author if self._runs else None
        return run.start if run else self._turn or (self._author.start if self._author else self._cause)

    def _is_queued(self, entity: int) -> bool:
        is_known = self._world.is_alive(entity) and entity not in self._unborn
        return bool(self._author) and not self._runs and is_known

    def _land(self, command: ev.Command | ev.BulkCommand) -> ev.Event:
        """Put an effect in its author's slot, and give it its turn here."""
        author = self._author
        assert author
        command.system, command.worker, command.round = author.system, author.worker, author.round
        if self._queue != (author.worker, author.round):
            self._queue = author.worker, author.round
            self._queue_start = self._steps.add(ev.QueueStarted(0, *self._queue))
        if self._queue_start:
            self._queue_start.commands += ev.size_of(command)
        queued: ev.Event
        turn: ev.Event
        if isinstance(command, ev.Command):
            queued, turn = ev.EffectExpected(command), ev.EffectLanded(command)
        else:
            queued = ev.EffectsExpected(command)
            turn = ev.EffectsLanded(0, command.op, command.id, len(command.entities))
        queued.stage = author.start.stage
        self._steps.add(queued, author.start, author.slot)
        self._turn = self._steps.add(turn, queued)
        return turn

    def _difference(self, entity: int, shape: Shape | None) -> list[tuple[ev.Op, Id]]:
        world = self._world
        if shape is None or shape.is_hidden:
            return [("delete", NO_ID)] if shape is None else []
        had, has = world.storage.table_of(entity).type, world.ids.type_of(shape)
        removed: list[tuple[ev.Op, Id]] = [("remove", id_) for id_ in had if id_ not in has]
        added: list[tuple[ev.Op, Id]] = [("add", id_) for id_ in has if id_ not in had]
        return [effect for effect in removed + added if effect[1][0] != world.registry.depth]

    def _coming_set(self, at: int, entity: int, traced: TracedId) -> tuple[int, bytes] | None:
        return next((one for one in self._sets.get((entity, traced.number), ()) if one[0] > at), None)

    def _land_set(self, at: int, entity: int, traced: TracedId, data: bytes, op: ev.Op = "set") -> ev.Event:
        id_ = self._world.ids.id_of(traced)
        values = self._values(traced, data) if op == "set" else None
        command = ev.Command(0, op, entity, id_, ev.NO_SYSTEM, values=values or None)
        # flecs writes all of an entity's values first and announces them later, so each shows the last.
        again = [
            other
            for other, same in self._sets.get((entity, traced.number), ())
            if other > at and same == data
        ]
        if op == "set":
            command.rivals = self._systems_of([self._keys[other] for other in again])
        return self._land(command)

    def _systems_of(self, keys: list[Key | None], but: int | None = None) -> tuple[int, ...]:
        own = self._author.system if but is None and self._author else but
        authors = [self._authors.get(key) for key in keys if key]
        return tuple(dict.fromkeys(one.system for one in authors if one and one.system != own))

    def _name_rivals(self) -> None:
        """flecs folds an entity's adds and removes into its first command, and passes over the later ones.

        So if a later callback has more of those than it has effects, a folded effect may be its doing.
        """
        suspects = [
            (one.worker, one.serial)
            for one in self._records
            if type(one) is rec.Marker and one.discarded > self._plain_effects[one.worker, one.serial]
        ]
        for command, key in self._folded if suspects else ():
            later = [one for one in suspects if key and one[0] == key[0] and one[1] > key[1]]
            command.rivals = self._systems_of([*later], but=command.system)

    # One entity at a time

    def _place(self, at: int, entity: int, record: rec.Placed) -> None:
        world, shape = self._world, self._shape(record)
        if entity in self._hidden or (shape and world.is_in(entity, shape)):
            return
        first = None
        if self._is_queued(entity):
            is_new = world.storage.table_of(entity).id == ev.ROOT  # no later system can have found it
            by_id = {world.ids.id_of(one): one for one in shape.shown} if shape else {}
            sets = []
            for op, id_ in self._difference(entity, shape):
                if op == "add" and (coming := self._coming_set(at, entity, by_id[id_])):
                    sets += [(*coming, by_id[id_])] * (self._keys[coming[0]] == self._keys[at])
                    continue
                turn = self._land(command := ev.Command(0, op, entity, id_, ev.NO_SYSTEM))
                first = first or turn
                if op != "delete":
                    self._plain_effects[self._keys[at]] += 1
                    self._folded += [(command, self._keys[at])] * (record.batched > 1 and not is_new)
            if sets and not first:
                later, data, traced = min(sets, key=lambda one: one[0])
                first = self._early_turns[entity, world.ids.id_of(traced)] = self._land_set(
                    later, entity, traced, data
                )
        elif not world.is_alive(entity):
            self._unborn.add(entity)
        if step := world.place({entity: shape}, first or self._direct_cause):
            self._latest[entity] = step

    def _values(self, traced: TracedId, data: bytes) -> Values:
        return (
            traced.layout.value(data) if self._world.registry.fields_of(self._world.ids.id_of(traced)) else {}
        )

    def _report(self, at: int, record: rec.Values, traced: TracedId, entity: int, data: bytes) -> None:
        world = self._world
        if not world.is_alive(entity):
            return
        id_ = world.ids.id_of(traced)
        if record.report >= rec.Report.GAINED:
            self._gain_or_lose(at, entity, traced, record.report == rec.Report.GAINED)
        elif world.owns(entity, id_):
            values, old = self._values(traced, data), world.storage.read(entity, id_)
            changed = [name for name in values if not is_same(old[name], values[name])]
            is_first = entity in world.unset.get(id_, ())
            world.mark_as_set([entity], id_)
            if record.report == rec.Report.SET:
                self._set(at, entity, traced, data, values if changed or is_first else None)
            else:
                for name in changed:
                    field = world.registry.fields_of(id_)[name]
                    world.write_cell(entity, field, id_, values[name], self._direct_cause)

    def _gain_or_lose(self, at: int, entity: int, traced: TracedId, is_gain: bool) -> None:
        world, cause = self._world, self._direct_cause
        id_ = world.ids.id_of(traced)
        require(id_[0] in world.storage.sparse and id_[1] >= 0, "an entity gains or loses a wildcard")
        if world.owns(entity, id_) == is_gain:
            return
        if self._is_queued(entity):
            coming = self._coming_set(at, entity, traced) if is_gain else None
            if coming and self._keys[coming[0]] == self._keys[at]:
                cause = self._early_turns[entity, id_] = self._land_set(coming[0], entity, traced, coming[1])
            else:
                cause = self._land(ev.Command(0, "add" if is_gain else "remove", entity, id_, ev.NO_SYSTEM))
        (world.gain if is_gain else world.lose)(entity, id_, cause)
        self._latest[entity] = self._steps.last or self._latest[entity]

    def _set(self, at: int, entity: int, traced: TracedId, data: bytes, values: Values | None) -> None:
        """`values` is None if they are the ones that the entity has."""
        id_ = self._world.ids.id_of(traced)
        turn = self._early_turns.pop((entity, id_), None)
        # One set is reported once for each observer that hears of it.
        is_repeat = self._announced.get((entity, id_), ()) == self._keys[at]
        self._announced[entity, id_] = self._keys[at]
        if values is None and is_repeat and not turn:
            return
        if not turn and self._is_queued(entity):
            turn = self._land_set(at, entity, traced, data, "modified" if values is None else "set")
        if values:
            when: ev.When = "merge" if turn else "direct"
            turn = self._world.set_value(entity, id_, values, when, turn or self._direct_cause)
        self._latest[entity] = turn or self._steps.add(ev.Announced("OnSet", entity, id_), self._direct_cause)

    # Many entities at once

    def _together(self, records: list[_Change]) -> None:
        """Only each entity's last table and last values are kept."""
        world = self._world
        places: dict[int, Shape | None] = {}
        sets: dict[TracedId, dict[int, bytes]] = {}
        for record in records:
            if isinstance(record, rec.Placed):
                shape = self._shape(record)
                for entity in record.entities:
                    is_there = (
                        places[entity] is shape if entity in places else shape and world.is_in(entity, shape)
                    )
                    if not is_there and entity not in self._hidden:
                        places.pop(entity, None)
                        places[entity] = shape
            elif traced := self._shown(record):
                sets.setdefault(traced, {}).update(self._rows(record))
        first = self._land_together(places, sets)
        self._unborn.update(entity for entity in places if not world.is_alive(entity))
        world.place(places, first or self._direct_cause)
        for traced, values in sets.items():
            self._write_together(traced, values, first or self._direct_cause)

    def _land_together(
        self, places: dict[int, Shape | None], sets: dict[TracedId, dict[int, bytes]]
    ) -> Cause:
        world = self._world
        effects: dict[tuple[ev.Op, Id], list[int]] = {}
        routes: dict[tuple[int, Shape | None], list[tuple[ev.Op, Id]]] = {}
        for entity, shape in places.items():
            if self._is_queued(entity):
                if (route := (world.storage.table_of(entity).id, shape)) not in routes:
                    routes[route] = self._difference(entity, shape)
                for effect in routes[route]:
                    effects.setdefault(effect, []).append(entity)
        commands, none = [], np.zeros(0, bool)
        for traced, values in sets.items():
            id_ = world.ids.id_of(traced)
            gainers = set(effects.get(("add", id_), ()))
            entities = [
                one for one in values if self._is_queued(one) and (one in gainers or world.owns(one, id_))
            ]
            if gainers:
                effects["add", id_] = [one for one in effects["add", id_] if one not in values]
            if entities:
                columns = traced.layout.columns(b"".join([values[one] for one in entities]))
                columns = {name: columns[name].copy() for name in world.registry.fields_of(id_)}
                array, written = np.array(entities, ev.ENTITY), np.zeros(len(entities), bool)
                commands.append(ev.BulkCommand(0, "set", array, id_, ev.NO_SYSTEM, 0, columns, written))
        commands[:0] = [
            ev.BulkCommand(0, op, np.array(entities, ev.ENTITY), id_, ev.NO_SYSTEM, 0, {}, none)
            for (op, id_), entities in effects.items()
            if entities
        ]
        return next(iter([self._land(command) for command in commands]), None)

    def _write_together(self, traced: TracedId, values: dict[int, bytes], cause: Cause) -> None:
        world = self._world
        id_ = world.ids.id_of(traced)
        owners = [entity for entity in values if world.owns(entity, id_)]
        if not owners or not world.registry.fields_of(id_):
            return
        world.mark_as_set(owners, id_)
        columns = traced.layout.columns(b"".join([values[entity] for entity in owners]))
        places = [world.storage.place_of(entity, id_) for entity in owners]
        all_rows = np.array([row for _, row in places], np.intp)
        for number, picks in groups(np.array([abs(store.id) for store, _ in places], np.int32)):
            number = -number if traced.is_sparse else number
            positions = np.arange(len(owners))[picks]
            positions = positions[all_rows[positions].argsort()]
            for name, field in world.registry.fields_of(id_).items():
                store, rows, new = world.storage.store(number), all_rows[positions], columns[name][positions]
                assert store
                if (is_changed := differs(store.columns[field][rows], new)).any():
                    world.write_rows(number, id_, field, rows[is_changed], new[is_changed], cause)

    # Observers

    def _start_observer(self, record: rec.Observed) -> None:
        world, author = self._world, None
        entities = [one for one in record.entities if world.is_alive(one) and one not in world.stand_ins]
        id_ = world.ids.id_of(world.ids.traced_id(record.id)) if entities else NO_ID
        if entities and id_ != NO_ID and (observer := self._systems.declared(record.observer, id_)):
            world.mention([id_[1]] if world.registry.targets_entity(id_) else [])
            outer = self._direct_cause
            for entity in entities:
                is_own_change = record.event in ("OnAdd", "OnSet") and not self._runs
                event = ev.ObserverStarted(observer.system, record.event or "an unnamed event", entity, id_)
                start = self._steps.add(
                    event, self._latest.get(entity, outer) if is_own_change else self._cause_of_run(outer)
                )
            worker, round_ = (self._author.worker, self._author.round) if self._author else (0, 0)
            author = Author(observer.system, start, self._steps.slot(), worker, round_ + 1)
        self._runs.append(_Run(record.serial, author))

    def _cause_of_run(self, outer: Cause) -> Cause:
        """An OnRemove observer runs before its effect is known, so it follows from the callback itself."""
        return self._author.start if self._author and not self._runs else outer

    def _end_observer(self) -> None:
        require(self._runs, "an observer returns that has not started")
        serial, author = self._runs.pop()
        if author and self._is_merge:
            if self._steps.cause_of(self._steps.last) is author.start:  # its effects can follow its writes
                author = author._replace(slot=self._steps.slot())
            self._authors[rec.NONE, serial] = author


def _is_plain(record: rec.Happening) -> bool:
    return type(record) is rec.Placed or (type(record) is rec.Values and record.report == rec.Report.SET)
