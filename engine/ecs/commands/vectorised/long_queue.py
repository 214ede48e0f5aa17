"""The merge of many single commands, a stretch of the queue at a time.

An entity is regular if its commands fold into one move, and perhaps a delete that affects nobody else.
Within a stretch of such commands only the order of the moves matters, so they can be made together.
"""

from collections.abc import Iterator
from itertools import chain
from operator import attrgetter, itemgetter

import numpy as np

from .... import events as ev
from ....events import Command
from ....events.fields import Array
from ....storage.row_order import groups
from ...queue import Queue
from .batches import may_split
from .operations import BulkOperations

_LONGEST_BATCH = 8
_SHAPE, _ENTITY = attrgetter("op", "id", "site", "written"), attrgetter("entity")


class LongQueue:
    """Positions count the queue's single commands. An owner is an entity's place among their entities."""

    def __init__(self, queue: Queue, commands: list[Command]) -> None:
        self.queue = queue
        self.commands = commands
        self.storage = queue.storage
        self.operations = BulkOperations(queue.operations)
        # Commands of one shape differ in their entity and values alone. A shape is its first position.
        firsts: dict[object, int] = {}
        size = len(commands)
        self.shapes = np.fromiter(map(firsts.setdefault, map(_SHAPE, commands), range(size)), np.int64, size)
        self.entities = np.fromiter(map(_ENTITY, commands), ev.ENTITY, size)
        self._group_by_owner()
        self._find_batches()
        self.is_delete = self._having(firsts, [commands[at].op == "delete" for at in firsts.values()])
        self.brings_value = self._having(
            firsts, [commands[at].op == "set" and not commands[at].written for at in firsts.values()]
        )
        self._find_deletes_that_affect_others([commands[at] for at in firsts.values()])
        self._find_bases([commands[at] for at in firsts.values()])
        self.is_done = np.zeros(len(self.starts), bool)  # by owner: a stretch has folded its batch

    def _having(self, firsts: dict[object, int], answers: list[bool]) -> Array:
        """Spread an answer for each shape to the positions of that shape."""
        by_shape = np.zeros(len(self.shapes), bool)
        by_shape[list(firsts.values())] = answers
        return by_shape.take(self.shapes)

    def _group_by_owner(self) -> None:
        self.order = np.argsort(self.entities, kind="stable")
        ordered = self.entities[self.order]
        is_start = np.concatenate(([True], ordered[1:] != ordered[:-1]))
        self.starts = np.flatnonzero(is_start)  # where in `order` each owner's positions begin
        self.lengths = np.diff(self.starts, append=len(ordered))
        self.owners, self.is_first = np.empty(len(ordered), np.intp), np.empty(len(ordered), bool)
        self.owners[self.order], self.is_first[self.order] = is_start.cumsum() - 1, is_start

    def _find_batches(self) -> None:
        """Owners whose commands have the same shapes share a batch."""
        self.batches: list[tuple[Command, ...]] = [()]
        self.batch_of = np.zeros(len(self.starts), np.int64)
        regular = [True]
        for rank in range(min(self.lengths.max(), _LONGEST_BATCH)):
            longer = np.flatnonzero(self.lengths > rank)
            shapes = self.shapes[self.order[self.starts[longer] + rank]]
            for key, picks in groups(self.batch_of[longer] * len(self.shapes) + shapes):
                earlier, shape = divmod(key, len(self.shapes))
                self.batch_of[longer[picks]] = len(self.batches)
                self.batches.append((*self.batches[earlier], self.commands[shape]))
                regular.append(regular[earlier] and self._ends_regularly(self.batches[-1]))
        self.is_irregular = ~np.array(regular)[self.batch_of] | (self.lengths > _LONGEST_BATCH)
        self.targets = np.zeros((len(self.batches), _LONGEST_BATCH), ev.ENTITY)
        for number, batch in enumerate(self.batches):
            self.targets[number, : len(batch)] = [max(command.id[1], 0) for command in batch]

    def _ends_regularly(self, batch: tuple[Command, ...]) -> bool:
        last, registry = batch[-1], self.storage.registry
        if last.op in ("clear", *ev.ANNOUNCEMENTS) or (len(batch) > 1 and batch[-2].op == "delete"):
            return False
        if last.op == "delete":
            return True
        kind = registry.kinds[last.id[0]]
        observers = self.queue.operations.observers
        if observers and observers.watch([kind.index]):
            return False
        return not (
            kind.sparse
            or kind.index == registry.is_a
            or registry.is_hierarchy(kind.index)
            or may_split(batch, registry)
        )

    def _find_deletes_that_affect_others(self, shapes: list[Command]) -> None:
        deletes = np.flatnonzero(self.is_delete)
        if not len(deletes):
            return
        registry, storage, targets = self.storage.registry, self.storage, self.queue.operations.targets
        named = {shape.id[1] for shape in shapes} | {bulk.id[1] for bulk in self.queue.bulks}
        if any(shape.id[0] == registry.parent for shape in shapes):
            named.update(registry.target_of(command.id, command.values) for command in self.commands)
        observers = self.queue.operations.observers
        sparse = [one.rows for one in storage.sparse.values() if one.count]
        affects_others = [
            entity in named
            or entity in targets
            or not storage.index.is_alive(entity)
            or (table := storage.table_of(entity)).has_parent
            or bool(observers and observers.watch_table(table))
            or any(entity in members for members in sparse)
            for entity in self.entities[deletes].tolist()
        ]
        self.is_irregular[self.owners[deletes[affects_others]]] = True

    def _find_bases(self, shapes: list[Command]) -> None:
        """What an instance gains depends on its bases at that moment, so their commands keep their places."""
        graph, is_a = self.queue.operations.graph, self.storage.registry.is_a
        ids = [one.id for one in shapes] + [one.id for one in self.queue.bulks]
        named = [target for kind, target in ids if kind == is_a and target > 0]
        if bases := [*graph.bases, *named]:
            self.is_irregular[self.owners[np.isin(self.entities, np.array(bases, ev.ENTITY))]] = True

    def parts(self, whole: range, shortest: int) -> Iterator[tuple[range, bool]]:
        """Cut these positions into parts, and say of each whether it is a stretch.

        Merge each part before asking for the next, since a part may kill what a later one needs.
        """
        pending = [(whole, True)]
        while pending:
            part, may_be_stretch = pending.pop()
            if not may_be_stretch or len(part) < shortest:
                yield part, False
            elif not len(obstacles := self._obstacles(part)):
                yield part, True
            else:
                pending += reversed(_cut(part, obstacles, shortest))

    def _obstacles(self, part: range) -> Array:
        """Return the positions of irregular entities. The dead, and those with a dead target, join them."""
        owners, index = self.owners[part.start : part.stop], self.storage.index
        is_sound = index.are_alive(self.entities[part.start : part.stop])
        if self.targets.any():
            targets = self.targets[self.batch_of[owners]]
            is_sound &= (index.are_alive(targets.ravel()).reshape(targets.shape) | (targets == 0)).all(axis=1)
        self.is_irregular[owners[~is_sound]] = True
        return np.flatnonzero(self.is_irregular[owners]) + part.start

    def folded_before(self, part: range) -> Iterator[tuple[int, int]]:
        """Yield this part's commands that a stretch has folded, each with the first of its batch."""
        owners = self.owners[part.start : part.stop]
        for offset in np.flatnonzero(self.is_done[owners] & ~self.is_delete[part.start : part.stop]).tolist():
            first = self.order[self.starts[owners[offset]]]
            yield self.commands[part.start + offset].number, self.commands[first].number

    def take(self, stretch: range) -> None:
        """Give each entity whose first command or delete is in this stretch its turn."""
        span, operations = slice(stretch.start, stretch.stop), self.operations
        turns = np.flatnonzero(self.is_first[span] | self.is_delete[span]) + stretch.start
        entities, is_move = self.entities[turns], ~self.is_delete[turns]
        owners = self.owners[turns[is_move]]
        if recorder := self.queue.recorder:
            first = self.commands[stretch.start]
            recorder.site, recorder.cause = first.site, self.queue.steps[first.number]
            recorder.emit_cause(ev.QueueSwept(len(stretch), len(np.unique(self.owners[turns]))))
        destinations = np.full(len(turns), ev.DELETED, np.int32)
        destinations[is_move] = operations.destinations(
            entities[is_move],
            self.batch_of[owners],
            lambda table, at: operations.fold(table, self.batches[at]),
        )
        operations.move(entities, destinations)
        if recorder:
            for delete in (self.commands[at] for at in turns[~is_move].tolist()):
                recorder.deaths.keep(delete.entity, ev.Death(delete.system, delete.site))
        self.is_done[owners] = True
        self._write_values(owners[self.storage.index.are_alive(entities[is_move])])

    def _write_values(self, owners: Array) -> None:
        """Each entity's values are written in the order of its commands."""
        for rank in range(self.lengths[owners].max(initial=0)):
            positions = self.order[self.starts[owners[self.lengths[owners] > rank]] + rank]
            positions = positions[self.brings_value[positions]]
            for shape, picks in groups(self.shapes[positions]):
                self._write(self.commands[shape], positions[picks])

    def _write(self, like: Command, positions: Array) -> None:
        rows = [self.commands[at].values or {} for at in positions.tolist()]
        fields, entities = self.storage.registry.fields_of(like.id), self.entities[positions]
        if recorder := self.queue.recorder:
            recorder.site = like.site
        for name in dict.fromkeys(chain.from_iterable(rows)):
            try:
                values, having = np.fromiter(map(itemgetter(name), rows), fields[name].dtype), entities
            except KeyError:  # only some of the commands give this field
                values = np.array([row[name] for row in rows if name in row], fields[name].dtype)
                having = entities[[name in row for row in rows]]
            self.operations.write(having, like.id, {name: values})


def _cut(part: range, obstacles: Array, shortest: int) -> list[tuple[range, bool]]:
    """Return the gaps between obstacles that are long enough for a stretch, and the parts around them."""
    starts, stops = np.append(part.start, obstacles + 1), np.append(obstacles, part.stop)
    is_long = stops - starts >= shortest
    parts, at = [], part.start
    for start, stop in zip(starts[is_long].tolist(), stops[is_long].tolist(), strict=True):
        parts += [(range(at, start), False), (range(start, stop), True)]
        at = stop
    return [(one, is_gap) for one, is_gap in (*parts, (range(at, part.stop), False)) if one]
