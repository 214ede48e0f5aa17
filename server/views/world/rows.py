"""Read one field of many entities at once, whichever tables and sparse sets they are in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from operator import attrgetter

import numpy as np

from ecstep.events import ENTITY
from ecstep.events.fields import Array, Field
from ecstep.events.ids import Id, Kind
from ecstep.storage.inheritance import base_with, bases, inherited
from ecstep.storage.storage import Storage
from ecstep.storage.table import Table

from ...viewer.moment import Moment


def positions_in(entities: Array, wanted: Array) -> Array:
    """Return where each wanted entity stands in `entities`, which are sorted, or -1."""
    if not len(entities):
        return np.full(len(wanted), -1)
    found = np.minimum(entities.searchsorted(wanted), len(entities) - 1)
    return np.where(entities[found] == wanted, found, -1)


class Types:
    """What follows from the types of some tables. States share it until a row moves."""

    def __init__(self, tables: list[Table]) -> None:
        self._tables = tables
        self._targets: dict[int, list[Array]] = {}

    @cached_property
    def are_live(self) -> Array:
        """Queries skip prefabs and disabled entities."""
        skipping = {(kind, 0) for table in self._tables[:1] for kind in table.registry.skipping}
        return np.fromiter(map(skipping.isdisjoint, map(attrgetter("ids"), self._tables)), bool)

    @cached_property
    def by_bases(self) -> dict[tuple[Id, ...], list[int]]:
        """The places of the tables that have each set of IsA pairs."""
        homes: dict[tuple[Id, ...], list[int]] = {}
        for home, table in enumerate(self._tables):
            if table.has_base:
                pairs = tuple(id_ for id_ in table.pairs if id_[0] == table.registry.is_a)
                homes.setdefault(pairs, []).append(home)
        return homes

    @cached_property
    def _pairs(self) -> tuple[Array, Array, Array]:
        pairs = [table.pairs for table in self._tables]
        homes = np.arange(len(pairs)).repeat(np.fromiter(map(len, pairs), np.intp))
        kinds, targets = np.fromiter(chain.from_iterable(chain.from_iterable(pairs)), ENTITY).reshape(-1, 2).T
        return homes, kinds, targets

    def targets(self, relationship: int) -> list[Array]:
        """One array has each table's first target or 0, the next has its second, and so on."""
        if relationship not in self._targets:
            homes, kinds, targets = self._pairs
            homes, targets = homes[kinds == relationship], targets[kinds == relationship]
            ranks = np.arange(len(homes)) - homes.searchsorted(homes)
            layers = np.zeros((ranks.max(initial=-1) + 1, len(self._tables)), ENTITY)
            layers[ranks, homes] = targets
            self._targets[relationship] = list(layers)
        return self._targets[relationship]


