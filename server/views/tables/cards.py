"""A table or sparse set as a card of rows."""

from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from ecstep import events as ev
from ecstep.events.fields import Field
from ecstep.events.ids import Id, ids_overlap
from ecstep.narration import wording
from ecstep.narration.dialect import Dialect, dialect
from ecstep.storage.names import unnamed_label
from ecstep.storage.row_store import Store
from ecstep.storage.sparse import SparseSet
from ecstep.storage.table import Table

from ...viewer.address import sparse_set_name
from ...viewer.engine_parts import engine_parts
from ...viewer.moment import Moment
from ...viewer.pins import table_pin
from ..colour import Chip, chips_of
from ..things import things_at
from ..window import window
from ..workers import shared_work
from .cells import Cell, cell_of, is_shown
from .focus import Focus, wrote_old_arrays
from .holdings import key_of
from .layout import MOST_CHARACTERS, MOST_TILES, layout
from .shared_values import Shared, depths, overridden_base, shared_by, shared_fields

_MOST_TILE_CHARACTERS = 7
_MOST_FIELDS, _MOST_FIELDS_IF_COMPACT = 24, 6  # of one component. The inspector shows all.
_MOST_FIELDS_OF_ENGINE = 3  # on a card whose other columns are folded away
FEW_COLUMNS = 5  # so many are all in view, and keep their order


@dataclass
class Row:
    index: int
    kind: str  # live, ghost, hole or free
    entity: int = 0
    name: str = ""
    number: str = ""  # only where the name repeats
    thing: str = ""  # the prefab or tag of one that has no name
    cells: list[Cell] = field(default_factory=list)
    worker: int | None = None  # whose share it is in
    marks: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # the keys of its ids that the callback shares


class Head(NamedTuple):
    chip: Chip
    fields: list[tuple[str, int]]  # each with its width
    overrides: str  # the base whose value these columns hide
    path: str = ""  # that the names of all these fields start with, such as .translation


class MapEntry(NamedTuple):
    name: str
    slot: int | None
    is_subject: bool


@dataclass
class Card:
    key: str
    kind: str  # table, sparse, old, future or deleted
    label: str
    chips: list[Chip]
    words: Dialect
    heads: list[Head] = field(default_factory=list)
    name_width: int = 0
    store: int = 0
    address: str = ""  # what stands for its store in `open-row`
    count: int = 0
    capacity: int = 0
    rows: list[Row] = field(default_factory=list)
    above: int = 0
    below: int = 0
    is_windowed: bool = False
    about: str = ""  # what kind of store it is, unless a table or sparse set
    tile_fields: list[str] | None = None  # the fields on each tile, if rows are drawn as tiles
    sharing: str = ""  # how the workers of the running system share it
    slot_map: list[MapEntry] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    pin: str = ""  # what pins it, if it can be pinned
    kept_ids: set[Id] | None = None  # those whose columns it shows, unless it shows all
    columns: list[Field] = field(default_factory=list)  # those that it shows
    folded_columns: int = 0
    noun: str = "row"
    shared: Shared = field(default_factory=Shared)
    depth: int | None = None  # once a cascade has reached it

    @property
    def width(self) -> float:
        """In units of its type size, as rows.css lays it out."""
        cells = sum(0.6 * width + 0.7 for head in self.heads for _, width in head.fields)
        return 0.58 * self.name_width + 4.5 + cells


def ids_in_callback(moment: Moment, table: Table) -> list[Id]:
    """Those of the running query, if its callback has this table. What it may write comes first."""
    callback = moment.state.callback
    if not callback or callback.table != table.id:
        return []
    query = moment.catalog.systems[callback.system].queries[callback.query]
    terms = sorted(query, key=lambda term: term.access == "in")
    return [id_ for term in terms for one in term.ids for id_ in table.type if ids_overlap(one, id_)]


def _even(characters: int, most: int) -> int:
    """Widths come in steps, each with its class in rows.css."""
    return min(characters + characters % 2, most)


