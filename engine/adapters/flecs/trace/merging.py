"""The happenings of a merge whose commands are known. Each is put down to the turn of a command."""

from collections.abc import Iterable

import numpy as np

from .... import events as ev
from ....events.fields import Values
from ....events.ids import Id
from ...inferred.moves import is_in
from . import records as rec
from .changes import Changes
from .commands import Commands
from .explaining import Change
from .happenings import Happenings, SetReport
from .ids import TracedId, TracedShape
from .queued import Queued
from .systems import Systems
from .traced import TracedWorld
from .turns import Turns

MOST_SINGLE_CHANGES = 2_000  # adjacent moves and sets of single commands that get steps of their own


def _targets(ids: Iterable[TracedId]) -> list[int]:
    return [one.record.second for one in ids if one.record.form == rec.Form.PAIR]


def _loss(entity: int, traced: TracedId) -> Change:
    """It is not known yet whether the entity survives."""
    return Change(entity, lost={traced.id} if traced.id else set(), targets=_targets([traced]), may_die=True)


class Merging(Happenings):
    def __init__(
        self,
        world: TracedWorld,
        systems: Systems,
        records: list[rec.Happening | rec.Undecoded],
        commands: Commands,
        threads: int,
    ) -> None:
        self._turns, self._commands = Turns(world, commands, threads), commands
        super().__init__(world, systems, records, self._turns)
        self._of_observers: dict[int, Queued] = {}
        self._unqueued: ev.Unexplained | None = None  # the latest remark, while its entity goes on changing

    def add_steps_with(self, queued: list[Queued], is_whole: bool) -> None:
        """These are what observers queue during the merge. It is not whole if the program has ended in it."""
        self._of_observers = {one.serial: one for one in queued}
        self.add_steps()
        if is_whole:
            self._turns.finish()

    def _take(self, at: int, record: rec.Happening | Changes) -> None:
        turns = self._turns
        if type(record) is rec.Marker:
            if not turns.observers:
                turns.pass_marker((record.worker, record.serial))
            self._unqueued = None
        elif type(record) is Changes and not turns.observers:
            stretch = self._commands.stretches.get(turns.key) if turns.key else None
            if stretch and not stretch.is_together and record.run.size <= MOST_SINGLE_CHANGES:
                for single in rec.decoded(record.run):
                    super()._take(at, single)
                return
            turns.reach_all()
        super()._take(at, record)

    def _explain(self, entity: int, is_explained: bool) -> None:
        turns = self._turns
        if is_explained or entity in turns.unborn or not turns.is_unqueued:
            return
        if not (self._unqueued and entity in self._unqueued.entities):
            self._unqueued = self._steps.add(ev.Unexplained(np.array([entity], ev.ENTITY), "unqueued"))
        turns.lead(self._unqueued)

    def _place(self, at: int, entity: int, record: rec.Placed) -> None:
        world, turns, shape = self._world, self._turns, self._world.ids.destination(record.table)
        if turns.observers or entity in self._hidden or is_in(world, entity, shape):
            super()._place(at, entity, record)
            return
        if not world.is_alive(entity):
            turns.reach_new(entity)
        elif shape is None:
            self._explain(entity, turns.reach_move(Change(entity, may_die=True)))
        else:
            had, has = world.storage.table_of(entity).ids, frozenset(() if shape.is_hidden else shape.type)
            if any(kind != world.registry.depth for kind, _ in had ^ has):  # else an ancestor has moved
                self._explain(entity, turns.reach_move(self._move(entity, has - had, had - has)))
        if shape is None:
            turns.note_death(entity)
        elif not shape.is_hidden:
            turns.fold(entity, lambda cause: world.table_for(shape, cause))
        super()._place(at, entity, record)
        turns.settle(entity)

    def _move(self, entity: int, gained: frozenset[Id], lost: frozenset[Id]) -> Change:
        source = self._world.shapes[self._world.storage.table_of(entity).id]
        shown = source.shown if lost and isinstance(source, TracedShape) else ()
        return Change(entity, gained, lost, _targets(one for one in shown if one.id in lost))

    def _gain_or_lose(self, at: int, entity: int, traced: TracedId, is_gain: bool) -> None:
        ids = {id_ := self._world.ids.id_of(traced)}
        if not self._turns.observers and self._world.owns(entity, id_) != is_gain:
            change = Change(entity, gained=ids) if is_gain else _loss(entity, traced)
            self._explain(entity, self._turns.reach_move(change))
        super()._gain_or_lose(at, entity, traced, is_gain)

    def _set(self, entity: int, set_: SetReport, traced: TracedId, values: Values | None) -> None:
        world, turns, id_ = self._world, self._turns, self._world.ids.id_of(traced)
        if turns.observers:
            super()._set(entity, set_, traced, values)
            return
        if traced.record.form == rec.Form.TOGGLE:
            turn = turns.reach_toggle(entity)
            if values and world.owns(entity, id_):
                world.set_value(entity, id_, values, "merge", turn)
            return
        following = self._records[set_.at + 1 : set_.at + 2]
        observer = following[0].observer if following and type(following[0]) is rec.Observed else 0
        is_explained, is_due = turns.reach_set(entity, id_, observer)
        if not world.owns(entity, id_):
            return
        values, old = self._values(traced, set_.data), world.storage.read(entity, id_)
        if values and (is_due or any(repr(old[name]) != repr(value) for name, value in values.items())):
            self._explain(entity, is_explained)
            world.set_value(entity, id_, values, "merge" if is_explained else "direct", turns.cause)
        self._latest.pop(entity, None)  # so its observers follow from the turn

    def _start_observer(self, record: rec.Observed) -> None:
        world, turns = self._world, self._turns
        entity = next(filter(world.is_alive, record.entities), 0)
        if entity and not turns.observers:
            if record.event == "OnRemove":
                turns.reach_move(_loss(entity, world.ids.traced_id(record.id)))
            elif record.event not in ("OnAdd", "OnSet"):
                turns.reach_event(entity, record.event)
        super()._start_observer(record)

    def _end_observer(self) -> None:
        serial = self._serials[-1] if self._serials else 0
        super()._end_observer()
        if queued := self._of_observers.pop(serial, None):
            if author := self._turns.authors.pop((rec.NONE, serial), None):
                self._commands.add(queued, author)
            else:
                self._commands.hidden.add((rec.NONE, serial))
