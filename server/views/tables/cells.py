"""One value of one entity, as the cards, the inspector and the pins show it."""

import re
from dataclasses import dataclass

from ecstep import events as ev
from ecstep.analysis.history import is_same
from ecstep.events.fields import Field
from ecstep.narration.value_text import change_texts, changed_parts, long_text, only_change, value_text
from ecstep.storage.row_store import Store

from ...viewer.moment import Moment
from ..colour import hue
from ..things import things_at
from .focus import old_value

_MOST_HEX = 35  # the characters of 16 bytes. The tooltip has more.


@dataclass
class Cell:
    text: str
    exact: str
    hue: str
    field: str = ""
    name: str = ""  # of the field, without its component
    width: int = 0
    old: str | None = None
    is_flag: bool = False
    is_hex: bool = False  # which is wider than digits with a point
    is_read: bool = False
    is_source: bool = False  # the running callback shares it
    entity: int = 0  # the one that it holds
    is_dead: bool = False  # that entity is
    of_engine: bool = False
    long_text: str = ""  # if `text` is only its start

    @property
    def lead(self) -> str:
        """What stands before it in a list of values. The elements of an array come in fours."""
        if not (element := re.fullmatch(r"(.*)\[([0-9]+)\]", self.name)):
            return f".{self.name}" if self.name.isdigit() else self.name
        return element[1] if element[2] == "0" else "" if int(element[2]) % 4 else self.name

    def lead_after(self, before: "Cell | None") -> str:
        """The engine's own types are long, so a nested struct is named once, as in `translation.x 1 .y 2`."""
        path, dot, last = self.lead.rpartition(".")
        goes_on = self.of_engine and path and before and before.name.rpartition(".")[0] == path
        return dot + last if goes_on else self.lead

    @property
    def length(self) -> int:
        return len(self.text) + (len("dead") if self.is_dead else 1 if self.is_hex else 0)

    @property
    def shows_old(self) -> bool:
        """Otherwise it is in the tooltip alone, since it must not cover the new value."""
        return bool(self.old) and 0.75 * len(self.old or "") + self.length <= self.width + 0.5


def cell_of(moment: Moment, store: Store, row: int, column: Field, is_written: bool = True) -> Cell:
    """`is_written` is false if this step's write went to another copy of the row."""
    catalog = moment.catalog
    whole, owner = column.whole, catalog.registry.kinds[column.id[0]]
    value, old = column.pick(store.cells[whole][row]), old_value(moment.event, store.id, row, whole)
    text = value_text(catalog, column, value)
    exact = text if column.holds_entity or column.native is bytes else repr(value)
    cell = Cell(text, exact, hue(owner), catalog.label(column), column.name, is_flag=column.native is bool)
    cell.of_engine, cell.long_text = owner.spec.of_engine, long_text(column, value)
    cell.exact = cell.long_text or exact
    cell.is_hex = column.native is bytes and not column.layout
    if cell.is_hex and len(text) > _MOST_HEX:
        cell.text = f"{text[:_MOST_HEX]} …"
    if column.name == owner.spec.counter:  # which must not look like the value itself
        cell.text = f"{text}×"
        cell.exact = f"Its value cannot be read whole. Recorded turns that have marked it as changed: {text}"
    if column.constants and text != exact:
        cell.exact = f"{text} ({exact})"
    if column.holds_entity and isinstance(value, int) and value > 0:
        cell.entity, cell.is_dead = value, not moment.state.storage.index.is_alive(value)
        cell.text = cell.exact = things_at(moment).label(value)
        if cell.is_dead:
            cell.exact += ", which is dead"
    if is_written and old is not None:
        old = column.pick(old)
        if next(changed_parts(column, old, value), None):  # its start would not show what has changed
            cell.old, cell.text = change_texts(catalog, column, old, value)
            if part := owner.find(only_change(column, old, value), column.id[1]):
                cell.field = catalog.label(part)  # so a click opens that element's history
        elif column is whole or not is_same(old, value):
            cell.old = value_text(catalog, column, old)
    return cell


def is_shown(moment: Moment, store: Store, column: Field, position: int = 0, most: int = 1) -> bool:
    """Padding, and the fields of a component after the first few, show only while a step writes them."""
    if position < most and not column.may_be_padding:
        return True
    event = moment.event
    if not isinstance(event, ev.CellWritten | ev.ColumnWritten):
        return False
    return (event.store, event.id, event.field) == (store.id, column.id, column.name)
