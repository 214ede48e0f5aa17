"""The compact form of the tables: only those in use have cards, and each other table is one line."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ecstep.events.ids import Id, IdPattern, ids_overlap
from ecstep.storage.table import Table

from ...viewer.engine_parts import engine_parts
from ...viewer.moment import Moment
from ...viewer.view_options import ViewOptions
from ..things import things_at
from .cards import FEW_COLUMNS, Card, Cards, ids_in_callback
from .layout import Layout, layout
from .shared_values import depths, shared_fields

MOST_LINES = 40
_MOST_NAMES = 3
# Cards stop fitting at about this many, and a world with so many components is a program and no example.
_MANY_CARDS, _MANY_COLUMNS, _MANY_COMPONENTS = 8, 40, 8
_MANY_NARROW_CARDS = 16
_MOST_COLUMNS_IN_VIEW = 16  # on a wider card of a game, most writes would be out of sight
# The width of a card that fills a lesson's stage, and a workbench's pane at 1920 pixels.
_WIDEST_IN_A_LESSON, _WIDEST = 40, 64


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
    if moment.run.scene.has_report:
        return False
    if moment.folds_engine:  # its cards are narrow
        return len(plan.carded) > _MANY_NARROW_CARDS
    if any(_game_columns(moment, table) > _MOST_COLUMNS_IN_VIEW for table in plan.carded):
        return True
    if len(plan.carded) <= _MANY_CARDS:
        return False
    ids = [id_ for table in plan.carded for id_ in moment.catalog.types[table]]
    if plan.needs_map:
        return len({kind for kind, _ in ids if registry.kinds[kind].fields}) > _MANY_COMPONENTS
    return sum(len(registry.kinds[kind].fields) for kind, _ in ids) > _MANY_COLUMNS


def _game_columns(moment: Moment, table: int) -> int:
    kinds = (moment.catalog.registry.kinds[kind] for kind, _ in moment.catalog.types[table])
    return sum(len(kind.fields) for kind in kinds if kind.spec.path)


def is_folded(moment: Moment, options: ViewOptions) -> bool:
    return options["fold-tables"] == "true" if options["fold-tables"] else folds_by_itself(moment)


def listed_tables(moment: Moment) -> list[Table]:
    """Those that exist now, without resources, and without the engine's own if those are folded away."""
    tables = moment.state.storage.tables
    return [tables[one] for one in layout(moment).most_rows if one in tables]


def folded(moment: Moment, carded: set[int]) -> Folded:
    """Return the lines of all tables but those that have a card, as a table with a hole always has."""
    others = [table for table in listed_tables(moment) if table.id not in carded]
    # Queries skip prefabs and disabled entities, so those come last.
    skipped = {(kind, 0) for kind in moment.catalog.registry.skipping}
    filled = sorted((one for one in others if one.count), key=lambda one: not one.ids.isdisjoint(skipped))
    reached = depths(moment)
    lines = [_line(moment, table, reached.get(table.id)) for table in filled[:MOST_LINES]]
    return Folded(lines, len(filled) - len(lines), len(others) - len(filled))


def _line(moment: Moment, table: Table, depth: int | None) -> Line:
    things = things_at(moment)
    entities = table.entities[: min(table.count, _MOST_NAMES)].tolist()
    names = [*map(things.label, entities[:1]), *map(moment.catalog.entity, entities[1:])]
    who = ", ".join(names + (["…"] if table.count > _MOST_NAMES else []))
    return Line(table.id, table.count, who, things.short_type(table.id), depth)


def compact_card(moment: Moment, cards: Cards, table: Table) -> Card:
    """It gives up the ids that matter least until it fits the panel, but never those that are needed."""
    needed, wanted = _ids_in_use(moment, table)
    card = cards.table(table, 1, {*needed, *wanted})
    widest = _WIDEST_IN_A_LESSON if moment.run.scene.is_lesson else _WIDEST
    while card.width > widest and len(card.heads) > 1 and wanted:
        wanted.pop()
        card = cards.table(table, 1, {*needed, *wanted})
    return card


def _ids_in_use(moment: Moment, table: Table) -> tuple[set[Id], list[Id]]:
    """Return the ids whose columns a compact card needs, and those that it wants, the most wanted first.

    It needs the id that this step is about, and those that the callback shares.
    It wants those of the running query, or else the first few. A card of few columns wants all.
    """
    callback, event = moment.state.callback, moment.event

    def matching(patterns: Iterable[IdPattern]) -> list[Id]:
        return [id_ for one in patterns for id_ in table.type if ids_overlap(one, id_)]

    if callback and callback.table == table.id:
        wanted = ids_in_callback(moment, table)
    else:
        wanted = [column.id for column in table.fields[: FEW_COLUMNS - 1]]
    if moment.folds_engine:
        wanted = ids_in_callback(moment, table) + engine_parts(moment.catalog).ids_that_matter(table.type)
    elif len(table.fields) <= FEW_COLUMNS:
        wanted += table.type
    about = getattr(getattr(event, "command", event), "id", None)
    needed = {
        *matching(id_ for _, id_ in shared_fields(moment)),
        *(id_ for id_ in table.type if id_ == about),
    }
    return needed, list(dict.fromkeys(wanted))
