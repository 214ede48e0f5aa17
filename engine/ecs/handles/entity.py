"""A handle to one entity."""

from typing import Any, Literal, Never, Self

from ... import events as ev
from ...errors import EcsError, UnknownFieldError
from ...events.ids import CHILD_OF, EVERY, NO_ID, Id, Kind, Parent, WildcardType
from ..commands.stage import Stage


class Row:
    """A read-only copy of one component's values."""

    def __init__(self, component: Kind, values: dict[str, Any]) -> None:
        self.__dict__.update(values, _component=component)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._component.field(name)  # raises: the real fields are in __dict__

    def __setattr__(self, name: str, value: object) -> None:
        raise UnknownFieldError(
            f"get() returned a copy. Use set({self._component}, {name}=...) to change the entity."
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Row) and vars(self) == vars(other)

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={vars(self)[name]!r}" for name in self._component.fields)
        return f"{self._component}({values})"


class Entity:
    """Changes are queued inside a staged system, and made at once everywhere else."""

    __slots__ = ("_id", "_stage")

    def __init__(self, stage: Stage, id_: int) -> None:
        self._stage = stage
        self._id = id_

    @property
    def name(self) -> str | None:
        return self._stage.names.of.get(self._id)

    def is_alive(self) -> bool:
        return self._stage.index.is_alive(self._id)

    def add(self, id: Kind, target: "Entity | None" = None) -> Self:
        """Add a tag, a zeroed component, or the pair of a relationship and a target."""
        stage = self._stage
        is_plain = target is None and type(id) is Kind and id in stage.registry.plain
        stage.submit("add", self._id, id.id if is_plain else addable_id(stage, id, target))
        return self

    def remove(self, id: Kind, target: "Entity | WildcardType | None" = None) -> Self:
        stage = self._stage
        is_plain = target is None and type(id) is Kind and id in stage.registry.plain
        stage.submit("remove", self._id, id.id if is_plain else id_of(stage, id, target))
        return self

    def set(self, component: Kind, /, *unnamed: Never, **fields: Any) -> Self:
        """Add the component if it is missing, and write the given fields."""
        stage = self._stage
        if unnamed:
            raise unnamed_values(settable(stage, component))
        is_plain = type(component) is Kind and component in stage.registry.plain and component.fields
        if is_plain or settable(stage, component) is not Parent:
            stage.submit("set", self._id, component.id, component.fit(fields))
        else:
            stage.submit("set", self._id, Parent.id, {"value": entity_id(stage, parent_argument(fields))})
        return self

    def child_of(self, parent: "Entity") -> Self:
        self._stage.submit("add", self._id, (CHILD_OF, entity_id(self._stage, parent)))
        return self

    def clear(self) -> Self:
        self._stage.submit("clear", self._id, NO_ID)
        return self

    def delete(self) -> None:
        self._stage.submit("delete", self._id, NO_ID)

    def has(self, id: Kind, target: "Entity | WildcardType | None" = None) -> bool:
        """What the storage says now: a queued add does not count yet."""
        return self._find("has", id_of(self._stage, id, target))

    def get(self, component: Kind) -> Any:
        """A read-only copy with the fields as attributes, or None."""
        stage = self._stage
        if not self._find("get", settable(stage, component).id):
            return None
        values: dict[str, Any] = stage.storage.read(self._id, component)
        if (tracer := stage.storage.tracer) and tracer.traces_reads:
            store, row = stage.storage.place_of(self._id, component)
            tracer.watches.settle(store, row)
            for name, value in values.items():
                tracer.emit(
                    ev.ValueRead(tracer.locate(), store.id, row, self._id, component.index, name, value)
                )
        return Row(component, {"value": Entity(stage, values["value"])} if component is Parent else values)

    def targets(self, relationship: Kind) -> list["Entity"]:
        stage = self._stage
        kind, _ = id_of(stage, relationship, WildcardType())
        found = stage.storage.targets(self._id, kind) if self._readable() else []
        return [Entity(stage, target) for target in found]

    def parent(self) -> "Entity | None":
        parent = self._stage.storage.parent_of(self._id) if self._readable() else 0
        return Entity(self._stage, parent) if parent else None

    def children(self) -> list["Entity"]:
        found = self._stage.direct.hierarchy.children(self._id) if self._readable() else []
        return [Entity(self._stage, child) for child in found]

    def _readable(self) -> bool:
        if self.is_alive():
            return True
        if not self._stage.in_system:
            raise self._stage.dead_error(self._id)
        return False

    def _find(self, verb: Literal["has", "get"], id_: Id) -> bool:
        stage = self._stage
        if self._readable() and stage.storage.has(self._id, id_):
            return True
        if tracer := stage.storage.tracer:
            tracer.emit(ev.Missed(tracer.locate(), verb, self._id, id_, stage.queue.will_add(self._id, id_)))
        return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entity) and other._id == self._id and other._stage is self._stage

    def __hash__(self) -> int:
        return hash(self._id)

    def __repr__(self) -> str:
        return f"<Entity {self._stage.names.label(self._id)}{'' if self.is_alive() else ', deleted'}>"


def entity_id(stage: Stage, entity: object) -> int:
    if not isinstance(entity, Entity):
        raise EcsError(
            f"Expected an entity, not {entity!r}. Pass what world.entity() or world.lookup() returned."
        )
    if entity._stage is not stage:
        raise EcsError(f"{entity!r} belongs to another world. Create or look it up in this one.")
    return entity._id


def id_of(stage: Stage, kind: Any, target: object) -> Id:
    if isinstance(kind, tuple) and len(kind) == 2 and target is None:
        kind, target = kind
    if not stage.registry.check(kind).is_relationship:
        if target is not None:
            raise EcsError(
                f"{kind} is a {kind.spec.role} and takes no target. Use one call for each component or tag, "
                "or declare it with world.relationship()."
            )
        return kind.index, 0
    if target is None:
        raise EcsError(f"{kind} is a relationship. Pass a target too, or Wildcard to has() and remove().")
    return kind.index, EVERY if isinstance(target, WildcardType) else entity_id(stage, target)


def addable_id(stage: Stage, kind: Kind, target: object) -> Id:
    id_ = id_of(stage, kind, target)
    if kind is Parent:
        raise EcsError("Parent needs a value. Use set(Parent, value=parent).")
    if id_[1] == EVERY:
        raise EcsError(f"Cannot add ({kind}, Wildcard). Name one target.")
    return id_


def settable(stage: Stage, component: Kind) -> Kind:
    if stage.registry.check(component).spec.role != "component":
        raise EcsError(f"{component} is a {component.spec.role} and holds no data. Use add() and has().")
    return component


def unnamed_values(component: Kind) -> EcsError:
    fields = ", ".join(f"{name}=..." for name in component.fields)
    return EcsError(f"Values are given by name, as in set({component}, {fields}).")


def parent_argument(fields: dict[str, Any]) -> Any:
    if fields.keys() != {"value"}:
        raise EcsError("Parent has one field. Use set(Parent, value=parent).")
    return fields["value"]
