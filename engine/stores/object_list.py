"""Data as a list of objects, the way that most programs begin."""

from collections.abc import Iterator
from typing import Any

from .. import events as ev
from ..ecs.handles.columns import Columns
from ..ecs.handles.entity import Entity, entity_id
from ..ecs.handles.selection import Selection
from ..ecs.handles.traced import TracedColumn
from ..ecs.recorder.watch import Watch
from ..ecs.world import World
from ..errors import EcsError
from ..events.fields import Array, field_types
from ..events.ids import KindSpec
from .members import UserStore


class ObjectList(UserStore):
    """One object for each member, its fields side by side. In a query, a DontFragment component."""

    def __init__(self, world: World, name: str, /, **fields: type) -> None:
        if not fields:
            raise EcsError(f"The objects of {name} need a field, as in x=float. Or use a PresenceArray.")
        super().__init__(
            world, KindSpec(name, "component", field_types(name, fields, None), True, store="objects")
        )

    def add(self, entities: Entity | Selection, /, **values: Any) -> None:
        """Give each entity an object if it has none, and write the values."""
        self._own(entities).set(self._kind, **values)

    def __iter__(self) -> Iterator["Object"]:
        return (Object(self, entity) for entity in self._walk())

    def __getitem__(self, entity: Entity) -> "Object":
        self._slot(entity_id(self._core, entity))
        return Object(self, entity._id)

    @property
    def columns(self) -> Any:
        """One numpy view for each field, which strides over the other fields."""
        members, recorder = self._members, self._core.recorder
        views: dict[str, Array] = {}
        if recorder:
            recorder.note_user_code()
        for field, column in members.columns.items():
            watch = recorder and Watch(
                recorder.watches, members, field.id, field, column, range(members.count)
            )
            views[field.name] = TracedColumn.of(watch, None, True) if watch else column[: members.count]
        return Columns(self._core, self._kind.id, views)

    def _slot(self, entity: int) -> int:
        if entity not in self._members.rows:
            raise EcsError(
                f"{self._core.names.label(entity)} has no object in {self._kind}. Check with `in` first; "
                "inside a staged system, add() waits for the next sync point."
            )
        return self._members.rows[entity]


class Object:
    """Its fields are attributes. A write lands at once, as a column write does."""

    __slots__ = ("_entity", "_list")
    _entity: int
    _list: ObjectList

    def __init__(self, objects: ObjectList, entity: int) -> None:
        object.__setattr__(self, "_list", objects)
        object.__setattr__(self, "_entity", entity)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        objects, entity = self._list, self._entity
        if name == "entity" and name not in objects._kind.fields:
            return Entity(objects._core, entity)
        field, row, members = objects._kind.field(name), objects._slot(entity), objects._members
        value = members.cells[field][row]
        if recorder := objects._core.recorder:
            recorder.watches.settle(members, row)
            recorder.emit_here(ev.ValueRead(members.id, row, entity, field.id, name, value))
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        objects, entity = self._list, self._entity
        field, row, members = objects._kind.field(name), objects._slot(entity), objects._members
        cells, recorder = members.cells[field], objects._core.recorder
        if recorder:
            recorder.watches.settle(members, row)
        old, cells[row] = cells[row], field.fit(value)
        if recorder:
            recorder.emit_here(ev.CellWritten(members.id, row, entity, field.id, name, old, cells[row]))
            recorder.watches.refresh(members, row)

    def __repr__(self) -> str:
        return f"<{self._list._kind} of {self._list._core.names.label(self._entity)}>"
