"""The state at the start of a frame as bytes, from which replay can go on."""

from msgspec import Struct

from ..events import Provenance, Snapshot
from ..events.registry import Registry
from . import codec
from .snapshot import restore, snapshot_of
from .state import State


class _SavedState(Struct, array_like=True):
    snapshot: Snapshot
    step: int
    viewed: list[int]  # tables, which then keep their arrays
    tables_created: int
    queries_notified: int


def packed_state(state: State) -> bytes:
    storage = state.storage
    kinds = max(storage.sparse, default=-1) + 1  # `restore` needs only those with a sparse set
    snapshot = snapshot_of(storage, state.frame, kinds, (), {}, Provenance(), state.threads)
    viewed = [table.id for table in storage.tables.values() if table.is_viewed]
    return codec.pack(_SavedState(snapshot, state.step, viewed, state.tables_created, state.queries_notified))


def unpacked_state(data: bytes, registry: Registry) -> State:
    saved = codec.unpack(data, _SavedState)
    state = state_of(saved.snapshot, registry)
    state.step, state.in_frame = saved.step, True
    state.tables_created, state.queries_notified = saved.tables_created, saved.queries_notified
    for table in saved.viewed:
        state.storage.tables[table].is_viewed = True
    return state


def state_of(snapshot: Snapshot, registry: Registry) -> State:
    return State(restore(snapshot, registry), snapshot.frame, snapshot.threads)
