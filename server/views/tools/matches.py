"""The entities that the Query tab's query matches at one step."""

from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ecstep import EcsError
from ecstep.analysis.conditions import Condition
from ecstep.analysis.facts import names_at, term_text
from ecstep.analysis.field_names import NamedField
from ecstep.analysis.value_query import ValueQuery, parse_value_query, term_for
from ecstep.errors import suggestion
from ecstep.events import ENTITY
from ecstep.events.fields import Array, Field
from ecstep.events.ids import Id
from ecstep.events.terms import Term
from ecstep.narration import wording
from ecstep.query.matching import Matcher
from ecstep.query.searching_match import SearchingMatch
from ecstep.query.table_match import TableMatch
from ecstep.query.terms_on_ids import failing_singletons
from ecstep.storage.inheritance import inherited
from ecstep.storage.names import Names, unnamed_label
from ecstep.storage.storage import Storage

from ...viewer.lookup import Lookup
from ...viewer.moment import Moment
from ...viewer.search import Search
from ..world.rows import Rows, Types

MOST_CALLBACKS_SHOWN, MOST_NAMES = 12, 8
_MOST_CALLBACKS, _MOST_ROWS_CHECKED = 20_000, 200  # past these, callbacks would take too long to count


class _TypedNames(Names):
    """Lets a query name an entity as every other field does."""

    takes_numbers = True

    def __init__(self, moment: Moment) -> None:
        super().__init__(moment.state.storage)
        self.moment = moment
        self.lookups = 0

    def lookup(self, path: str, prefer_root: bool = False) -> int:
        self.lookups += 1
        living = Search(self.moment, path, f"query {self.lookups}").living
        if len(living) > 1:
            raise EcsError(
                f"{len(living):,} entities are called {path}. "
                f"Give a path such as Parent.{path}, or a number such as {unnamed_label(living[0])}."
            )
        return living[0] if living else 0

    def hint(self, name: str) -> str:
        if Search(self.moment, name, f"query {self.lookups}").entities:
            return " It is not alive at this step."
        return suggestion(name, self.moment.catalog.bearers)


@dataclass
class Matches:
    query: ValueQuery
    rows: Rows
    tables: list[TableMatch]
    candidates: int = 0  # the entities that have the ids, whatever their values
    remark: str = ""  # on a singleton


def matches(moment: Moment, text: str) -> Matches | str:
    """Answered by the engine's own parser and matcher. A text says what is wrong with the query."""
    state, catalog, registry = moment.state, moment.catalog, moment.catalog.registry
    if state.hole and moment.step + 1 < len(moment.recording):
        state = moment.recording.state_at(moment.step + 1)  # no query ever sees a table with a hole
    storage = state.storage
    # In a world from flecs, a query follows flecs's own rules for paths.
    names = names_at(storage, catalog) if registry.imported else _TypedNames(moment)
    try:
        query = parse_value_query(text, catalog, names, Lookup(moment).find)
    except EcsError as error:
        return error.problem
    # As in a system's query, a singleton is no part of the rows. Alone, it finds the entity that holds it.
    on_rows = [one for one in query.fields if not registry.kinds[one.kind].spec.singleton]
    if not (on_rows or any(term.on_entity for term in query.terms)):
        on_rows = [*query.fields[:1]]
    kinds = {one.kind for one in on_rows}
    matcher = Matcher((*query.terms, *(term_for(one, registry) for one in on_rows)), storage)
    nobody = Matches(query, _rows_of(storage, [], ()), [])
    if missing := failing_singletons(matcher.singletons, storage):
        nobody.remark = f"No callback: the term {term_text(catalog, missing[0])} fails on its singleton"
        return nobody
    for condition in query.conditions:
        if condition.field.kind not in kinds:
            holder = np.array([registry.kinds[condition.field.kind].spec.singleton], ENTITY)
            if not _meets(Rows.of(storage, holder), condition).any():
                nobody.remark = f"The condition on {condition.field.field.label} fails on its singleton"
                return nobody
    if matcher.singletons and not matcher.terms:
        nobody.remark = "1 callback with no rows, as the query has only singletons"
        return nobody
    needed = [registry.kinds[one.ids[0][0]] for one in matcher.all_terms if one.operator == "and"]
    if (held := next((one for one in needed if one.spec.is_resource), None)) and any(
        one is not held for one in needed
    ):
        nobody.remark = f"{held.name} is a resource, which no other entity has. Ask for it by itself."
        return nobody
    tables = [*filter(None, map(matcher.match, storage.tables.values()))]
    rows = _rows_of(storage, tables, matcher.all_terms)
    wanted = np.ones(len(rows.entities), bool)
    for condition in query.conditions:
        if condition.field.kind in kinds:
            wanted &= _meets(rows, condition)
    return Matches(query, rows.only(wanted), tables, len(wanted))


