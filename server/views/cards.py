"""A table or sparse set as a card of rows."""

from dataclasses import dataclass, field

from ecstep import events as ev
from ecstep.fields import Number
from ecstep.ids import PARENT, Kind
from ecstep.storage.sparse import SparseSet
from ecstep.storage.store import Store
from ecstep.storage.table import Table
from ecstep.trace import wording

from .colour import Chip, hue
from .focus import Focus, old_value, wrote_old_arrays
from .moment import Moment
from .window import window

_CELL_CHARACTERS = 5


@dataclass
class Cell:
    text: str
    exact: str
    hue: str
    width: str
    old: str | None = None


@dataclass
class Row:
    index: int
    kind: str  # live, ghost, hole or free
    entity: int = 0
    name: str = ""
    cells: list[Cell] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)


@dataclass
class Card:
    key: str
    kind: str  # table, sparse, old, future or deleted
    label: str
    chips: list[Chip]
    heads: list[tuple[Chip, list[str], str]]  # each component, its fields and their width
    count: int = 0
    capacity: int = 0
    rows: list[Row] = field(default_factory=list)
    above: int = 0
    below: int = 0
    is_windowed: bool = False
    marks: list[str] = field(default_factory=list)


def short(value: Number) -> str:
    text = wording.number(value)
    if len(text) <= _CELL_CHARACTERS:
        return text
    if abs(value) < 1000 and abs(value) >= 0.01:
        return f"{value:.3g}"
    for suffix, size in (("k", 1e3), ("M", 1e6), ("G", 1e9)):
        if 1 <= abs(value) / size < 999.5:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.0e}".replace("e+", "e").replace("e-0", "e-")


def _width(component: Kind) -> str:
    """A component's only cell is wider, to have room for its name above."""
    return "name" if component.index == PARENT else "wide" if len(component.fields) == 1 else ""


class Cards:
    def __init__(self, moment: Moment, focus: Focus, most_rows: int) -> None:
        self.most_rows = most_rows
        self.moment = moment
        self.state = moment.state
        self.catalog = moment.catalog
        self.kinds = moment.catalog.registry.kinds
        self.focus = focus

    def table(self, table: Table, room: int) -> Card:
        """`room` is the number of rows to keep space for."""
        card = self._blank(f"table-{table.id}", "table", table)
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
        for index in self._window(card, table.id, filled, room):
            if index == hole_row:
                row = Row(index, "hole")
            elif index < filled:
                is_written = not wrote_old_arrays(self.moment.event)
                row = self._row(table, index, "live" if index < table.count else "ghost", is_written)
            else:
                row = Row(index, "free")
            card.rows.append(self._marked(row, visited))
        card.marks += ["visited"] * is_visited + ["empty"] * (not card.count) + self._table_marks(table)
        return card

    def _table_marks(self, table: Table) -> list[str]:
        event = self.moment.event
        marks = ["focus"] * (self.focus.store == table.id)
        if isinstance(event, ev.TableCreated | ev.TableGrown | ev.BatchFolded) and event.table == table.id:
            marks.append({ev.TableCreated: "new", ev.TableGrown: "grown"}.get(type(event), "destination"))
        return marks

    def absent(self, table_id: int, kind: str, room: int, key: str = "") -> Card:
        """A future or deleted table has its place throughout the spread, so that nothing else shifts."""
        table = Table(table_id, self.catalog.types[table_id], self.catalog.registry)
        card = self._blank(key or f"table-{table_id}", kind, table)
        card.rows = [Row(index, "free") for index in self._window(card, table_id, 0, room)]
        card.marks += ["focus"] * (self.focus.store == table_id and kind == "deleted")
        return card

    def old_arrays(self, table: Table, callback: ev.CallbackStarted) -> Card:
        card = self._blank("old-arrays", "old", table)
        visited = range(callback.start, callback.start + callback.count)
        is_written = wrote_old_arrays(self.moment.event)
        for index in self._window(card, table.id, visited.stop, visited.stop):
            card.rows.append(self._marked(self._row(table, index, "ghost", is_written), visited))
        return card

    def sparse(self, sparse: SparseSet) -> Card:
        kind, event = sparse.kind, self.moment.event
        chip = Chip.of(self.catalog, kind.id)
        heads = [(chip, ["target"], "name")] if kind.is_relationship else self._heads(sparse)
        card = Card(f"sparse-{kind.index}", "sparse", kind.name, [chip], heads, sparse.count)
        card.marks += ["focus"] * (self.focus.store == sparse.id)
        for index in self._window(card, sparse.id, sparse.count, sparse.count):
            row = self._row(sparse, index, "live", is_written=True)
            if kind.is_relationship:
                targets = ", ".join(map(self.catalog.entity, sparse.targets[row.entity]))
                row.cells = [Cell(targets, targets, chip.hue, "name")]
                if isinstance(event, ev.SparseInserted) and (event.entity, event.id[0]) == (
                    row.entity,
                    kind.index,
                ):
                    row.cells[0].old = self.catalog.entity(event.replaced) if event.replaced else ""
            card.rows.append(self._marked(row, range(0)))
        return card

    def _blank(self, key: str, kind: str, table: Table) -> Card:
        chips = [Chip.of(self.catalog, id_) for id_ in table.type]
        return Card(key, kind, self.catalog.type(table.id), chips, self._heads(table))

    def _heads(self, store: Store) -> list[tuple[Chip, list[str], str]]:
        kinds = [self.kinds[index] for index in dict.fromkeys(column.component for column in store.columns)]
        return [(Chip.of(self.catalog, kind.id), list(kind.fields), _width(kind)) for kind in kinds]

    def _window(self, card: Card, store: int, filled: int, room: int) -> range:
        room = max(room, filled)
        rows = window(max(filled, min(room, self.most_rows)), self.focus.rows.get(store), self.most_rows)
        card.above, card.below, card.is_windowed = (
            rows.start,
            max(0, filled - rows.stop),
            room > self.most_rows,
        )
        return rows

    def _row(self, store: Store, index: int, kind: str, is_written: bool) -> Row:
        entity = store.entity_cells[index]
        row = Row(index, kind, entity, self.catalog.entity(entity))
        for column, cells in store.cells.items():
            is_name = column.component == PARENT
            exact = wording.cell(self.catalog, column.component, cells[index])
            text = exact if is_name else short(cells[index])
            cell = Cell(text, exact, hue(column.component), _width(self.kinds[column.component]))
            old = old_value(self.moment.event, store.id, index, column.component, column.name)
            if is_written and old is not None:
                cell.old = wording.cell(self.catalog, PARENT, old) if is_name else short(old)
            row.cells.append(cell)
        return row

    def _marked(self, row: Row, visited: range) -> Row:
        if row.index in visited:
            row.marks += ["in-callback"] + ["cursor"] * (row.index == self.state.cursor)
        if row.kind == "live" and row.entity == self.focus.entity:
            row.marks.append("subject")
        if row.kind == "live" and row.entity in self.focus.found:
            row.marks.append("found")
        return row
