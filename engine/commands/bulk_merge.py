"""The merge of commands that hold many entities each, with the same result as merge.py.

Entities that the queue treats alike share a history, and each history is folded once for each table
it starts from. Where that shortcut could change the result, the commands are unpacked instead.
"""

import numpy as np

from .. import events as ev
from ..errors import EcsError
from ..events import BulkCommand, Command
from ..fields import Array
from ..ids import Id, ids_overlap
from ..storage import bulk
from ..storage.index import SLOT
from ..storage.names import Names
from .bulk_direct import delete_many, step
from .merge import Merge
from .queue import Queue, unpack


def merge_queue(queue: Queue, names: Names) -> list[EcsError]:
    """Empty the queue into the storage. Return the errors of commands that had to be refused."""
    histories = Histories(queue) if queue.bulks else None
    if histories and not histories.independent:
        _unpack_all(queue)
    merge = Merge(queue, names)
    try:
        for entry in queue.entries:
            if isinstance(entry, Command):
                merge.take(entry)
            elif histories:
                histories.take(entry)
    finally:
        queue.reset()
    return merge.errors


def _unpack_all(queue: Queue) -> None:
    commands = [command for entry in queue.entries for command in unpack(entry)]
    queue.entries = [*commands]
    queue.by_entity = {}
    for command in commands:
        queue.by_entity.setdefault(command.entity, []).append(command)
    if tracer := queue.storage.tracer:
        tracer.emit(ev.BulkUnpacked(0, len(commands)))


class Histories:
    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.storage = queue.storage
        self.commands: list[tuple[BulkCommand, ...]] = [()]  # by history; 0 is the empty one
        self.of_slot = np.zeros(self.storage.index.size, np.int32)
        for command in queue.bulks:
            slots = command.entities & SLOT
            for history, picks in bulk.groups(self.of_slot.take(slots)):
                self.of_slot[slots[picks]] = len(self.commands)
                self.commands.append((*self.commands[history], command))
        self.independent = not (self._shared_with_singles() or self._brings_back() or self._target_may_die())

    def _shared_with_singles(self) -> bool:
        singles = np.fromiter(self.queue.by_entity, np.int64, len(self.queue.by_entity))
        return bool(self.of_slot.take(singles & SLOT).any())

    def _brings_back(self) -> bool:
        """Whether some entity may lose an id and gain it again, which splits its batch."""
        return any(
            self._may_remove(earlier, history[-1].id)
            for history in self.commands[1:]
            if history[-1].op in ("add", "set")
            for earlier in history[:-1]
        )

    def _may_remove(self, command: BulkCommand, id_: Id) -> bool:
        if command.op in ("clear", "remove"):
            return command.op == "clear" or ids_overlap(command.id, id_)
        return command.id[0] == id_[0] and self.queue.direct.kinds[id_[0]].spec.exclusive

    def _target_may_die(self) -> bool:
        is_alive = self.storage.index.is_alive
        targets = [command.id[1] for command in self.queue.bulks if command.id[1] > 0]
        return bool(targets) and (not all(map(is_alive, targets)) or self._anything_dies())

    def _anything_dies(self) -> bool:
        refusal = self.queue.direct.refusal
        return any(
            entry.op == "delete"
            or (isinstance(entry, Command) and refusal(entry.entity, entry.id, entry.values))
            for entry in self.queue.entries
        )

    def take(self, command: BulkCommand) -> None:
        """Give one command its turn: move those whose first command it is, then write or delete."""
        alive = self.storage.index.are_alive(command.entities)
        entities = command.entities if alive.all() else command.entities[alive]
        if tracer := self.storage.tracer:
            tracer.site = command.site
            count, dead = len(entities), len(alive) - len(entities)
            tracer.emit(ev.BulkApplied(command.site, command.number, command.op, command.id, count, dead))
        if command.op == "delete":
            delete_many(self.queue.direct, entities)
            return
        self._move_first_timers(command, entities)
        if command.op == "set":
            waiting = alive & ~command.written
            values = {name: value[waiting] if value.ndim else value for name, value in command.values.items()}
            bulk.write(
                self.storage, command.entities[waiting], self.queue.direct.kinds[command.id[0]], values
            )

    def _move_first_timers(self, command: BulkCommand, entities: Array) -> None:
        slots = entities & SLOT
        sources = self.storage.index.tables.take(slots)
        destinations = sources.copy()
        graph = self.queue.direct.graph
        for key, picks in bulk.groups(self.of_slot.take(slots).astype(np.int64) << 32 | sources):
            history = self.commands[key >> 32]
            if history[0] is command:
                table = self.storage.tables[key & SLOT]
                for member in history:
                    if member.op == "delete":
                        break
                    table = step(graph, table, member.op, member.id)
                destinations[picks] = table.id
        bulk.move(self.storage, entities, destinations)
