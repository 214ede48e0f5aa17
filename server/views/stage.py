"""The middle of the screen: table cards, then sparse sets, children lists and entities in no table."""

from dataclasses import dataclass

from ecstep.storage.index import SLOT
from ecstep.storage.table import ROOT

from .cards import Card, Cards
from .focus import Focus, focus_of
from .layout import layout
from .moment import Moment
from .window import window

MOST_CARDS = 24
MOST_NAMES = 16
MOST_FAMILIES = 8


@dataclass
class Names:
    """Some of a list of entities: id, name, and whether the step is about it."""

    shown: list[tuple[int, str, bool]]
    hidden: int


@dataclass
class Family:
    parent: int
    name: str
    children: Names
    is_focus: bool


@dataclass
class Stage:
    tables: list[Card]
    hidden_tables: int
    sparse: list[Card]
    families: list[Family]
    hidden_families: int
    typeless: Names | None


def stage(moment: Moment) -> Stage:
    state = moment.state
    focus = focus_of(moment.event, state)
    cards = Cards(moment, focus)
    tables, hidden_tables = _tables(moment, cards)
    if state.old_arrays and state.callback:
        tables.append(cards.old_arrays(state.old_arrays, state.callback))
    elif outgrown := layout(moment).outgrown:
        tables.append(cards.absent(outgrown.table, "future", outgrown.old, key="old-arrays"))
    typeless = _typeless(moment, focus) if layout(moment).has_typeless else None
    sparse = [cards.sparse(one) for one in state.storage.sparse.values()]
    families = _families(moment, focus)
    hidden_families = len(state.storage.children) - len(families)
    return Stage(tables, hidden_tables, sparse, families, hidden_families, typeless)


def _tables(moment: Moment, cards: Cards) -> tuple[list[Card], int]:
    plan, tables = layout(moment), moment.state.storage.tables
    ids = list(plan.most_rows)
    focus = ids.index(cards.focus.store) if cards.focus.store in ids else 0
    made = []
    for position in window(len(ids), focus, MOST_CARDS):
        id_, room = ids[position], plan.most_rows[ids[position]]
        is_deleted = plan.deleted_at.get(id_, moment.step + 1) <= moment.step
        if id_ in tables:
            made.append(cards.table(tables[id_], room))
        else:
            made.append(cards.absent(id_, "deleted" if is_deleted else "future", room))
    return made, len(tables) - 1 - sum(card.kind == "table" for card in made)


def _names(moment: Moment, entities: list[int], total: int, subject: int) -> Names:
    return Names([(e, moment.catalog.entity(e), e == subject) for e in entities], total - len(entities))


def _families(moment: Moment, focus: Focus) -> list[Family]:
    lists = moment.state.storage.children
    parents = sorted(lists)
    families = []
    for position in window(
        len(parents), parents.index(focus.parent) if focus.parent in lists else 0, MOST_FAMILIES
    ):
        parent = parents[position]
        children = list(lists[parent])
        is_focus = parent == focus.parent
        shown = children[-MOST_NAMES:] if is_focus else children[:MOST_NAMES]
        names = _names(moment, shown, len(children), focus.entity if is_focus else 0)
        families.append(Family(parent, moment.catalog.entity(parent), names, is_focus))
    return families


def _typeless(moment: Moment, focus: Focus) -> Names:
    root = moment.state.storage.tables[ROOT]
    rows = window(root.count, focus.rows.get(ROOT), MOST_NAMES)
    entities = sorted(root.entities[rows.start : rows.stop].tolist(), key=lambda entity: entity & SLOT)
    return _names(moment, entities, root.count, focus.entity)
