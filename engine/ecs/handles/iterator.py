"""The `it` that a system's callback receives: adjacent rows of one table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from operator import index
from typing import Any

import numpy as np

from ... import events as ev
from ...errors import EcsError
from ...events import RowReached
from ...events.fields import Array
from ...events.ids import ANY, EVERY, Id, IdPattern, Kind, Parent
from ...events.terms import Term
from ...query.terms_on_ids import Found
from ...storage.bulk import Place
from ...storage.observing import EventKind
from ...storage.row_store import Store
from ...storage.table import Table
from ..core import Core
from ..recorder import Recorder
from ..recorder.watch import Watch
from ..unsupported import refusing
from .columns import Columns
from .entity import Entity, id_of
from .lender import Key, Lender
from .selection import Selection
from .traced import TracedColumn, report_reads

_MOST_TERMS_FOUND = 4_096
_FEW = 256  # rows


def _gives_no_data(term: Term, label: str) -> EcsError:
    return EcsError(f"The query has [{term.access}] {label}, which gives no data. Use [in] instead.")


@refusing("iter")
class Iter:
    """The row count and the arrays are those at the start of the callback, as in a C loop.

    So if an immediate operation changes the table meanwhile, some rows are stale.
    """

    __slots__ = (
        "_arrays",
        "_columns",
        "_core",
        "_entities",
        "_fields",
        "_has_run",
        "_lender",
        "_pairs",
        "_sources",
        "_start",
        "_stop",
        "_table",
        "_terms",
    )

    def __init__(
        self,
        core: Core,
        terms: Sequence[Term],
        table: Table,
        start: int,
        stop: int,
        pairs: tuple[Id, ...],
        sources: Mapping[int, Found | None],
    ) -> None:
        """`sources` has an entry for each term that may lie on another entity."""
        self._core = core
        self._terms = terms
        self._table = table
        self._start = start
        self._stop = stop
        self._pairs = pairs
        self._sources = sources
        self._entities = table.entities
        self._arrays = table.columns
        table.is_viewed = True
        self._columns: dict[object, Columns | None] = {}
        self._fields: dict[int, Columns | None] = {}
        self._lender: Lender | None = None
        self._has_run = False

    @property
    def dt(self) -> float:
        return self._core.dt

    @property
    def thread(self) -> int:
        """The number of the worker that runs this callback, from 0."""
        return self._core.stage.number

    @property
    def event(self) -> EventKind | None:
        """The event that an observer or hook runs for. In a system it is None."""
        return None

    def __len__(self) -> int:
        return self._stop - self._start

    def __iter__(self) -> Iterator[Entity]:
        core = self._core
        cells = self._entities.data[self._start : self._stop]  # live, so stale rows stay visible
        if not core.recorder:
            return map(Entity, repeat(core), cells)
        return self._traced_entities(cells)

    def _traced_entities(self, cells: Iterable[int]) -> Iterator[Entity]:
        core, table, recorder = self._core, self._table, self._core.recorder
        assert recorder
        cursor = recorder.cursor
        if cursor.table == table.id and core.stage.deferring:
            # The table stands still, so no row is stale or met twice. This loop is the usual one, and hot.
            for row, entity in enumerate(cells, self._start):
                if row != cursor.row and cursor.table == table.id:
                    cursor.row, site = row, recorder.locate()
                    recorder.step = step = recorder.step + 1
                    cause = step - recorder.cause
                    recorder.sink(
                        RowReached(table.id, row, entity, site=site, stage=recorder.stage, cause=cause)
                    )
                yield Entity(core, entity)
            return
        # A system's own table is covered by its row events, but a query's is not.
        is_unwatched, count, previous = cursor.table != table.id, table.count, 0
        for position, entity in enumerate(cells):
            if is_unwatched and previous and table.count != count and table.type:
                is_unwatched = False
                recorder.emit_here(ev.QueryDisturbed(table.id, previous))
            self._reach(position)
            previous = entity
            yield Entity(core, entity)

    def entity(self, row: int) -> Entity:
        count = self._stop - self._start
        if not -count <= index(row) < count:
            raise EcsError(f"Row {row} is outside this callback's {count} rows. Loop over range(len(it)).")
        position = int(row) % count
        table, entity = self._table, self._entities.item(self._start + position)
        if recorder := self._core.recorder:
            if recorder.cursor.table != table.id and self._start + position >= table.count and table.type:
                recorder.emit_here(ev.QueryDisturbed(table.id, entity))
            self._reach(position)
        return Entity(self._core, entity)

    def target(self, relationship: Kind) -> Entity | None:
        """The target that a (relationship, *) term matched for this callback, or None if it matched none."""
        wanted = self._core.registry.check(relationship).index
        if not any((wanted, EVERY) in term.ids for term in self._terms if term.on_entity or term.source):
            raise EcsError(
                f"The query has no ({relationship}, *). Add it there, or use targets() on an entity."
            )
        fixed = [
            self._matched(at, one.id)
            for at, one in self._sources.items()
            if one and one.id == (wanted, EVERY)
        ]
        pairs = [*self._pairs, *filter(None, fixed)]
        return next((Entity(self._core, target) for kind, target in pairs if kind == wanted), None)

    def select(self, mask: Array | list[bool]) -> Selection:
        """The entities of the rows where the mask is true."""
        if type(mask) is TracedColumn:
            report_reads(mask)
        chosen = np.asarray(mask)
        if chosen.shape == (1,) and self._shared_fields():  # a test of a shared value holds for all rows
            chosen = np.broadcast_to(chosen, len(self))
        if chosen.shape != (count := self._stop - self._start,) or (chosen.dtype.kind != "b" and count):
            raise EcsError(
                f"select() needs one bool for each of the {len(self)} rows, such as p.x > 0, "
                f"not {chosen.dtype} of shape {chosen.shape}."
            )
        rows: Array | slice = slice(self._start, self._stop)
        if np.count_nonzero(chosen) == len(chosen):
            entities = self._entities[rows].copy()
        else:
            rows = chosen.nonzero()[0]
            if self._start:
                rows += self._start
            entities = self._entities.take(rows)
        if self._core.stage.deferring:
            return Selection(self._core, entities, place=Place(self._table, rows))
        return Selection(self._core, entities, distinct=False)  # stale rows can show an entity twice

    def __getitem__(self, component: Kind | tuple[Kind, Entity]) -> Any:
        """The columns of the first term with this component or pair, or None where it is absent."""
        try:
            return self._columns[component]
        except (KeyError, TypeError):
            if self._lender and type(component) is Kind:
                columns = self._columns[component] = self._lender.lend(component)
            else:
                columns = self._columns[component] = self._open(*self._term_for(component))
            return columns

    def field(self, index: int) -> Any:
        """The columns of the term at this place in the query, from 0, or None where it is absent."""
        try:
            return self._fields[index]
        except (KeyError, TypeError):
            if self._lender and type(index) is int:
                columns = self._fields[index] = self._lender.lend(index)
            else:
                columns = self._fields[index] = self._open_field(index)
            return columns

    def src(self, index: int) -> Entity | None:
        """The entity on which that term was found, or None if it is the rows' own or absent."""
        self._term_at(index)
        found = self._sources.get(index)
        return Entity(self._core, found.source) if found and found.source else None

    def _shared_fields(self) -> tuple[ev.SharedField, ...]:
        shared = []
        for at, found in self._sources.items():
            if (
                found
                and found.source
                and (id_ := self._matched(at, found.id) if found.id[1] < 0 else found.id)
            ):
                shared.append(ev.SharedField(at, id_, found.source))
        return tuple(shared)

    def _term_at(self, index: object) -> Term:
        if not isinstance(index, int | np.integer) or not 0 <= index < len(self._terms):
            raise EcsError(
                f"Expected the place of a term in the query, not {index!r}. This query has "
                f"{len(self._terms)}, and they count from 0. For a component, write it[Component]."
            )
        return self._terms[int(index)]

    def _term_for(self, component: object) -> tuple[int, IdPattern]:
        if type(component) is not Kind:
            return self._find_term(component)
        known, key = self._core.terms_found, (id(self._terms), component)
        if key not in known:
            if len(known) > _MOST_TERMS_FOUND:
                known.clear()
            known[key] = self._find_term(component), self._terms  # which keeps its id from being used again
        return known[key][0]

    def _find_term(self, component: object) -> tuple[int, IdPattern]:
        core = self._core
        if isinstance(component, tuple):
            wanted = id_of(core, component, None)
        else:
            wanted = core.registry.check(component).id
        kind = core.registry.kinds[wanted[0]]
        if kind.spec.role != "component" and not kind.fields:
            use = f"it.target({kind})" if kind.is_relationship else "has() on an entity"
            raise EcsError(f"{kind} is a {kind.spec.role} and has no columns. Use {use}.")
        named = [
            (at, term, id_)
            for at, term in enumerate(self._terms)
            if term.on_entity or term.source
            for id_ in term.ids
            if id_[0] == wanted[0] and wanted[1] in (0, id_[1])
        ]
        if not named:
            raise EcsError(self._not_in_query(core.label(wanted)))
        readable = [one for one in named if one[1].access not in ("none", "filter")]
        if not readable:
            raise _gives_no_data(named[0][1], core.label(wanted))
        at, first, id_ = readable[0]
        where = first.source, first.own, first.up, id_
        for other, term, its_id in readable:  # of two terms for the same columns, the writable one counts
            if term.access != "in" and (term.source, term.own, term.up, its_id) == where:
                return other, id_
        return at, id_

    def _matched(self, at: int, pattern: IdPattern) -> Id | None:
        """Return the pair that a wildcard stands for in this callback."""
        kind, storage, found = pattern[0], self._core.storage, self._sources.get(at)
        if pattern[1] == EVERY and self._terms[at].on_entity:
            pairs = [pair for pair in self._pairs if pair[0] == kind]
            earlier = sum(pattern in term.ids for term in self._terms[:at] if term.on_entity)
            if pairs:
                return pairs[min(earlier, len(pairs) - 1)]
        holder = found.source if found and found.source else self._entities.item(self._start)
        targets = storage.targets(holder, kind) if storage.index.is_alive(holder) else []
        return (kind, targets[0]) if targets else None

    def _open_field(self, index: int) -> Columns | None:
        term = self._term_at(index)
        if term.access in ("none", "filter"):
            raise _gives_no_data(term, self._core.label(term.ids[0])) from None
        for id_ in term.ids if term.on_entity or term.source else ():
            if columns := self._open(index, id_):
                return columns
        return None

    def _open_key(self, key: Key) -> Columns | None:
        return self._open_field(key) if isinstance(key, int) else self._open(*self._term_for(key))

    def _open(self, at: int, pattern: IdPattern) -> Columns | None:
        core, storage, access = self._core, self._core.storage, self._terms[at].access
        holder = 0
        if at in self._sources:
            if (found := self._sources[at]) is None or found.id != pattern:
                return None
            holder = found.source
        if (id_ := self._matched(at, pattern) if pattern[1] in (EVERY, ANY) else pattern) is None:
            return None
        kind = core.registry.kinds[id_[0]]
        writable = kind is not Parent and (access in ("inout", "out") if holder else access != "in")
        store: Store = self._table
        rows, arrays = range(self._start, self._stop), self._arrays
        if holder or kind.sparse:
            entity = holder or self._entities.item(self._start)
            if not (storage.index.is_alive(entity) and storage.has(entity, id_)):
                return None
            store, row = storage.place_of(entity, id_)
            rows, arrays = range(row, row + 1), store.columns
            if isinstance(store, Table):
                store.is_viewed = True
        elif id_ not in self._table.ids and not (
            self._table.has_parent and kind.index == core.registry.child_of
        ):
            return None
        views: dict[str, Array] = {}
        fields = core.registry.fields_of(id_)
        if fields and (recorder := core.recorder):
            recorder.note_user_code()
            watch_class, reach = self._watch_class(id_), None if holder else self._reach
            for name, field in fields.items():
                watch = watch_class(recorder.watches, store, id_, field, arrays[field], rows)
                views[name] = TracedColumn.of(watch, reach, writable)
        else:
            for name, field in fields.items():
                views[name] = view = arrays[field][rows.start : rows.stop]
                view.flags.writeable = writable
        return Columns(core, id_, views, holder, access)

    def _lend_if_reused(self, recorder: Recorder) -> None:
        """Views refer to the Iter that opens them. With a twin for that, no cycle keeps old arrays alive."""
        if not self._has_run and len(self) <= _FEW:  # many small tables change their size in each frame
            self._has_run = True
            self._let_go()
            return
        twin = Iter(self._core, self._terms, self._table, self._start, self._stop, self._pairs, self._sources)
        self._lender = Lender(self._core, recorder, twin._open_key)
        self._let_go()

    def _let_go(self) -> None:
        """Drop the views that were handed out, so that only those which the program keeps stay watched."""
        self._columns.clear()
        self._fields.clear()

    def _watch_class(self, id_: Id) -> type[Watch]:
        return Watch

    def _not_in_query(self, label: str) -> str:
        return f"{label} is not in the query. Add it there, or use get() on an entity."

    def _reach(self, position: int, is_read: bool = False) -> None:
        """Report that the loop has come to a row, unless it is there already."""
        recorder, table = self._core.recorder, self._table
        assert recorder
        row, cursor = self._start + position, recorder.cursor
        reallocated = self._entities is not table.entities
        stale = reallocated or row >= table.count
        if cursor.table != table.id or (row == cursor.row and stale == cursor.is_stale):
            return
        cursor.row, cursor.is_stale = row, stale
        entity = self._entities.item(row)
        again = not self._core.stage.deferring and cursor.met_in.setdefault(entity, table.id) != table.id
        if stale:
            recorder.emit_here(ev.StaleRowReached(table.id, row, entity, table.count, reallocated))
        elif again or not is_read:  # a traced read stands for the visit
            recorder.emit_here(RowReached(table.id, row, entity, again))