@dataclass(eq=False)
class Rows:
    """Living entities in the order of their ids, which a move to another table does not change.

    They come from the entity index. A table still lists an entity that has left it until its hole is filled.
    """

    storage: Storage
    tables: list[Table]  # those that have rows
    types: Types
    entities: Array
    homes: Array  # for each entity, its table's position in `tables`
    rows: Array
    chosen_from: "Rows | None" = None

    @classmethod
    def of(cls, storage: Storage, entities: Array | None = None) -> "Rows":
        """Those of the entities that are alive, or else all that are."""
        index = storage.index
        entities = index.living() if entities is None else entities[index.are_alive(entities)]
        if (entities[1:] < entities[:-1]).any():  # they are in order until an id is used again
            entities = np.sort(entities)
        tables = sorted(filter(attrgetter("count"), storage.tables.values()), key=attrgetter("id"))
        homes = np.array([table.id for table in tables], np.int32).searchsorted(index.tables_of(entities))
        return cls(storage, tables, Types(tables), entities, homes, index.rows_of(entities))

    @cached_property
    def _wholes(self) -> dict[Field, tuple[Array, Array]]:
        return {}

    def only(self, wanted: Array) -> "Rows":
        columns = self.entities[wanted], self.homes[wanted], self.rows[wanted]
        return Rows(self.storage, self.tables, self.types, *columns, self.chosen_from or self)

    def by_table(self, value_of: Callable[[Table], int], dtype: type = bool) -> Array:
        """Work a value out once for each table, and return it for each entity."""
        values: Array = np.fromiter(map(value_of, self.tables), dtype, len(self.tables))
        return values.take(self.homes)

    def shared(self, table: Table, kind: int) -> dict[Id, int]:
        """Return the ids of one kind that a table's entities inherit, each with the base that owns it."""
        if not (table.has_base and self.storage.registry.kinds[kind].is_inherited):
            return {}
        return {id_: base for id_, base in inherited(self.storage, table.ids).items() if id_[0] == kind}

    def is_passed_on(self, kind: int) -> bool:
        """Say whether any entity may inherit this kind. Many tables have the same few bases."""
        storage = self.storage
        if not storage.registry.kinds[kind].is_inherited or storage.registry.is_a < 0:
            return False
        is_a = storage.registry.is_a
        pairs = {(is_a, base) for layer in self.types.targets(is_a) for base in layer.tolist() if base}
        owned = (storage.ids_of(base) for base in bases(storage, pairs) if storage.index.is_alive(base))
        return any(id_[0] == kind for ids in owned for id_ in ids)

    def parents(self) -> Array:
        """Return the place of each entity's parent among these, or -1."""
        registry, parents = self.storage.registry, np.zeros(len(self.entities), ENTITY)
        if registry.child_of >= 0 and (layers := self.types.targets(registry.child_of)):
            parents = layers[0].take(self.homes)
        if registry.parent >= 0 and any(map(attrgetter("has_parent"), self.tables)):
            has, values = self.read(registry.parent_value)
            parents = np.where(has, values.astype(ENTITY), parents)
        return positions_in(self.entities, parents)

    def topmost(self) -> Array:
        """Return the place of each entity's highest ancestor among these, or else its own."""
        everyone = self.chosen_from or self
        parents = np.append(everyone.parents(), -1)
        tops = np.append(positions_in(self.entities, everyone.entities), -1)
        for _ in range(len(parents).bit_length()):  # each round reaches twice as far up
            if (parents < 0).all():
                break
            tops, parents = np.where(tops[parents] < 0, tops, tops[parents]), parents[parents]
        return tops[everyone.entities.searchsorted(self.entities)]

    def having(self, kind: Kind) -> Array:
        """Say which entities own or inherit a component, a tag, or any pair of a relationship."""
        if kind.index == self.storage.registry.child_of:
            return self.by_table(attrgetter("in_hierarchy"))
        if sparse := self.storage.sparse.get(kind.index):
            owning = np.isin(self.entities, sparse.entities[: sparse.count])
        else:
            owning = self.by_table(lambda table: kind.id in table.ids or kind.index in table.relationships)
        if not self.is_passed_on(kind.index):
            return owning
        return owning | self.by_table(lambda table: bool(self.shared(table, kind.index)))

    def read(self, field: Field) -> tuple[Array, Array]:
        """Return which entities own or inherit the field, and their values. Any other value means nothing."""
        if field is not field.whole:
            if field.whole not in self._wholes:
                self._wholes[field.whole] = self.read(field.whole)
            has, values = self._wholes[field.whole]
            return has, field.pick_all(values)
        has, values = self._read_owned(field)
        if not self.is_passed_on(field.id[0]):
            return has, values
        has_base, of_base = np.zeros(len(self.tables), bool), np.zeros(len(self.tables), field.dtype)
        for pairs, homes in self.types.by_bases.items():
            if base := base_with(self.storage, pairs, field.id):
                has_base[homes], of_base[homes] = True, self.storage.read(base, field.id)[field.name]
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
        values = np.concatenate([*parts, np.zeros(1, field.dtype)], dtype=field.dtype)
        return (lengths > 0).take(self.homes), values.take(starts + self.rows, mode="clip")


def all_rows(moment: Moment, storage: Storage) -> Rows:
    """States share their index until a row moves, and until then the places need not be looked up again."""
    rows = moment.remember("world rows", storage.index, lambda: Rows.of(storage))
    return replace(rows, storage=storage, tables=[storage.tables[table.id] for table in rows.tables])
