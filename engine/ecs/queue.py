"""The command queue that staged systems fill."""

from collections.abc import Set

from .. import events as ev
from ..errors import Origin
from ..events import ANNOUNCEMENTS, BulkCommand, Command, Enqueued, Op
from ..events.fields import Array, Values
from ..events.ids import EVERY, NO_ID, ChildOf, Id, IdPattern, Parent, ParentDepth, ids_overlap
from ..storage.bulk import Place
from ..storage.instances import take_values
from ..storage.operations import Operations
from .recorder import Recorder


class Queue:
    def __init__(self, operations: Operations, worker: int = 0) -> None:
        self.operations = operations
        self.storage = operations.storage
        self.recorder: Recorder | None = None
        self.worker = worker
        self.system = ev.NO_SYSTEM  # or the observer, that is running
        self.in_observer = False
        self.writes_in_place = True  # with several threads, a value could be another worker's
        self._may_cycle = frozenset([Parent.index, ChildOf.index, self.storage.registry.is_a])
        self.reset()

    def reset(self) -> None:
        self.entries: list[Command | BulkCommand] = []
        self.bulks: list[BulkCommand] = []
        self.round = 0
        self.last_number = 0  # the numbers go on from one queue of a merge to the next
        self.old_parents: dict[int, int] = {}  # for each set of Parent that was written in place
        self.steps: dict[int, int] = {}  # while recording, the step at which each command was queued
        self.origins: dict[int, Origin] = {}  # of commands that may turn out to close a cycle
        self.places: dict[int, Place] = {}  # where a bulk command's entities were selected
        # These are built only when someone asks, which keeps `push` cheap.
        self._by_entity: dict[int, list[Command]] = {}
        self._grouped = 0
        self._removals: dict[IdPattern, set[int]] = {}  # the entities that lose each id; NO_ID is for clear
        self._scanned = 0

    def push(self, op: Op, entity: int, id_: IdPattern, values: Values | None) -> None:
        written = (
            values is not None and self.storage.has(entity, id_) and self._write_in_place(entity, id_, values)
        )
        if op == "remove" and self.operations.graph.bases and id_[1] >= 0 and self.storage.has(entity, id_):
            take_values(self.storage, entity, [id_], "reset")  # flecs does this at once, too
        self.last_number = number = self.last_number + 1
        if id_[0] in self._may_cycle:
            self.origins[number] = Origin.here()
        if recorder := self.recorder:
            site = recorder.site
            self.entries.append(
                command := Command(
                    number, op, entity, id_, self.system, site, values, written, self.worker, self.round
                )
            )
            self.steps[number] = recorder.step = step = recorder.step + 1
            recorder.sink(Enqueued(command, site=site, stage=recorder.stage, cause=step - recorder.cause))
        else:
            self.entries.append(Command(number, op, entity, id_, self.system, 0, values, written))

    def push_announcement(self, op: Op, entity: int, id_: Id, event: str) -> None:
        self.last_number += 1
        site = self.recorder.site if self.recorder else 0
        where = self.worker, self.round
        command = Command(self.last_number, op, entity, id_, self.system, site, None, False, *where, event)
        self.entries.append(command)
        if recorder := self.recorder:
            recorder.emit(Enqueued(command))
            self.steps[command.number] = recorder.step

    def following(self, last_number: int) -> "Queue":
        """Return the queue for what observers change while this one is merged."""
        queue = Queue(self.operations, self.worker)
        queue.recorder, queue.writes_in_place = self.recorder, self.writes_in_place
        queue.round, queue.last_number = self.round + 1, last_number
        return queue

    @property
    def size(self) -> int:
        return len(self.entries) + sum([len(command.entities) - 1 for command in self.bulks])

    def push_bulk(
        self,
        op: Op,
        entities: Array,
        id_: IdPattern,
        values: dict[str, Array],
        written: Array,
        place: Place | None,
    ) -> None:
        number, recorder = self.last_number + 1, self.recorder
        site = recorder.site if recorder else 0
        command = BulkCommand(
            number, op, entities, id_, self.system, site, values, written, self.worker, self.round
        )
        self.last_number += len(entities)
        self.entries.append(command)
        self.bulks.append(command)
        if place:
            self.places[number] = place
        if recorder:
            recorder.emit(ev.BulkEnqueued(command))
            self.steps[number] = recorder.step

    @property
    def by_entity(self) -> dict[int, list[Command]]:
        """Each entity's single commands, in order. An announcement is part of no batch."""
        groups = self._by_entity
        if self._grouped == len(self.entries):
            return groups
        for entry in self.entries[self._grouped :]:
            if type(entry) is Command and entry.op not in ANNOUNCEMENTS:
                groups.setdefault(entry.entity, []).append(entry)
        self._grouped = len(self.entries)
        return groups

    def unpack_bulks(self) -> None:
        self.entries = [command for entry in self.entries for command in ev.unpack(entry)]
        if recorder := self.recorder:
            recorder.emit_at(0, ev.BulkUnpacked(len(self.entries)))
            for bulk in self.bulks:
                numbers = range(bulk.number, bulk.number + len(bulk.entities))
                self.steps.update(dict.fromkeys(numbers, self.steps[bulk.number]))
        self.bulks, self._by_entity, self._grouped = [], {}, 0

    def _write_in_place(self, entity: int, id_: Id, values: Values) -> bool:
        """A set of what the entity already has does not wait, unless its removal is queued."""
        if not self.writes_in_place or entity in self.losing(id_) or entity in self.losing(NO_ID):
            return False
        if id_[1] and entity in self.losing((id_[0], EVERY)):
            return False
        if id_ != Parent.id:
            self.operations.write(entity, id_, values, "in-place")
        elif self.storage.is_prefab(int(values["value"])):
            return False  # the entity must become a prefab too, which is a move
        elif self.in_observer or self.operations.refusal(entity, id_, values):
            return False  # an observer may be inside a deletion, which needs the links to stand still
        else:
            previous = self.storage.parent_of(entity)
            for member, depth in self.operations.set_parent(entity, int(values["value"]), "in-place"):
                self.push("add", member, (ParentDepth.index, depth), None)
            self.old_parents[self.last_number + 1] = previous
        return True

    def losing(self, id_: IdPattern) -> Set[int]:
        """Return the entities with a queued removal of this id."""
        for entry in self.entries[self._scanned :]:
            displaces_parent = entry.op == "add" and entry.id[0] == ChildOf.index
            if displaces_parent or entry.op in ("remove", "clear"):
                entities = [entry.entity] if isinstance(entry, Command) else entry.entities.tolist()
                self._removals.setdefault(Parent.id if displaces_parent else entry.id, set()).update(entities)
        self._scanned = len(self.entries)
        return self._removals.get(id_, frozenset())

    def will_add(self, entity: int, id_: IdPattern) -> bool:
        """Say whether an add or set of this id is waiting for the entity."""
        if not self.bulks and entity not in self.by_entity:
            return False
        ids = (id_, Parent.id) if id_[0] == ChildOf.index else (id_,)

        def adds(command: Command | BulkCommand) -> bool:
            return command.op in ("add", "set") and any(ids_overlap(command.id, one) for one in ids)

        return any(map(adds, self.by_entity.get(entity, ()))) or any(
            adds(command) and entity in command.entities for command in self.bulks
        )

    def parent_after_merge(self, entity: int) -> int:
        for command in reversed(self.by_entity.get(entity, ())):
            if command.id == Parent.id or command.op == "clear":
                return int(command.values["value"]) if command.values else 0
        return self.storage.parent_of(entity)
