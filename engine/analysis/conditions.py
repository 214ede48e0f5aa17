"""A condition on a value, such as `Health.hp <= 0 for Tank`. It is read as data, and never run as code."""

import math
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ..errors import EcsError
from ..events.enums import constant_named
from ..events.fields import Field, Number
from ..events.layouts import Members, Part, Repeated, Text, leaf_count
from ..query.spelling import or_composed
from ..recording.catalog import Catalog
from .field_names import Find, NamedField, entities_called, named_field
from .history import EntitySet

MOST_CHARACTERS = 200
EXAMPLE = "Health.hp <= 0"
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_OTHER_SPELLINGS = {"=": "==", "≤": "<=", "≥": ">=", "≠": "!="}
_SIGNS = r"[<>=!≤≥≠]"
# A component's name may hold angle brackets, as in C++, so a sign that follows a field is preferred.
_PARTS = [re.compile(rf"({field})\s*({_SIGNS}+)(.*)", re.DOTALL) for field in (r".*?\.[][\w]+", r".*?")]
_FOR = re.compile(r"(?:^|\s)for(?:\s|$)")
_QUOTED = re.compile(r"""\s*(["“].*["”]|['‘].*['’])(?=\s+for\s|\s*$)""", re.DOTALL)  # noqa: RUF001
_JOINED = re.compile(rf"\s(and|or)\s|&&|\|\||{_SIGNS}")
_BOOLS = {"true": True, "false": False}


class Condition(NamedTuple):
    field: NamedField
    holds: Callable[[Any], Any]  # for one value, or for each of an array
    among: EntitySet | None  # None for any entity


def parse_condition(text: str, catalog: Catalog, find: Find) -> Condition:
    return or_composed(lambda spelling: _condition(spelling, catalog, find), text)


def _condition(text: str, catalog: Catalog, find: Find) -> Condition:
    if len(text) > MOST_CHARACTERS:
        raise EcsError(f"A condition may have {MOST_CHARACTERS} characters, and this one has {len(text):,}.")
    parts = next(filter(None, (one.fullmatch(text) for one in (*_of_generic(text, catalog), *_PARTS))), None)
    if not parts:
        raise EcsError(f"“{text}” compares nothing. Give a field, a comparison and a value, as in {EXAMPLE}.")
    label, sign = parts[1].strip(), _OTHER_SPELLINGS.get(parts[2], parts[2])
    quoted = match[0] if (match := _QUOTED.match(parts[3])) else ""  # a text may hold the word "for"
    value, *entity = (part.strip() for part in _FOR.split(parts[3].removeprefix(quoted), maxsplit=1))
    value = quoted.strip() + value
    if sign not in _COMPARISONS:
        raise EcsError(f"“{sign}” is no comparison. Use one of {' '.join(_COMPARISONS)}.")
    if not label or not value:
        lacking = "value after" if label else "field before"
        raise EcsError(f"The condition has no {lacking} {sign}. It should look like {EXAMPLE}.")
    if entity == [""]:
        raise EcsError("An entity must follow “for”: a name, a path or a number such as #12.")
    named = _named(label, catalog, find)
    if named.field.holds_entity:
        holds = _entity_test(named.field, sign, value, catalog, find)
    elif isinstance(named.field.layout, Text):
        holds = _text_test(named.field, sign, value[1:-1] if quoted else value)
    else:
        holds = _number_test(named.field, sign, value)
    return Condition(named, holds, EntitySet(entities_called(entity[0], catalog, find)) if entity else None)


def _of_generic(text: str, catalog: Catalog) -> list[re.Pattern[str]]:
    """Return a pattern for a text that starts with a name such as State<Stage>."""
    starts = (name for name in catalog.registry.imported if "<" in name and text.lstrip().startswith(name))
    start = max(starts, key=len, default="")
    return [re.compile(rf"(\s*{re.escape(start)}.*?)\s*({_SIGNS}+)(.*)", re.DOTALL)] if start else []


def _named(label: str, catalog: Catalog, find: Find) -> NamedField:
    try:
        return named_field(label, catalog, find)
    except EcsError:
        lead = re.fullmatch(r"(.+?)[\s.:]+(\w+)(\.\w+)", label)
        if lead and lead[2] in catalog.registry.by_name and find(lead[1]):
            raise EcsError(f"The entity comes last, as in {lead[2]}{lead[3]} == 0 for {lead[1]}.") from None
        raise


def _require_equality(sign: str, what: str) -> None:
    if sign not in ("==", "!="):
        raise EcsError(f"{what}, which can only be compared with == or !=.")


def _entity_test(field: Field, sign: str, text: str, catalog: Catalog, find: Find) -> Callable[[Any], Any]:
    _require_equality(sign, f"{field.label} holds an entity")
    text = some[1] if (some := re.fullmatch(r"Some\((.+)\)", text)) else text
    is_nobody = text.lower() in ("none", "0") and not find(text)
    meant = np.array([0] if is_nobody else sorted(entities_called(text, catalog, find)), np.uint64)
    return lambda value: np.isin(np.asarray(value).astype(np.uint64), meant, invert=sign == "!=")


def _text_test(field: Field, sign: str, text: str) -> Callable[[Any], Any]:
    _require_equality(sign, f"{field.label} holds text")
    meant = text.encode(errors="replace")
    if len(meant) > field.dtype.itemsize:
        raise EcsError(
            f"{field.label} shows {field.dtype.itemsize} bytes at most, so it cannot be that text."
        )

    def holds(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return np.array([holds(one) for one in value.tolist()], bool)
        return (bytes(value).partition(b"\0")[0] == meant) == (sign == "==")

    return holds


def _number_test(field: Field, sign: str, text: str) -> Callable[[Any], Any]:
    if isinstance(field.layout, Repeated | Members) and leaf_count(field.layout):
        first = next(Part(field.label, 0, field.layout).leaves())
        raise EcsError(f"{field.label} holds several values. Name one, such as {first.path}.")
    if field.native is bytes:
        raise EcsError(f"{field.label} holds raw bytes, which cannot be compared with a number.")
    limit, compare = _number(field, text), _COMPARISONS[sign]
    if isinstance(limit, float) and math.isnan(limit):
        _require_equality(sign, "The value is NaN")
        return lambda value: (value != value) == (sign == "==")
    if field.native is float and abs(limit) <= field.high:
        limit = float(field.dtype.type(limit))  # so that == 0.1 holds where a float32 was set to 0.1
    elif field.native is float:
        limit = float(text.replace("\N{MINUS SIGN}", "-"))  # a whole number may be too large to convert
        return lambda value: compare(np.float64(value), limit)
    return lambda value: compare(value, limit)


def _number(field: Field, text: str) -> Number:
    if field.native is bool:
        if text.lower() in (*_BOOLS, "0", "1"):
            return _BOOLS.get(text.lower(), text == "1")
    else:
        for parse in (int, float):
            with suppress(ValueError):
                return parse(text.replace("\N{MINUS SIGN}", "-"))
    if _JOINED.search(text):
        raise EcsError("A condition makes one comparison. Set a breakpoint for each. In a query, use commas.")
    if field.constants:
        return constant_named(field.constants, text, field.label)
    wanted = "true or false" if field.native is bool else "a plain number, such as 0 or -1.5"
    raise EcsError(f"{field.label} can be compared with {wanted}, not with “{text}”.")
