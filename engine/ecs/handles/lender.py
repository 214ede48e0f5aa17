"""While recording, hands out the columns of a callback that runs on the same rows in frame after frame."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from ...events.ids import Id, Kind
from ...events.terms import Access
from ..core import Core
from ..recorder import Recorder
from ..recorder.watch import Watch
from .columns import Columns
from .traced import Reach, TracedColumn

Key: TypeAlias = Kind | int  # as in it[Component] or it.field(index)


class _Writable(NamedTuple):
    """Its views must be new each time, since only their end tells that the program has let go of them."""

    id: Id
    source: int
    access: Access
    fields: list[tuple[str, Watch, Reach | None]]


class Lender:
    def __init__(self, core: Core, recorder: Recorder, open_: Callable[[Key], Columns | None]) -> None:
        self._core = core
        self._recorder = recorder
        self._open = open_
        self._read_only: dict[Key, Columns] = {}
        self._writable: dict[Key, _Writable] = {}

    def lend(self, key: Key) -> Columns | None:
        if columns := self._read_only.get(key):
            self._recorder.note_user_code()
            return columns
        if writable := self._writable.get(key):
            id_, source, access, fields = writable
            for _, watch, _ in fields:
                if watch.known is not None:  # the program has kept a view
                    break
            else:
                self._recorder.note_user_code()
                views: dict[str, Any] = {}
                for name, watch, reach in fields:
                    views[name] = TracedColumn.of(watch, reach, True)
                return Columns(self._core, id_, views, source, access)
        if columns := self._open(key):
            self._remember(key, columns)
        return columns

    def _remember(self, key: Key, columns: Columns) -> None:
        views: dict[str, Any] = columns._views
        fields = [(name, view.watch, view.reach) for name, view in views.items() if view.flags.writeable]
        if fields:
            self._writable[key] = _Writable(columns._id, columns._source, columns._access, fields)
        elif views:
            self._read_only[key] = columns