class Cards:
    def __init__(self, moment: Moment, focus: Focus, most_rows: int, is_compact: bool = False) -> None:
        """Compact cards come and go, so they keep no room for longer texts."""
        self.most_rows = most_rows
        self.moment = moment
        self.state = moment.state
        self.catalog = moment.catalog
        self.kinds = moment.catalog.registry.kinds
        self.focus = focus
        self.layout = layout(moment)
        self.whole: set[int] = set()  # the tables that show the engine's columns even while those are folded
        self._is_compact = is_compact
        self._depths, self._shared_fields = depths(moment), shared_fields(moment)
        self._planned_name = 6 if is_compact else self.layout.longest_name
        self._planned_values = {} if is_compact else self.layout.longest_value

    def table(self, table: Table, room: int, kept_ids: set[Id] | None = None) -> Card:
        """`room` is the number of rows to keep space for."""
        card = self._blank(f"table-{table.id}", "table", table, kept_ids)
        card.pin, card.depth = table_pin(self.catalog, table.id), self._depths.get(table.id)
        card.folded_columns = sum(not one.may_be_padding for one in {*table.fields} - {*card.columns})
        hole, callback = self.state.hole, self.state.callback
        hole_row = hole.row if hole and hole.table == table.id else None
        card.count, card.capacity = table.count - (hole_row is not None), table.capacity
        is_visited = callback is not None and callback.table == table.id
        visited = (
            range(callback.start, callback.start + callback.count) if callback and is_visited else range(0)
        )
        if self.state.old_arrays:
            visited = range(0)
        filled = max(table.count, visited.stop)
        self._choose_tiles(card, table, self.layout.most_rows.get(table.id, 0))
        for index in self._window(card, table.id, filled, room):
            if index == hole_row:
                row = Row(index, "hole")
            elif index < filled:
                is_written = not wrote_old_arrays(self.moment.event)
                row = self._row(card, table, index, "live" if index < table.count else "ghost", is_written)
            else:
                row = Row(index, "free")
            card.rows.append(self._marked(row, visited))
        card.marks += (
            (["visited"] if is_visited else [])
            + (["empty"] if not card.count else [])
            + self._table_marks(table)
        )
        self._mark_shares(card, table.id)
        return self._sized(card, table)

    def _mark_shares(self, card: Card, table: int) -> None:
        work = shared_work(self.moment)
        if not work or table not in work.by_table:
            return
        card.sharing, rows = work.summary_of(table), {row.index: row for row in card.rows}
        first, stop = min(rows, default=0), max(rows, default=0) + 1
        # With a wildcard, a table is shared out once for each pair, and in the same way each time.
        for share in work.by_table[table]:
            for index in range(max(share.start, first), min(share.start + share.size, stop)):
                if (row := rows[index]).worker is None:
                    row.worker = share.worker
                    if first < index == share.start:
                        row.marks.append("share-start")
                    if share.step > self.moment.step:
                        row.marks.append("to-come")

    def _table_marks(self, table: Table) -> list[str]:
        event = self.moment.event
        marks = ["focus"] if self.focus.store == table.id else []
        if isinstance(event, ev.TableCreated | ev.TableGrown | ev.BatchFolded) and event.table == table.id:
            marks.append({ev.TableCreated: "new", ev.TableGrown: "grown"}.get(type(event), "destination"))
        return marks

    def absent(self, table_id: int, kind: str, room: int, key: str = "") -> Card:
        """A future or deleted table keeps its place while the timeline stays, so that nothing shifts."""
        table = Table(table_id, self.catalog.types[table_id], self.catalog.registry)
        card = self._blank(key or f"table-{table_id}", kind, table)
        self._choose_tiles(card, table, self.layout.most_rows.get(table.id, 0))
        card.rows = [Row(index, "free") for index in self._window(card, table_id, 0, room)]
        if self.focus.store == table_id and kind == "deleted":
            card.marks.append("focus")
        return self._sized(card, table)

    def old_arrays(self, table: Table, callback: ev.CallbackStarted) -> Card:
        card = self._blank("old-arrays", "old", table)
        visited = range(callback.start, callback.start + callback.count)
        is_written = wrote_old_arrays(self.moment.event)
        for index in self._window(card, table.id, visited.stop, visited.stop):
            card.rows.append(self._marked(self._row(card, table, index, "ghost", is_written), visited))
        return self._sized(card, table)

    def sparse(self, sparse: SparseSet) -> Card:
        kind, event = sparse.kind, self.moment.event
        chip = Chip.of(self.catalog, kind.id)
        card = Card(
            f"sparse-{kind.index}", "sparse", kind.name, [chip], dialect(self.catalog), count=sparse.count
        )
        card.columns = self._columns(sparse, None)
        if self.focus.store == sparse.id:
            card.marks.append("focus")
        room = self.layout.most_slots.get(sparse.id, 0) if kind.spec.store else 0
        if kind.spec.store:
            card.about = wording.STORE_NAMES[kind.spec.store]
            self._choose_tiles(card, sparse, room)
        for index in self._window(card, sparse.id, sparse.count, room):
            if index >= sparse.count:
                card.rows.append(Row(index, "free"))
                continue
            row = self._row(card, sparse, index, "live", is_written=True)
            if kind.is_relationship:
                targets = ", ".join(map(self.catalog.entity, sparse.targets[row.entity]))
                row.cells.insert(0, Cell(targets, targets, chip.hue))
                if isinstance(event, ev.SparseInserted) and (event.entity, event.id[0]) == (
                    row.entity,
                    kind.index,
                ):
                    row.cells[0].old = self.catalog.entity(event.replaced) if event.replaced else ""
            card.rows.append(self._marked(row, range(0)))
        return self._sized(card, sparse)

    def _choose_tiles(self, card: Card, store: Store, room: int) -> None:
        """Tiles have room for the few short values that systems use, and for short names."""
        plan = self.layout
        if plan.used_fields is None or room > MOST_TILES or plan.longest_name > _MOST_TILE_CHARACTERS:
            return
        used = [one for one in store.fields if (one.id, one.name) in plan.used_fields]
        widths = [1 if one.native is bool else plan.longest_value.get((one.id, one.name), 3) for one in used]
        if sum(widths) <= _MOST_TILE_CHARACTERS:
            card.tile_fields = list(map(self.catalog.label, used))
            card.marks += ["tiled"] + (["wide"] if sum(widths) > 4 else [])

    def _columns(self, store: Store, kept_ids: set[Id] | None) -> list[Field]:
        def most(id_: Id) -> int:
            if kept_ids is None:
                return _MOST_FIELDS
            return _MOST_FIELDS_OF_ENGINE if self.kinds[id_[0]].spec.of_engine else _MOST_FIELDS_IF_COMPACT

        shown = [
            column
            for id_, columns in groupby(store.fields, attrgetter("id"))
            if kept_ids is None or id_ in kept_ids
            for position, column in enumerate(columns)
            if is_shown(self.moment, store, column, position, most(id_))
        ]
        if (
            isinstance(store, Table)
            and len(store.fields) > FEW_COLUMNS
            and not (self.moment.run.scene.is_lesson or self.moment.folds_engine)
        ):
            used = ids_in_callback(self.moment, store)
            shown.sort(key=lambda column: used.index(column.id) if column.id in used else len(used))
        return shown

    def _ids_of_game(self, table: Table) -> set[Id]:
        """Return its own, the engine's one that matters most to it, and the one that this step writes."""
        ids = engine_parts(self.catalog).ids_that_matter(table.type)
        own = [id_ for id_ in ids if not self.kinds[id_[0]].spec.of_engine]
        others = [id_ for id_ in ids[len(own) :] if self.kinds[id_[0]].fields][:1]
        event = self.moment.event
        return {
            *own,
            *others,
            *([event.id] if isinstance(event, ev.Write) and event.store == table.id else []),
        }

    def _blank(self, key: str, kind: str, table: Table, kept_ids: set[Id] | None = None) -> Card:
        if self.moment.folds_engine and kept_ids is None and table.id not in self.whole:
            kept_ids = self._ids_of_game(table)
        registry, chips = self.catalog.registry, chips_of(self.moment, table.type)
        label = ", ".join(registry.label(id_, self.catalog.name) for id_ in table.type)
        card = Card(key, kind, label, chips, dialect(self.catalog), kept_ids=kept_ids)
        card.columns = self._columns(table, kept_ids)
        if (registry.disabled, 0) in table.ids:
            card.noun = "disabled row"
            card.marks.append("disabled")
        if (registry.prefab, 0) in table.ids:
            card.noun = "prefab"
            card.marks.append("prefabs")
        if key != "old-arrays":
            room = 0 if self._is_compact else self.layout.most_fetched.get(table.id, 0)
            card.shared = shared_by(self.moment, table, room, only_used=kept_ids is not None)
        return card

    def _sized(self, card: Card, store: Store) -> Card:
        """Widths follow the longest text in the frames on the timeline, so that they hold still."""
        rows = [row for row in card.rows if row.kind in ("live", "ghost")]
        longest = max(
            [self._planned_name, *(len(f"{row.thing} {row.name}".lstrip() + row.number) for row in rows)]
        )
        card.name_width = _even(longest, MOST_CHARACTERS)
        groups: dict[Id, list[tuple[str, int]]] = {}  # each field, with the width that is planned for it
        if isinstance(store, SparseSet) and store.kind.is_relationship:
            groups[store.kind.id] = [("target", self._planned_name)]
        for column in card.columns:
            planned = self._planned_values.get((column.id, column.name), 0)
            groups.setdefault(column.id, []).append(
                (column.name, self._planned_name if column.holds_entity else planned)
            )
        position = 0
        for id_, fields in groups.items():
            base = overridden_base(self.moment, store, id_) if isinstance(store, Table) else 0
            paths = {name.rpartition(".")[0] for name, _ in fields}
            path = paths.pop() if len(paths) == 1 and self.kinds[id_[0]].spec.of_engine else ""
            head = Head(
                Chip.of(self.catalog, id_), [], self.catalog.entity(base) if base else "", path and f".{path}"
            )
            heading = len(head.chip.label + head.path) + (len(" own ") if base else 0)
            for whole_name, planned in fields:
                name = whole_name[len(head.path) :]
                cells = [row.cells[position] for row in rows]
                least = max(planned, -(-heading * 3 // 4 // len(fields)), 4, len(name))
                width = _even(max([least, *(cell.length for cell in cells)]), MOST_CHARACTERS)
                for cell in cells:
                    cell.width = width
                head.fields.append((name, width))
                position += 1
            card.heads.append(head)
        return card

    def _window(self, card: Card, store: int, filled: int, room: int) -> range:
        room, card.store = max(room, filled), store
        card.address = sparse_set_name(self.catalog.registry.kinds[-store]) if store < 0 else str(store)
        if card.tile_fields is not None:
            return range(room)
        rows = window(max(filled, min(room, self.most_rows)), self.focus.rows.get(store), self.most_rows)
        card.above, card.below, card.is_windowed = (
            rows.start,
            max(0, filled - rows.stop),
            room > self.most_rows,
        )
        return rows

    def _row(self, card: Card, store: Store, index: int, kind: str, is_written: bool) -> Row:
        entity = store.entity_cells[index]
        row = Row(index, kind, entity, self.catalog.name(entity), thing=things_at(self.moment).of(entity))
        if self.catalog.handle(entity) != row.name:
            row.number = unnamed_label(entity)
        columns = card.columns
        row.cells = [cell_of(self.moment, store, index, one, is_written) for one in columns]
        for source, id_ in self._shared_fields:
            if source == entity and kind == "live" and self.state.storage.place_of(entity, id_)[0] is store:
                row.sources.append(key_of(entity, id_))
                for column, cell in zip(columns, row.cells, strict=True):
                    cell.is_source |= column.id == id_
        return row

    def _marked(self, row: Row, visited: range) -> Row:
        if row.index in visited:
            row.marks += ["in-callback"] + (["cursor"] if row.index == self.state.cursor else [])
        if row.kind == "live" and row.entity == self.focus.entity:
            row.marks.append("subject")
        if row.kind == "live" and row.entity == self.focus.observed:
            row.marks.append("observed")
        if row.kind == "live" and row.entity == self.focus.selected:
            row.marks.append("selected")
        if row.kind == "live" and row.entity in self.focus.found:
            row.marks.append("found")
        return row
