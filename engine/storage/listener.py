"""What the storage needs from a recorder, so that it can report its changes without knowing one."""

from collections.abc import Mapping
from typing import Protocol

from ..events import Event
from ..events.fields import Array
from .row_store import Store

NO_TABLE = -1


class Cursor:
    """Where a worker's loop is. Events use it to say whether a change happens under that loop."""

    __slots__ = ("is_stale", "met_in", "row", "table", "walks")

    def __init__(self) -> None:
        self.met_in: dict[int, int] = {}  # for each entity, the table in which this system first met it
        self.walks: dict[int, int] = {}  # for each store that is being walked, the slot reached
        self.enter(NO_TABLE)

    def enter(self, table: int) -> None:
        self.table, self.row, self.is_stale = table, -1, False


class ValueWatches(Protocol):
    """Settling reports the writes that user code has made unnoticed. Refreshing accepts the storage's own."""

    @property
    def by_store(self) -> Mapping[int, object]: ...
    def settle(self, store: Store, *rows: int) -> None: ...
    def settle_store(self, store: Store) -> None: ...
    def settle_all(self) -> None: ...
    def refresh(self, store: Store, row: int) -> None: ...
    def refresh_all(self) -> None: ...


class DeathLog(Protocol):
    def note(self, entity: int, through: int) -> None: ...
    def note_many(self, entities: Array, through: int) -> None: ...


class Listener(Protocol):
    cursor: Cursor
    in_batch: bool
    step: int  # of the last event

    @property
    def watches(self) -> ValueWatches: ...
    @property
    def deaths(self) -> DeathLog: ...
    def emit(self, event: Event) -> None: ...
