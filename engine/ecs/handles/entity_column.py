"""The column of a field that holds entities. It takes and gives handles, and keeps their ids."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ...errors import EcsError
from ...events import ENTITY
from ...events.fields import Array, Field
from ..core import Core
from .entity import Entity, held_id


class EntityColumn:
    __slots__ = ("_core", "_field", "_view")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, core: Core, field: Field, view: Array) -> None:
        self._core = core
        self._field = field
        self._view = view

    @property
    def ids(self) -> Array:
        """A copy of the ids as numbers, with 0 for None."""
        return np.asarray(self._view.copy())

    def is_alive(self) -> Array:
        """Return a mask of the rows that hold a living entity."""
        return self._core.index.are_alive(self.ids)

    def __len__(self) -> int:
        return len(self._view)

    def __iter__(self) -> Iterator[Entity | None]:
        return (Entity(self._core, id_) if id_ else None for id_ in self._view.tolist())

    def __getitem__(self, key: Any) -> "Entity | EntityColumn | None":
        picked = self._view[key]
        if np.ndim(picked):
            return EntityColumn(self._core, self._field, picked)
        return Entity(self._core, int(picked)) if picked else None

    def __setitem__(self, key: Any, value: object) -> None:
        self._view[key] = held_ids(self._core, self._field, value)

    def __eq__(self, other: object) -> Any:
        return self.ids == held_ids(self._core, self._field, other)

    def __ne__(self, other: object) -> Any:
        return ~(self == other)

    def __bool__(self) -> bool:
        raise EcsError(f"{self._field.label} is a column. Test one row of it, or compare it with None.")

    def tolist(self) -> list[Entity | None]:
        return list(self)

    def __repr__(self) -> str:
        return repr(self.tolist())


def held_ids(core: Core, field: Field, value: object) -> Array:
    """Return the id of one entity as a 0-d array, or those of several."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str):
        return np.array([held_id(core, field, one) for one in value], ENTITY)
    return np.array(held_id(core, field, value), ENTITY)
