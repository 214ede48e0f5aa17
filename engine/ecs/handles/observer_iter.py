"""The `it` that an observer or hook receives: the one entity that an event is about."""

from collections.abc import Iterator

from ...events.ids import Id
from ...query.terms_on_ids import find
from ...storage.index import SLOT
from ...storage.inheritance import base_with
from ...storage.observing import EventKind, OnAdd
from ..core import Core
from ..observers import Call
from ..recorder.watch import UnsetWatch, Watch
from .entity import Entity
from .iterator import Iter


class ObserverIter(Iter):
    """It has one row. A component that the entity does not have at that moment is None."""

    __slots__ = ("_call", "_entity")

    def __init__(self, core: Core, call: Call, entity: int) -> None:
        index, slot = core.index, entity & SLOT
        table, row = core.storage.tables[index.table_of[slot]], index.row_of[slot]
        searching, storage = call.observer.searching, core.storage
        sources = (
            {at: find(storage, term, storage.ids_of(entity)) for at, term in searching} if searching else {}
        )
        Iter.__init__(self, core, call.observer.terms, table, row, row + 1, call.pairs, sources)
        self._call = call
        self._entity = entity

    @property
    def event(self) -> EventKind:
        return self._call.event

    def __iter__(self) -> Iterator[Entity]:
        return iter([Entity(self._core, self._entity)])

    def is_adding(self, entity: int, id_: Id) -> bool:
        """Say whether this value has not been set yet. One that comes from a base has."""
        is_woken_by_it = self._call.event is OnAdd and (entity, id_) == (self._entity, self._call.id)
        return is_woken_by_it and not (
            self._call.is_copy or base_with(self._core.storage, self._table.pairs, id_)
        )

    def _not_in_query(self, label: str) -> str:
        if self._call.observer.role == "hook":
            return f"A hook gets only its own component. Use it.entity(0).get({label})."
        return super()._not_in_query(label)

    def _watch_class(self, id_: Id) -> type[Watch]:
        return UnsetWatch if self.is_adding(self._entity, id_) else Watch

    def _reach(self, position: int, is_read: bool = False) -> None:
        """The observer's own step has named its row."""
