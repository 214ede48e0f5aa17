"""A component's saved values as columns of numbers. Nested structs and short arrays are flattened."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from ....events.fields import Array
from ..notes import Loss, Notes
from ..vocabulary import last_name
from .entries import Entry
from .roles import constant_value
from .tree import Tree

MOST_ELEMENTS = 16  # of an array: a 4 by 4 matrix still fits
MOST_FIELDS = 64

_DTYPES = {
    **{
        f"flecs.meta.{kind[0]}{bits}": f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)
    },
    "flecs.meta.f32": "float32",
    "flecs.meta.f64": "float64",
    "flecs.meta.bool": "bool",
    "flecs.meta.byte": "uint8",
    "flecs.meta.iptr": "int64",
    "flecs.meta.uptr": "uint64",
}
_TEXTS = ("flecs.meta.string", "flecs.meta.char", "flecs.meta.entity", "flecs.meta.id")
# flecs puts in quotes the numbers that JavaScript would spoil.
_QUOTED_INT = re.compile(r"[1-9][0-9]{9,19}")
_QUOTED_FLOAT = re.compile(r"NaN|-?Inf|-?[0-9.]+e[0-9]+")


class Flattener:
    """Field types come from the file's reflection data, and from the values where it has none."""

    def __init__(self, tree: Tree, notes: Notes) -> None:
        self._tree = tree
        self._notes = notes

    def columns(self, path: str, label: str, values: list[Any]) -> dict[str, Array]:
        if all(value is None for value in values):
            self._notes.lose(Loss.NO_REFLECTION, label)
            return {}
        columns: dict[str, Array] = {}
        for keys, column in self._flatten(values, path, (label,)):
            if len(columns) == MOST_FIELDS:
                self._notes.lose(Loss.FIELD, f"{label} (all after the first {MOST_FIELDS})")
                break
            name = "_".join(keys[1:]).lstrip("_") or "value"
            while name in columns:
                name += "_"
            columns[name] = column
        return columns

    def _flatten(
        self, values: list[Any], type_: str, keys: tuple[str, ...]
    ) -> Iterator[tuple[tuple[str, ...], Array]]:
        shapes = set(map(type, values))
        if type(None) in shapes and len(shapes) > 1 and str not in shapes:
            self._lose(keys, "missing on some entities, which get 0")
        shapes.discard(type(None))
        if shapes == {dict}:
            members = self._members(type_)
            found = dict.fromkeys(chain.from_iterable(filter(None, values)))
            for key in dict.fromkeys([*(member for member in members if member in found), *found]):
                inner = [value.get(key) if value else None for value in values]
                yield from self._flatten(inner, members.get(key) or self._member(type_, key), (*keys, key))
        elif shapes == {list}:
            lengths = {len(value) for value in values if value is not None}
            if len(lengths) > 1 or not 0 < max(lengths) <= MOST_ELEMENTS:
                self._lose(keys, "a list" if len(lengths) > 1 else f"a list of {max(lengths):,}")
                return
            element = _text(self._reflection(type_, "flecs.meta.array").get("type")) or type_
            for position in range(max(lengths)):
                inner = [value[position] if value else None for value in values]
                yield from self._flatten(inner, element, (*keys, str(position)))
        elif shapes and not shapes & {dict, list} and (numbers := self._numbers(values, type_)):
            if (column := _column(numbers, _DTYPES.get(type_))) is None:
                self._lose(keys, "too large a number")
            else:
                yield keys, column
        else:
            self._lose(keys, last_name(type_) or ("text" if shapes == {str} else "no number"))

    def _numbers(self, values: list[Any], type_: str) -> list[Any] | None:
        meanings: dict[Any, Any] = {None: 0}
        for text in {value for value in values if type(value) is str}:
            meanings[text] = None if type_ in _TEXTS else self._meaning(text, type_)
            if meanings[text] is None:
                return None
        return [meanings.get(value, value) for value in values]

    def _meaning(self, text: str, type_: str) -> float | None:
        if _QUOTED_INT.fullmatch(text):
            return int(text)
        if _QUOTED_FLOAT.fullmatch(text):
            with suppress(ValueError):
                return float(text)
        number = 0
        for name in text.split("|"):  # an enum's constant, or a bitmask's
            constant = self._tree.find(f"{type_}.{name}")
            if constant is None or (value := constant_value(constant)) is None:
                return None
            number |= value
        return number

    def _members(self, type_: str) -> dict[str, str]:
        members = self._reflection(type_, "flecs.meta.struct").get("members")
        described = [one for one in members if isinstance(one, dict)] if isinstance(members, list) else []
        return {_text(member.get("name")): _text(member.get("type")) for member in described}

    def _member(self, type_: str, name: str) -> str:
        """Older releases describe each member in a child entity."""
        return _text(self._reflection(f"{type_}.{name}", "flecs.meta.member").get("type"))

    def _reflection(self, path: str, component: str) -> dict[str, Any]:
        entry: Entry | None = self._tree.find(path)
        value = entry and entry.components.get(component)
        return value if isinstance(value, dict) else {}

    def _lose(self, keys: tuple[str, ...], why: str) -> None:
        self._notes.lose(Loss.FIELD, f"{'.'.join(keys)} ({why})")


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _column(numbers: list[Any], declared: str | None) -> Array | None:
    """In the declared type if they all fit it. flecs writes 1.0 as 1, so a whole number proves no integer."""
    types = set(map(type, numbers))
    if declared and declared.startswith("float"):
        candidates = [declared]
    elif float in types:
        candidates = []
    elif types == {bool}:
        candidates = ["bool"]
    else:
        low, high = min(numbers), max(numbers)
        wanted = [declared] if declared and declared != "bool" else []
        if max(high, -low) > 2**53:
            wanted += ["int64", "uint64"]
        candidates = [dtype for dtype in wanted if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max]
    for dtype in [*candidates, "float64"]:
        with suppress(OverflowError, FloatingPointError), np.errstate(over="raise"):
            return np.array(numbers, dtype)
    return None
