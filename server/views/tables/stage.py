"""The middle of the screen: table cards, then sparse sets, children lists and entities in no table."""

from collections.abc import Container
from dataclasses import dataclass
from itertools import islice

from ecstep.events import ROOT
from ecstep.storage.index import SLOT
from ecstep.storage.storage import Storage

from ...viewer.address import sparse_set_name
from ...viewer.engine_parts import engine_parts
from ...viewer.moment import Moment
from ...viewer.pins import pinned_tables
from ...viewer.search import Search, selection
from ...viewer.view_options import ViewOptions
from ..things import things_at
from ..window import window
from ..workers import Work, shared_work
from .cards import Card, Cards
from .cycle import Cycle, cycle_now
from .failures import LaterFailure, failure_now, later_failure
from .focus import Focus, focus_of
from .folding import Folded, compact_card, folded, is_folded, listed_tables
from .layout import MOST_TILES, layout
from .memory import Memory, memory
from .resources import Resources, resources
from .shared_values import shared_fields
from .table_map import Region, table_map
from .tiles import add_map, mark_visits

MOST_ROWS = 10
MOST_ROWS_IF_LARGE = 6  # the plots take part of the room
MOST_ROWS_OF_A_PROGRAM = 14  # in the compact form, whose few cards scroll under their heads
MOST_NAMES = 8
MOST_FAMILIES = 4
MOST_CHILDREN = 24


@dataclass
class Names:
    """Some of a list of entities: id, name, whether the step is about it, and whether a search found it."""

    shown: list[tuple[int, str, bool, bool]]
    hidden: int


@dataclass
class Family:
    parent: int
    name: str
    children: Names
    is_focus: bool


@dataclass
class Stage:
    regions: list[Region]  # of the map, if there are too many tables for cards
    tables: list[Card]
    pinned: list[Card]
    absent_pins: list[str]  # the pinned types that no table has at this step
    folded: Folded | None  # in the compact form, the tables that have no card
    opened: tuple[int, int, int] | None  # the table before the one that the viewer opened, it, and the next
    empty: list[str]  # the types of the tables that have no card
    stores: list[Card]  # object lists and presence arrays
    sparse: list[Card]
    families: list[Family]
    hidden_families: int
    found_children: Names | None  # of the entity that the search found
    typeless: Names | None
    memory: Memory | None
    is_large: bool
    work: Work | None
    cycle: Cycle | None
    failure: str | None
    later_failure: LaterFailure | None
    resources: Resources | None


def _focus(moment: Moment, search: Search, options: ViewOptions) -> Focus:
    """The step's own rows come first, then the sources of its shared fields, then the selected entity."""
    storage = moment.state.storage
    focus = focus_of(moment.event, moment.state)
    focus.found, focus.selected = search.entities, selection(moment, options).single
    for entity in (*(source for source, _ in shared_fields(moment)), focus.selected):
        if storage.index.is_alive(entity):
            focus.rows.setdefault(storage.table_of(entity).id, storage.row_of(entity))
    return focus


def _page_to(moment: Moment, focus: Focus, open_row: str) -> None:
    name, _, row = open_row.rpartition(":")
    if name.isdecimal():
        focus.rows[int(name)] = int(row)
    for sparse in moment.state.storage.sparse.values():
        if sparse_set_name(sparse.kind) == name:
            focus.rows[sparse.id] = int(row)


def _cards_in_use(
    moment: Moment, cards: Cards, opened: int, pinned: list[int], is_compact: bool
) -> list[Card]:
    """The opened and the pinned tables keep all their columns."""
    tables, focus, shown = moment.state.storage.tables, cards.focus, []
    for id_ in dict.fromkeys([opened, *_tables_in_use(moment, focus), *pinned]):
        if id_ and (table := tables.get(id_)):
            is_narrowed = is_compact and id_ not in (opened, *pinned)
            shown.append(compact_card(moment, cards, table) if is_narrowed else cards.table(table, 1))
            if id_ == opened:
                shown[-1].marks.append("opened")
    return shown


def _all_cards(moment: Moment, cards: Cards, pinned: list[int]) -> tuple[list[Card], list[int]]:
    """Return the cards, and the tables that have none because they stay empty."""
    plan = layout(moment)
    # A large table fills its window anyway, and an emptied one should not keep that room.
    most_room = MOST_TILES if plan.traces_reads else 2 * MOST_ROWS
    rooms = {id_: 0 if room > most_room else room for id_, room in plan.carded.items()}
    cardless = [table.id for table in listed_tables(moment) if table.id not in rooms]
    rooms |= {id_: 0 for id_ in cardless if id_ in (cards.focus.store, *pinned)}
    if moment.folds_engine:
        wanted = [*_tables_in_use(moment, cards.focus), *cards.whole]
        rooms |= {id_: 0 for id_ in wanted if id_ and id_ in moment.state.storage.tables and id_ not in rooms}
    return [_card(moment, cards, id_, room) for id_, room in rooms.items()], cardless


def _most_rows(moment: Moment, is_compact: bool) -> int:
    if is_compact and not moment.run.scene.is_lesson:
        return MOST_ROWS_OF_A_PROGRAM
    return MOST_ROWS_IF_LARGE if is_compact or moment.folds_engine or layout(moment).is_large else MOST_ROWS


