"""Read-only windows on a world: its tables, and queries that run outside the pipeline."""

from collections.abc import Iterator

from ...query.cached import CachedQuery
from ...storage.table import Table
from ..core import Core
from ..recorder import Recorder
from ..unsupported import refusing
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


@refusing("query")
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
        core, terms = self._core, matcher.all_terms
        if matcher.singletons and not matcher.terms:
            yield Iter(core, terms, core.graph.root, 0, 0, (), matcher.sources(core.graph.root, 0))
        for match, run in self._cached.runs(with_new_tables=False):
            recorder = core.recorder
            outer_watches = recorder.watches.mark() if recorder else 0
            it = Iter(core, terms, match.table, *run, matcher.sources(match.table, run[0]))
            try:
                yield it
            finally:
                if recorder:
                    self._note_columns(recorder, it)
                    it._let_go()
                    recorder.watches.close(outer_watches)

    def _note_columns(self, recorder: Recorder, it: Iter) -> None:
        for columns in (*it._columns.values(), *it._fields.values()) if self._core.stage.in_system else ():
            if columns and columns._source:
                recorder.note_read("get", columns._source, columns._id)
            elif columns:
                recorder.note_read("columns", 0, columns._id, it._table.id)
