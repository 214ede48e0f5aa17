"""All matches of a query as a CSV file."""

from collections.abc import Iterator

import numpy as np

from ecstep.events.fields import Array, Field
from ecstep.events.layouts import Text
from ecstep.narration.dialect import dialect
from ecstep.narration.value_text import value_text
from ecstep.storage.names import unnamed_label

from ...viewer.moment import Moment
from ..spreadsheets import as_csv
from ..things import things_at
from .match_columns import MOST_PARTS, Column, columns_of, order_of
from .matches import Matches

_MOST_ELEMENTS = 20_000  # of an array, in all rows. Past that, its one cell says how many it leaves out.
_CELLS_AT_ONCE = 2_000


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
    return [*texts]


def _cells(moment: Moment, column: Column, order: Array) -> list[object]:
    has, values = (one[order] for one in column.cells)
    cells = _values(moment, column.field, values)
    for at in np.flatnonzero(~has).tolist():
        cells[at] = None
    for at, entity in enumerate(() if column.is_stored else column.rows.entities[order].tolist()):
        if more := column.more_targets(entity):
            cells[at] = ", ".join([str(cells[at]), *map(moment.catalog.entity, more)])
    return cells


def matches_as_csv(moment: Moment, found: Matches, sort: str) -> Iterator[str]:
    """The file comes in pieces of a few milliseconds each, so that other viewers can be served between."""
    rows, names = found.rows, moment.catalog.names
    columns = columns_of(moment, found, max(_MOST_ELEMENTS // (len(rows.entities) + 1), MOST_PARTS))
    order = order_of(moment, rows, columns, sort)
    things = [things_at(moment).of_table(table.id) for table in rows.tables]
    sort_of = dialect(moment.catalog).tag if moment.catalog.registry.has_resources else "prefab or tag"
    yield as_csv([heading := ["entity", "name", sort_of, *(one.label for one in columns)]])
    at_once = max(_CELLS_AT_ONCE // len(heading), 1)
    for start in range(0, len(order), at_once):
        some = order[start : start + at_once]
        who = (
            (unnamed_label(entity), names.get(entity, ""), "" if entity in names else things[home])
            for entity, home in zip(rows.entities[some].tolist(), rows.homes[some].tolist(), strict=True)
        )
        cells = (_cells(moment, one, some) for one in columns)
        yield as_csv((*first, *rest) for first, *rest in zip(who, *cells, strict=True))
