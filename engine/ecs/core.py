"""What a World and all its handles share: the data, the stages, and the way in for a change to one entity."""

from collections.abc import Callable, Sequence
from typing import Protocol

from .. import events as ev
from ..errors import EcsError
from ..events.fields import Array, Values
from ..events.ids import BUILT_IN, EVERY, NO_ID, ChildOf, Id, IdPattern, Kind, Parent
from ..events.registry import Registry
from ..storage.allocator import Allocator
from ..storage.graph import TableGraph
from ..storage.index import SLOT, SLOT_BITS
from ..storage.names import Names, cycle_message
from ..storage.observing import BUILT_IN_EVENTS, EventKind, OnSet
from ..storage.operations import Operations
from ..storage.storage import Storage
from .declared import Declared
from .observers import Observers
from .recorder import Recorder
from .stage import Stage

_PARENT, _CHILD_OF = Parent.index, ChildOf.index


class Observing(Protocol):
    def is_adding(self, entity: int, id_: Id) -> bool: ...


class Core:
    def __init__(self, childof_as_parent: bool) -> None:
        self.childof_as_parent = childof_as_parent
        self.registry = Registry(BUILT_IN)
        self.index = Allocator()
        self.storage = Storage(self.registry, self.index)
        self.graph = TableGraph(self.storage)
        self.names = Names(self.storage)
        self.operations = Operations(
            self.graph, lambda original: self.create(self.names.of.get(original), original)
        )
        self.stages = [Stage(0, self.operations)]
        self.stage = self.stages[0]  # the one that is running
        self.recorder: Recorder | None = None
        self.traces_reads = False
        self.dt = 0.0
        # For the id of a query's terms and a component: the term that it[component] stands for.
        self.terms_found: dict[tuple[int, Kind], tuple[tuple[int, IdPattern], object]] = {}
        self.declared: Sequence[Declared] = ()  # the pipeline's systems, observers and hooks, by number
        self.errors: list[EcsError] = []  # to be raised when the operation or merge is over
        self.last_miss: tuple[int, Id] | None = None  # the running code's last get() that returned None
        # These stay empty in a world without observers and hooks.
        self.observers: Observers | None = None
        self.events: dict[str, EventKind] = {event.name: event for event in BUILT_IN_EVENTS}
        self.merge_after_operation: Callable[[], None] = lambda: None
        self.observing: Observing | None = None  # the `it` of the running observer, while recording
        self.triggered_by: dict[int, int] = {}  # for each observer, whose change ran it last

    def report_to(self, recorder: Recorder) -> None:
        self.recorder = self.storage.listener = recorder
        recorder.cursor, recorder.watches.traces_reads = self.stage.cursor, self.traces_reads
        for stage in self.stages:
            stage.queue.recorder = recorder

    def set_threads(self, count: int) -> None:
        self.stages[1:] = [Stage(number, self.operations) for number in range(1, count)]
        for stage in self.stages:
            stage.queue.recorder, stage.queue.writes_in_place = self.recorder, count == 1

    def switch_to(self, stage: Stage) -> None:
        """Workers take turns on one real thread."""
        stage.queue.last_number, self.stage = self.stage.queue.last_number, stage
        if recorder := self.recorder:
            recorder.stage, recorder.cursor = stage.number, stage.cursor

    def will_add(self, entity: int, id_: IdPattern) -> bool:
        if len(self.stages) == 1:
            return bool(self.stage.queue.entries) and self.stage.queue.will_add(entity, id_)
        return any(stage.queue.will_add(entity, id_) for stage in self.stages if stage.queue.entries)

    def require_may_create(self) -> None:
        if self.stage.is_threaded:
            raise EcsError(
                "A multi-threaded system cannot create entities, because its workers would race for ids. "
                "Create them in a system without multi_threaded=True."
            )

    def create(self, name: str | None, original: int = 0) -> int:
        entity = self.index.create()
        self.storage.insert(entity, name, original)
        if name is not None:
            self.names.give(entity, name)
        return entity

    def label(self, id_: IdPattern) -> str:
        return self.registry.label(id_, self.names.label)

    def submit(self, op: ev.Op, entity: int, id_: IdPattern, values: Values | None = None) -> None:
        """Queue the change inside a staged system, and make it at once elsewhere."""
        if recorder := self.recorder:
            recorder.locate(2)
        stage = self.stage
        if self.index.generation_of[entity & SLOT] != entity >> SLOT_BITS:
            self._refuse("entity-dead", op, entity, id_, values)
        elif self.childof_as_parent and id_[0] == _CHILD_OF:
            self._submit_as_parent(op, entity, id_[1])
        elif stage.deferring:
            stage.queue.push(op, entity, id_, values)
        elif (
            (id_[1] or id_[0] == _PARENT)
            and op != "remove"
            and (why := self.operations.refusal(entity, id_, values))
        ):
            self._refuse(why, op, entity, id_, values)
        elif self.observers:
            self._apply_observed(op, entity, id_, values)
        else:
            self.operations.apply(op, entity, id_, values, "direct")

    def _apply_observed(self, op: ev.Op, entity: int, id_: IdPattern, values: Values | None) -> None:
        """Setting a missing component is two operations, so what its OnAdd observers queue comes first."""
        if op == "set" and id_[0] != _PARENT and not self.storage.has(entity, id_):
            self._apply_observed("add", entity, id_, None)
            if not self.index.is_alive(entity):
                return
        self.stage.queue.round = 1
        try:
            self.operations.apply(op, entity, id_, values, "direct")
        finally:
            self.end_operation()

    def announce(self, event: EventKind, entity: int, id_: Id) -> None:
        """Run the observers of a custom event, or those of OnSet as if the value had been set."""
        op: ev.Op = "modified" if event is OnSet else "emit"
        if recorder := self.recorder:
            recorder.locate(2)
        if not self.index.is_alive(entity):
            self._refuse("entity-dead", op, entity, id_, None)
        elif self.stage.deferring:
            self.stage.queue.push_announcement(op, entity, id_, "" if event is OnSet else event.name)
        elif not self.storage.has(entity, id_):
            raise EcsError(f"{self.names.label(entity)} has no {self.label(id_)}. Add it before {op}().")
        else:
            self._announce_now(event, entity, id_)

    def _announce_now(self, event: EventKind, entity: int, id_: Id) -> None:
        recorder = self.recorder
        cause = recorder.cause if recorder else 0
        if recorder:
            recorder.watches.settle_all()
            recorder.emit_cause(ev.Announced(event.name, entity, id_))
        self.stage.queue.round = 1
        try:
            if self.observers:
                self.operations.announce(event, entity, id_)
        finally:
            if recorder:
                recorder.cause = cause
            self.end_operation()

    def end_operation(self) -> None:
        """Merge what the observers of an operation outside a merge have queued, and raise their error."""
        queue = self.stage.queue
        if not queue.entries:
            queue.round = 0
        if queue.entries or self.errors:
            self.merge_after_operation()

    def _submit_as_parent(self, op: ev.Op, entity: int, parent: int) -> None:
        if op == "add":
            self.submit("set", entity, Parent.id, {"value": parent})
        elif parent in (EVERY, self.stage.queue.parent_after_merge(entity)):
            self.submit("remove", entity, Parent.id)

    def _refuse(
        self, why: ev.DropReason, op: ev.Op, entity: int, id_: IdPattern, values: Values | None
    ) -> None:
        target = self.registry.target_of(id_, values)
        if why == "cycle":
            raise EcsError(cycle_message(self.names, id_[0], entity, target))
        if not self.stage.in_system:
            raise self.dead_error(entity if why == "entity-dead" else target)
        if recorder := self.recorder:
            command = ev.Command(0, op, entity, id_, self.stage.queue.system, recorder.site, values)
            recorder.emit(ev.CommandDropped(command, why))
        if why == "dies-with-target":
            self._apply_observed("delete", entity, NO_ID, None)

    def dead_error(self, entity: int) -> EcsError:
        return EcsError(f"{self.obituary(entity)}. Check is_alive() before you use it.")

    def obituary(self, entity: int) -> str:
        """Say that the entity is dead and, while recording, of which delete."""
        words, recorder = f"{self.names.label(entity)} has been deleted", self.recorder
        if not recorder or not (death := recorder.deaths.of(entity)).site:
            return words
        if death.through:
            words += f" with {self.names.label(death.through)}"
        place = recorder.place_of(death.site)
        if death.system == ev.NO_SYSTEM:
            return f"{words} at {place}"
        return f"{words} by {self.declared[death.system].name} ({place})"

    def require_alive(self, entities: Array) -> None:
        """Outside a system, fail before the first row has changed."""
        if not self.stage.in_system and not (alive := self.index.are_alive(entities)).all():
            raise self.dead_error(int(entities[alive.argmin()]))
