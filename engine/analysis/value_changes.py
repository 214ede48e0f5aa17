"""Every step that gives a field a value or takes it away, and the entities that it does so for."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .. import events as ev
from ..events.fields import Array, Value
from ..events.ids import Id
from ..recording.recording import Recording
from ..recording.touched import Entities
from ..storage.row_order import groups
from ..storage.row_store import Store
from ..storage.storage import Storage
from .field_names import NamedField
from .history import FEW, EntitySet, as_stored, is_same
from .row_replay import RowReplay

_WRITES = (ev.CellWritten, ev.ColumnWritten, ev.ValueSet)
_OF_ONE = (ev.RowMoved, ev.EntityDeleted, ev.SparseInserted, ev.SparseRemoved)
_OF_MANY = (ev.RowsMoved, ev.EntitiesSpawned, ev.EntitiesDeleted)


class Change(NamedTuple):
    """A write may leave the value as it was. A value is None where the entity lacks the id."""

    step: int
    id: Id
    entity: int
    old: Value | None
    new: Value | None
    is_write: bool  # and not a change of the entity's ids


class Changes(NamedTuple):
    """The same for many entities, all of which have the id afterwards."""

    step: int
    id: Id
    entities: Array
    old: Array | None
    new: Array
    is_write: bool


def changes_in(
    recording: Recording, steps: range, named: NamedField, among: EntitySet | None = None
) -> Iterator[Change | Changes]:
    """If `among` holds only a few entities, each change is that of one entity."""
    return _Search(RowReplay(recording, steps), named, among).changes()


def values_of(storage: Storage, entity: int, named: NamedField) -> dict[Id, Value]:
    """Return the entity's value for each id that the field covers."""
    if not storage.index.is_alive(entity):
        return {}
    if sparse := storage.sparse.get(named.kind):
        targets = sparse.targets.get(entity, (0,)) if entity in sparse.rows else ()
        ids: Iterable[Id] = [(named.kind, target) for target in targets]
    else:
        ids = storage.table_of(entity).type
    return {id_: storage.read(entity, id_)[named.field.name] for id_ in ids if named.covers(id_)}


class _Search:
    def __init__(self, replay: RowReplay, named: NamedField, among: EntitySet | None) -> None:
        self._replay = replay
        self._storage = replay.storage
        self._named = named
        self._name = named.field.name
        self._among = among

    def changes(self) -> Iterator[Change | Changes]:
        kind, name = self._named.kind, self._name
        for step, event in self._replay.events(_WRITES):
            if isinstance(event, _WRITES):
                if event.id[0] != kind or not self._named.covers(event.id):
                    continue
                if name in event.new if isinstance(event, ev.ValueSet) else event.field == name:
                    yield from self._written(step, event)
            elif isinstance(event, _OF_ONE):
                yield from self._compared(step, event, (event.entity,))
            elif isinstance(event, _OF_MANY):
                yield from self._compared(step, event, event.entities)

    def _wanted(self, entities: Entities) -> Entities:
        if self._among is None:
            return entities
        if isinstance(entities, np.ndarray) and len(entities) > FEW:
            wanted: Array = entities[self._among.holds(entities)]
            return wanted
        return [entity for entity in map(int, entities) if entity in self._among.entities]

    # Writes

    def _written(
        self, step: int, event: ev.CellWritten | ev.ColumnWritten | ev.ValueSet
    ) -> Iterator[Change | Changes]:
        """A stale write lands on whoever holds the row now, and one to outgrown arrays on nobody."""
        store = self._storage.store(event.store)
        if store is None or not store.count:
            return
        column = store.columns[self._storage.registry.fields_of(event.id)[self._name]]
        if isinstance(event, ev.ColumnWritten):
            if not event.reallocated and event.row_at(-1) < store.capacity:
                yield from self._column_written(step, event, store, column)
                self._replay.apply(event)
        elif event.row < store.count and not (
            isinstance(event, ev.CellWritten) and event.lost == "reallocated"
        ):
            entity, old = store.entity_cells[event.row], column.item(event.row)
            if self._among is None or entity in self._among.entities:
                new = event.new[self._name] if isinstance(event, ev.ValueSet) else event.new
                yield Change(step, event.id, entity, old, as_stored(self._named.field, new), True)
            self._replay.apply(event)

    def _column_written(
        self, step: int, event: ev.ColumnWritten, store: Store, column: Array
    ) -> Iterator[Change | Changes]:
        among = self._among
        if among and len(among.entities) <= FEW:
            for entity, row in among.rows_in(self._storage, store.id):
                if (position := event.position_of(row)) is not None:
                    yield Change(step, event.id, entity, column.item(row), event.new.item(position), True)
            return
        entities, old, new = store.entities[event.picks], column[event.picks], event.new
        if among or event.row_at(-1) >= store.count:
            kept = (event.rows < store.count) & (among.holds(entities) if among else True)
            entities, old, new = entities[kept], old[kept], new[kept]
        yield Changes(step, event.id, entities.copy(), old.copy(), new, True)

    # Changes of ids

    def _compared(self, step: int, event: ev.Event, entities: Entities) -> Iterator[Change | Changes]:
        entities = self._wanted(entities)
        if len(entities) > FEW:
            yield from self._compared_many(step, event, np.unique(entities))
            return
        before = {entity: values_of(self._storage, entity, self._named) for entity in map(int, entities)}
        self._replay.apply(event)
        for entity, old in before.items():
            new = values_of(self._storage, entity, self._named)
            for id_ in old | new:
                if not is_same(old.get(id_), new.get(id_)):
                    yield Change(step, id_, entity, old.get(id_), new.get(id_), False)

    def _compared_many(self, step: int, event: ev.Event, entities: Array) -> Iterator[Changes]:
        before = self._columns_of(entities)
        self._replay.apply(event)
        for id_, (has, new) in self._columns_of(entities).items():
            had, old = before.get(id_) or (np.zeros_like(has), new)
            if (gained := has & ~had).any():
                yield Changes(step, id_, entities[gained], None, new[gained], False)
            if (differs := has & had & (old != new) & ((old == old) | (new == new))).any():
                yield Changes(step, id_, entities[differs], old[differs], new[differs], False)

    def _columns_of(self, entities: Array) -> dict[Id, tuple[Array, Array]]:
        """For each id in a table: which of the entities have it, and their values."""
        storage, found = self._storage, dict[Id, tuple[Array, Array]]()
        alive = np.flatnonzero(storage.index.are_alive(entities))
        rows = storage.index.rows_of(entities[alive])
        for number, picks in groups(storage.index.tables_of(entities[alive])) if len(alive) else ():
            table = storage.tables[number]
            for id_ in filter(self._named.covers, table.type):
                if id_ not in found:
                    found[id_] = (
                        np.zeros(len(entities), bool),
                        np.zeros(len(entities), self._named.field.dtype),
                    )
                has, values = found[id_]
                has[alive[picks]] = True
                values[alive[picks]] = table.columns[storage.registry.fields_of(id_)[self._name]][rows[picks]]
        return found
