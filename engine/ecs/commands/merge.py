"""The merge at a sync point: go through the queue in order, moving each entity as seldom as possible.

At an entity's first command, its commands are gathered into a batch and folded into one destination
table. The entity moves once, then the queued values are written. When the later commands of the
batch have their turn, nothing is left for them to do.
"""

from ... import events as ev
from ...errors import EcsError
from ...events import Command, DropCause, Fate
from ...events.ids import PARENT
from ...storage.graph import type_with, type_without
from ...storage.names import Names
from ...storage.table import Table
from .direct import target_of
from .fates import fates_of
from .queue import Queue


def cycle_message(names: Names, child: int, parent: int) -> str:
    return (
        f"Making {names.label(parent)} the parent of {names.label(child)} would close a cycle in the "
        f"hierarchy. Take {names.label(parent)} out from under {names.label(child)} first."
    )


class Merge:
    def __init__(self, queue: Queue, names: Names) -> None:
        self.queue = queue
        self.names = names
        self.direct = queue.direct
        self.storage = queue.storage
        self.graph = queue.direct.graph
        self.kinds = queue.direct.kinds
        self.is_alive = queue.storage.index.is_alive
        self.tracer = queue.storage.tracer
        self.unbatched = queue.by_entity
        self.resumed: set[int] = set()
        self.folded: dict[int, tuple[Fate, int]] = {}
        self.refused: dict[int, DropCause] = {}
        self.errors: list[EcsError] = []

    def take(self, command: Command) -> None:
        """Give one command its turn."""
        entity, number, tracer = command.entity, command.number, self.tracer
        if tracer:
            tracer.site = command.site
        waiting = self.unbatched.get(entity)
        if waiting and waiting[0] is command and self.is_alive(entity):
            del self.unbatched[entity]
            if len(waiting) > 1 or entity in self.resumed:
                self._batch(entity, waiting)
                if number in self.folded:
                    return
        if number in self.folded:
            if tracer:
                tracer.emit(ev.CommandFolded(command.site, command, *self.folded[number]))
        elif not self.is_alive(entity):
            self._drop(command, "entity-dead")
        else:
            self._apply(command)

    def _apply(self, command: Command) -> None:
        values = None if command.written else command.values
        why = None if command.op == "remove" else self.direct.refusal(command.entity, command.id, values)
        if why:
            self._drop(command, why)
            return
        if tracer := self.tracer:
            tracer.site = command.site
            tracer.emit(ev.CommandApplied(command.site, command, self._is_idle(command)))
        self.direct.apply(command.op, command.entity, command.id, values, "merge")

    def _is_idle(self, command: Command) -> bool:
        if command.op == "add" or command.written:
            return self.storage.has(command.entity, command.id)
        return command.op == "remove" and not self.storage.has(command.entity, command.id)

    def _drop(self, command: Command, why: DropCause) -> None:
        if tracer := self.tracer:
            tracer.emit(ev.CommandDropped(command.site, command, why))
        if why == "dies-with-target":
            self.direct.delete(command.entity)
        elif why == "cycle":
            message = cycle_message(self.names, command.entity, target_of(command.id, command.values))
            self.errors.append(EcsError(message, self.queue.origins[command.number]))

    def _batch(self, entity: int, waiting: list[Command]) -> None:
        source = self.storage.table_of(entity)
        resumed = entity in self.resumed
        batch = self._gather(entity, source, waiting)
        if not batch:
            return
        first, tracer = waiting[0], self.tracer
        if tracer:
            members = tuple([command.number for command in batch])
            cut_at = self.unbatched[entity][0].number if entity in self.unbatched else 0
            tracer.emit(ev.BatchGathered(first.site, entity, first.number, members, resumed, cut_at))
            tracer.in_batch = True
        table = self._fold(entity, source, batch)
        if tracer:
            tracer.in_batch = False
        if table is None:
            return
        if tracer:
            fates = fates_of(batch, source, table, self.refused, self.storage.registry)
            self.folded.update({number: (fate, by) for number, fate, by in fates})
            tracer.site = first.site
            tracer.emit(ev.BatchFolded(first.site, entity, source.id, table.id, fates))
        self.direct.commit(entity, table)
        self._write_values(entity, table, batch)

    def _gather(self, entity: int, source: Table, waiting: list[Command]) -> list[Command]:
        """The commands up to the first delete, or up to one that brings back what the batch removed."""
        batch = []
        ids = source.ids
        for position, command in enumerate(waiting):
            op, id_ = command.op, command.id
            if op == "delete":
                break
            if op != "clear" and self.kinds[id_[0]].sparse:
                continue  # applies at its own place
            if op == "clear":
                ids = frozenset()
            elif op == "remove":
                ids = type_without(ids, id_)
            elif id_ in source.ids and id_ not in ids:
                self.unbatched[entity] = waiting[position:]
                self.resumed.add(entity)
                break
            elif id_[0] == PARENT or (id_[1] and not self.direct.refusal(entity, id_, None)):
                ids = type_with(ids, id_, self.storage.registry)  # it may displace another id
            batch.append(command)
        return batch

    def _fold(self, entity: int, table: Table, batch: list[Command]) -> Table | None:
        """Walk the table graph, creating each table on the way. None if the entity dies of it."""
        graph, tracer = self.graph, self.tracer
        for command in batch:
            op, id_ = command.op, command.id
            self.folded[command.number] = ("folded", batch[0].number)
            if tracer:
                tracer.site = command.site
            why = self.direct.refusal(entity, id_, None) if id_[1] > 0 else None
            if why and not (why == "cycle" and op == "remove"):
                self.refused[command.number] = why
                if why == "target-dead":
                    continue
                self._drop(command, why)
                if why == "dies-with-target":
                    for other in batch[1:]:
                        self.folded.pop(other.number, None)
                    return None
            elif op == "remove":
                table = graph.without_id(table, id_)
            elif op == "clear":
                table = graph.root
            else:
                table = graph.with_id(table, id_)
        return table

    def _write_values(self, entity: int, table: Table, batch: list[Command]) -> None:
        for command in batch:
            values = command.values
            if values is None or command.written or command.id not in table.ids:
                continue
            if self.tracer:
                self.tracer.site = command.site
            if command.id[0] == PARENT and (why := self.direct.refusal(entity, command.id, values)):
                self._drop(command, why)
                if why == "dies-with-target":
                    return
            else:
                self.direct.write(entity, command.id[0], values, "merge")
        if table.has_parent and not self.storage.parent_of(entity):
            self.direct.remove(entity, (PARENT, 0))  # its only value was refused
