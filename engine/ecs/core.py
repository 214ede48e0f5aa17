"""What a World and all its handles share: the data, the stages, and the way in for a change to one entity."""

from .. import events as ev
from ..errors import EcsError
from ..events.fields import Array, Values
from ..events.ids import BUILT_IN, EVERY, ChildOf, IdPattern, Parent
from ..events.registry import Registry
from ..storage.allocator import Allocator
from ..storage.graph import TableGraph
from ..storage.index import SLOT, SLOT_BITS
from ..storage.names import Names
from ..storage.storage import Storage
from .commands.plain.merge import cycle_message
from .commands.plain.operations import Operations
from .recorder import Recorder
from .stage import Stage

_PARENT, _CHILD_OF = Parent.index, ChildOf.index


class Core:
    def __init__(self, childof_as_parent: bool) -> None:
        self.childof_as_parent = childof_as_parent
        self.registry = Registry(BUILT_IN)
        self.index = Allocator()
        self.storage = Storage(self.registry, self.index)
        self.graph = TableGraph(self.storage)
        self.names = Names(self.storage)
        self.operations = Operations(self.graph)
        self.stages = [Stage(0, self.operations)]
        self.stage = self.stages[0]  # the one that is running
        self.recorder: Recorder | None = None
        self.traces_reads = False

    def report_to(self, recorder: Recorder) -> None:
        self.recorder = self.storage.listener = recorder
        recorder.cursor, recorder.watches.traces_reads = self.stage.cursor, self.traces_reads
        for stage in self.stages:
            stage.queue.recorder = recorder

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
        else:
            self.operations.apply(op, entity, id_, values, "direct")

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
            raise EcsError(cycle_message(self.names, entity, target))
        if not self.stage.in_system:
            raise self.dead_error(entity if why == "entity-dead" else target)
        if recorder := self.recorder:
            command = ev.Command(0, op, entity, id_, self.stage.queue.system, recorder.site, values)
            recorder.emit(ev.CommandDropped(command, why))
        if why == "dies-with-target":
            self.operations.delete(entity)

    def dead_error(self, entity: int) -> EcsError:
        return EcsError(f"{self.names.label(entity)} has been deleted. Check is_alive() before you use it.")

    def require_alive(self, entities: Array) -> None:
        """Outside a system, fail before the first row has changed."""
        if not self.stage.in_system and not (alive := self.index.are_alive(entities)).all():
            raise self.dead_error(int(entities[alive.argmin()]))