def holders(storage: Storage, id_: Id) -> Array:
    """Return the entities that own a DontFragment id."""
    if not (sparse := storage.sparse.get(id_[0])):
        return np.zeros(0, ENTITY)
    if id_[1] > 0:
        return np.fromiter((one for one, targets in sparse.targets.items() if id_[1] in targets), ENTITY)
    return sparse.entities[: sparse.count]


def _rows_of(storage: Storage, found: list[TableMatch], terms: tuple[Term, ...]) -> Rows:
    """Sparse terms are checked for all rows at once, where a system checks them row by row."""
    kinds = storage.registry.kinds
    sparse = [
        term
        for term in terms
        if term.on_entity and not (term.up or term.toggle) and all(kinds[kind].sparse for kind, _ in term.ids)
    ]
    tables, parts = [], [np.zeros(0, ENTITY)]
    for match in sorted(found, key=attrgetter("table.id")):
        if not (table := match.table).count:
            continue
        tables.append(table)
        left = [*match.row_terms, *(match.searches if isinstance(match, SearchingMatch) else ())]
        if any(term.operator != "optional" and term not in sparse for term in left):
            parts += [table.entities[start:stop] for start, stop in {run[:2] for run in match.runs()}]
        else:
            parts.append(table.entities[: table.count])
    entities = np.sort(np.concatenate(parts), kind="stable")
    for term in sparse:
        if term.operator != "optional":
            owners = np.concatenate([holders(storage, id_) for id_ in term.ids])
            entities = entities[np.isin(entities, owners, invert=term.operator == "not")]
    homes = np.array([table.id for table in tables], np.int32).searchsorted(storage.index.tables_of(entities))
    return Rows(storage, tables, Types(tables), entities, homes, storage.index.rows_of(entities))


def fields_in(rows: Rows, named: NamedField) -> list[Field]:
    """Each pair of a relationship has a field of its own, except in a sparse set."""
    kind = rows.storage.registry.kinds[named.kind]
    if not kind.is_relationship or kind.sparse:
        return [named.field]
    ids = {id_ for table in rows.tables for id_ in table.pairs}
    if kind.is_inherited:
        ids.update(
            id_ for table in rows.tables if table.has_base for id_ in inherited(rows.storage, table.ids)
        )
    found = (kind.find(named.field.name, id_[1]) for id_ in sorted(filter(named.covers, ids)))
    return [*filter(None, found)]


def _meets(rows: Rows, condition: Condition) -> Array:
    """Of several pairs, one is enough, as for a breakpoint."""
    meets = np.zeros(len(rows.entities), bool)
    for field in fields_in(rows, condition.field):
        has, values = rows.read(field)
        meets |= has & condition.holds(values)
    return meets & condition.among.holds(rows.entities) if condition.among else meets


class Callbacks(NamedTuple):
    summary: str
    first: list[tuple[int, list[int], int]]  # the table, the first entities, and how many more there are


def callbacks(found: Matches) -> Callbacks | None:
    """How a system with this query would get the rows. None if none could have it, or that takes long."""
    checked = sum(one.table.count if one.checked else 1 for one in found.tables if not one.whole)
    if found.query.fields or found.remark or checked > _MOST_ROWS_CHECKED:
        return None
    tables = [one for one in found.tables if not isinstance(one, SearchingMatch) or any(one.runs())]
    runs = [*islice(((one.table, *run) for one in tables for run in one.runs()), _MOST_CALLBACKS)]
    rows = wording.counted(sum(stop - start for _, start, stop, _ in runs), "row")
    least = "At least " if len(runs) == _MOST_CALLBACKS else ""
    return Callbacks(
        f"{least}{rows} in {wording.counted(len(runs), 'callback')}, "
        f"from {wording.counted(len(tables), 'matching table')}",
        [
            (table.id, table.entities[start:stop][:MOST_NAMES].tolist(), max(stop - start - MOST_NAMES, 0))
            for table, start, stop, _ in runs[:MOST_CALLBACKS_SHOWN]
        ],
    )
