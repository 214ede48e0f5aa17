"""The command queue that staged systems fill."""

from collections.abc import Set

import numpy as np

from ... import events as ev
from ...errors import Origin
from ...events import BulkCommand, Command, Op
from ...events.fields import Array, Values
from ...events.ids import CHILD_OF, DEPTH, NO_ID, PARENT, Id, Parent, ids_overlap
from ...storage import bulk
from ...storage.index import SLOT
from .direct import Direct

_HIERARCHY = frozenset([PARENT, CHILD_OF])
_NOTHING_WRITTEN = np.zeros(0, bool)


class Queue:
    def __init__(self, direct: Direct) -> None:
        self.direct = direct
        self.storage = direct.storage
        self.system = ev.NO_SYSTEM
        self.reset()

    def reset(self) -> None:
        self.entries: list[Command | BulkCommand] = []
        self.bulks: list[BulkCommand] = []
        self.size = 0  # commands are numbered from 1 in each queue
        self.origins: dict[int, Origin] = {}  # of commands that may turn out to close a cycle
        self.places: dict[int, bulk.Place] = {}  # where a bulk command's entities were selected
        # Built only when someone asks, which keeps `push` cheap.
        self._by_entity: dict[int, list[Command]] = {}
        self._grouped = 0
        self._removals: dict[Id, set[int]] = {}  # id, or NO_ID for clear -> entities
        self._scanned = 0

    def push(self, op: Op, entity: int, id_: Id, values: Values | None) -> None:
        storage = self.storage
        written = (
            values is not None and storage.has(entity, id_) and self._write_in_place(entity, id_, values)
        )
        self.size = number = self.size + 1
        tracer = storage.tracer
        command = Command(number, op, entity, id_, values, written, self.system, tracer.site if tracer else 0)
        self.entries.append(command)
        if id_[0] in _HIERARCHY:
            self.origins[number] = Origin.here()
        if tracer:
            tracer.emit(ev.Enqueued(tracer.site, command))

    @property
    def by_entity(self) -> dict[int, list[Command]]:
        """Each entity's single commands, in order."""
        for entry in self.entries[self._grouped :]:
            if isinstance(entry, Command):
                self._by_entity.setdefault(entry.entity, []).append(entry)
        self._grouped = len(self.entries)
        return self._by_entity

    def unpack_bulks(self) -> None:
        self.entries = [command for entry in self.entries for command in unpack(entry)]
        self.bulks, self._by_entity, self._grouped = [], {}, 0
        if tracer := self.storage.tracer:
            tracer.emit(ev.BulkUnpacked(0, len(self.entries)))

    def _write_in_place(self, entity: int, id_: Id, values: Values) -> bool:
        """A set of what the entity already has does not wait, unless its removal is queued."""
        if entity in self._leaving(id_) or entity in self._leaving(NO_ID):
            return False
        if id_[0] != PARENT:
            self.direct.write(entity, id_[0], values, "in-place")
        elif self.direct.refusal(entity, id_, values):
            return False  # the merge decides
        else:
            for member, depth in self.direct.set_parent(entity, int(values["value"]), "in-place"):
                self.push("add", member, (DEPTH, depth), None)
        return True

    def _leaving(self, id_: Id) -> Set[int]:
        """The entities with a queued removal of this id."""
        for entry in self.entries[self._scanned :]:
            displaces_parent = entry.op == "add" and entry.id[0] == CHILD_OF
            if displaces_parent or entry.op in ("remove", "clear"):
                entities = [entry.entity] if isinstance(entry, Command) else entry.entities.tolist()
                self._removals.setdefault(Parent.id if displaces_parent else entry.id, set()).update(entities)
        self._scanned = len(self.entries)
        return self._removals.get(id_, frozenset())

    def push_bulk(
        self, op: Op, entities: Array, id_: Id, values: dict[str, Array], place: bulk.Place | None
    ) -> None:
        """For distinct, living entities and an id that lives in the tables, outside the hierarchy."""
        written = self._write_many_in_place(entities, id_, values) if op == "set" else _NOTHING_WRITTEN
        if place:
            self.places[self.size + 1] = place
        tracer = self.storage.tracer
        site = tracer.site if tracer else 0
        command = BulkCommand(self.size + 1, op, entities, id_, values, written, self.system, site)
        self.size += len(entities)
        self.entries.append(command)
        self.bulks.append(command)
        if tracer:
            tracer.emit(ev.BulkEnqueued(site, command))

    def _write_many_in_place(self, entities: Array, id_: Id, values: dict[str, Array]) -> Array:
        written = np.zeros(len(entities), bool)
        for table, picks in bulk.groups(self.storage.index.tables.take(entities & SLOT)):
            written[picks] = id_ in self.storage.tables[table].ids
        if not written.any():
            return written
        for leaving in (self._leaving(id_), self._leaving(NO_ID)):
            if leaving:
                written &= np.array([entity not in leaving for entity in entities.tolist()])
        chosen = {name: value[written] if value.ndim else value for name, value in values.items()}
        bulk.write(self.storage, entities[written], self.direct.kinds[id_[0]], chosen)
        return written

    def will_add(self, entity: int, id_: Id) -> bool:
        """Whether an add or set of this id is waiting for the entity."""
        ids = (id_, Parent.id) if id_[0] == CHILD_OF else (id_,)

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


def unpack(entry: Command | BulkCommand) -> list[Command]:
    """The single commands that an entry stands for."""
    if isinstance(entry, Command):
        return [entry]
    count, is_set = len(entry.entities), entry.op == "set"
    columns = {name: np.broadcast_to(value, count).tolist() for name, value in entry.values.items()}
    return [
        Command(
            entry.number + row,
            entry.op,
            entity,
            entry.id,
            {name: column[row] for name, column in columns.items()} if is_set else None,
            is_set and bool(entry.written[row]),
            entry.system,
            entry.site,
        )
        for row, entity in enumerate(entry.entities.tolist())
    ]
