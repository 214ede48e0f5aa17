"""A world at one step: its real storage, and what the pipeline and the queue are doing."""

import copy
from dataclasses import dataclass, field
from typing import NamedTuple

from .. import events as ev
from ..events.fields import Array
from ..storage.index import EntityIndex, admitting
from ..storage.row_store import Store
from ..storage.sparse import SparseSet
from ..storage.storage import Storage
from ..storage.table import Table

CHILD_ENTRY_BYTES = 8
_STORE_OVERHEAD = 2_500  # the Python objects of a small table
_DICT_ENTRY_BYTES = 80


class Hole(NamedTuple):
    """A row that an entity has left, for the one step before the last row fills it."""

    table: int
    row: int
    left: int


@dataclass
class QueueLog:
    """The commands of one merge, from the first to its end. Those that have had their turn stand first.

    Where there are several queues, a command's `worker` and `round` say which it is in.
    All states of that time share it, so each note carries the step from which it is known.
    """

    entries: list[ev.Command | ev.BulkCommand] = field(default_factory=list)
    first_step: int = 0
    batches: dict[int, tuple[int, int]] = field(default_factory=dict)  # command -> step, first of its batch
    outcomes: dict[int, tuple[int, ev.Fate | ev.DropReason, int]] = field(
        default_factory=dict
    )  # step, why, by


class State:
    """Forks share their tables until one of them writes, which makes a checkpoint cheap."""

    def __init__(self, storage: Storage, frame: int, threads: int) -> None:
        self.storage = storage
        self.step = 0
        self.frame = frame
        self.threads = threads
        self.in_frame = False
        self.system = ev.NO_SYSTEM
        self.callback: ev.CallbackStarted | None = None
        self.interrupted: ev.CallbackStarted | None = None  # for one step, which belongs to no known callback
        self.cursor: int | None = None
        self.walk: ev.WalkStarted | None = None  # the running system's latest
        self.slot: int | None = None
        self.old_arrays: Table | None = None  # what the callback still holds after its table grew
        self.hole: Hole | None = None
        self.sync: ev.SyncPoint | None = None
        self.observer: ev.ObserverStarted | None = None  # the one that is running
        self.merging: ev.QueueStarted | None = None  # where a merge has more than one queue
        # The causes that mark a step as part of that run, and as part of a merge outside a sync point.
        self.observer_from = self.side_merge_from = 0
        self.queue = QueueLog()
        self.queued = 0  # entries enqueued so far
        self.last_number = 0  # of the commands that those stand for
        self.taken = 0  # entries that have had their turn
        self.turn = 0  # the command whose turn it is, unless a stretch of the queue has one together
        self.callbacks = self.rows_visited = self.moves = 0  # in this frame
        self.tables_created = self.queries_notified = 0  # since the recording began
        self.uncounted_bytes = 0  # by which the tables have grown since the checks of a file added them up
        self._own_stores: set[int] = set()
        self._own_children: set[int] | None = None
        self._owns_index = False

    def fork(self) -> "State":
        self._own_stores, self._own_children, self._owns_index = set(), None, False
        twin = copy.copy(self)
        twin._own_stores = set()
        twin.storage = copy.copy(self.storage)
        twin.storage.tables, twin.storage.sparse = dict(self.storage.tables), dict(self.storage.sparse)
        return twin

    # For writing

    def table(self, id_: int) -> Table:
        tables = self.storage.tables
        if id_ not in self._own_stores:
            self._own_stores.add(id_)
            tables[id_] = tables[id_].copy()
        return tables[id_]

    def add_table(self, table: Table) -> None:
        self.storage.tables[table.id] = table
        self._own_stores.add(table.id)

    def sparse(self, kind: int) -> SparseSet:
        sets = self.storage.sparse
        if -kind not in self._own_stores:
            self._own_stores.add(-kind)
            sets[kind] = sets[kind].copy()
        return sets[kind]

    def store(self, id_: int) -> Store:
        return self.table(id_) if id_ >= 0 else self.sparse(-id_)

    def index(self) -> EntityIndex:
        if not self._owns_index:
            self._owns_index = True
            self.storage.index = self.storage.index.copy()
        return self.storage.index

    def admit(self, entities: Array | int) -> EntityIndex:
        index = self.storage.index = admitting(self.index(), entities)
        return index

    def own_children(self, *parents: int) -> None:
        if self._own_children is None:
            self._own_children = set()
            self.storage.children = dict(self.storage.children)
        lists = self.storage.children
        for parent in parents:
            if parent in lists and parent not in self._own_children:
                lists[parent] = dict(lists[parent])
            self._own_children.add(parent)

    # For reading

    @property
    def tables(self) -> list[Table]:
        return [table for table in self.storage.tables.values() if table.id != ev.ROOT]

    @property
    def running(self) -> int:
        """The system, observer or hook whose code is running, or NO_SYSTEM."""
        return self.observer.system if self.observer else self.system

    @property
    def is_at_rest(self) -> bool:
        """Whether the storage says all that there is, with no command waiting and no move half done."""
        return not (self.queued or self.hole)

    @property
    def waiting(self) -> list[ev.Command | ev.BulkCommand]:
        return self.queue.entries[self.taken : self.queued]

    def footprint(self, shared_too: bool = False) -> int:
        """Estimate the memory that this state has taken since it was forked, or all that it refers to."""
        storage = self.storage
        found = (
            [*storage.tables.values(), *storage.sparse.values()]
            if shared_too
            else map(storage.store, self._own_stores)
        )
        own_stores = [store for store in found if store is not None]
        own_lists = (
            storage.children.keys() if shared_too else (self._own_children or set()) & storage.children.keys()
        )
        entries = len(storage.tables) + len(storage.sparse) + (len(storage.children) if own_lists else 0)
        entries += sum(len(storage.children[parent]) + 3 for parent in own_lists)
        entries += sum(2 * store.count for store in own_stores if store.id < 0)
        arrays = sum(_STORE_OVERHEAD + store.nbytes for store in own_stores)
        index = storage.index.nbytes if shared_too or self._owns_index else 0
        return arrays + _DICT_ENTRY_BYTES * entries + index

    @property
    def nbytes(self) -> int:
        """Tables and sparse sets as allocated, and the entries of children lists."""
        storage = self.storage
        stores = sum(store.nbytes for store in (*self.tables, *storage.sparse.values()))
        return stores + CHILD_ENTRY_BYTES * sum(map(len, storage.children.values()))
