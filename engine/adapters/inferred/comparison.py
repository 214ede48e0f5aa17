"""Compare the replay with the program's real storage, and add the steps that make them equal."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ... import events as ev
from ...events.fields import Array, Field
from ...events.ids import Id
from ...recording.checks import require
from ...storage.bulk import are_distinct
from ...storage.table import Table
from .moves import Moves, among, move_many, move_one, without
from .replayed import Cause, Replayed, differs
from .seen import Seen, Shape

FEW = 16  # up to this many entities, each gets steps of its own
_MOST_COMPARED_AS_BYTES = 256  # rows; for so few, that is several times as quick as numpy
_FIRST_ROW = np.zeros(1, np.intp)
Why: TypeAlias = Literal["unseen", "paused"]  # a change is unexplained


class Change(NamedTuple):
    """The rows of one column whose real values the replay lacks."""

    store: int
    id: Id
    field: Field
    rows: Array  # rising
    new: Array

    def part(self, picks: Array | slice) -> "Change":
        return self._replace(rows=self.rows[picks], new=self.new[picks])


class Comparison:
    """`everything` shows the order in which its parts are called."""

    def __init__(self, world: Replayed, seen: Seen) -> None:
        self._world, self._seen = world, seen
        world.shapes[ev.ROOT] = seen.root
        self._sparse: dict[int, dict[Shape, None]] = {}  # the shapes of each DontFragment kind

    def everything(self, why: Why = "unseen") -> None:
        """Compare where no system can have made a difference."""
        if self.has_work:
            if why == "unseen":
                self.new_entities(None)
            self.rows(why)
            self.explain_nothing(self.changes(after_effects=True), why)
        self.finish()

    @property
    def has_work(self) -> bool:
        return bool(self._seen.changed or self._world.touched)

    def finish(self) -> None:
        world = self._world
        world.delete_orphaned_tables()
        world.touched, world.unset, world.observers, self._seen.changed = {}, {}, {}, {}

    def _tables(self) -> list[Shape]:
        world, shapes = self._world, self._seen.changed
        if world.touched:
            shapes = shapes | {world.shapes[one]: None for one in world.touched if one in world.shapes}
        return [one for one in shapes if not one.is_sparse]

    def _written_ids(self, shape: Shape) -> set[Id] | None:
        """Return the only ids whose values may differ, or None if anything may, even the rows."""
        return None if shape.table in self._world.touched else self._seen.changed.get(shape)

    def _with_other_rows(self) -> list[Shape]:
        return [shape for shape in self._tables() if self._written_ids(shape) is None]

    def _sparse_kinds(self) -> dict[int, dict[Shape, None]]:
        kinds = {-store for store in self._world.touched if store < 0}
        for shape in self._seen.changed:
            if shape.is_sparse:
                kind = shape.type[0][0]
                require(kind in self._world.storage.sparse, "a sparse set has no DontFragment id")
                self._sparse.setdefault(kind, {})[shape] = None
                kinds.add(kind)
        return {kind: self._sparse.setdefault(kind, {}) for kind in sorted(kinds)}

    def _held(self, shape: Shape) -> Array:
        if shape.table is None:
            return np.zeros(0, ev.ENTITY)
        table = self._world.storage.tables[shape.table]
        return table.entities[: table.count]

    # Rows

    def sorts(self) -> None:
        """Add the steps for tables that hold the right entities in another order."""
        for shape in self._with_other_rows() if self.has_work else ():
            real, held = self._seen.entities(shape), self._held(shape)
            is_reordered = len(real) == len(held) and real.tobytes() != held.tobytes()
            if shape.table and is_reordered and np.array_equal(np.sort(real), np.sort(held)):
                self._world.do(ev.RowsReordered(shape.table, real))

    def new_entities(self, creator: Cause) -> None:
        """No move tells of an entity without ids, so those that have appeared are put down to this."""
        world, root = self._world, self._seen.root
        if root in self._seen.changed:
            real = self._seen.entities(root)
            require(real.all(), "an entity is 0")
            if len(real) <= FEW:
                for entity in [one for one in real.tolist() if not world.is_alive(one)]:
                    move_one(world, entity, root, creator)
            elif len(new := real[~world.storage.index.are_alive(real)]):
                self._place(Moves.of({root: new}), creator)

    def rows(self, why: Why = "unseen") -> bool:
        """Say whether any row has moved without explanation."""
        world = self._world
        arrivals: dict[Shape | None, Array] = {}
        leavers: list[int] = []
        uneven = []
        for shape in self._with_other_rows():
            real, held = self._seen.entities(shape), self._held(shape)
            if real.tobytes() != held.tobytes():
                require(real.all() and are_distinct(real), "an entity is 0, or in two rows")
                arrivals[shape] = without(real, held)
                leavers += without(held, real).tolist()
                uneven.append((shape, real))
            if shape is self._seen.root and world.stand_ins:
                world.stand_ins.difference_update(real.tolist())
        for shape in self._seen.hidden() if set(leavers) - world.stand_ins else ():
            real = self._seen.entities(shape)
            if folded := (set(real.tolist()) - world.stand_ins).intersection(leavers):
                arrivals[shape] = np.array(sorted(folded), ev.ENTITY)
        cause = self._move_unexplained(Moves.of(arrivals), leavers, why) if uneven else None
        for shape, real in uneven:
            if shape.table and not np.array_equal(real, self._held(shape)):
                cause = world.do(ev.RowsReordered(shape.table, real), cause)
        for kind, shapes in self._sparse_kinds().items():
            self._holders(kind, shapes, why)
        return bool(cause)

    def _move_unexplained(self, arrivals: Moves, leavers: list[int], why: Why) -> Cause:
        world, arrived = self._world, set(arrivals.entities.tolist())
        require(len(arrived) == len(arrivals.entities), "an entity is in two tables")
        gone = np.array(
            [one for one in leavers if one not in arrived and one not in world.stand_ins], ev.ENTITY
        )
        cause = self._unexplained(np.concatenate([gone, arrivals.entities]), why)
        self._place(Moves.of({None: gone}), cause)
        self._place(arrivals, cause)
        for id_ in world.unset:  # nothing is known of how these got their values
            world.mark_as_set(arrived, id_)
        return cause

    def _place(self, moves: Moves, cause: Cause) -> None:
        if len(moves.entities) > FEW:
            move_many(self._world, moves, cause)
            return
        for entity, choice in zip(moves.entities.tolist(), moves.choices.tolist(), strict=True):
            move_one(self._world, entity, moves.shapes[choice], cause)

    def _holders(self, kind: int, shapes: dict[Shape, None], why: Why) -> None:
        world, real = self._world, dict[tuple[int, Id], None]()
        for shape in list(shapes):
            id_, entities = shape.type[0], self._seen.entities(shape).tolist()
            require(all(entities) and id_[1] >= 0, "a sparse set holds the entity 0, or a wildcard")
            real.update(dict.fromkeys((entity, id_) for entity in entities))
            if not entities:
                del shapes[shape]
        sparse = world.storage.sparse[kind]
        held = {
            (one, (kind, target)): None for one in sparse.rows for target in sparse.targets.get(one, (0,))
        }
        lost, gained = [one for one in held if one not in real], [one for one in real if one not in held]
        cause = self._unexplained([*dict.fromkeys(entity for entity, _ in lost + gained)], why)
        for entity, id_ in lost:
            world.lose(entity, id_, cause)
        for entity, id_ in gained:
            world.gain(entity, id_, cause)

    def _unexplained(self, entities: list[int] | Array, why: Why, observers: Iterable[int] = ()) -> Cause:
        if not len(entities):
            return None
        return self._world.steps.add(ev.Unexplained(np.array(entities, ev.ENTITY), why, tuple(observers)))

    # Values

    def changes(self, after_effects: bool = False) -> list[Change]:
        """Give new components the values that they have started with, and return the other differences."""
        world, changes, touched = self._world, [], self._world.touched
        firsts: dict[tuple[int, Id], dict[str, Change]] = {}
        for change in list(self._differences()):
            if unset := world.unset.get(change.id):
                store = world.storage.store(change.store)
                assert store
                is_first = among(store.entities[change.rows], unset)
                if np.count_nonzero(is_first):
                    firsts.setdefault((change.store, change.id), {})[change.field.name] = change.part(
                        is_first
                    )
                    change = change.part(~is_first)
            if change.store > 0 and change.field.name in self._seen.unsteady.get(change.id, ()):
                change = self._written_part(change, after_effects and change.store in touched)
            if len(change.rows):
                changes.append(change)
        for (store_number, id_), fields in firsts.items():
            self._start_with(store_number, id_, fields)
        return changes

    def _written_part(self, change: Change, has_moved: bool) -> Change:
        """Leave out the bytes that a move has changed. The replay goes on holding those from before it."""
        world, field, rows = self._world, change.field, change.rows
        old = world.storage.tables[change.store].columns[field][rows]
        earlier = (
            None if has_moved else self._seen.before_writes(world.shapes[change.store], change.id, field.name)
        )
        held, was, now = (
            np.ascontiguousarray(one).view(np.uint8).reshape(len(rows), field.dtype.itemsize)
            for one in (old, change.new if earlier is None else earlier[rows], change.new)
        )
        is_unknown = ~held.any(axis=1, keepdims=True)  # as in a row that has appeared without explanation
        new = np.where(is_unknown | (was != now), now, held).view(field.dtype).reshape(len(rows))
        return change._replace(new=new).part(new != old)

    def _start_with(self, number: int, id_: Id, fields: dict[str, Change]) -> None:
        world = self._world
        store, moves = world.storage.store(number), world.unset[id_]
        assert store
        rows = np.unique(np.concatenate([change.rows for change in fields.values()])).tolist()
        if len(rows) > FEW:
            for change in fields.values():
                world.write_rows(*change, world.steps.cause_of(moves[store.entity_cells[rows[0]]]))
            return
        news = {
            name: dict(zip(one.rows.tolist(), one.new.tolist(), strict=True)) for name, one in fields.items()
        }
        for row, entity in zip(rows, store.entities[rows].tolist(), strict=True):
            values = world.storage.read(entity, id_) | {
                name: new[row] for name, new in news.items() if row in new
            }
            world.set_value(entity, id_, values, "initial", world.steps.cause_of(moves[entity]))

    def _differences(self) -> Iterator[Change]:
        world = self._world
        for shape in self._tables():
            if shape.table and (table := world.storage.tables[shape.table]).count:
                yield from self._differences_in(shape, table)
        for kind, shapes in self._sparse_kinds().items():
            sparse = world.storage.sparse[kind]
            for shape in shapes if sparse.kind.fields else ():
                rows = np.array([sparse.rows[one] for one in self._seen.entities(shape).tolist()], np.intp)
                order = rows.argsort()
                for id_, real in self._seen.values(shape) if len(rows) else ():
                    for name, field in sparse.kind.fields.items():
                        picks = order[differs(sparse.columns[field][rows[order]], real[name][order])]
                        if len(picks):
                            yield Change(sparse.id, id_, field, rows[picks], real[name][picks])

    def _differences_in(self, shape: Shape, table: Table) -> Iterator[Change]:
        count, columns, fields_of = table.count, table.columns, self._world.registry.fields_of
        if (ids := self._written_ids(shape)) is None:
            require(count == len(self._seen.entities(shape)), "an entity is in two tables")
        for id_, real in self._seen.values(shape) if ids is None else self._seen.values_of(shape, ids):
            for name, field in fields_of(id_).items():
                old, new = columns[field][:count], real[name]
                if count <= _MOST_COMPARED_AS_BYTES and old.tobytes() == new.tobytes():
                    continue
                if count == 1 and (value := old.item()) == value:  # it is no NaN, so its bytes decide
                    yield Change(table.id, id_, field, _FIRST_ROW, new.copy())
                elif len(rows := differs(old, new).nonzero()[0]):
                    yield Change(table.id, id_, field, rows, new.copy() if len(rows) == count else new[rows])

    def explain_nothing(self, changes: list[Change], why: Why = "unseen") -> None:
        if changes:
            stores = [self._world.storage.store(change.store) for change in changes]
            entities = [store.entities[one.rows] for store, one in zip(stores, changes, strict=True) if store]
            cause = self._unexplained(np.unique(np.concatenate(entities)), why, self._world.observers)
            for change in changes:
                self._world.write_rows(*change, cause)
