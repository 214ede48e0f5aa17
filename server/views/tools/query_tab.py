"""The Query tab: one page of the matches, with their values."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from ecstep.events.fields import Field
from ecstep.events.ids import Id
from ecstep.narration.value_text import value_text
from ecstep.query.spelling import escaped

from ...viewer.moment import Moment
from ...viewer.view_options import ViewOptions
from ..colour import hue
from ..things import things_at
from .match_columns import Column, columns_of, order_of
from .matches import Callbacks, Matches, callbacks

ROWS_ON_A_PAGE, MOST_COLUMNS = 25, 12
_MOST_EXAMPLES = 3


class Value(NamedTuple):
    text: str
    exact: str
    is_dead: bool = False  # the entity that it holds


class Group(NamedTuple):
    """The columns of one id."""

    label: str
    hue: str
    columns: list[Column]


class Answer(NamedTuple):
    found: Matches
    groups: list[Group]
    columns: list[Column]
    more_columns: int
    page: int  # from 1
    places: range  # of its rows among all
    rows: list[tuple[int, list[Value | None]]]
    callbacks: Callbacks | None


class QueryTab(NamedTuple):
    answer: Answer | None = None
    problem: str = ""
    examples: Sequence[str] = ()


def query_tab(moment: Moment, options: ViewOptions, found: Matches | str | None) -> QueryTab:
    if found is None:
        return QueryTab(examples=[*islice(_examples(moment), _MOST_EXAMPLES)])
    if isinstance(found, str):
        return QueryTab(problem=found)
    every = columns_of(moment, found)
    order, columns = order_of(moment, found.rows, every, options["sort-query"]), every[:MOST_COLUMNS]
    last_page = max(-(-len(order) // ROWS_ON_A_PAGE), 1)
    page = min(int(options["query-page"] or 1), last_page)
    places = range(len(order))[(page - 1) * ROWS_ON_A_PAGE : page * ROWS_ON_A_PAGE]
    rows = [
        (found.rows.entities.item(at), [_value(moment, column, at) for column in columns])
        for at in order[places.start : places.stop].tolist()
    ]
    groups = [
        Group(label, hue(kind), [*alike])
        for (label, kind), alike in groupby(
            columns, lambda one: (one.label.removesuffix(f".{one.field.name}"), one.kind)
        )
    ]
    more, calls = len(every) - len(columns), None if moment.catalog.holds("access") else callbacks(found)
    return QueryTab(Answer(found, groups, columns, more, page, places, rows, calls))


def _value(moment: Moment, column: Column, at: int) -> Value | None:
    has, values = column.cells
    if not has[at]:
        return None
    field, value = column.field, values.item(at)
    if field.holds_entity and value > 0:
        targets = [value, *column.more_targets(column.rows.entities.item(at))]
        text = ", ".join(map(things_at(moment).label, targets))
        return Value(text, text, not moment.state.storage.index.is_alive(value))
    text = value_text(moment.catalog, field, value)
    return Value(text, str(values[at]) if field.native is float else text)


def _examples(moment: Moment) -> Iterator[str]:
    """Queries about this very program. What is declared last tends to be its own, and not its engine's."""
    kinds = moment.catalog.registry.kinds
    own = (one for one in moment.state.storage.tables.values() if _is_programs(moment, one.type))
    tables = sorted(own, key=lambda table: -table.count)
    skipped = {(kind, 0) for kind in moment.catalog.registry.skipping}
    tables = [table for table in tables[:20] if table.count and skipped.isdisjoint(table.ids)]
    fields = {field for table in tables for field in table.fields if _is_plain(moment, field)}
    last_of_each = {field.id: field for field in sorted(fields, key=lambda one: (one.id, one.name))}
    ranked = sorted(last_of_each.values(), key=lambda one: not kinds[one.id[0]].spec.of_engine)
    for position, field in enumerate(reversed(ranked)):
        name = moment.catalog.kind(field.id[0])
        yield f"{field.label} {'== false' if field.native is bool else '> 0'}" if position else escaped(name)


def _is_programs(moment: Moment, type_: Sequence[Id]) -> bool:
    specs = [moment.catalog.registry.kinds[kind].spec for kind, _ in type_]
    return not any(one.is_resource for one in specs) and not (specs and all(one.of_engine for one in specs))


def _is_plain(moment: Moment, field: Field) -> bool:
    spec = moment.catalog.spec(field.id)
    is_of_reader = field.name == spec.counter or (field.constants and moment.catalog.holds("access"))
    return not (field.id[1] or spec.built_in or is_of_reader or field.holds_entity or field.native is bytes)
