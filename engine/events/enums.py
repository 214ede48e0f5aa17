"""The constants of an enum field: their names in a recording, and the members of a scene's own class."""

import re
from enum import Enum, Flag
from typing import Any

import numpy as np

from ..errors import EcsError, suggestion
from .layouts import Scalar

_MOST_LISTED = 12


def constant_text(layout: Scalar, number: int) -> str:
    """A number without a name stays a number. Flags are joined with a bar."""
    if name := next((name for name, value in layout.constants if value == number), ""):
        return name
    names, left = [], number
    for name, value in layout.constants if layout.is_flags else ():
        if value and left & value == value:
            names.append(name)
            left &= ~value
    return "|".join([*names, str(left)] if left or not names else names)


def constant_named(layout: Scalar, text: str, label: str) -> int:
    """It may be typed as in code, such as State.CHASE or Mode::Chase, and in any case."""
    exact, number = dict(layout.constants), 0
    known = {name.lower(): value for name, value in layout.constants} | exact
    for typed in text.split("|") if layout.is_flags else [text]:
        name = typed.strip(" \"'")
        spellings = (name, last := re.split(r"\.|::", name)[-1], name.lower(), last.lower())
        if (found := next((known[one] for one in spellings if one in known), None)) is None:
            names = ", ".join([*exact][:_MOST_LISTED] + (["…"] if len(exact) > _MOST_LISTED else []))
            raise EcsError(f"{label} cannot be “{name}”.{suggestion(last, exact)} It is one of {names}.")
        number |= found
    return number


def constants_of(enum: type[Enum], label: str) -> Scalar:
    """Members are stored as their values if those are whole numbers, and otherwise as 0, 1, 2 and so on."""
    if not enum.__members__:
        raise EcsError(f"{label} is declared as {enum.__name__}, which has no members.")
    is_numbered = all(type(member.value) is int for member in enum.__members__.values())
    places = {member: at for at, member in enumerate(enum)}
    constants = tuple(
        (name, member.value if is_numbered else places[member]) for name, member in enum.__members__.items()
    )
    for type_ in ("int32", "int64"):
        if all(np.iinfo(type_).min <= value <= np.iinfo(type_).max for _, value in constants):
            return Scalar(type_, constants, issubclass(enum, Flag))
    raise EcsError(f"{label} is declared as {enum.__name__}, whose values do not fit 64 bits.")


class EnumType:
    """Turns the members of one class into the numbers that a column holds, and back."""

    def __init__(self, enum: type[Enum], label: str) -> None:
        layout = constants_of(enum, label)
        self._class, self._is_flags = enum, layout.is_flags
        self._members = {number: enum[name] for name, number in layout.constants}
        self._numbers = {member: number for number, member in self._members.items()}
        self._all_flags = int(np.bitwise_or.reduce([*self._members]))

    def member(self, number: int) -> Enum | None:
        """A field that was never set holds 0, which may be no member."""
        return self._class(number) if self._is_flags else self._members.get(number)

    def number_of(self, value: Any, label: str) -> int:
        if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
            value = value.item()
        if isinstance(value, self._class):
            return int(value.value) if self._is_flags else self._numbers[value]
        if value is None and 0 not in self._members:
            return 0
        is_known = type(value) is int and (
            not value & ~self._all_flags if self._is_flags else not value or value in self._members
        )
        if is_known:
            return int(value)
        name, example = self._class.__name__, next(iter(self._members.values())).name
        if isinstance(value, str) and value in self._class.__members__:
            example = value
        what = f"{type(value).__name__}.{value.name}" if isinstance(value, Enum) else repr(value)
        raise EcsError(
            f"{label} holds a {name}, and {what} is none. Pass a member, such as {name}.{example}."
        )

    def numbers_of(self, values: Any, label: str) -> Any:
        """Take one value or several."""
        if not np.ndim(values):
            return self.number_of(values, label)
        if isinstance(values, np.ndarray) and values.dtype.kind in "iu":
            for number in np.unique(values).tolist():
                self.number_of(number, label)
            return values
        return np.array([self.number_of(one, label) for one in values], np.int64)
