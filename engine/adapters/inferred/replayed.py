"""The world as the recording's steps leave it. Each change here is applied, and added as a step."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from ... import events as ev
from ...events.fields import Array, Field, Value, Values
from ...events.ids import Id, KindSpec
from ...query.terms_on_ids import matches
from ...recording.catalog import Catalog
from ...recording.checks import check
from ...recording.replay import apply
from ...recording.snapshot import restore
from ...recording.state import State
from ...storage.row_order import groups
from ...storage.row_store import Store
from .matches import Matches
from .seen import Shape
from .steps import Steps

E = TypeVar("E", bound=ev.Event)
Cause = ev.Event | None
_BITS = {size: np.dtype(f"u{size}") for size in (2, 4, 8)}
_CHANGE_ROWS = ev.with_effect("changes ids", "places rows")


class Replayed:
    def __init__(self) -> None:
        self.catalog, self.steps = Catalog(), Steps()
        self.registry = self.catalog.registry
        self._state = State(restore(ev.Snapshot(), self.registry), 0, 1)
        self.storage = self._state.storage
        self.matches = Matches(self.storage)
        self.names: dict[int, str] = {}  # all that the reader has given, of which the recording gets some
        self.shapes: dict[int, Shape] = {}  # by the number of their table
        self.stand_ins: set[int] = set()  # hidden entities that others refer to. They are given no ids.
        self.inactive: list[ev.SystemDeclared] = []  # in this frame, for want of a table

        # Since the last comparison with the real storage:
        self.touched: dict[int, None] = {}  # tables and sparse sets
        self.unset: dict[Id, dict[int, ev.Event]] = {}  # new components without a value, and their moves
        self.observers: dict[int, None] = {}  # that have run

        self._tables_of_target: dict[int, list[Shape]] = {}
        self._dead_targets: list[int] = []
        self._parents: dict[int, int] = {}
        self._toggles: set[Id] = set()  # whose values decide what a system matches
        self._mentioned: set[int] = set()
        self._new_names: dict[int, str] = {}
        self._last_written: dict[tuple[int, Field, int], ev.ColumnWritten] = {}

    def do(self, event: E, cause: Cause = None) -> E:
        check(self._state, event)
        if type(event) in _CHANGE_ROWS:
            self.matches.forget(event.subjects)
            apply(self._state, event)
            self.matches.forget(event.subjects)
        else:
            apply(self._state, event)
        return self.steps.add(event, cause)

    def is_alive(self, entity: int) -> bool:
        return self.storage.index.is_alive(entity)

    # Declarations and names

    def declare_kind(self, spec: KindSpec) -> None:
        """Kinds are numbered from 0, in the order of these calls."""
        event = ev.KindDeclared(spec)
        self.catalog.learn(event)
        apply(self._state, event)
        self.steps.add(event, slot=self.steps.declarations)
        self.mention([spec.singleton] if spec.singleton else [])

    def declare_system(self, system: ev.SystemDeclared) -> None:
        self.catalog.learn(system)
        self.steps.add(system, slot=self.steps.declarations)
        self.mention(self._targets(id_ for term in system.terms for id_ in term.ids))
        self._toggles.update(term.toggle for term in system.terms if term.toggle)
        self.mention([term.source for term in system.terms if term.source])

    def name(self, entity: int, name: str) -> None:
        self.names[entity] = name
        if name and (entity in self._mentioned or self.is_alive(entity)):
            self._new_names[entity] = name

    def mention(self, entities: Iterable[int]) -> None:
        """The recording needs the names of these, even if they are hidden."""
        for entity in entities:
            if entity not in self._mentioned:
                self._mentioned.add(entity)
                if name := self.names.get(entity):
                    self._new_names[entity] = name

    def note_names(self, entities: Iterable[int]) -> None:
        """A step that creates many entities does not name them."""
        self._new_names.update({one: name for one in entities if (name := self.names.get(one))})

    def give_names(self) -> None:
        known = self.catalog.names
        names = {entity: name for entity, name in self._new_names.items() if known.get(entity) != name}
        self._new_names = {}
        if names:
            self.catalog.learn(self.steps.add(ev.NamesGiven(names)))

    def _targets(self, ids: Iterable[Id]) -> list[int]:
        return [id_[1] for id_ in ids if self.registry.targets_entity(id_)]

    # Tables

    def table_for(self, shape: Shape, cause: Cause) -> int:
        if shape.table is None:
            type_, takers = shape.type, self.takers(shape)
            woke = tuple(one.name for one in takers if one in self.inactive)
            event = ev.TableCreated(len(self.catalog.types), type_, tuple(one.name for one in takers), woke)
            self.catalog.learn(self.do(event, cause))
            shape.table, self.shapes[event.table] = event.table, shape
            self.mention(targets := self._targets(type_))
            for target in targets:
                self._tables_of_target.setdefault(target, []).append(shape)
        return shape.table

    def takers(self, shape: Shape) -> list[ev.SystemDeclared]:
        """Return the systems whose query matches it."""
        ids = frozenset(shape.type)
        return [one for one in self.catalog.systems if one.role == "system" and self._takes(one, ids)]

    def _takes(self, system: ev.SystemDeclared, ids: frozenset[Id]) -> bool:
        terms = system.terms
        return matches(self.storage, terms, ids) and any(term.on_entity for term in terms)

    def note_deaths(self, entities: Iterable[int]) -> None:
        self._dead_targets += filter(self._tables_of_target.__contains__, entities)

    def delete_orphaned_tables(self) -> None:
        for target in self._dead_targets:
            for shape in self._tables_of_target.pop(target, ()):
                if shape.table is not None and not self.storage.tables[shape.table].count:
                    self.do(ev.TableDeleted(shape.table, target))
                    del self.shapes[shape.table]
                    shape.table = None
        self._dead_targets = []

    # Rows

    def stand_in_for(self, entities: Iterable[int], cause: Cause = None) -> None:
        for entity in entities:
            if not self.is_alive(entity):
                self.create(entity, cause)
                self.stand_ins.add(entity)

    def create(self, entity: int, cause: Cause) -> None:
        self.catalog.learn(self.do(ev.EntityCreated(entity, self.names.get(entity) or None), cause))
        self.touched[ev.ROOT] = None

    def tables_of(self, entities: Array) -> Array:
        """One that is not alive gets DELETED."""
        tables, is_alive = (
            np.full(len(entities), ev.DELETED, np.int32),
            self.storage.index.are_alive(entities),
        )
        tables[is_alive] = self.storage.index.tables_of(entities[is_alive])
        return tables

    @property
    def has_hole(self) -> bool:
        return bool(self._state.hole)

    @property
    def keeps_entities_outside_tables(self) -> bool:
        return bool(self._parents) or any(sparse.count for sparse in self.storage.sparse.values())

    def let_go(self, entity: int, table: int, cause: Cause) -> None:
        """Take the entity out of the sparse sets and the list of children that it leaves with this move."""
        for kind, sparse in self.storage.sparse.items() if table == ev.DELETED else ():
            if entity in sparse.rows:
                for target in sparse.targets.get(entity, (0,)):
                    self.lose(entity, (kind, target), cause)
        if entity in self._parents and (table == ev.DELETED or not self.storage.tables[table].has_parent):
            self.do(ev.ChildUnlinked(entity, self._parents.pop(entity)), cause)

    # DontFragment ids

    def gain(self, entity: int, id_: Id, cause: Cause) -> None:
        self.stand_in_for([entity], cause)
        sparse = self.storage.sparse[id_[0]]
        if not sparse.has(entity, id_):
            replaced = sparse.targets.get(entity, (0,))[0] if sparse.kind.spec.exclusive else 0
            step = self.do(
                ev.SparseInserted(entity, id_, replaced, sparse.rows.get(entity, sparse.count)), cause
            )
            self.unset.setdefault(id_, {})[entity] = step
            self.touched[sparse.id] = None
            self.mention(self._targets([id_]))

    def lose(self, entity: int, id_: Id, cause: Cause) -> None:
        sparse = self.storage.sparse[id_[0]]
        if sparse.has(entity, id_):
            row, last = sparse.rows[entity], sparse.count - 1
            is_leaving = len(sparse.targets.get(entity, ())) < 2
            swapped = sparse.entity_cells[last] if is_leaving and row != last else 0
            self.do(ev.SparseRemoved(entity, id_, row, swapped), cause)
            self.touched[sparse.id] = None

    # Values

    def owns(self, entity: int, id_: Id) -> bool:
        if not self.is_alive(entity):
            return False
        sparse = self.storage.sparse.get(id_[0])
        return sparse.has(entity, id_) if sparse else id_ in self.storage.table_of(entity).ids

    def are_owners(self, entities: Array, id_: Id) -> Array:
        if id_[0] in self.storage.sparse:
            return np.array([self.owns(one, id_) for one in entities.tolist()], bool)
        found = np.zeros(len(entities), bool)
        for table, picks in groups(self.tables_of(entities)):
            found[picks] = table != ev.DELETED and id_ in self.storage.tables[table].ids
        return found

    def set_value(
        self, entity: int, id_: Id, values: Values, when: ev.When, cause: Cause, base: int = 0
    ) -> ev.Event:
        (store, row), old = self.storage.place_of(entity, id_), self.storage.read(entity, id_)
        step = ev.ValueSet(store.id, row, entity, id_, old, values, when, base)
        apply(self._state, step)
        self._add_write(step, (entity,), cause)
        return step

    def write_cell(
        self, entity: int, field: Field, id_: Id, new: Value, cause: Cause, stray: bool = False
    ) -> None:
        store, row = self.storage.place_of(entity, id_)
        self._write_row(self._state.store(store.id), row, field, id_, new, cause, stray)

    def _write_row(
        self, store: Store, row: int, field: Field, id_: Id, new: Value, cause: Cause, stray: bool
    ) -> None:
        entity, cells = store.entity_cells[row], store.cells[field]
        old, cells[row] = cells[row], new
        event = ev.CellWritten(store.id, row, entity, id_, field.name, old, new, None, stray)
        event.stage = cause.stage if cause else 0
        self._add_write(event, (entity,), cause)

    def write_rows(
        self,
        store: int,
        id_: Id,
        field: Field,
        rows: Array,
        new: Array,
        cause: Cause,
        base: int = 0,
        stray: bool = False,
    ) -> None:
        """The rows rise."""
        found = self._state.store(store)
        if len(rows) == 1:
            self._write_row(found, rows.item(0), field, id_, new.item(0), cause, stray)
            return
        first, stop, column = rows.item(0), rows.item(-1) + 1, found.columns[field]
        if stop - first == len(rows):
            event = ev.ColumnWritten(store, id_, field.name, column[first:stop].copy(), new, first)
            column[first:stop] = new
        else:
            event = ev.ColumnWritten(store, id_, field.name, column[rows], new, first, rows.astype(np.int32))
            column[rows] = new
        event.stage, event.base, event.stray = cause.stage if cause else 0, base, stray
        # What one frame writes is what the next finds, so sharing those arrays halves the memory.
        before = self._last_written.get(key := (store, field, event.start))
        if before and before.new.tobytes() == event.old.tobytes():
            event.old = before.new
        if len(self._last_written) > 4096:
            self._last_written.clear()
        self._last_written[key] = event
        is_followed = id_[0] == self.registry.parent or id_ in self._toggles
        self._add_write(event, found.entities[rows].tolist() if is_followed else (), cause)

    def _add_write(self, event: ev.Write, entities: Sequence[int], cause: Cause) -> None:
        """A write that is made from the replay's own rows and fields needs no check. The caller makes it."""
        self.steps.add(event, cause)
        self.touched[event.store] = None
        if event.id[0] == self.registry.parent:
            self.matches.forget(entities)
            self._link(entities, cause)
        elif event.id in self._toggles:
            self.matches.forget(entities)

    def mark_as_set(self, entities: Iterable[int], id_: Id) -> None:
        if unset := self.unset.get(id_):
            for entity in entities:
                unset.pop(entity, None)

    def _link(self, children: Sequence[int], cause: Cause) -> None:
        parents = {child: max(self.storage.parent_of(child), 0) for child in children}
        self.stand_in_for([parent for parent in dict.fromkeys(parents.values()) if parent], cause)
        first_links = {
            child: parent for child, parent in parents.items() if parent and child not in self._parents
        }
        if len(first_links) > 1:
            arrays = np.fromiter(first_links, ev.ENTITY), np.fromiter(first_links.values(), ev.ENTITY)
            self.do(ev.ChildrenLinked(*arrays), cause)
            self._parents.update(first_links)
        for child, parent in parents.items():
            if parent == (previous := self._parents.get(child, 0)):
                continue
            if parent:
                self.do(ev.ChildLinked(child, parent, previous), cause)
                self._parents[child] = parent
            else:
                self.do(ev.ChildUnlinked(child, self._parents.pop(child)), cause)


def differs(old: Array, new: Array) -> Array:
    """Say for each row whether the value is another. 0 and -0 differ, and two NaNs do not."""
    if old.dtype.kind != "f":
        return np.asarray(old != new)
    bits = _BITS[old.itemsize]
    found: Array = old.view(bits) != new.view(bits)
    if 1 in (were_nan := np.isnan(old)).tobytes():  # for a few rows, far quicker than any()
        found &= ~(were_nan & np.isnan(new))
    return found
