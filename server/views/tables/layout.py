"""How much room each card needs in the frames on the timeline, so that no card moves between steps."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ecstep import events as ev
from ecstep.analysis.traffic import READS
from ecstep.events import ROOT
from ecstep.events.ids import Id
from ecstep.events.layouts import Members, Repeated
from ecstep.narration.value_text import number, value_text
from ecstep.recording.catalog import Catalog
from ecstep.recording.sections import Section

from ...viewer.engine_parts import engine_parts
from ...viewer.moment import Moment

_RESIZES = ev.with_effect(*ev.CHANGE_STORAGE)
CROWDED = 8
CROWDED_WITH_SOURCES = 4  # a shared field's source should be in view together with the rows that share it
MOST_CARDS, MOST_TABLES = 24, 100  # past either, there is a map
MANY_ROWS = 1_000
MOST_TILES = 36
MOST_CHARACTERS = 20  # of a cell
_SAMPLED_ROWS, _SAMPLED_WRITES = 12, 2_000


@dataclass(eq=False)
class Layout:
    crowded: int  # past this many tables, those that stay empty get no card
    most_rows: dict[int, int]  # by table, in creation order
    deleted_at: dict[int, int]
    has_typeless: bool
    longest_name: int
    longest_value: dict[tuple[Id, str], int]  # by id and field, in characters
    outgrown: ev.TableGrown | None  # the first table that grows under a running callback
    most_slots: dict[int, int]  # by object list and presence array
    most_fetched: dict[
        int, int
    ]  # by table, the fields that one callback gets from other entities than its bases
    used_fields: set[tuple[Id, str]] | None  # those that systems read or write; None unless reads are traced

    @property
    def traces_reads(self) -> bool:
        return self.used_fields is not None

    @property
    def needs_map(self) -> bool:
        return len(self.most_rows) > MOST_TABLES or len(self.carded) > MOST_CARDS

    @cached_property
    def carded(self) -> dict[int, int]:
        is_crowded = len(self.most_rows) > self.crowded
        return {table: rows for table, rows in self.most_rows.items() if rows or not is_crowded}

    @property
    def is_large(self) -> bool:
        return self.needs_map or sum(self.most_rows.values()) >= MANY_ROWS


def layout(moment: Moment) -> Layout:
    first, stop = moment.span
    set_up = moment.sections[0]
    crowded = moment.remember("crowded", len(moment.catalog.systems), lambda: _crowded(moment))
    built = set_up.stop
    if moment.folds_engine:  # such a game sets itself up in frame 1, and leaves many tables empty
        crowded, built = 0, max((one.stop for one in moment.sections if one.frame == 1), default=built)
    if set_up.kind == "setup" and built < stop and _tables_after(moment, moment.sections[-1]) > crowded:
        # Building many types passes through many tables, which would crowd the frames out.
        first, stop = (first, built) if moment.step < built else (built, stop)
    return moment.remember(
        ("layout", first == set_up.first),
        (first, stop, crowded, moment.folds_engine),
        lambda: _measure(moment, first, stop, crowded),
    )


def _crowded(moment: Moment) -> int:
    has_sources = any(term.up for system in moment.catalog.systems for term in system.terms)
    return CROWDED_WITH_SOURCES if has_sources else CROWDED


def _tables_after(moment: Moment, section: Section) -> int:
    return moment.remember(
        "tables", section.stop, lambda: len(moment.recording.state_at(section.stop - 1).tables)
    )


def _measure(moment: Moment, first: int, stop: int, crowded: int) -> Layout:
    recording = moment.recording
    most = {table.id: table.count for table in recording.state_at(first).storage.tables.values()}
    slots = {one.id: one.count for one in recording.state_at(first).storage.sparse.values()}
    deleted_at, outgrown = {}, None
    for step, event in enumerate(recording.events(first + 1, stop), first + 1):
        if type(event) not in _RESIZES:
            continue
        reached: dict[int, int] = {}
        if isinstance(event, ev.TableCreated):
            reached = {event.table: 0}
        elif isinstance(event, ev.RowMoved):
            reached = {event.table: event.row + 1}
        elif isinstance(event, ev.EntitiesSpawned):
            reached = {event.table: event.row + event.count}
        elif isinstance(event, ev.RowsMoved):
            # An upper bound, since the event does not say how full its tables were.
            tables, counts = np.unique(event.tables[event.tables != ev.DELETED], return_counts=True)
            reached = {t: most.get(t, 0) + n for t, n in zip(tables.tolist(), counts.tolist(), strict=True)}
        elif isinstance(event, ev.TableDeleted):
            deleted_at[event.table] = step
        elif isinstance(event, ev.EntityCreated):
            reached = {ROOT: 1}
        elif isinstance(event, ev.SparseInserted):
            slots[-event.id[0]] = max(slots.get(-event.id[0], 0), event.row + 1)
        elif isinstance(event, ev.TableGrown) and event.iterated:
            outgrown = outgrown or event
        for table, rows in reached.items():
            most[table] = max(most.get(table, 0), rows)
    unnamed = len(f"#{recording.state_at(stop - 1).storage.index.size}")
    names = () if engine_parts(moment.catalog).exist else moment.catalog.bearers.items()  # most are not shown
    longest_name = max(unnamed, 6, *(len(name) + (unnamed if bearers > 1 else 0) for name, bearers in names))
    has_typeless = most.pop(ROOT) > 0
    most = {table: most[table] for table in _listed(moment, most)}
    used = _used_fields(recording.events(first, stop))
    # There, entities are in no table while they are made or because their data is in an object list.
    has_typeless = has_typeless and used is None
    values = _longest_values(moment, first, stop, most)
    fetched = _most_fetched(moment, first, stop)
    return Layout(
        crowded, most, deleted_at, has_typeless, longest_name, values, outgrown, slots, fetched, used
    )


def _listed(moment: Moment, tables: Iterable[int]) -> list[int]:
    """Resources have a place of their own. Tables with the game's own components come first."""
    catalog, parts = moment.catalog, engine_parts(moment.catalog)
    if not parts.exist:
        return [*tables]
    kept = filter(parts.is_games if moment.folds_engine else lambda one: not parts.resource_in(one), tables)
    kinds = catalog.registry.kinds
    return sorted(kept, key=lambda one: all(kinds[kind].spec.of_engine for kind, _ in catalog.types[one]))


