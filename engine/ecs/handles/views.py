"""Read-only windows on a world: its tables, and queries that run outside the pipeline."""

from collections.abc import Iterator

from ...query.cached import CachedQuery
from ...storage.table import Table
from ..core import Core
from .entity import Entity
from .iterator import Iter


class TableView:
    def __init__(self, core: Core, table: Table) -> None:
        self._core = core
        self._table = table

    @property
    def type(self) -> tuple[str, ...]:
        return tuple(self._core.label(id_) for id_ in self._table.type)

    @property
    def entities(self) -> list[Entity]:
        return [Entity(self._core, entity) for entity in self._table.entities[: len(self)].tolist()]

    def __len__(self) -> int:
        return self._table.count

    def __repr__(self) -> str:
        return f"<Table [{', '.join(self.type)}], {len(self)} rows>"


class Query:
    """Yields an `it` for each callback that a system with the same query would get."""

    def __init__(self, core: Core, cached: CachedQuery) -> None:
        self._core = core
        self._cached = cached

    def count(self) -> int:
        """Return the number of rows in all callbacks. Under (R, *), an entity counts once for each pair."""
        return sum(len(it) for it in self)

    def first(self) -> Entity | None:
        return next((it.entity(0) for it in self if len(it)), None)

    def __iter__(self) -> Iterator[Iter]:
        if (recorder := self._core.recorder) and self._core.stage.in_system:
            recorder.note_read("query", 0, terms=self._cached.terms)
        matcher = self._cached.matcher
        if not matcher.has_its_singletons():
            return
        terms = [*matcher.terms, *matcher.singletons]
        if matcher.singletons and not matcher.terms:
            yield Iter(self._core, terms, self._core.graph.root, 0, 0, ())
        for match in list(self._cached.matches):
            for start, stop, pairs in match.runs():
                recorder = self._core.recorder
                outer_watches = recorder.watches.mark() if recorder else None
                it = Iter(self._core, terms, match.table, start, stop, pairs)
                try:
                    yield it
                finally:
                    if recorder:
                        for component, columns in it._columns.items():
                            if columns and self._core.stage.in_system:
                                recorder.note_read("columns", 0, component.id, match.table.id)
                        recorder.watches.close(outer_watches)
