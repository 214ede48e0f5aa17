"""The column of a field that holds an enum. It takes and gives members, and keeps their numbers."""

from collections.abc import Iterator
from enum import Enum
from typing import Any

import numpy as np

from ...errors import EcsError
from ...events.fields import Array, Field


class EnumColumn:
    __slots__ = ("_enum", "_field", "_view")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, field: Field, view: Array) -> None:
        assert field.enum
        self._field, self._enum, self._view = field, field.enum, view

    @property
    def numbers(self) -> Array:
        """A copy of what is stored."""
        return np.asarray(self._view.copy())

    def _stored(self, value: object) -> Any:
        return self._enum.numbers_of(value, self._field.label)

    def __len__(self) -> int:
        return len(self._view)

    def __iter__(self) -> Iterator[Enum | None]:
        return map(self._enum.member, self._view.tolist())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """So that np.where and np.isin take the column beside members."""
        return np.fromiter(self, dtype or object, len(self))

    def __getitem__(self, key: Any) -> "Enum | EnumColumn | None":
        picked = self._view[key]
        return EnumColumn(self._field, picked) if np.ndim(picked) else self._enum.member(int(picked))

    def __setitem__(self, key: Any, value: object) -> None:
        self._view[key] = self._stored(value)

    def __eq__(self, other: object) -> Any:
        return self._view == self._stored(other)

    def __ne__(self, other: object) -> Any:
        return self._view != self._stored(other)

    def __and__(self, flags: object) -> Any:
        return self._view & self._stored(flags)

    def __or__(self, flags: object) -> Any:
        return self._view | self._stored(flags)

    def __bool__(self) -> bool:
        raise EcsError(f"{self._field.label} is a column. Test one row of it, or compare it with a member.")

    def tolist(self) -> list[Enum | None]:
        return list(self)

    def __repr__(self) -> str:
        return repr(self.tolist())
