"""Turn the moves, sets and observer runs of a trace into steps. In a merge, they also fill the queue."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from .... import events as ev
from ....events.fields import Values
from ....events.ids import NO_ID, Id
from ....recording.checks import require
from ...inferred.effects import Effects
from ...inferred.moves import is_in, move_one
from ...inferred.steps import Author, Key
from . import records as rec
from .changes import Changes
from .ids import TracedId, TracedShape
from .markers import markers_of, name_rivals
from .prefabs import copy_to_one
from .systems import Systems
from .together import change_together
from .traced import TracedWorld

MOST_SINGLE = 200  # entities of one callback that get steps of their own
MOST_SINGLE_IN_ALL = 2_000  # where a merge has more moves and sets, that limit is MOST_SINGLE_AMONG_MANY
MOST_SINGLE_AMONG_MANY = 4
_MOST_SETS_AHEAD = 64  # of one value, that are looked through for other systems that set it


class SetReport(NamedTuple):
    at: int  # the position of its record
    data: bytes


def _decoded(records: list[rec.Happening | rec.Undecoded]) -> Iterator[rec.Happening | Changes]:
    """Adjacent moves and sets stay together if they are about many entities."""
    total = sum(one.size for one in records if type(one) is rec.Undecoded)
    most = MOST_SINGLE if total <= MOST_SINGLE_IN_ALL else MOST_SINGLE_AMONG_MANY
    for _, group in groupby(records, type):
        runs = []  # a table's declaration has divided them
        for record in group:
            if isinstance(record, rec.Undecoded):
                runs.append(record)
            else:
                yield record
        if runs:
            starts = [at for one in runs for at in one.starts]
            run = rec.Undecoded(runs[0].block, starts, sum(one.size for one in runs))
            if run.size > most and (changes := Changes(run)).entity_count() > most:
                yield changes
            else:
                yield from rec.decoded(run)


def _new_and_hidden(world: TracedWorld, records: list[rec.Happening | Changes]) -> set[int]:
    """A new component or system passes through ordinary tables before it turns out to be one."""

    def is_hidden(table: int) -> bool:
        return table != rec.NONE and world.ids.shape(table).is_hidden

    found: set[int] = set()
    for record in records:
        moves: Iterable[tuple[int, int]] = ()
        if type(record) is rec.Placed:
            moves = ((entity, record.table) for entity in record.entities)
        elif type(record) is Changes and (found or any(map(is_hidden, set(record.tables.tolist())))):
            moves = zip(record.movers.tolist(), record.tables.tolist(), strict=True)
        for entity, table in moves:
            if is_hidden(table) and not world.is_alive(entity):
                found.add(entity)
            else:
                found.discard(entity)
    return found


class Happenings:
    """Goes once through the records of one system, one merge, or the time between two frames."""

    def __init__(
        self,
        world: TracedWorld,
        systems: Systems,
        records: list[rec.Happening | rec.Undecoded],
        effects: Effects | None = None,
    ) -> None:
        self._world, self._steps, self._systems = world, world.steps, systems
        self._records = list(_decoded(records))
        self._effects = effects or Effects(world)
        self._keys = markers_of(self._records) if self._effects.is_merge else [None] * len(self._records)
        self._hidden = _new_and_hidden(world, self._records)
        self._serials: list[int] = []  # of the observers that have not returned yet
        self._latest: dict[int, ev.Event] = {}  # each entity's last change, which its observers follow from
        self._announced: dict[tuple[int, Id], Key | None] = {}
        self._early_turns: dict[tuple[int, Id], ev.Event] = {}  # of sets that have moved their entity
        self._folded: list[tuple[ev.Command, Key]] = []  # effects that may be a later callback's doing
        self._sets: dict[tuple[int, int], list[SetReport]] = {}  # in a merge, by entity and traced id
        for at, record in enumerate(self._records if self._effects.is_merge else ()):
            if type(record) is rec.Values and record.report == rec.Report.SET:
                for entity, data in self._rows(record):
                    self._sets.setdefault((entity, record.id), []).append(SetReport(at, data))

    def add_steps(self) -> None:
        for at, record in enumerate(self._records):
            self._effects.go_to(self._keys[at])
            self._take(at, record)
        if self._folded:
            name_rivals(
                self._effects, self._folded, (one for one in self._records if type(one) is rec.Marker)
            )

    def _take(self, at: int, record: rec.Happening | Changes) -> None:
        match record:
            case rec.Placed():
                for entity in record.entities:
                    self._place(at, entity, record)
            case rec.Values():
                if traced := self._shown(record):
                    for entity, data in self._rows(record):
                        self._report(at, record.report, traced, entity, data)
            case Changes():
                change_together(self._world, self._effects, record, self._hidden)
            case rec.Observed():
                self._start_observer(record)
            case rec.Returned():
                self._end_observer()

    def _shown(self, record: rec.Values) -> TracedId | None:
        traced = self._world.ids.traced_id(record.id)
        is_shown = self._world.ids.shows_sets_of(traced)
        return traced if is_shown and (record.report < rec.Report.GAINED or traced.is_sparse) else None

    def _rows(self, record: rec.Values) -> Iterator[tuple[int, bytes]]:
        size = self._world.ids.traced_id(record.id).layout.size if record.report < rec.Report.GAINED else 0
        require(len(record.data) == size * len(record.entities), "a value has the wrong size")
        for row, entity in enumerate(record.entities):
            yield entity, record.data[row * size : (row + 1) * size]

    def _values(self, traced: TracedId, data: bytes) -> Values:
        has_fields = self._world.registry.fields_of(self._world.ids.id_of(traced))
        return traced.layout.value(data) if has_fields else {}

    # Moves

    def _place(self, at: int, entity: int, record: rec.Placed) -> None:
        world, effects, shape = self._world, self._effects, self._world.ids.destination(record.table)
        # The deletion of a hidden entity still counts, as it may be the target of a pair.
        if entity in self._hidden or (shape and is_in(world, entity, shape)):
            return
        turn = self._land_move(at, entity, shape, record.batched) if effects.is_queued(entity) else None
        if not world.is_alive(entity):
            effects.unborn.add(entity)
        if step := move_one(world, entity, shape, turn or effects.cause):
            self._latest[entity] = step
            copy_to_one(world, entity, step)

    def _land_move(self, at: int, entity: int, shape: TracedShape | None, batched: int) -> ev.Event | None:
        """Return the turn that makes the move. An add that a set follows is part of that set."""
        world, turns, own_sets = self._world, [], []
        is_new = world.storage.table_of(entity).id == ev.ROOT  # so no later system can have found it
        by_id = {world.ids.id_of(one): one for one in shape.shown} if shape else {}
        for op, id_ in self._effects.of_move(entity, shape):
            if op == "add" and (coming := self._sets_after(at, entity, by_id[id_])):
                if self._keys[coming[0].at] == self._keys[at]:
                    own_sets.append((coming[0], by_id[id_]))
            else:
                turns.append(self._effects.land(command := ev.Command(0, op, entity, id_, ev.NO_SYSTEM)))
                if op != "delete" and batched > 1 and not is_new and (key := self._keys[at]):
                    self._folded.append((command, key))
        if turns or not own_sets:
            return turns[0] if turns else None
        return self._land_early(entity, *min(own_sets, key=lambda one: one[0].at))

    def _gain_or_lose(self, at: int, entity: int, traced: TracedId, is_gain: bool) -> None:
        world, cause = self._world, self._effects.cause
        id_ = world.ids.id_of(traced)
        require(id_[0] in world.storage.sparse and id_[1] >= 0, "an entity gains or loses a wildcard")
        if world.owns(entity, id_) == is_gain:
            return
        if self._effects.is_queued(entity):
            coming = self._sets_after(at, entity, traced) if is_gain else []
            if coming and self._keys[coming[0].at] == self._keys[at]:
                cause = self._land_early(entity, coming[0], traced)
            else:
                op: ev.Op = "add" if is_gain else "remove"
                cause = self._effects.land(ev.Command(0, op, entity, id_, ev.NO_SYSTEM))
        (world.gain if is_gain else world.lose)(entity, id_, cause)
        assert self._steps.last
        self._latest[entity] = self._steps.last
        copy_to_one(world, entity, self._steps.last)

    # Values

    def _sets_after(self, at: int, entity: int, traced: TracedId) -> list[SetReport]:
        sets = self._sets.get((entity, traced.number), [])
        first = bisect_right(sets, at, key=lambda one: one.at)
        return sets[first : first + _MOST_SETS_AHEAD]

    def _land_set(self, entity: int, set_: SetReport, traced: TracedId) -> ev.Event:
        id_, values = self._world.ids.id_of(traced), self._values(traced, set_.data)
        command = ev.Command(0, "set", entity, id_, ev.NO_SYSTEM, values=values or None)
        # flecs writes all of an entity's values first and announces them later, so each shows the last.
        again = [one.at for one in self._sets_after(set_.at, entity, traced) if one.data == set_.data]
        command.rivals = self._effects.other_systems(self._keys[at] for at in again)
        return self._effects.land(command)

    def _land_early(self, entity: int, set_: SetReport, traced: TracedId) -> ev.Event:
        turn = self._early_turns[entity, self._world.ids.id_of(traced)] = self._land_set(entity, set_, traced)
        return turn

    def _report(self, at: int, report: rec.Report, traced: TracedId, entity: int, data: bytes) -> None:
        world = self._world
        if not world.is_alive(entity):
            return
        id_ = world.ids.id_of(traced)
        if report >= rec.Report.GAINED:
            self._gain_or_lose(at, entity, traced, report == rec.Report.GAINED)
        elif world.owns(entity, id_):
            values, old = self._values(traced, data), world.storage.read(entity, id_)
            changed = (name for name in values if repr(old[name]) != repr(values[name]))  # NaN equals NaN
            is_first = entity in world.unset.get(id_, ())
            world.mark_as_set([entity], id_)
            if report == rec.Report.SET:
                self._set(entity, SetReport(at, data), traced, values if is_first or any(changed) else None)
            else:
                for name in changed:
                    field = world.registry.fields_of(id_)[name]
                    world.write_cell(entity, field, id_, values[name], self._effects.cause)

    def _set(self, entity: int, set_: SetReport, traced: TracedId, values: Values | None) -> None:
        """`values` is None if they are the ones that the entity has."""
        effects, id_ = self._effects, self._world.ids.id_of(traced)
        turn = self._early_turns.pop((entity, id_), None)
        # One set is reported once for each observer that hears of it.
        is_repeat = self._announced.get((entity, id_), ()) == effects.key
        self._announced[entity, id_] = effects.key
        if values is None and is_repeat and not turn:
            return
        if not turn and effects.is_queued(entity):
            if values is None:
                turn = effects.land(ev.Command(0, "modified", entity, id_, ev.NO_SYSTEM))
            else:
                turn = self._land_set(entity, set_, traced)
        if values:
            when: ev.When = "merge" if turn else "direct"
            turn = self._world.set_value(entity, id_, values, when, turn or effects.cause)
        self._latest[entity] = turn or self._steps.add(ev.Announced("OnSet", entity, id_), effects.cause)

    # Observers

    def _start_observer(self, record: rec.Observed) -> None:
        world, effects, run = self._world, self._effects, None
        traced = world.ids.traced_id(record.id)
        passed_over = world.stand_ins if traced.is_built_in else ()
        entities = [one for one in record.entities if world.is_alive(one) and one not in passed_over]
        id_ = world.ids.id_of(traced) if entities else NO_ID
        if id_ != NO_ID and (observer := self._systems.declared(record.observer, id_)):
            world.mention([id_[1]] if world.registry.targets_entity(id_) else [])
            world.observers[observer.system] = None
            author = None if effects.observers else effects.author
            for entity in entities:
                # An OnRemove observer runs before its effect is known, so it follows from the callback.
                cause = author.start if author else effects.cause
                if record.event in ("OnAdd", "OnSet") and not effects.observers:
                    cause = self._latest.get(entity, cause)
                why = record.event or "an unnamed event"
                start = self._steps.add(ev.ObserverStarted(observer.system, why, entity, id_), cause)
            worker, round_ = (effects.author.worker, effects.author.round) if effects.author else (0, 0)
            run = Author(observer.system, start, self._steps.slot(), worker, round_ + 1)
        effects.observers.append(run)
        self._serials.append(record.serial)

    def _end_observer(self) -> None:
        require(self._serials, "an observer returns that has not started")
        serial, run = self._serials.pop(), self._effects.observers.pop()
        if run and self._effects.is_merge:
            if self._steps.cause_of(self._steps.last) is run.start:  # its effects can follow its writes
                run = run._replace(slot=self._steps.slot())
            self._effects.authors[rec.NONE, serial] = run
