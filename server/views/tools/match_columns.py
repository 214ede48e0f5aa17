"""The values that a query's table and its CSV file have for each match, and the order of the rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ecstep.analysis.field_names import NamedField
from ecstep.events import ENTITY
from ecstep.events.fields import Array, Field
from ecstep.events.ids import Id, Kind
from ecstep.storage.index import SLOT

from ...viewer.moment import Moment
from ..world.rows import Rows, positions_in
from .matches import Matches, fields_in

BY_NAME = "entity"  # in `sort-query`, where a column has its label
MOST_PARTS = 16  # of an array whose elements get a column each


@dataclass
class Column:
    """It holds a field, or else the first target of each entity's pairs, or whether it has a tag."""

    rows: Rows
    kind: Kind
    label: str
    field: Field
    is_stored: bool = True
    is_asked: bool = False  # the query names this very field

    @cached_property
    def cells(self) -> tuple[Array, Array]:
        """Which entities have a value, and the values."""
        if self.is_stored:
            return self.rows.read(self.field)
        if self.field.holds_entity:
            targets = _first_targets(self.rows, self.kind)
            return targets > 0, targets
        return np.ones(len(self.rows.entities), bool), self.rows.having(self.kind)

    def more_targets(self, entity: int) -> list[int]:
        is_pair = self.field.holds_entity and not self.is_stored
        return self.rows.storage.targets(entity, self.kind.index)[1:] if is_pair else []


def _first_targets(rows: Rows, kind: Kind) -> Array:
    storage, registry = rows.storage, rows.storage.registry
    if sparse := storage.sparse.get(kind.index):
        return np.fromiter((sparse.targets.get(one, (0,))[0] for one in rows.entities.tolist()), ENTITY)
    layers = rows.types.targets(kind.index)
    targets = layers[0].take(rows.homes) if layers else np.zeros(len(rows.entities), ENTITY)
    if kind.is_inherited:
        shared = rows.by_table(
            lambda table: next(iter(rows.shared(table, kind.index)), (0, 0))[1], ENTITY.type
        )
        targets = np.where(targets > 0, targets, shared)
    if kind.index == registry.child_of and registry.parent >= 0:
        has, parents = rows.read(registry.parent_value)
        targets = np.where(has, parents.astype(ENTITY), targets)
    return targets


def columns_of(moment: Moment, found: Matches, most_parts: int = MOST_PARTS) -> list[Column]:
    """The fields that the query names come first. A query of tags shows what all its matches own."""
    columns: dict[str, Column] = {}
    for whole in _whole_columns(moment, found):
        for part in whole.kind.parts_of(whole.field, most_parts):
            label = whole.label if part is whole.field else moment.catalog.label(part)
            columns.setdefault(label, replace(whole, label=label, field=part))
    return [*columns.values()]


def _whole_columns(moment: Moment, found: Matches) -> list[Column]:
    rows, columns = found.rows, dict[str, Column]()
    for named in found.query.fields:
        for column in _stored(moment, rows, named):
            column.is_asked = True
            columns.setdefault(column.label, column)
    for term in found.query.terms:
        if term.on_entity and term.own and term.operator != "not" and term.up != "ChildOf":
            for id_ in term.ids:
                for column in _of_id(moment, rows, id_, term.operator == "optional" or len(term.ids) > 1):
                    columns.setdefault(column.label, column)
    if not columns and rows.tables:
        shared = frozenset.intersection(*(table.ids for table in rows.tables))
        own = [one for id_ in sorted(shared) if not id_[1] for one in _of_id(moment, rows, id_, False)]
        return [one for one in own if one.field.layout or one.field.native is not bytes]
    return [*columns.values()]


def _stored(moment: Moment, rows: Rows, named: NamedField) -> Iterator[Column]:
    kind = moment.catalog.registry.kinds[named.kind]
    for field in fields_in(rows, named):
        yield Column(rows, kind, moment.catalog.label(field), field)


def _of_id(moment: Moment, rows: Rows, id_: Id, may_lack: bool) -> Iterator[Column]:
    catalog, kind = moment.catalog, moment.catalog.registry.kinds[id_[0]]
    if id_[1] < 0 and kind.index != catalog.registry.depth:
        targets = Field(kind.id, kind.name, "target", ENTITY, holds_entity=True)
        yield Column(rows, kind, f"({kind.name}, *)", targets, is_stored=False)
    elif may_lack and not (id_[1] or kind.fields):
        has = Field(kind.id, kind.name, "has it", np.dtype(bool), holds_entity=False)
        yield Column(rows, kind, kind.name, has, is_stored=False)
    for field in kind.fields.values():
        if not field.may_be_padding:
            yield from _stored(moment, rows, NamedField(field, frozenset(id_[1:]) if id_[1] > 0 else None))


def order_of(moment: Moment, rows: Rows, columns: list[Column], sort: str) -> Array:
    """A minus sign before the column's label reverses it. NaN and missing values come last either way."""
    label, has = sort.removeprefix("-"), np.ones(len(rows.entities), bool)
    column = next((one for one in columns if one.label == label), None)
    if column:
        has, keys = column.cells
    elif label == BY_NAME:
        keys = rows.entities
    else:
        return np.arange(len(has))
    if not column or column.field.holds_entity:
        keys = _ranks_by_name(moment, keys.astype(ENTITY))
    elif keys.dtype.kind == "V":
        keys = np.unique(np.ascontiguousarray(keys).view(f"S{keys.itemsize}"), return_inverse=True)[1]
    has = has & (keys == keys)
    if label != sort:
        keys = -keys if keys.dtype.kind == "f" else ~keys
    known = np.flatnonzero(has)
    return np.concatenate([known[keys[known].argsort(kind="stable")], np.flatnonzero(~has)])


def _ranks_by_name(moment: Moment, entities: Array) -> Array:
    """Those without a name follow the others, by their numbers."""
    names = moment.catalog.names

    def ranked() -> tuple[Array, Array]:
        named = np.array(sorted(names, key=lambda one: (names[one].casefold(), one)), ENTITY)
        return np.sort(named), np.append(named.argsort(), 0)

    named, ranks = moment.remember("names in order", len(names), ranked)
    places = positions_in(named, entities)
    return np.where(places < 0, (entities & SLOT).astype(np.int64) + len(names), ranks[places])
