"""The merge at a sync point: go through the queue in order, moving each entity as seldom as possible.

At an entity's first command, its commands are gathered into a batch and folded into one destination
table. The entity moves once, then the queued values are written. When the later commands of the
batch have their turn, nothing is left for them to do.
"""

from collections.abc import Mapping

from .... import events as ev
from ....errors import EcsError
from ....events import Command, DropReason, Fate
from ....events.ids import Id, Parent
from ....storage.inheritance import ids_after
from ....storage.names import Names, cycle_message
from ....storage.observing import EventKind, OnSet
from ....storage.table import Table
from ....storage.types import type_after
from ...queue import Queue
from .fates import fates_of

_PARENT = Parent.index
_NEVER_REFUSED = ("remove", *ev.ANNOUNCEMENTS)


def _is_replaced(link: Command, batch: list[Command]) -> bool:
    """A link to a parent that a later command of its batch replaces never exists, so it closes no cycle."""
    later = [command for command in batch if command.number > link.number]
    return any(
        one.op == "clear" or (one.op != "remove" and one.id[0] in (_PARENT, link.id[0])) for one in later
    )


class Merge:
    def __init__(self, queue: Queue, names: Names, events: Mapping[str, EventKind]) -> None:
        self.queue = queue
        self.names = names
        self.events = events
        self.observers = queue.operations.observers
        self.operations = queue.operations
        self.storage = queue.storage
        self.graph = queue.operations.graph
        self.is_alive = queue.storage.index.is_alive
        self.recorder = queue.recorder
        self.unbatched = queue.by_entity
        self.resumed: set[int] = set()
        self.folded: dict[int, tuple[Fate, int]] = {}
        self.refused: dict[int, DropReason] = {}
        self.errors: list[EcsError] = []

    def take(self, command: Command) -> None:
        """Give one command its turn."""
        entity, number, recorder = command.entity, command.number, self.recorder
        if recorder:
            recorder.site, recorder.cause = command.site, self.queue.steps[number]
            recorder.deaths.author = command.system
        if observers := self.observers:
            observers.author = command.system
        waiting = self.unbatched.get(entity)
        starts_batch = waiting and waiting[0] is command and (len(waiting) > 1 or entity in self.resumed)
        if starts_batch and self.is_alive(entity):
            self._batch(entity, self.unbatched.pop(entity))
            if number in self.folded:
                if observers and command.op == "set":
                    self._announce(command)
                return
        if number in self.folded:
            if recorder:
                recorder.emit(ev.CommandFolded(command, *self.folded[number]))
            if observers and command.op == "set":
                if recorder:
                    recorder.cause = recorder.step
                self._announce(command)
        elif not self.is_alive(entity):
            self._drop(command, "entity-dead")
        else:
            self._apply(command)

    def _apply(self, command: Command) -> None:
        op, entity, id_ = command.op, command.entity, command.id
        values = None if command.written else command.values
        has_target = (id_[1] or id_[0] == _PARENT) and op not in _NEVER_REFUSED
        if has_target and (why := self.operations.refusal(entity, id_, values)):
            self._drop(command, why)
            return
        if recorder := self.recorder:
            recorder.site, recorder.cause = command.site, self.queue.steps[command.number]
            recorder.emit_cause(ev.CommandApplied(command, self._is_idle(command)))
        if op in ev.ANNOUNCEMENTS:
            self._announce(command)
            return
        if command.written:
            self._announce_new_parent(command)
        self.operations.apply(op, entity, id_, values, "merge")

    def _announce(self, command: Command) -> None:
        """A set fires at its own place in the queue, even if a batch has written its value."""
        if self.observers and self.is_alive(command.entity):
            self._announce_new_parent(command)
            self.operations.announce(self.events.get(command.event, OnSet), command.entity, command.id)

    def _announce_new_parent(self, command: Command) -> None:
        """A Parent that was written in place has not run the observers of ChildOf yet."""
        if self.observers and command.values and (previous := self.queue.old_parents.get(command.number)):
            plan = self.operations.plan_reparenting(command.entity, previous, int(command.values["value"]))
            self.operations.fire((*plan.before_move, *plan.after_values), command.entity)

    def _is_idle(self, command: Command) -> bool:
        if command.op in ev.ANNOUNCEMENTS:
            return not self.storage.has(command.entity, command.id)
        if command.op == "add" or command.written:
            return self.storage.has(command.entity, command.id)
        return command.op == "remove" and not self.storage.has(command.entity, command.id)

    def _drop(self, command: Command, why: DropReason) -> None:
        if recorder := self.recorder:
            recorder.site, recorder.cause = command.site, self.queue.steps[command.number]
            recorder.emit_cause(ev.CommandDropped(command, why))
        if why == "dies-with-target":
            self.operations.delete(command.entity)
        elif why == "cycle":
            parent = self.storage.registry.target_of(command.id, command.values)
            message = cycle_message(self.names, command.id[0], command.entity, parent)
            self.errors.append(EcsError(message, self.queue.origins[command.number]))

    def _batch(self, entity: int, waiting: list[Command]) -> None:
        source = self.storage.table_of(entity)
        resumed = entity in self.resumed
        batch = self._gather(entity, source, waiting)
        if not batch:
            return
        first, recorder = waiting[0], self.recorder
        if recorder:
            members = tuple([command.number for command in batch])
            cut_at = self.unbatched[entity][0].number if entity in self.unbatched else 0
            recorder.emit_cause(ev.BatchGathered(entity, first.number, members, resumed, cut_at))
            recorder.in_batch = True
        table = self._fold(entity, source, batch)
        if recorder:
            recorder.in_batch = False
        if table is None:
            return
        if recorder:
            fates = fates_of(self.storage, batch, source, table, self.refused)
            for number, fate, by in fates:
                self.folded[number] = fate, by
            recorder.site = first.site
            recorder.emit_cause(ev.BatchFolded(entity, source.id, table.id, fates))
        added, moved_at = self.operations.commit(
            entity, source, table, self._order(source, batch) if self.observers else ()
        )
        folded_at = recorder.cause if recorder else 0
        self._write_values(entity, table, batch)
        if table.has_base and self.is_alive(entity):
            if recorder:
                recorder.cause = folded_at
            self.operations.copy_children(entity, source, table)
        if added:
            self.operations.fire(added, entity, moved_at)
        if recorder:
            recorder.cause = folded_at

    def _order(self, source: Table, batch: list[Command]) -> tuple[Id, ...]:
        """Return the ids that the batch adds or removes, in the order of its commands."""
        ids, registry, order = source.ids, self.storage.registry, []
        for command in batch:
            if command.number not in self.refused:
                before, ids = ids, ids_after(self.storage, ids, command.op, command.id)
                order += sorted(before ^ ids, key=registry.rank)
        return tuple(order)

    def _gather(self, entity: int, source: Table, waiting: list[Command]) -> list[Command]:
        """Take the commands up to the first delete, or up to one that brings back what the batch removed."""
        batch = []
        ids, storage = source.ids, self.storage
        for position, command in enumerate(waiting):
            op, id_ = command.op, command.id
            if op == "delete":
                break
            if id_[0] in storage.sparse:
                continue  # it applies at its own place
            if op == "remove" or op == "clear":
                ids = type_after(ids, op, id_, storage.registry)
            elif id_ in source.ids and id_ not in ids:
                self.unbatched[entity] = waiting[position:]
                self.resumed.add(entity)
                break
            elif id_[0] == _PARENT or (id_[1] and not self.operations.refusal(entity, id_, None)):
                ids = ids_after(storage, ids, op, id_)  # it may displace another id
            batch.append(command)
        return batch

    def _fold(self, entity: int, table: Table, batch: list[Command]) -> Table | None:
        """Walk the table graph, creating each table on the way. Return None if the entity dies of it."""
        fate: tuple[Fate, int] = "folded", batch[0].number
        for command in batch:
            op, id_ = command.op, command.id
            self.folded[command.number] = fate
            if recorder := self.recorder:
                recorder.site = command.site
            why = self.operations.refusal(entity, id_, None) if id_[1] > 0 else None
            if not why or (why == "cycle" and op == "remove"):
                table = self.graph.after(table, op, id_)
                continue
            self.refused[command.number] = why
            is_link = why == "cycle" and self.storage.registry.is_hierarchy(id_[0])
            if why != "target-dead" and not (is_link and _is_replaced(command, batch)):
                self._drop(command, why)
            if why == "dies-with-target":
                for other in batch[1:]:
                    self.folded.pop(other.number, None)
                return None
        return table

    def _write_values(self, entity: int, table: Table, batch: list[Command]) -> None:
        for command in batch:
            values = command.values
            if values is None or command.written or command.id not in table.ids:
                continue
            if recorder := self.recorder:
                recorder.site, recorder.cause = command.site, self.queue.steps[command.number]
            if command.id[0] == _PARENT and (why := self.operations.refusal(entity, command.id, values)):
                self._drop(command, why)
                if why == "dies-with-target":
                    return
            else:
                self.operations.write(entity, command.id, values, "merge")
        if table.has_parent and not self.storage.parent_of(entity):
            self.operations.apply("remove", entity, Parent.id, None, "merge")  # its only value was refused
