"""Turn what a callback or an observer has queued into commands, and into the steps that queue them."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from .... import events as ev
from ....events.fields import Array
from ....events.ids import NO_ID, Id
from ....recording.checks import require
from ....storage.names import unnamed_label
from ....storage.row_order import groups
from ...inferred.moves import Moves, move_many
from ...inferred.steps import Author, Key
from .mirror import Mirror
from .program.program import Program
from .queued import ENDS_BATCH, ENTITY_DEAD, FIRST_OF_BATCH, TARGET_DEAD, Action, Queued, Raw
from .records import NONE
from .systems import Systems
from .traced import TracedWorld

MOST_SINGLE = 200  # commands of one callback that get steps of their own
MOST_SINGLE_IN_ALL = 2_000  # once a merge has more, that limit is MOST_SINGLE_AMONG_MANY
MOST_SINGLE_AMONG_MANY = 4
FOLD_ONLY = -1  # in place of an action: no command, but the place of a batch
_MOST_PER_ENTITY = 64  # a callback with more commands for one entity cannot be told in a few steps anyway

_OPS: dict[int, ev.Op] = {
    Action.ADD: "add",
    Action.REMOVE: "remove",
    Action.SET: "set",
    Action.SET_AT_ONCE: "set",
    Action.ENSURE: "set",
    Action.EMPLACE: "set",
    Action.MODIFIED: "modified",
    Action.DELETE: "delete",
    Action.CLEAR: "clear",
    Action.EMIT: "emit",
}
_OTHERS: dict[int, str] = {
    Action.EMIT: "emit {}",
    Action.CLONE: "clone from {}",
    Action.BULK_NEW: "create in bulk",
    Action.NAME: "name",
    Action.DELETE_WITH: "delete all with",
    Action.REMOVE_ALL: "remove from all",
    Action.ENABLE: "toggle on",
    Action.DISABLE: "toggle off",
}
_BATCHED = {Action.ADD, Action.REMOVE, Action.SET, Action.SET_AT_ONCE, Action.ENSURE, Action.CLEAR}
_TOGETHER = [*_BATCHED, Action.EMPLACE, Action.MODIFIED, Action.DELETE]


@dataclass(eq=False, slots=True)
class Waiting:
    """A command with what its turn needs to know."""

    command: ev.Command
    action: int
    flags: int
    step: ev.Event  # that queued it
    knew_target: bool  # the target of its pair was in the recording then
    batch: "list[Waiting] | None" = None  # in an entity's first command, all that flecs folds there
    batched_in: int = 0  # the bulk command that has started its entity's batch
    fate: tuple[ev.Fate, int] | None = None  # once its batch has done its work


@dataclass(eq=False)
class Stretch:
    """The commands of one callback or one run of an observer. A marker follows them in the queue."""

    author: Author
    entries: deque[Waiting | ev.BulkEnqueued] = field(default_factory=deque)
    is_together: bool = False  # its changes are not put down to single commands


@dataclass
class Queue:
    """That of one worker in one round."""

    stretches: deque[Stretch] = field(default_factory=deque)
    size: int = 0  # how many commands wait in it
    batches: dict[int, list[Waiting]] = field(default_factory=dict)  # that can still grow, by entity
    bulks: list[ev.BulkCommand] = field(default_factory=list)


class Commands:
    """All that wait for the next merge."""

    def __init__(self, world: TracedWorld, systems: Systems, mirror: Mirror, program: Program) -> None:
        self._world, self._systems, self._mirror, self._program = world, systems, mirror, program
        self.reset()

    def reset(self) -> None:
        self.stretches: dict[Key, Stretch] = {}
        self.queues: dict[tuple[int, int], Queue] = {}  # by worker and round
        self.hidden: set[Key] = set()  # of the systems and observers that are not shown
        self.count = 0

    def of_system(self, records: list[Queued], authors: dict[Key, Author], has_moved: bool) -> None:
        """Only the last value that a system writes is known, so that goes to its last set of that value."""
        places = {key: place for place, key in enumerate(authors)} if len(records) > 1 else {}
        records = sorted(records, key=lambda one: places.get((one.worker, one.serial), 0))
        last_sets: dict[tuple[int, int], tuple[int, int]] = {}
        for at, record in enumerate(() if has_moved else records):
            if len(record.commands) <= MOST_SINGLE:
                for index, (action, _, id_, _, _, entity, _) in enumerate(record.commands.tolist()):
                    if action == Action.SET_AT_ONCE:
                        last_sets[entity, id_] = at, index
        writers: dict[int, set[int]] = {}
        for at, index in last_sets.values():
            writers.setdefault(at, set()).add(index)
        for at, record in enumerate(records):
            require((key := (record.worker, record.serial)) in authors, "commands belong to no callback")
            self.add(record, authors[key], writers.get(at))

    def add(self, record: Queued, author: Author, writers: set[int] | None = None) -> None:
        steps, key = self._world.steps, (record.worker, record.serial)
        require(key not in self.stretches, "a callback has two lists of commands")
        stretch = self.stretches[key] = Stretch(author)
        queue = self.queues.setdefault((author.worker, author.round), Queue())
        queue.stretches.append(stretch)
        last, end, before = steps.last, steps.redirect(author.slot), self.count
        most = MOST_SINGLE if self.count < MOST_SINGLE_IN_ALL else MOST_SINGLE_AMONG_MANY
        stretch.is_together = len(record.commands) > most and self._add_together(record, stretch, queue)
        if not stretch.is_together:
            for index, (raw, value) in enumerate(record.singly()):
                self._add_one(record, raw, value, stretch, queue, bool(writers and index in writers))
        queue.size += self.count - before
        steps.redirect(end)
        steps.last = last

    def _add_one(
        self, record: Queued, raw: Raw, value: bytes, stretch: Stretch, queue: Queue, writes: bool = False
    ) -> None:
        world, author = self._world, stretch.author
        command = self._command(record, raw, value, author)
        if not raw.flags & ENTITY_DEAD and raw.entity:  # it is new and has no table, or is one of flecs's own
            world.stand_in_for([raw.entity], author.start)
        if writes:
            self._write_at_once(command, author.start)
        step = self._queue(ev.Enqueued(command), author)
        waiting = Waiting(command, raw.action, raw.flags, step, world.is_alive(max(command.id[1], 0)))
        is_member = (
            raw.action in _BATCHED and command.op != "other" and command.id[0] not in world.storage.sparse
        )
        if raw.flags & ENDS_BATCH:
            queue.batches[raw.entity] = []
        elif raw.flags & FIRST_OF_BATCH and is_member:
            waiting.batch = queue.batches[raw.entity] = [waiting]
        elif raw.flags & FIRST_OF_BATCH:  # flecs folds the others just before this one has its turn
            queue.batches[raw.entity] = []
            stretch.entries.append(Waiting(command, FOLD_ONLY, 0, step, False, queue.batches[raw.entity]))
        elif is_member and raw.entity in queue.batches:
            queue.batches[raw.entity].append(waiting)
        elif is_member:
            waiting.batched_in = next((one.number for one in queue.bulks if raw.entity in one.entities), 0)
        stretch.entries.append(waiting)

    def _queue(self, step: ev.Enqueued | ev.BulkEnqueued, author: Author) -> ev.Event:
        command, world = step.command, self._world
        command.number, command.worker, command.round = self.count + 1, author.worker, author.round
        step.stage, step.site = author.start.stage, command.site
        self.count += ev.size_of(command)
        if world.registry.targets_entity(command.id):
            world.mention([command.id[1]])
        return world.steps.add(step, author.start)

    def _id(self, number: int) -> Id:
        return NO_ID if number == NONE else self._world.ids.id_of(self._world.ids.traced_id(number))

    def _origin(self, record: Queued, raw: Raw, author: Author) -> tuple[int, int]:
        """Return the system or observer that has queued it, and the line."""
        own = self._systems.declared(raw.system) if raw.system in self._systems.codes else None
        system = own or self._world.catalog.systems[author.system]
        require(raw.call == NONE or raw.call < len(record.calls), "a command has no such call")
        site = self._program.site_of_call(record.calls[raw.call]) if raw.call != NONE else 0
        return system.system, site or system.site

    def _command(self, record: Queued, raw: Raw, value: bytes, author: Author) -> ev.Command:
        world, op, id_ = self._world, _OPS.get(raw.action, "other"), self._id(raw.id)
        command = ev.Command(0, op, raw.entity, id_, *self._origin(record, raw, author))
        if raw.action == Action.BULK_NEW:
            command.entity = int.from_bytes(value[:8], "little")
        elif not raw.entity:
            require(raw.action in (Action.DELETE_WITH, Action.REMOVE_ALL), "a command has no entity")
        other = int.from_bytes(value[:8], "little")
        if op == "other" or (id_ == NO_ID) != (op in ("delete", "clear")):
            command.op = "other"
            words = _OTHERS.get(raw.action, f"{op} *")
            command.event = words.format(world.names.get(other) or unnamed_label(other))
            if raw.action == Action.NAME and id_ != NO_ID:
                command.event = "name, and add"
        elif op == "emit":
            command.event = world.names.get(other) or "an unnamed event"
        elif raw.action == Action.SET_AT_ONCE:
            command.written = True
        elif op == "set" and value and world.registry.fields_of(id_):
            layout = world.ids.traced_id(raw.id).layout
            require(len(value) == layout.size, "a value has the wrong size")
            command.values = layout.value(value)
        return command

    def _write_at_once(self, command: ev.Command, cause: ev.Event) -> None:
        world, entity, id_ = self._world, command.entity, command.id
        if not world.owns(entity, id_) or not world.registry.fields_of(id_) or id_[0] in world.storage.sparse:
            return
        shape, row = world.shapes[world.storage.table_of(entity).id], world.storage.row_of(entity)
        for _, columns in self._mirror.values_of(shape, {id_}):
            command.values = {name: column.item(row) for name, column in columns.items()}
            world.set_value(entity, id_, command.values, "in-place", cause).site = command.site

    # Many commands in a few steps

    def _add_together(self, record: Queued, stretch: Stretch, queue: Queue) -> bool:
        """Like commands share a step. Each entity's own keep their order."""
        commands = record.commands
        ranks = _ranks(commands["entity"])
        if ranks.max() >= _MOST_PER_ENTITY:
            return False
        self._stand_in(commands["entity"][(commands["flags"] & ENTITY_DEAD == 0)], stretch.author.start)
        columns = [ranks, commands["action"], commands["id"], commands["call"], commands["system"]]
        likeness = np.zeros(len(commands), np.int64)
        for column in columns:
            distinct, places = np.unique(column, return_inverse=True)
            likeness = np.unique(likeness * len(distinct) + places, return_inverse=True)[1]
        positions, starts = np.arange(len(commands)), commands["size"].cumsum() - commands["size"]
        parts = [positions[picks] for _, picks in groups(likeness)]
        for part in sorted(parts, key=lambda one: (ranks[one[0]], one[0])):
            first = Raw._make(commands[part[0]].item())
            is_plain = (self._id(first.id) == NO_ID) == (first.action in (Action.DELETE, Action.CLEAR))
            has_target = (commands["flags"][part] & TARGET_DEAD).any()
            if len(part) > 1 and first.action in _TOGETHER and is_plain and not has_target:
                self._add_bulk(record, first, commands[part], starts[part], stretch, queue)
                continue
            for raw, start in zip(
                map(Raw._make, commands[part].tolist()), starts[part].tolist(), strict=True
            ):
                self._add_one(record, raw, record.values[start : start + raw.size], stretch, queue)
        return True

    def _add_bulk(
        self, record: Queued, first: Raw, commands: Array, starts: Array, stretch: Stretch, queue: Queue
    ) -> None:
        world, op, id_, columns = self._world, _OPS[first.action], self._id(first.id), {}
        if op == "set" and first.size and world.registry.fields_of(id_):
            layout = world.ids.traced_id(first.id).layout
            require((commands["size"] == layout.size).all(), "a value has the wrong size")
            every: Array = np.ndarray(
                len(record.values) - layout.size + 1, f"V{layout.size}", record.values, strides=(1,)
            )
            columns = {name: one.copy() for name, one in layout.columns(every[starts].tobytes()).items()}
        written = np.full(len(commands) if op == "set" else 0, first.action == Action.SET_AT_ONCE)
        entities = commands["entity"].astype(ev.ENTITY)
        require(entities.all(), "a command has no entity")
        origin = self._origin(record, first, stretch.author)
        step = ev.BulkEnqueued(ev.BulkCommand(0, op, entities, id_, *origin, columns, written))
        self._queue(step, stretch.author)
        stretch.entries.append(step)
        queue.bulks.append(step.command)

    def _stand_in(self, entities: Array, cause: ev.Event) -> None:
        world = self._world
        entities = entities[entities != 0].astype(ev.ENTITY)
        if len(new := np.unique(entities[~world.storage.index.are_alive(entities)])):
            move_many(world, Moves.of({world.ids.root: new}), cause)
            world.stand_ins.update(new.tolist())


def _ranks(entities: Array) -> Array:
    """For each command, how many of its entity's come before it."""
    order = entities.argsort(kind="stable")
    places = np.arange(len(order))
    is_first = np.ones(len(order), bool)
    is_first[1:] = entities[order[1:]] != entities[order[:-1]]
    ranks = np.empty_like(places)
    ranks[order] = places - np.maximum.accumulate(np.where(is_first, places, 0))
    return ranks
