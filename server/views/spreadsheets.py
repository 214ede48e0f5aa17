"""CSV files that a spreadsheet opens without running any of their text."""

import csv
import io
from collections.abc import Iterable

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # the last four are the same signs at full width


def _inert(cell: object) -> object:
    """Quotes do not keep a formula from running, but an apostrophe does. Leading space may be dropped."""
    is_formula = isinstance(cell, str) and (cell.startswith(_FORMULA_STARTS) or cell[:1].isspace())
    return f"'{cell}" if is_formula else cell


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Every text is quoted, and no number is."""
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, row) for row in rows)
    return file.getvalue()
