"""Every step that gives a field a value or takes it away, and the entities that it does so for.

An inherited value counts as the instance's, so a write to a prefab changes it for all that share it.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .. import events as ev
from ..events.fields import Array, Field, Value
from ..events.ids import Id
from ..recording.recording import Recording
from ..recording.touched import Entities
from ..storage.inheritance import bases, inherited
from ..storage.row_order import groups
from ..storage.row_store import Store
from ..storage.storage import Storage
from ..storage.table import Table
from .field_names import NamedField
from .history import FEW, EntitySet, as_stored, is_same
from .row_replay import RowReplay

_WRITES = ev.with_effect("writes")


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
    field = named.field
    changes = _Search(recording, steps, named._replace(field=field.whole), among).changes()
    return changes if field is field.whole else (_of_part(field, change) for change in changes)


def _of_part(part: Field, change: Change | Changes) -> Change | Changes:
    if isinstance(change, Change):
        old, new = (None if one is None else part.pick(one) for one in (change.old, change.new))
        return change._replace(old=old, new=new)
    olds = None if change.old is None else part.pick_all(change.old)
    return change._replace(old=olds, new=part.pick_all(change.new))


def values_of(storage: Storage, entity: int, named: NamedField) -> dict[Id, Value]:
    """Return the entity's value for each id that the field covers, whether owned or inherited."""
    if not storage.index.is_alive(entity):
        return {}
    table = storage.table_of(entity)
    if sparse := storage.sparse.get(named.kind):
        targets = sparse.targets.get(entity, (0,)) if entity in sparse.rows else ()
        owners = {(named.kind, target): entity for target in targets}
    else:
        owners = dict.fromkeys(filter(named.covers, table.type), entity)
    owners = _shared(storage, table, named) | owners
    pick, name = named.field.pick, named.field.whole.name
    return {id_: pick(storage.read(owner, id_)[name]) for id_, owner in owners.items() if named.covers(id_)}


def _shared(storage: Storage, table: Table, named: NamedField) -> dict[Id, int]:
    """Return the ids that a table's entities inherit, each with the base that holds its value."""
    if not (table.has_base and storage.registry.kinds[named.kind].is_inherited):
        return {}
    return {id_: base for id_, base in inherited(storage, table.ids).items() if named.covers(id_)}


