"""The one place that chooses between the plain path and the vectorised one. Both give the same result."""

from collections.abc import Collection
from itertools import groupby
from operator import attrgetter
from typing import cast

import numpy as np

from ...errors import EcsError
from ...events import ENTITY, BulkCommand, Command, Op
from ...events.fields import Array
from ...events.ids import EVERY, HIERARCHY, NO_ID, ChildOf, Id, IdPattern, Parent
from ...storage.bulk import Place, destroy
from ...storage.inheritance import passed_on
from ...storage.row_order import groups
from ...storage.table import Table
from ..core import Core
from ..queue import Queue
from .plain.merge import Merge
from .vectorised.long_queue import LongQueue
from .vectorised.operations import BulkOperations
from .vectorised.selections import SelectionMerge

# Below these sizes the plain path is about as fast, and it gives each entity steps of its own.
LOOP_LIMIT = 16  # entities in a Selection
LONG_QUEUE = 2_000  # single commands
SHORTEST_STRETCH = 100  # of those

_NOTHING_WRITTEN = np.zeros(0, bool)


# Selections


def submit_many(
    core: Core,
    op: Op,
    entities: Array,
    id_: IdPattern,
    values: dict[str, Array],
    distinct: bool,
    place: Place | None,
) -> None:
    """Do the same as `core.submit` on each entity in order."""
    if not len(entities):
        return
    is_large = distinct and len(entities) > LOOP_LIMIT
    all_alive = is_large and ((place and place.holds(entities)) or core.index.are_alive(entities).all())
    if not (all_alive and _can_vectorise(core, op, entities, id_)):
        _submit_each(core, op, entities, id_, values)
        return
    if recorder := core.recorder:
        recorder.locate()
    values = {name: value.copy() for name, value in values.items()}  # a view's column may change
    operations, queue = BulkOperations(core.operations), core.stage.queue
    if core.stage.deferring:
        written = _NOTHING_WRITTEN
        if op == "set" and not queue.writes_in_place:
            written = np.zeros(len(entities), bool)
        elif op == "set":
            losing = map(queue.losing, (id_, (id_[0], EVERY), NO_ID))
            written = operations.write_in_place(entities, id_, values, *losing)
        elif op == "remove" and core.graph.bases:
            operations.reset_overrides(entities, id_)
        queue.push_bulk(op, entities, id_, values, written, place)
    elif op == "delete" and core.observers and _affect_others(core, entities):
        _submit_each(core, op, entities, id_, values)  # each delete is an operation, with a merge after it
    elif op == "delete":
        _delete_many(core, entities)
    else:
        operations.apply(op, entities, id_, values)


def _submit_each(core: Core, op: Op, entities: Array, id_: IdPattern, values: dict[str, Array]) -> None:
    columns = {
        name: one.tolist() if one.ndim else [one.item()] * len(entities) for name, one in values.items()
    }
    core.require_alive(entities)
    for row, entity in enumerate(entities.tolist()):
        if op == "delete" and not core.stage.in_system and not core.index.is_alive(entity):
            continue  # an earlier row's cascade took it
        own = {name: column[row] for name, column in columns.items()} if op == "set" else None
        core.submit(op, entity, id_, own)


def _can_vectorise(core: Core, op: Op, entities: Array, id_: IdPattern) -> bool:
    if op == "delete":
        return True
    if _any_among(entities, core.graph.bases):
        return False
    if op == "clear":
        tables = _tables_of(core, entities)
        return not (
            core.storage.sparse or any(table.in_hierarchy or _is_watched(core, table) for table in tables)
        )
    kind = core.registry.kinds[id_[0]]
    if _is_watched(core, kind.index):
        return False
    if kind.index == core.registry.is_a:
        return op == "add" and _is_flat_base(core, id_[1]) and not _any_among(entities, [id_[1]])
    is_special = kind.sparse or core.registry.is_hierarchy(kind.index)
    return (id_[1] <= 0 or core.index.is_alive(id_[1])) and not is_special


def _any_among(entities: Array, few: Collection[int]) -> bool:
    return bool(few) and bool(np.isin(entities, np.array(list(few), ENTITY)).any())


def _is_flat_base(core: Core, base: int) -> bool:
    """Say whether an instance of it takes no more than one move and some values."""
    if not core.index.is_alive(base) or core.operations.hierarchy.children(base):
        return False
    kinds = {kind for kind, _ in passed_on(core.storage, [(core.registry.is_a, base)])}
    return kinds.isdisjoint(core.storage.sparse) and not _is_watched(core, *kinds)


def _is_watched(core: Core, *subjects: Table | int) -> bool:
    """Observers and hooks run for one entity at a time, so what they watch takes the plain path."""
    observers = core.observers
    return observers is not None and any(
        observers.watch_table(one) if isinstance(one, Table) else observers.watch([one]) for one in subjects
    )


def _tables_of(core: Core, entities: Array) -> list[Table]:
    return [core.storage.tables[table] for table, _ in groups(core.index.tables_of(entities))]


def _any_target(core: Core, entities: Array) -> bool:
    targets = core.operations.targets
    return bool(targets) and any(entity in targets for entity in entities.tolist())


def _affect_others(core: Core, entities: Array) -> bool:
    """Say whether deleting these takes more than removing their rows."""
    filled = [sparse for sparse in core.storage.sparse.values() if sparse.count]
    return (
        any(table.has_parent or _is_watched(core, table) for table in _tables_of(core, entities))
        or _any_target(core, entities)
        or any(not sparse.rows.keys().isdisjoint(entities.tolist()) for sparse in filled)
    )


def _delete_many(core: Core, entities: Array) -> None:
    if _affect_others(core, entities):
        for entity in entities.tolist():
            if core.index.is_alive(entity):
                core.operations.delete(entity)
    else:
        destroy(core.storage, entities)


