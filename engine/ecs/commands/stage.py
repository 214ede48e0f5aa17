"""The one door for structural changes: it queues inside a staged system and acts at once elsewhere."""

import numpy as np

from ... import events as ev
from ...errors import EcsError
from ...events import Op
from ...events.fields import Array, Values
from ...events.ids import CHILD_OF, EVERY, PARENT, Id, Parent, Registry
from ...storage.bulk import Place
from ...storage.graph import TableGraph
from ...storage.index import SLOT, SLOT_BITS
from ...storage.names import Names
from ...storage.storage import Storage
from . import bulk_direct
from .bulk_merge import BulkMerge
from .direct import Direct, target_of
from .merge import Merge, cycle_message
from .queue import Queue
from .sweep import sweep

# Up to this many rows, a Selection is a plain loop: as fast, and each row gets its own steps.
LOOP_LIMIT = 16


class Stage:
    def __init__(self, childof_as_parent: bool) -> None:
        self.childof_as_parent = childof_as_parent
        self.registry = Registry()
        self.storage = Storage(self.registry)
        self.index = self.storage.index
        self.graph = TableGraph(self.storage)
        self.names = Names(self.storage)
        self.direct = Direct(self.graph)
        self.queue = Queue(self.direct)
        self.in_system = False
        self.deferring = False
        self.dt = 0.0

    def label(self, id_: Id) -> str:
        return self.registry.label(id_, self.names.label)

    def submit(self, op: Op, entity: int, id_: Id, values: Values | None = None) -> None:
        if tracer := self.storage.tracer:
            tracer.locate(2)
        if self.index.generation_of[entity & SLOT] != entity >> SLOT_BITS:
            self._refuse("entity-dead", op, entity, id_, values)
        elif id_[0] == CHILD_OF and self.childof_as_parent:
            self._submit_as_parent(op, entity, id_[1])
        elif self.deferring:
            self.queue.push(op, entity, id_, values)
        elif (
            (id_[1] or id_[0] == PARENT)
            and op != "remove"
            and (why := self.direct.refusal(entity, id_, values))
        ):
            self._refuse(why, op, entity, id_, values)
        else:
            self.direct.apply(op, entity, id_, values, "direct")

    def _submit_as_parent(self, op: Op, entity: int, parent: int) -> None:
        if op == "add":
            self.submit("set", entity, Parent.id, {"value": parent})
        elif parent in (EVERY, self.queue.parent_after_merge(entity)):
            self.submit("remove", entity, Parent.id)

    def _refuse(self, why: ev.DropCause, op: Op, entity: int, id_: Id, values: Values | None) -> None:
        if why == "cycle":
            raise EcsError(cycle_message(self.names, entity, target_of(id_, values)))
        if not self.in_system:
            raise self.dead_error(entity if why == "entity-dead" else target_of(id_, values))
        if tracer := self.storage.tracer:
            command = ev.Command(0, op, entity, id_, values, False, self.queue.system, tracer.site)
            tracer.emit(ev.CommandDropped(tracer.site, command, why))
        if why == "dies-with-target":
            self.direct.delete(entity)

    def dead_error(self, entity: int) -> EcsError:
        return EcsError(f"{self.names.label(entity)} has been deleted. Check is_alive() before you use it.")

    def submit_many(
        self, op: Op, entities: Array, id_: Id, values: dict[str, Array], distinct: bool, place: Place | None
    ) -> None:
        """The same as `submit` on each entity in order."""
        is_large = distinct and len(entities) > LOOP_LIMIT
        all_alive = is_large and ((place and place.holds(entities)) or self.index.are_alive(entities).all())
        if all_alive and self._can_vectorise(op, entities, id_):
            if tracer := self.storage.tracer:
                tracer.locate()
            # A value may be a view of a column that is about to change.
            values = {name: value.copy() for name, value in values.items()}
            if self.deferring:
                self.queue.push_bulk(op, entities, id_, values, place)
            else:
                bulk_direct.apply_many(self.direct, op, entities, id_, values)
            return
        columns = {name: np.broadcast_to(value, len(entities)).tolist() for name, value in values.items()}
        self.require_alive(entities)
        for row, entity in enumerate(entities.tolist()):
            if op == "delete" and not self.in_system and not self.index.is_alive(entity):
                continue  # an earlier row's cascade took it
            own = {name: column[row] for name, column in columns.items()} if op == "set" else None
            self.submit(op, entity, id_, own)

    def require_alive(self, entities: Array) -> None:
        """Outside a system, fail before the first row has changed."""
        if not self.in_system and not (alive := self.index.are_alive(entities)).all():
            raise self.dead_error(int(entities[alive.argmin()]))

    def _can_vectorise(self, op: Op, entities: Array, id_: Id) -> bool:
        if op == "delete":
            return True
        if op == "clear":
            in_hierarchy = any(table.in_hierarchy for table in bulk_direct.tables_of(self.direct, entities))
            return not in_hierarchy and not self.storage.sparse
        target_lives = id_[1] <= 0 or self.index.is_alive(id_[1])
        return target_lives and id_[0] not in (PARENT, CHILD_OF) and not self.registry.kinds[id_[0]].sparse

    def can_spawn_with(self, id_: Id) -> bool:
        """Whether new entities can be created straight in a table with this id."""
        if self.deferring or self.registry.kinds[id_[0]].sparse:
            return False
        if id_[0] == CHILD_OF and self.childof_as_parent:
            return False
        return id_[1] == 0 or self.index.is_alive(id_[1])

    def submit_parents(self, children: Array, parents: Array, as_parent: bool, distinct: bool) -> None:
        """Give each child its parent, through Parent or else through ChildOf."""
        self.require_alive(children)
        self.require_alive(parents)
        large = distinct and len(children) > LOOP_LIMIT and not self.in_system
        if large and bulk_direct.can_adopt(self.direct, children, parents):
            if tracer := self.storage.tracer:
                tracer.locate()
            bulk_direct.adopt(self.direct, children, parents, as_parent or self.childof_as_parent)
            return
        for child, parent in zip(children.tolist(), parents.tolist(), strict=True):
            if as_parent:
                self.submit("set", child, Parent.id, {"value": parent})
            else:
                self.submit("add", child, (CHILD_OF, parent))

    def merge(self) -> list[EcsError]:
        """Empty the queue into the storage. Return the errors of commands that had to be refused."""
        queue = self.queue
        if not queue.entries:
            return []
        try:
            bulks = BulkMerge(queue) if queue.bulks else None
            if bulks and not bulks.is_exact():
                queue.unpack_bulks()
            if not queue.bulks and sweep(queue):
                return []
            singles = Merge(queue, self.names)
            for entry in queue.entries:
                if isinstance(entry, ev.Command):
                    singles.take(entry)
                elif bulks:
                    bulks.take(entry)
            return singles.errors
        finally:
            queue.reset()
