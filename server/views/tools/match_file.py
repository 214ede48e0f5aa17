"""All matches of a query as a CSV file."""

import csv
import io

import numpy as np

from ecstep.events.fields import Array, Field
from ecstep.events.layouts import Text
from ecstep.narration.value_text import value_text
from ecstep.storage.names import unnamed_label

from ...viewer.moment import Moment
from ..things import things_at
from .match_columns import MOST_PARTS, Column, columns_of, order_of
from .matches import Matches

_MOST_ELEMENTS = 20_000  # of an array, in all rows. Past that, its one cell says how many it leaves out.
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def _as_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running it as a formula."""
    is_formula = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r", "\n"))
    return f"'{text}" if is_formula else text


def _values(moment: Moment, field: Field, values: Array) -> list[object]:
    if field.native is float:  # a float32 keeps the few digits that it was given
        values = values if values.dtype == np.float64 else values.astype(str).astype(float)
    if field.native in (int, float) and not (field.holds_entity or field.constants):
        return [*values.tolist()]
    if isinstance(field.layout, Text) and not field.layout.is_numbered:
        texts = (one.partition(b"\0")[0].decode(errors="backslashreplace") for one in values.tolist())
    elif field.native is bytes and not field.layout:
        texts = (f"0x{one.hex()}" for one in values.tolist())
    else:
        texts = (value_text(moment.catalog, field, one) for one in values.tolist())
    return [*map(_as_text, texts)]


def _cells(moment: Moment, column: Column, order: Array) -> list[object]:
    has, values = (one[order] for one in column.cells)
    cells = _values(moment, column.field, values)
    for at in np.flatnonzero(~has).tolist():
        cells[at] = None
    for at, entity in enumerate(() if column.is_stored else column.rows.entities[order].tolist()):
        if more := column.more_targets(entity):
            cells[at] = ", ".join([str(cells[at]), *map(moment.catalog.entity, more)])
    return cells


def matches_as_csv(moment: Moment, found: Matches, sort: str) -> str:
    """Every text is quoted, and no number is."""
    rows, names = found.rows, moment.catalog.names
    columns = columns_of(moment, found, max(_MOST_ELEMENTS // (len(rows.entities) + 1), MOST_PARTS))
    order, file = order_of(moment, rows, columns, sort), io.StringIO()
    entities = rows.entities[order].tolist()
    things = [_as_text(things_at(moment).of_table(table.id)) for table in rows.tables]
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["entity", "name", "prefab or tag", *(_as_text(one.label) for one in columns)])
    writer.writerows(
        zip(
            map(unnamed_label, entities),
            (_as_text(names.get(one, "")) for one in entities),
            (
                "" if one in names else things[home]
                for one, home in zip(entities, rows.homes[order].tolist(), strict=True)
            ),
            *(_cells(moment, one, order) for one in columns),
            strict=True,
        )
    )
    return file.getvalue()