def _most_fetched(moment: Moment, first: int, stop: int) -> dict[int, int]:
    catalog, most = moment.catalog, dict[int, int]()
    for event in moment.recording.events(first, stop):
        if isinstance(event, ev.CallbackStarted) and event.shared:
            terms = catalog.systems[event.system].terms
            count = len({(one.source, one.id) for one in event.shared if terms[one.term].up != "IsA"})
            most[event.table] = max(most.get(event.table, 0), count)
    return most


def _used_fields(events: list[ev.Event]) -> set[tuple[Id, str]] | None:
    if set(map(type, events)).isdisjoint(READS):
        return None
    uses = ev.ValueRead | ev.ColumnRead | ev.CellWritten | ev.ColumnWritten
    return {(event.id, event.field) for event in events if isinstance(event, uses)}


def _longest_values(
    moment: Moment, first: int, stop: int, tables: Container[int]
) -> dict[tuple[Id, str], int]:
    """From a sample. A card widens for a longer value that it comes to show."""
    samples: list[tuple[Id, str, list[Any]]] = []
    for table in [one for one in moment.recording.state_at(first).tables if one.id in tables][:MOST_CARDS]:
        samples += [(one.id, one.name, table.values_of(one)[:_SAMPLED_ROWS].tolist()) for one in table.fields]
    for event in moment.recording.events(first, stop):
        if isinstance(event, ev.Write) and event.store > ROOT and event.store not in tables:
            continue
        if isinstance(event, ev.CellWritten):
            samples.append((event.id, event.field, [event.new]))
        elif isinstance(event, ev.ColumnWritten):
            samples.append((event.id, event.field, event.new[:_SAMPLED_ROWS].tolist()))
        elif isinstance(event, ev.ValueSet):
            samples += [(event.id, name, [value]) for name, value in event.new.items()]
        if len(samples) > _SAMPLED_WRITES:
            break
    distinct: defaultdict[tuple[Id, str], set[Any]] = defaultdict(set)
    for id_, name, values in samples:
        distinct[id_, name].update(values)
    return {key: _longest(moment.catalog, *key, values) for key, values in distinct.items()}


def _longest(catalog: Catalog, id_: Id, name: str, values: set[Any]) -> int:
    field = catalog.registry.kinds[id_[0]].fields[name]
    if isinstance(field.layout, Repeated | Members):
        return MOST_CHARACTERS
    texts = (value_text(catalog, field, one) for one in values) if field.layout else map(number, values)
    return max(map(len, texts), default=0)