def stage(moment: Moment, search: Search, options: ViewOptions, has_pins: bool = True) -> Stage:
    """Without `has_pins` there is no place above the tables, so the pinned ones stay among the others."""
    state, plan, focus = moment.state, layout(moment), _focus(moment, search, options)
    tables = state.storage.tables
    children = _children_of(state.storage, search.alive) if search.alive else []
    # The found entity's table, and that of its first child, stay open until the viewer opens another.
    found_tables = [
        _reveal(state.storage, focus, entity) for entity in (*children[:1], search.alive) if entity
    ]
    opened = int(options["open-table"] or next(filter(None, reversed(found_tables)), -1))
    if options["open-row"]:
        _page_to(moment, focus, options["open-row"])
    is_compact, pins = is_folded(moment, options), pinned_tables(moment, options)
    cards = Cards(moment, focus, _most_rows(moment, is_compact), is_compact)
    cards.whole = {int(options["open-table"] or ROOT), *pins.values()}
    regions, neighbours, cardless, lines = [], None, list[int](), None
    is_opened = bool(options["open-table"] and opened) and opened in tables
    if is_compact:
        shown = _cards_in_use(moment, cards, opened, [*pins.values()], is_compact)
        lines = folded(moment, {card.store for card in shown})
        if is_opened:
            shown[0].marks.append("closable")
    elif plan.needs_map:
        shown = _cards_in_use(moment, cards, opened, [*pins.values()], is_compact)
        regions = table_map(moment, focus.store, opened)
        neighbours = _neighbours(list(tables)[1:], opened) if is_opened else None
    else:
        shown, cardless = _all_cards(moment, cards, [*pins.values()])
        for card in shown:
            if moment.folds_engine and is_opened and card.store == opened:
                card.marks += ["opened", "closable"]
    pinned = [card for card in shown if card.pin in pins]
    for card in pinned:
        card.marks.append("pinned")
    if state.old_arrays and state.callback:
        shown.append(cards.old_arrays(state.old_arrays, state.callback))
    elif plan.outgrown and not (is_compact or plan.needs_map):
        shown.append(cards.absent(plan.outgrown.table, "future", plan.outgrown.old, key="old-arrays"))
    sparse = [cards.sparse(one) for one in state.storage.sparse.values()]
    if plan.traces_reads:
        mark_visits(moment, shown + sparse)
        add_map(moment, sparse)
    families = _families(moment, focus)
    is_found_typeless = bool(search.alive) and found_tables[-1] == ROOT
    typeless = _typeless(moment, focus) if plan.has_typeless or is_found_typeless else None
    return Stage(
        regions,
        [card for card in shown if not (has_pins and "pinned" in card.marks)],
        pinned,
        [pin for pin, table in pins.items() if not table],
        lines,
        neighbours,
        [moment.catalog.type(id_) for id_ in cardless],
        [card for card in sparse if card.about],
        [card for card in sparse if not card.about],
        families,
        len(state.storage.children) - len(families),
        _names(moment, children[:MOST_CHILDREN], len(children), 0) if children else None,
        typeless,
        memory(moment),
        plan.is_large,
        shared_work(moment),
        cycle_now(moment),
        failure_now(moment),
        later_failure(moment),
        resources(moment, focus),
    )


def _tables_in_use(moment: Moment, focus: Focus) -> list[int]:
    """A resource is shown with the others, and gets no card."""
    parts, tables = engine_parts(moment.catalog), moment.state.storage.tables
    return [id_ for id_ in (focus.store, *focus.rows) if id_ and id_ in tables and not parts.resource_in(id_)]


def _reveal(storage: Storage, focus: Focus, entity: int) -> int:
    """Keep an entity's row in its table's window, and return that table."""
    table = storage.table_of(entity).id
    focus.rows[table] = storage.row_of(entity)
    return table


def _children_of(storage: Storage, parent: int) -> list[int]:
    """Under either hierarchy. Between a move and its swap, a table still has the row of one that left."""
    children = dict.fromkeys(storage.children.get(parent, ()))
    for table in storage.tables.values():
        if (storage.registry.child_of, parent) in table.type:
            rows = table.entities[: table.count].tolist()
            children |= dict.fromkeys(
                e for e in rows if storage.index.is_alive(e) and storage.table_of(e) is table
            )
    return list(children)


def _neighbours(ids: list[int], id_: int) -> tuple[int, int, int]:
    position = ids.index(id_)
    return ids[position - 1], id_, ids[(position + 1) % len(ids)]


def _card(moment: Moment, cards: Cards, id_: int, room: int) -> Card:
    if table := moment.state.storage.tables.get(id_):
        return cards.table(table, room)
    is_deleted = layout(moment).deleted_at.get(id_, moment.step + 1) <= moment.step
    return cards.absent(id_, "deleted" if is_deleted else "future", room)


def _names(
    moment: Moment, entities: list[int], total: int, subject: int, found: Container[int] = ()
) -> Names:
    return Names(
        [(e, things_at(moment).label(e), e == subject, e in found) for e in entities], total - len(entities)
    )


def _families(moment: Moment, focus: Focus) -> list[Family]:
    lists = moment.state.storage.children
    parents = sorted(lists)
    families = []
    for position in window(
        len(parents), parents.index(focus.parent) if focus.parent in lists else 0, MOST_FAMILIES
    ):
        parent = parents[position]
        children, is_focus = lists[parent], parent == focus.parent
        shown = (
            list(islice(reversed(children), MOST_NAMES))[::-1]
            if is_focus
            else list(islice(children, MOST_NAMES))
        )
        names = _names(moment, shown, len(children), focus.entity if is_focus else 0)
        families.append(Family(parent, things_at(moment).label(parent), names, is_focus))
    return families


def _typeless(moment: Moment, focus: Focus) -> Names:
    root = moment.state.storage.tables[ROOT]
    rows = window(root.count, focus.rows.get(ROOT), MOST_NAMES)
    entities = sorted(root.entities[rows.start : rows.stop].tolist(), key=lambda entity: entity & SLOT)
    return _names(moment, entities, root.count, focus.entity, focus.found)
