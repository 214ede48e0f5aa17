"""What `it[Component]` and `it.field(index)` return: one numpy view for each field."""

from typing import Any

import numpy as np

from ...errors import EcsError
from ...events.fields import Array
from ...events.ids import Id, Kind
from ...events.terms import Access
from ..core import Core
from .entity_column import EntityColumn, held_ids
from .enum_column import EnumColumn
from .traced import TracedColumn


class Columns:
    def __init__(
        self, core: Core, id_: Id, views: dict[str, Array], source: int = 0, access: Access = "default"
    ) -> None:
        """`source` is the entity that owns the values, if they are not the rows' own."""
        own, component = self.__dict__, core.registry.kinds[id_[0]]
        own.update(views)
        own["_core"], own["_id"], own["_component"] = core, id_, component  # twice as quick as keywords
        own["_views"], own["_source"], own["_access"] = views, source, access
        if component.holds_entities and not component.spec.built_in:
            fields = [field for field in component.fields.values() if field.holds_entity]
            own.update({field.name: EntityColumn(core, field, views[field.name]) for field in fields})
        for name in component.enums:
            own[name] = EnumColumn(component.fields[name], views[name])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._component.field(name)  # raises: the real fields are in __dict__

    def __setattr__(self, name: str, value: Any) -> None:
        view: Any = self.__dict__.get(name)
        if view is value and value is not None:
            return  # the end of `p.x += 1`, which has already written
        is_plain = type(value) is type(view) is np.ndarray
        if is_plain and value.dtype is view.dtype and value.shape == view.shape and view.flags.writeable:
            view[...] = value
            return
        is_traced = type(view) is TracedColumn and type(value) in (np.ndarray, TracedColumn)
        if is_traced and value.dtype is view.dtype and value.shape == view.shape and view.flags.writeable:
            view.assign(np.asarray(value))
            return
        field, view = self._component.field(name), self._views[name]
        if not view.flags.writeable:
            is_shared = self._source and self._access != "in"
            raise EcsError(read_only_message(self._component, field.label, is_shared))
        if field.holds_entity:
            value = held_ids(self._core, field, value)
        view[:] = field.fit_many(value, len(view))

    def __repr__(self) -> str:
        views = ", ".join(f"{name}={self.__dict__[name].tolist()}" for name in self._component.fields)
        return f"{self._component}({views})"


def read_only_message(component: Kind, what: str, is_shared: bool) -> str:
    if component.spec.built_in:
        return "Cannot write Parent.value as a column. Use set(Parent, value=parent)."
    if component.spec.singleton:
        return f"Cannot write {what}, because all rows share it. Write [inout] {component} in the query."
    if is_shared:
        own = (
            f"use set({component}, ...) on an entity to give it a value of its own, or "
            if component.is_inherited
            else ""
        )
        return (
            f"Cannot write {what}, because it belongs to another entity and the rows share it. "
            f"To go on, {own}put [inout] before its term to change it for all who share it."
        )
    return f"Cannot write {what}, because the query has [in] {component}. Drop [in] to write it."
