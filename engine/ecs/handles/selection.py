"""Many entities that are changed together."""

from collections.abc import Iterable, Iterator
from typing import Any, Never, Self, overload

import numpy as np

from ...errors import EcsError
from ...events import ENTITY, Op
from ...events.fields import Array
from ...events.ids import NO_ID, ChildOf, Id, Kind, Parent, WildcardType
from ...storage.bulk import Place, are_distinct
from ...storage.observing import EventKind
from ..commands import paths
from ..core import Core
from ..unsupported import refusing
from .entity import (
    Entity,
    addable_id,
    entity_id,
    id_of,
    not_for_others,
    parent_argument,
    settable,
    unnamed_values,
)
from .entity_column import held_ids


@refusing("entity")
class Selection:
    """Each call gives exactly the result of that call on each entity in order, but vectorised."""

    __slots__ = ("_core", "_distinct", "_members", "_place")

    def __init__(
        self, core: Core, members: Array | range, distinct: bool = True, place: Place | None = None
    ) -> None:
        self._core = core
        self._members = members
        self._distinct = distinct
        self._place = place

    @property
    def _ids(self) -> Array:
        if isinstance(self._members, range):  # a fresh spawn, whose array nobody has needed yet
            self._members = np.arange(self._members.start, self._members.stop, dtype=ENTITY)
        return self._members

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[Entity]:
        return (Entity(self._core, entity) for entity in self._ids.tolist())

    @overload
    def __getitem__(self, key: int) -> Entity: ...
    @overload
    def __getitem__(self, key: slice | Array | list[int] | list[bool]) -> "Selection": ...
    def __getitem__(self, key: Any) -> "Entity | Selection":
        """An entity for a number; a Selection for a slice, a mask or an array of numbers."""
        if isinstance(key, int | np.integer):
            return Entity(self._core, int(self._ids[key]))
        picked = self._ids[key]
        keeps_distinct = isinstance(key, slice) or np.asarray(key).dtype == bool
        return Selection(self._core, picked, self._distinct and keeps_distinct)

    def add(self, id: Kind, target: Entity | None = None) -> Self:
        return self._add(addable_id(self._core, id, target))

    def _add(self, id_: Id) -> Self:
        if id_[0] == ChildOf.index:
            return self.child_of(Entity(self._core, id_[1]))
        return self._submit("add", id_, {})

    def remove(self, id: Kind, target: Entity | WildcardType | None = None) -> Self:
        return self._submit("remove", id_of(self._core, id, target), {})

    def set(self, component: Kind | tuple[Kind, Entity], /, *unnamed: Never, **fields: Any) -> Self:
        """Each field takes one number for all, or an array with one for each entity."""
        if unnamed:
            raise unnamed_values(self._core, component)
        kind, id_ = settable(self._core, component)
        if not_for_others(kind, 0) is Parent:
            return self._set_parents(parent_argument(fields), as_parent=True)
        values = {}
        for name, value in fields.items():
            field = kind.field(name)
            numbers = held_ids(self._core, field, value) if field.holds_entity else value
            values[name] = field.fit_many(numbers, len(self))
        return self._submit("set", id_, values)

    def is_a(self, prefab: Entity) -> Self:
        return self._submit("add", (self._core.registry.is_a, entity_id(self._core, prefab)), {})

    def disable(self) -> Self:
        return self._submit("add", (self._core.registry.disabled, 0), {})

    def enable(self) -> Self:
        return self._submit("remove", (self._core.registry.disabled, 0), {})

    def child_of(self, parent: "Entity | Selection | Iterable[Entity]") -> Self:
        """One parent for all, or one for each."""
        return self._set_parents(parent, as_parent=False)

    def clear(self) -> Self:
        return self._submit("clear", NO_ID, {})

    def delete(self) -> None:
        self._submit("delete", NO_ID, {})

    def modified(self, id: Kind | tuple[Kind, Entity]) -> Self:
        for entity in self:
            entity.modified(id)
        return self

    def emit(self, event: EventKind, id: Kind | tuple[Kind, Entity]) -> Self:
        for entity in self:
            entity.emit(event, id)
        return self

    def _is_distinct(self) -> bool:
        if not self._distinct:
            self._distinct = are_distinct(self._ids)
        return self._distinct

    def _submit(self, op: Op, id_: Id, values: dict[str, Array]) -> Self:
        paths.submit_many(self._core, op, self._ids, id_, values, self._is_distinct(), self._place)
        return self

    def _set_parents(self, parent: object, as_parent: bool) -> Self:
        core = self._core
        if isinstance(parent, Selection) and parent._core is core:
            parents = parent._ids
        elif isinstance(parent, Iterable) and not isinstance(parent, str):
            parents = np.array([entity_id(core, one) for one in parent], ENTITY)
        else:
            parents = np.full(len(self), entity_id(core, parent), ENTITY)
        if len(parents) != len(self):
            raise EcsError(f"Got {len(parents)} parents for {len(self)} entities. Pass one, or one for each.")
        paths.submit_parents(core, self._ids, parents, as_parent, self._is_distinct())
        return self

    def __repr__(self) -> str:
        return f"<Selection of {len(self)}>"
