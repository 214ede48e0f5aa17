"""Read one field of many entities at once, whichever tables and sparse sets they are in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from ecstep.events.fields import Array, Field
from ecstep.events.ids import Kind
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
        entities = np.sort(index.living() if entities is None else entities[index.are_alive(entities)])
        tables = sorted(filter(attrgetter("count"), storage.tables.values()), key=attrgetter("id"))
        homes = np.array([table.id for table in tables], np.int32).searchsorted(index.tables_of(entities))
        return cls(storage, tables, entities, homes, index.rows_of(entities))

    def only(self, wanted: Array) -> "Rows":
        if wanted.all():
            return self
        return Rows(self.storage, self.tables, self.entities[wanted], self.homes[wanted], self.rows[wanted])

    def by_table(self, value_of: Callable[[Table], int], dtype: type = bool) -> Array:
        """Work a value out once for each table, and return it for each entity."""
        values: Array = np.fromiter(map(value_of, self.tables), dtype, len(self.tables))
        return values.take(self.homes)

    def having(self, kind: Kind) -> Array:
        """Say which entities have a component, a tag, or any pair of a relationship."""
        if sparse := self.storage.sparse.get(kind.index):
            return np.isin(self.entities, sparse.entities[: sparse.count])
        if kind.index == self.storage.registry.child_of:
            return self.by_table(attrgetter("in_hierarchy"))
        return self.by_table(lambda table: kind.id in table.ids or kind.index in table.relationships)

    def read(self, field: Field) -> tuple[Array, Array]:
        """Return which entities have the field, and their values. The value of any other means nothing."""
        if sparse := self.storage.sparse.get(field.id[0]):
            found = positions_in(self.entities, sparse.entities[: sparse.count])
            has, values = np.zeros(len(self.entities), bool), np.zeros(len(self.entities), field.dtype)
            has[found[found >= 0]], values[found[found >= 0]] = True, sparse.values_of(field)[found >= 0]
            return has, values
        parts = [self._part(table, field) for table in self.tables]
        lengths = np.fromiter(map(len, parts), np.intp, len(parts))
        starts = (lengths.cumsum() - lengths).take(self.homes)
        values = np.concatenate([*parts, np.zeros(1, field.dtype)])
        return (lengths > 0).take(self.homes), values.take(starts + self.rows, mode="clip")

    def _part(self, table: Table, field: Field) -> Array:
        column = table.columns.get(field)
        return np.zeros(0, field.dtype) if column is None else column[: table.count]


def all_rows(moment: Moment, storage: Storage) -> Rows:
    """States share their index until a row moves, and until then the places need not be looked up again."""
    rows = moment.remember("world rows", storage.index, lambda: Rows.of(storage))
    return replace(rows, storage=storage, tables=[storage.tables[table.id] for table in rows.tables])