class _Search:
    def __init__(
        self, recording: Recording, steps: range, named: NamedField, among: EntitySet | None
    ) -> None:
        self._replay = RowReplay(recording, steps)
        self._storage = self._replay.storage
        self._named = named
        self._name = named.field.name
        self._among = among
        registry = recording.catalog.registry
        kind = registry.kinds[named.kind]
        self._is_sparse_pair = kind.sparse and kind.is_relationship
        types = recording.catalog.types.values() if kind.is_inherited else ()
        targets = frozenset(id_[1] for ids in types for id_ in ids if id_[0] == registry.is_a)
        self._bases = EntitySet(targets) if targets else None  # all that any entity ever inherits from

    def changes(self) -> Iterator[Change | Changes]:
        kind, name = self._named.kind, self._name
        for step, event in self._replay.events(_WRITES):
            if isinstance(event, ev.Write):
                if event.id[0] != kind or not (self._is_sparse_pair or self._named.covers(event.id)):
                    continue
                if name in event.new if isinstance(event, ev.ValueSet) else event.field == name:
                    yield from self._written(step, event)
            elif event.about.effect == "changes ids":
                yield from self._compared(step, event, event.subjects)

    def _wanted(self, entities: Entities) -> Entities:
        if self._among is None:
            return entities
        if isinstance(entities, np.ndarray) and len(entities) > FEW:
            wanted: Array = entities[self._among.holds(entities)]
            return wanted
        return [entity for entity in map(int, entities) if entity in self._among.entities]

    def _tables_with_bases(self) -> list[Table]:
        return [table for table in self._storage.tables.values() if table.has_base and table.count]

    # Writes

    def _written(self, step: int, event: ev.Write) -> Iterator[Change | Changes]:
        """A stale write lands on whoever holds the row now, and one to outgrown arrays on nobody."""
        store = self._storage.store(event.store)
        if store is None or not store.count or _is_lost(event, store):
            return
        column = store.columns[self._storage.registry.fields_of(event.id)[self._name]]
        yield from self._own_writes(step, event, store, column, self._among)
        if self._bases:
            for change in self._own_writes(step, event, store, column, self._bases, one_by_one=True):
                assert isinstance(change, Change)
                yield from self._passed_on(change)
        self._replay.apply(event)

    def _own_writes(
        self,
        step: int,
        event: ev.Write,
        store: Store,
        column: Array,
        among: EntitySet | None,
        one_by_one: bool = False,
    ) -> Iterator[Change | Changes]:
        news: Iterable[tuple[int, Value]]
        if not isinstance(event, ev.ColumnWritten):
            new = event.new[self._name] if isinstance(event, ev.ValueSet) else event.new
            news = [(event.row, as_stored(self._named.field, new))]
        elif among and (one_by_one or len(among.entities) <= FEW):
            positions = ((row, event.position_of(row)) for _, row in among.rows_in(self._storage, store.id))
            news = [(row, event.new.item(at)) for row, at in positions if at is not None]
        elif self._is_sparse_pair:
            news = zip(event.rows.tolist(), event.new.tolist(), strict=True)
        else:
            yield _column_changes(step, event, store, column, among)
            return
        for row, new in news:
            entity, id_ = store.entity_cells[row], event.id
            if row >= store.count or (among and entity not in among.entities):
                continue
            if self._is_sparse_pair:  # all its pairs share one column
                id_ = id_[0], self._storage.sparse[id_[0]].targets[entity][0]
            if self._named.covers(id_):
                yield Change(step, id_, entity, column.item(row), new, True)

    def _passed_on(self, change: Change) -> Iterator[Change | Changes]:
        """Yield the same change for the entities that inherit this value."""
        storage, dtype = self._storage, self._named.field.dtype
        for table in self._tables_with_bases():
            if _shared(storage, table, self._named).get(change.id) != change.entity:
                continue
            heirs = self._wanted(table.entities[: table.count].copy())
            if change.id[0] in storage.sparse:  # an override is then no part of the type
                heirs = [heir for heir in map(int, heirs) if not storage.has(heir, change.id)]
            if len(heirs) > FEW:
                old, new = (np.full(len(heirs), value, dtype) for value in (change.old, change.new))
                yield Changes(change.step, change.id, np.asarray(heirs, ev.ENTITY), old, new, True)
            else:
                yield from (change._replace(entity=heir) for heir in map(int, heirs))

    # Changes of ids

    def _with_heirs(self, entities: Entities) -> Entities:
        if not (self._bases and self._bases.meets(entities)):
            return entities
        changed = self._bases.entities.intersection(map(int, entities))
        heirs = [
            table.entities[: table.count]
            for table in self._tables_with_bases()
            if not changed.isdisjoint(bases(self._storage, table.pairs))
        ]
        return np.concatenate([np.asarray(entities, ev.ENTITY), *heirs])

    def _compared(self, step: int, event: ev.Event, entities: Entities) -> Iterator[Change | Changes]:
        entities = self._wanted(self._with_heirs(entities))
        if len(entities) > FEW and self._named.kind not in self._storage.sparse:
            yield from self._compared_many(step, event, np.unique(np.asarray(entities, ev.ENTITY)))
            return
        if len(entities) > FEW and not self._bases:
            return  # rows that move leave a sparse set as it is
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
            owners = _shared(storage, table, self._named) | dict.fromkeys(
                filter(self._named.covers, table.type), 0
            )
            for id_, base in owners.items():
                if id_ not in found:
                    found[id_] = (
                        np.zeros(len(entities), bool),
                        np.zeros(len(entities), self._named.field.dtype),
                    )
                has, values = found[id_]
                has[alive[picks]] = True
                if base:
                    values[alive[picks]] = storage.read(base, id_)[self._name]
                else:
                    values[alive[picks]] = table.columns[storage.registry.fields_of(id_)[self._name]][
                        rows[picks]
                    ]
        return found


def _is_lost(event: ev.Write, store: Store) -> bool:
    if isinstance(event, ev.ColumnWritten):
        return event.reallocated or event.row_at(-1) >= store.capacity
    return event.row >= store.count or (isinstance(event, ev.CellWritten) and event.lost == "reallocated")


def _column_changes(
    step: int, event: ev.ColumnWritten, store: Store, column: Array, among: EntitySet | None
) -> Changes:
    entities, old, new = store.entities[event.picks], column[event.picks], event.new
    if among or event.row_at(-1) >= store.count:
        kept = (event.rows < store.count) & (among.holds(entities) if among else True)
        entities, old, new = entities[kept], old[kept], new[kept]
    return Changes(step, event.id, entities.copy(), old.copy(), new, True)
