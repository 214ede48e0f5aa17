"""The merge of commands that hold many entities each, with the same result as merge.py.

Entities that the queue treats alike share a history, and each history is folded once for each table
it starts from. Where that shortcut could change the result, the commands are unpacked instead.
"""

import numpy as np

from ... import events as ev
from ...events import BulkCommand, Command
from ...events.fields import Array
from ...storage import bulk
from ...storage.index import SLOT
from .bulk_direct import delete_many, fold, undoes
from .queue import Queue


class BulkMerge:
    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.direct = queue.direct
        self.storage = queue.storage
        self.histories: list[tuple[BulkCommand, ...]] = [()]
        self.history_of: Array | None = None  # by slot; not needed where one command is the whole queue
        if len(queue.entries) == 1:
            self.histories.append((queue.bulks[0],))
            return
        self.history_of = np.zeros(self.storage.index.size, np.int32)
        for command in queue.bulks:
            slots = command.entities & SLOT
            for history, picks in bulk.groups(self.history_of.take(slots)):
                self.history_of[slots[picks]] = len(self.histories)
                self.histories.append((*self.histories[history], command))

    def is_exact(self) -> bool:
        return not (
            self._shares_entities_with_singles() or self._may_split_a_batch() or self._target_may_die()
        )

    def _shares_entities_with_singles(self) -> bool:
        singles = np.fromiter(self.queue.by_entity, np.int64)
        return self.history_of is not None and bool(self.history_of.take(singles & SLOT).any())

    def _may_split_a_batch(self) -> bool:
        return any(
            undoes(self.direct, earlier, history[-1])
            for history in self.histories
            for earlier in history[:-1]
        )

    def _target_may_die(self) -> bool:
        return any(command.id[1] > 0 for command in self.queue.bulks) and any(
            entry.op == "delete"
            or (isinstance(entry, Command) and self.direct.refusal(entry.entity, entry.id, entry.values))
            for entry in self.queue.entries
        )

    def take(self, command: BulkCommand) -> None:
        """Give one command its turn: move those whose first command it is, then write or delete."""
        place = self.queue.places.get(command.number)
        entities, alive = command.entities, np.ones((), bool)
        if not (place and place.holds(entities)):
            place, alive = None, self.storage.index.are_alive(entities)
            entities = entities[alive]
        if tracer := self.storage.tracer:
            tracer.site = command.site
            count, dead = len(entities), len(command.entities) - len(entities)
            tracer.emit(ev.BulkApplied(command.site, command.number, command.op, command.id, count, dead))
        if command.op == "delete":
            delete_many(self.direct, entities)
            return
        self._move(command, entities, place)
        if command.op == "set":
            waiting = alive & ~command.written
            values = {name: value[waiting] if value.ndim else value for name, value in command.values.items()}
            bulk.write(self.storage, command.entities[waiting], self.direct.kinds[command.id[0]], values)

    def _move(self, command: BulkCommand, entities: Array, place: bulk.Place | None) -> None:
        graph, tables = self.direct.graph, self.storage.tables
        numbers = np.ones(1, np.int32) if self.history_of is None else self.history_of.take(entities & SLOT)
        if place and (numbers == numbers[0]).all():
            history = self.histories[numbers[0]]
            if history[0] is command:
                bulk.move_place(self.storage, place, entities, fold(graph, place.table, history))
            return
        destinations = self.storage.index.tables.take(entities & SLOT)
        for key, picks in bulk.groups(numbers.astype(np.int64) << 32 | destinations):
            history = self.histories[key >> 32]
            if history[0] is command:
                destinations[picks] = fold(graph, tables[key & SLOT], history).id
        bulk.move(self.storage, entities, destinations)
