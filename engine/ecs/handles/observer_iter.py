"""The `it` that an observer or hook receives: the one entity that an event is about."""

from collections.abc import Iterator

from ...events.fields import Array, Field
from ...events.ids import Kind
from ...storage.index import SLOT
from ...storage.row_store import Store
from ..core import Core
from ..observers import Call, EventKind, OnAdd
from ..recorder import Recorder
from ..recorder.watch import UnsetWatch, Watch
from .entity import Entity
from .iterator import Iter


class ObserverIter(Iter):
    """It has one row. A component that the entity does not have at that moment is None."""

    __slots__ = ("_call", "_entity")

    def __init__(self, core: Core, call: Call, entity: int) -> None:
        index, slot = core.index, entity & SLOT
        table, row = core.storage.tables[index.table_of[slot]], index.row_of[slot]
        Iter.__init__(self, core, call.observer.terms, table, row, row + 1, call.pairs)
        self._call = call
        self._entity = entity

    @property
    def event(self) -> EventKind:
        return self._call.event

    def __iter__(self) -> Iterator[Entity]:
        return iter([Entity(self._core, self._entity)])

    def is_adding(self, entity: int, id_: tuple[int, int]) -> bool:
        return self._call.event is OnAdd and (entity, id_) == (self._entity, self._call.id)

    def _not_in_query(self, component: Kind) -> str:
        if self._call.observer.role == "hook":
            return f"A hook gets only its own component. Use it.entity(0).get({component})."
        return super()._not_in_query(component)

    def _watch(self, recorder: Recorder, store: Store, field: Field, column: Array, rows: range) -> Watch:
        kind = UnsetWatch if self.is_adding(self._entity, field.id) else Watch
        return kind(recorder.watches, store, field, column, rows)

    def _reach(self, position: int, is_read: bool = False) -> None:
        """The observer's own step has named its row."""