def submit_parents(core: Core, children: Array, parents: Array, as_parent: bool, distinct: bool) -> None:
    """Give each child its parent, through Parent or else through ChildOf."""
    core.require_alive(children)
    core.require_alive(parents)
    if (
        distinct
        and len(children) > LOOP_LIMIT
        and not core.stage.in_system
        and not _is_watched(core, *(kind.index for kind in HIERARCHY))
        and not any(table.in_hierarchy for table in _tables_of(core, children))
        and not _any_target(core, children)
        and not np.isin(parents, children).any()
    ):
        if recorder := core.recorder:
            recorder.locate()
        BulkOperations(core.operations).adopt(children, parents, as_parent or core.childof_as_parent)
        return
    for child, parent in zip(children.tolist(), parents.tolist(), strict=True):
        if as_parent:
            core.submit("set", child, Parent.id, {"value": parent})
        else:
            core.submit("add", child, (ChildOf.index, parent))


def spawn(core: Core, count: int, ids: list[Id]) -> tuple[Array | range, list[Id]]:
    """Create entities straight in the table of the leading ids. Return them, and the ids left to add."""
    table, taken = core.graph.root, 0
    while count and taken < len(ids) and _can_spawn_with(core, ids[taken]):
        table, taken = core.graph.after(table, "add", ids[taken]), taken + 1
    return BulkOperations(core.operations).spawn(core.index, table, count), ids[taken:]


def _can_spawn_with(core: Core, id_: Id) -> bool:
    if core.stage.deferring or id_[0] in core.storage.sparse or _is_watched(core, id_[0]):
        return False
    if id_[0] == ChildOf.index and core.childof_as_parent:
        return False
    if id_[0] == core.registry.is_a:
        return _is_flat_base(core, id_[1])
    return id_[1] == 0 or core.index.is_alive(id_[1])


# The merge


def merge(core: Core, queue: Queue) -> list[EcsError]:
    """Empty the queue into the storage. Return the errors of commands that had to be refused."""
    if not queue.entries:
        return []
    try:
        selections = SelectionMerge(queue) if queue.bulks else None
        if selections and not (selections.is_exact() and _may_merge_selections(core, selections)):
            queue.unpack_bulks()
        singles, position = _Singles(core, queue), 0
        for kind, run in groupby(queue.entries, type) if queue.bulks else [(Command, queue.entries)]:
            if kind is Command:
                count = len(list(run))
                singles.take(range(position, position := position + count))
                continue
            for command in run:
                assert selections and isinstance(command, BulkCommand)
                if core.observers:
                    core.observers.author = command.system
                living = selections.take(command)
                if command.op == "delete":
                    _delete_many(core, living)
        return singles.errors
    finally:
        queue.reset()


def _may_merge_selections(core: Core, selections: SelectionMerge) -> bool:
    queue = selections.queue
    if queue.worker or queue.round:  # an earlier queue has been merged since these commands were made
        for command in queue.bulks:
            living = command.entities[core.index.are_alive(command.entities)]
            if not _can_vectorise(core, command.op, living, command.id):
                return False
    if _may_change_a_base(core, queue):
        return False
    # A Selection writes its values at its own place and not with its batch. An observer could see that,
    # and so could a single command that copies a prefab's children.
    has_singles = len(queue.bulks) < len(queue.entries)
    runs_observers = core.observers and (has_singles or any(one.op == "delete" for one in queue.bulks))
    may_see = runs_observers or (has_singles and core.graph.has_prefabs)
    return not (may_see and any(len(batch) > 1 for batch in selections.batches))


def _may_change_a_base(core: Core, queue: Queue) -> bool:
    """A Selection's command was judged by the bases as they were when it was queued."""
    named = {entry.id[1] for entry in queue.entries if entry.id[0] == core.registry.is_a and entry.id[1] > 0}
    if not (bases := named | core.graph.bases):
        return False
    return any(
        _any_among(entry.entities, bases)
        if isinstance(entry, BulkCommand)
        else entry.entity in bases
        or (entry.id[0] != core.registry.is_a and core.registry.target_of(entry.id, entry.values) in bases)
        for entry in queue.entries
    )


class _Singles:
    """Merges the queue's single commands: the stretches of a long queue together, and the rest one by one."""

    def __init__(self, core: Core, queue: Queue) -> None:
        self._core = core
        self._queue = queue
        singles = (
            [entry for entry in queue.entries if type(entry) is Command] if queue.bulks else queue.entries
        )
        self._commands = cast(list[Command], singles)
        is_long = len(self._commands) >= LONG_QUEUE
        if is_long and core.observers:  # where every id is observed, looking for stretches is wasted
            is_long = not all(
                _is_watched(core, kind) for kind, _ in set(map(attrgetter("id"), self._commands))
            )
        self._long = LongQueue(queue, self._commands) if is_long else None
        self._plain: Merge | None = None  # it groups all commands, which a queue of one stretch can skip

    @property
    def errors(self) -> list[EcsError]:
        return self._plain.errors if self._plain else []

    def take(self, positions: range) -> None:
        if not self._long:
            self._take_each(positions)
            return
        for part, is_stretch in self._long.parts(positions, SHORTEST_STRETCH):
            if is_stretch:
                self._long.take(part)
            else:
                self._take_each(part)

    def _take_each(self, positions: range) -> None:
        plain = self._plain = self._plain or Merge(self._queue, self._core.names, self._core.events)
        for number, first in self._long.folded_before(positions) if self._long else ():
            plain.folded[number] = "folded", first
        for command in self._commands[positions.start : positions.stop]:
            plain.take(command)
