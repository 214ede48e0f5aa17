"""The state at the start of a frame as bytes, from which replay can go on."""

from msgspec import Struct

from ..events import Provenance, Snapshot, StoreData
from ..events.registry import Registry
from ..storage.table import Table
from . import codec
from .snapshot import data_of, restore, snapshot_of, table_of
from .state import State

_MOST_BYTES_REMEMBERED = 2**14  # of one table. A larger one is quick for its size.


class _SavedTable(Struct, array_like=True):
    data: StoreData
    is_viewed: bool  # it then keeps its arrays


class _SavedState(Struct, array_like=True):
    snapshot: Snapshot  # without its tables
    tables: list[bytes]
    step: int
    tables_created: int
    queries_notified: int


class StateCodec:
    """A real game has hundreds of small tables that seldom change, so those of the last state are reused."""

    def __init__(self) -> None:
        self._last: dict[Table, bytes] = {}

    def forget(self) -> None:
        self._last = {}

    def pack(self, state: State) -> bytes:
        storage = state.storage
        tables = {
            table: self._last.get(table) or codec.pack(_SavedTable(data_of(table), table.is_viewed))
            for table in storage.tables.values()
        }
        self._remember(tables)
        kinds = max(storage.sparse, default=-1) + 1  # `restore` needs only those with a sparse set
        rest = snapshot_of(storage, state.frame, kinds, (), {}, Provenance(), state.threads, has_tables=False)
        return codec.pack(
            _SavedState(rest, [*tables.values()], state.step, state.tables_created, state.queries_notified)
        )

    def unpack(self, data: bytes, registry: Registry) -> State:
        saved, known = codec.unpack(data, _SavedState), {data: table for table, data in self._last.items()}
        tables = {known.get(data) or _unpacked_table(data, registry): data for data in saved.tables}
        self._remember(tables)
        state = State(
            restore(saved.snapshot, registry, [*tables]), saved.snapshot.frame, saved.snapshot.threads
        )
        state.step, state.in_frame = saved.step, True
        state.tables_created, state.queries_notified = saved.tables_created, saved.queries_notified
        return state

    def _remember(self, tables: dict[Table, bytes]) -> None:
        self._last = {table: data for table, data in tables.items() if len(data) <= _MOST_BYTES_REMEMBERED}


def _unpacked_table(data: bytes, registry: Registry) -> Table:
    saved = codec.unpack(data, _SavedTable)
    table = table_of(saved.data, registry)
    table.is_viewed = saved.is_viewed
    return table


def state_of(snapshot: Snapshot, registry: Registry) -> State:
    return State(restore(snapshot, registry), snapshot.frame, snapshot.threads)
