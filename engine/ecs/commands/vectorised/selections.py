"""The merge of queued Selections, whose commands hold many entities each.

Entities that are in the same commands share a batch, which is folded once for each table that they are in.
"""

import numpy as np

from .... import events as ev
from ....events import BulkCommand, Command
from ....events.fields import Array
from ....storage.bulk import Place
from ....storage.index import slots_of
from ....storage.row_order import groups
from ....storage.table import Table
from ...queue import Queue
from .batches import may_split
from .operations import BulkOperations


class SelectionMerge:
    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.storage = queue.storage
        self.operations = BulkOperations(queue.operations)
        self.batches: list[tuple[BulkCommand, ...]] = [()]
        self.batch_of: Array | None = None  # by slot; not needed where one command is the whole queue
        if len(queue.entries) == 1:
            self.batches.append((queue.bulks[0],))
            return
        self.batch_of = np.zeros(self.storage.index.size, np.int32)
        for command in queue.bulks:
            slots = slots_of(command.entities)
            for batch, picks in groups(self.batch_of.take(slots)):
                self.batch_of[slots[picks]] = len(self.batches)
                self.batches.append((*self.batches[batch], command))

    def is_exact(self) -> bool:
        """Say whether this merge is sure to give the result of the plain one."""
        splits = any(may_split(batch, self.storage.registry) for batch in self.batches[1:])
        return not (splits or self._shares_entities_with_singles() or self._target_may_die())

    def _shares_entities_with_singles(self) -> bool:
        singles = np.fromiter(self.queue.by_entity, ev.ENTITY)
        return self.batch_of is not None and bool(self.batch_of.take(slots_of(singles)).any())

    def _target_may_die(self) -> bool:
        refusal = self.queue.operations.refusal
        return any(command.id[1] > 0 for command in self.queue.bulks) and any(
            entry.op == "delete"
            or (isinstance(entry, Command) and refusal(entry.entity, entry.id, entry.values))
            for entry in self.queue.entries
        )

    def take(self, command: BulkCommand) -> Array:
        """Move those whose first command this is, and write its values. Return its living entities.

        A delete is left to the caller, since it may need the plain path.
        """
        place = self.queue.places.get(command.number)
        entities, alive = command.entities, np.ones((), bool)
        if not (place and place.holds(entities)):
            place, alive = None, self.storage.index.are_alive(entities)
            entities = entities[alive]
        if recorder := self.queue.recorder:
            recorder.site, recorder.cause = command.site, self.queue.steps[command.number]
            recorder.deaths.author = command.system
            count, dead = len(entities), len(command.entities) - len(entities)
            recorder.emit_cause(ev.BulkApplied(command.number, command.op, command.id, count, dead))
        if command.op != "delete":
            self._move(command, entities, place)
        if command.op == "set":
            self.operations.write(command.entities, command.id, command.values, alive & ~command.written)
        return entities

    def _move(self, command: BulkCommand, entities: Array, place: Place | None) -> None:
        def lead(table: Table, number: int) -> Table:
            batch = self.batches[number]
            return self.operations.fold(table, batch) if batch[0] is command else table

        numbers = np.ones(1, np.int32) if self.batch_of is None else self.batch_of.take(slots_of(entities))
        if place and (numbers == numbers[0]).all():
            self.operations.move_place(place, entities, lead(place.table, numbers[0]))
        else:
            self.operations.move(entities, self.operations.destinations(entities, numbers, lead))
