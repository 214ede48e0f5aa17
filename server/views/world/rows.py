"""Read one field of many entities at once, whichever tables and sparse sets they are in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from ecstep.events.fields import Array, Field
from ecstep.events.ids import Id, Kind
from ecstep.storage.inheritance import base_with, inherited
from ecstep.storage.storage import Storage
from ecstep.storage.table import Table

from ...viewer.moment import Moment


def positions_in(entities: Array, wanted: Array) -> Array:
    """Return where each wanted entity stands in `entities`, which are sorted, or -1."""
    if not len(entities):
        return np.full(len(wanted), -1)
    found = entities.searchsorted(wanted).clip(max=len(entities) - 1)
    return np.where(entities[found] == wanted, found, -1)


@dataclass(eq=False)
class Rows:
    """Living entities in the order of their ids, which a move to another table does not change.

    They come from the entity index. A table still lists an entity that has left it until its hole is filled.
    """

    storage: Storage
    tables: list[Table]  # those that have rows
    entities: Array
    homes: Array  # for each entity, its table's position in `tables`
    rows: Array

    @classmethod
    def of(cls, storage: Storage, entities: Array | None = None) -> "Rows":
        """Those of the entities that are alive, or else all that are."""
        index = storage.index
        entities = index.living() if entities is None else entities[index.are_alive(entities)]
        if (entities[1:] < entities[:-1]).any():  # they are in order until an id is used again
            entities = np.sort(entities)
        tables = sorted(filter(attrgetter("count"), storage.tables.values()), key=attrgetter("id"))
        homes = np.array([table.id for table in tables], np.int32).searchsorted(index.tables_of(entities))
        return cls(storage, tables, entities, homes, index.rows_of(entities))

    def only(self, wanted: Array) -> "Rows":
        return Rows(self.storage, self.tables, self.entities[wanted], self.homes[wanted], self.rows[wanted])

    def by_table(self, value_of: Callable[[Table], int], dtype: type = bool) -> Array:
        """Work a value out once for each table, and return it for each entity."""
        values: Array = np.fromiter(map(value_of, self.tables), dtype, len(self.tables))
        return values.take(self.homes)

    def shared(self, table: Table, kind: int) -> dict[Id, int]:
        """Return the ids of one kind that a table's entities inherit, each with the base that owns it."""
        if not (table.has_base and self.storage.registry.kinds[kind].is_inherited):
            return {}
        return {id_: base for id_, base in inherited(self.storage, table.ids).items() if id_[0] == kind}

    def having(self, kind: Kind) -> Array:
        """Say which entities own or inherit a component, a tag, or any pair of a relationship."""
        if kind.index == self.storage.registry.child_of:
            return self.by_table(attrgetter("in_hierarchy"))
        if sparse := self.storage.sparse.get(kind.index):
            owning = np.isin(self.entities, sparse.entities[: sparse.count])
        else:
            owning = self.by_table(lambda table: kind.id in table.ids or kind.index in table.relationships)
        return owning | self.by_table(lambda table: bool(self.shared(table, kind.index)))

    def read(self, field: Field) -> tuple[Array, Array]:
        """Return which entities own or inherit the field, and their values. Any other value means nothing."""
        has, values = self._read_owned(field)
        if not self.storage.registry.kinds[field.id[0]].is_inherited:
            return has, values
        has_base, of_base = np.zeros(len(self.tables), bool), np.zeros(len(self.tables), field.dtype)
        for home, table in enumerate(self.tables):
            if base := table.has_base and base_with(self.storage, table.pairs, field.id):
                has_base[home], of_base[home] = True, self.storage.read(base, field.id)[field.name]
        return has | has_base.take(self.homes), np.where(has, values, of_base.take(self.homes))

    def _read_owned(self, field: Field) -> tuple[Array, Array]:
        if sparse := self.storage.sparse.get(field.id[0]):
            found = positions_in(self.entities, sparse.entities[: sparse.count])
            has, values = np.zeros(len(self.entities), bool), np.zeros(len(self.entities), field.dtype)
            has[found[found >= 0]], values[found[found >= 0]] = True, sparse.values_of(field)[found >= 0]
            return has, values
        none = np.zeros(0, field.dtype)
        parts = [table.columns.get(field, none)[: table.count] for table in self.tables]
        lengths = np.fromiter(map(len, parts), np.intp, len(parts))
        starts = (lengths.cumsum() - lengths).take(self.homes)
        values = np.concatenate([*parts, np.zeros(1, field.dtype)])
        return (lengths > 0).take(self.homes), values.take(starts + self.rows, mode="clip")


def all_rows(moment: Moment, storage: Storage) -> Rows:
    """States share their index until a row moves, and until then the places need not be looked up again."""
    rows = moment.remember("world rows", storage.index, lambda: Rows.of(storage))
    return replace(rows, storage=storage, tables=[storage.tables[table.id] for table in rows.tables])
