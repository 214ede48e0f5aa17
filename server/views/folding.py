"""The compact form of the tables: only those in use have cards, and each other table is one line."""

from dataclasses import dataclass
from typing import NamedTuple

from ecstep.events.ids import Id, ids_overlap
from ecstep.storage.table import Table

from ..viewer.moment import Moment
from ..viewer.view_options import ViewOptions
from .layout import Layout, layout
from .sharing import depths, shared_fields

MOST_LINES = 40
_MOST_NAMES = 3
# Cards stop fitting at about this many, and a world with so many components is a program and no example.
_MANY_CARDS, _MANY_COLUMNS, _MANY_COMPONENTS = 8, 40, 8
_WIDE = 5  # the columns that a card can have and still fit the panel


class Line(NamedTuple):
    table: int
    rows: int
    who: str
    type: str
    depth: int | None  # once a cascade has reached it


@dataclass
class Folded:
    lines: list[Line]
    more: int  # tables with rows that have no line
    empty: int


def is_foldable(moment: Moment) -> bool:
    """Whether the viewer is offered the switch. A few small cards gain nothing by folding."""
    return folds_by_itself(moment) or _MANY_CARDS < len(layout(moment).carded) <= MOST_LINES


def folds_by_itself(moment: Moment) -> bool:
    """It holds for all steps on the timeline. Many tables of few components are better seen on the map."""
    plan = layout(moment)
    return moment.remember("folds", plan, lambda: _is_crowded(moment, plan))


def _is_crowded(moment: Moment, plan: Layout) -> bool:
    registry = moment.catalog.registry
    if moment.run.scene.has_report or len(plan.carded) <= _MANY_CARDS:
        return False
    ids = [id_ for table in plan.carded for id_ in moment.catalog.types[table]]
    if plan.needs_map:
        return len({kind for kind, _ in ids if registry.kinds[kind].fields}) > _MANY_COMPONENTS
    return sum(len(registry.kinds[kind].fields) for kind, _ in ids) > _MANY_COLUMNS


def is_folded(moment: Moment, options: ViewOptions) -> bool:
    return options["fold-tables"] == "true" if options["fold-tables"] else folds_by_itself(moment)


def folded(moment: Moment, carded: set[int]) -> Folded:
    """Return the lines of all tables but those that have a card, as a table with a hole always has."""
    others = [table for table in moment.state.tables if table.id not in carded]
    filled = [table for table in others if table.count]
    reached = depths(moment)
    lines = [_line(moment, table, reached.get(table.id)) for table in filled[:MOST_LINES]]
    return Folded(lines, len(filled) - len(lines), len(others) - len(filled))


def _line(moment: Moment, table: Table, depth: int | None) -> Line:
    catalog = moment.catalog
    names = [catalog.entity(entity) for entity in table.entities[: min(table.count, _MOST_NAMES)].tolist()]
    who = ", ".join(names + ["…"] * (table.count > _MOST_NAMES))
    return Line(table.id, table.count, who, catalog.type(table.id), depth)


def ids_in_use(moment: Moment, table: Table) -> set[Id]:
    """Return the ids whose columns a compact card keeps. A narrow one keeps all.

    A wide one keeps those of the running query, or else the first few.
    The id that this step is about is always kept.
    """
    callback, event = moment.state.callback, moment.event
    if len(table.fields) <= _WIDE:
        return set(table.type)
    if callback and callback.table == table.id:
        wanted = [id_ for term in moment.catalog.systems[callback.system].terms for id_ in term.ids]
    else:
        wanted = [column.id for column in table.fields[: _WIDE - 1]]
    wanted += [id_ for _, id_ in shared_fields(moment)]
    about = getattr(getattr(event, "command", event), "id", None)
    return {id_ for id_ in table.type if id_ == about or any(ids_overlap(one, id_) for one in wanted)}
