"""The game's real storage, and what each group of storage records changes in it.

The records tell of rows. Where rows have got other entities, each entity is compared with its old self.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ... import events as ev
from ...events.fields import Array
from ...events.ids import Id
from ...events.registry import Registry
from ...recording.checks import Damage, require
from ...storage.bulk import are_distinct
from ...storage.names import ENTITY_ZERO
from ...storage.row_order import groups
from ..inferred.seen import Seen, Shape
from . import records as rec
from .archetypes import Archetype, Cells, Column
from .kinds import OBSERVER, Kinds
from .sources import Sources

NOWHERE = -1  # as the archetype of an entity that does not exist
_NO_ROWS = np.zeros(0, np.intp)


class Routes(NamedTuple):
    """Entities with the positions of the archetypes that they were and are in, and their rows there."""

    entities: Array
    sources: Array
    source_rows: Array
    targets: Array
    rows: Array

    def part(self, picks: Array | slice) -> "Routes":
        return Routes(*(array[picks] for array in self))


@dataclass
class Difference:
    moves: Routes | None = None
    reordered: list[Archetype] = field(default_factory=list)  # in which any row has got another entity
    # Rising rows, as they are now. A component that an entity has gained counts as marked.
    marked: dict[Column, Array] = field(default_factory=dict)
    unmarked: dict[Column, Array] = field(default_factory=dict)  # and yet their values have changed
    lives: dict[int, int] = field(default_factory=dict)  # the sites of spawns and despawns
    sent: list[rec.Sent] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.reordered or self.marked or self.unmarked or self.sent)

    def count_all_as_marked(self) -> None:
        """Commands of two systems leave the same mark if they come from one line."""
        while self.unmarked:
            _note(self.marked, *self.unmarked.popitem())


class _Left(NamedTuple):
    """The rows of one archetype that are about to lose their entities."""

    archetype: Archetype
    rows: Array
    entities: Array
    cells: dict[int, Cells]


class Mirror(Seen):
    def __init__(self, kinds: Kinds, sources: Sources, registry: Registry) -> None:
        self.archetypes = [Archetype(0, {}, ())]
        super().__init__(self.archetypes[0])
        self._kinds, self._sources, self._registry = kinds, sources, registry
        self._by_number: dict[int, Archetype] = {}

    def declare(self, record: rec.Archetype) -> None:
        if record.number not in self._by_number:
            kinds = {number: self._kinds[number] for number in record.kinds}
            if kinds:
                type_ = tuple(sorted((one.id for one in kinds.values()), key=self._registry.rank))
                self.archetypes.append(Archetype(len(self.archetypes), kinds, type_))
            self._by_number[record.number] = self.archetypes[-1 if kinds else 0]

    def holding(self, kind: int) -> Iterator[Archetype]:
        return (one for one in self.archetypes if kind in one.kinds and one.length)

    def emptying(self) -> list[rec.Storage]:
        return [rec.Rows(number, 0) for number in self._by_number]

    def restart_counts(self) -> None:
        """The changes before the first frame of a recording have no steps, so they do not count."""
        for archetype in self.archetypes:
            for column in archetype.columns.values():
                column.cells.counts[:] = 0

    def entities(self, shape: Shape) -> Array:
        assert isinstance(shape, Archetype)
        return shape.entities[: shape.length].copy()

    def values(self, shape: Shape) -> Iterator[tuple[Id, dict[str, Array]]]:
        assert isinstance(shape, Archetype)
        return ((one.kind.id, one.read(slice(shape.length))) for one in shape.columns.values())

    def update(self, records: list[rec.Storage]) -> Difference:
        """The records are those of one comparison, so rows are put right before their cells."""
        difference = Difference()
        if not records:
            return difference
        of_rows: list[rec.Rows | rec.Entities] = []
        by_column: dict[tuple[int, int], list[rec.Cells | rec.Marks]] = {}
        for record in records:
            if type(record) is rec.Marks or type(record) is rec.Cells:
                by_column.setdefault(record[:2], []).append(record)
            elif isinstance(record, rec.Lives):
                difference.lives |= self.sites_in(record)
            elif isinstance(record, rec.Sent):
                difference.sent.append(record)
            elif isinstance(record, rec.Rows | rec.Entities):
                of_rows.append(record)
        replaced = self._replaced_by(of_rows)
        left = [_leaving(archetype, ranges) for archetype, ranges in replaced.items()]
        for change in of_rows:
            self._change_rows(change)
        arrived = {archetype: _rows_in(ranges, archetype.length) for archetype, ranges in replaced.items()}
        for (number, kind), changes in by_column.items():
            archetype = self._archetype(number)
            if kind not in archetype.columns:
                raise Damage(f"archetype {number} has no component {kind}")
            rows, old = archetype.columns[kind].change(changes, self._sources)
            if archetype in arrived:
                stays = np.isin(rows, arrived[archetype], invert=True)
                rows, old = rows[stays], old.copy_of(stays)
            _compare(archetype.columns[kind], rows, old, difference, self._sources)
        if replaced:
            self._follow(left, arrived, difference)
        return difference

    def sites_in(self, lives: rec.Lives) -> dict[int, int]:
        return dict.fromkeys(unpacked(lives.entities).tolist(), self._sources.site(lives.place))

    def _archetype(self, number: int) -> Archetype:
        if number not in self._by_number:
            raise Damage(f"archetype {number} is never declared")
        return self._by_number[number]

    def _replaced_by(self, records: list[rec.Rows | rec.Entities]) -> dict[Archetype, list[slice]]:
        """Return the rows that may get other entities."""
        replaced: dict[Archetype, list[slice]] = {}
        gain, listed = 0, 1  # a new row of the entity 0 needs no record
        for record in records:
            archetype = self._archetype(record.archetype)
            if isinstance(record, rec.Rows):
                rows = slice(min(archetype.length, record.length), None)
                gain += max(record.length - archetype.length, 0)
            else:
                rows = slice(record.first, record.first + len(unpacked(record.entities)))
                listed += rows.stop - rows.start
            require(rows.start >= 0, "a row has a negative number")
            replaced.setdefault(archetype, []).append(rows)
        require(gain <= listed, "new rows have no entities")
        return replaced

    def _change_rows(self, record: rec.Rows | rec.Entities) -> None:
        archetype = self._archetype(record.archetype)
        if isinstance(record, rec.Rows):
            archetype.resize(record.length)
        else:
            stop = record.first + len(entities := unpacked(record.entities))
            require(stop <= archetype.length, "an entity lies outside its archetype")
            archetype.entities[record.first : stop] = entities

    def _follow(self, left: list[_Left], arrived: dict[Archetype, Array], difference: Difference) -> None:
        """Find where each entity in a changed row has come from."""
        for archetype, rows in arrived.items():
            archetype.entities[rows[archetype.entities[rows] == 0]] = ENTITY_ZERO
        old = np.concatenate([one.entities for one in left])
        new = np.concatenate([archetype.entities[rows] for archetype, rows in arrived.items()])
        require(are_distinct(new) and are_distinct(old), "an entity is in two rows")
        entities = np.union1d(old, new)
        routes = Routes(entities, *np.full((4, len(entities)), NOWHERE))
        for one in left:
            at = entities.searchsorted(one.entities)
            routes.sources[at], routes.source_rows[at] = one.archetype.position, one.rows
        origins = {one.archetype.position: one for one in left}
        for archetype, rows in arrived.items():
            at = entities.searchsorted(archetype.entities[rows])
            routes.targets[at], routes.rows[at] = archetype.position, rows
            for source, picks in groups(routes.sources[at]):
                origin = origins.get(source)
                places = origin.rows.searchsorted(routes.source_rows[at[picks]]) if origin else _NO_ROWS
                for number, column in archetype.columns.items():
                    if origin and number in origin.cells:
                        was = origin.cells[number].copy_of(places)
                        _compare(column, rows[picks], was, difference, self._sources)
                    else:
                        column.cells.counts[rows[picks]] = 0
                        _note(difference.marked, column, rows[picks])
        is_moved = routes.sources != routes.targets
        if (is_moved | (routes.source_rows != routes.rows)).any():
            difference.reordered = list(arrived)
        difference.moves = routes.part(is_moved) if is_moved.any() else None


def unpacked(entities: bytes) -> Array:
    require(not len(entities) % ev.ENTITY.itemsize, "a list of entities has the wrong size")
    return np.frombuffer(entities, ev.ENTITY)


def _rows_in(ranges: list[slice], length: int) -> Array:
    parts = [np.arange(*one.indices(length)) for one in ranges]
    return parts[0] if len(parts) == 1 else np.unique(np.concatenate(parts))


def _leaving(archetype: Archetype, ranges: list[slice]) -> _Left:
    rows = _rows_in(ranges, archetype.length)
    columns = archetype.columns if len(rows) else {}
    return _Left(
        archetype,
        rows,
        archetype.entities[rows],
        {at: one.cells.copy_of(rows) for at, one in columns.items()},
    )


def _compare(column: Column, rows: Array, old: Cells, difference: Difference, sources: Sources) -> None:
    """`old` is what the entities in these rows have had."""
    if not (len(rows) and column.kind.has_data):
        return
    cells, picks = column.cells, as_slice(rows)
    is_marked = cells.marks[picks] != old.marks
    if column.kind.path == OBSERVER:  # its other marks are Bevy's bookkeeping
        is_marked &= [one in sources.triggers for one in column.places(rows).tolist()]
    if column.kind.counter:
        cells.counts[picks] = old.counts + is_marked
    if (count := np.count_nonzero(is_marked)) == len(rows):
        _note(difference.marked, column, rows)
        return
    if count:
        _note(difference.marked, column, rows[is_marked])
    rows, was = rows[~is_marked], old.values[~is_marked]
    if (now := cells.values[rows]).tobytes() != was.tobytes():
        _note(difference.unmarked, column, rows[(now != was).any(axis=1)])


def as_slice(rows: Array) -> Array | slice:
    """Rising rows that are adjacent are far quicker to pick that way."""
    first, stop = rows.item(0), rows.item(-1) + 1
    return slice(first, stop) if stop - first == len(rows) else rows


def _note(found: dict[Column, Array], column: Column, rows: Array) -> None:
    found[column] = np.union1d(found[column], rows) if column in found else rows
