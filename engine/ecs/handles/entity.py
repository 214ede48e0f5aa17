"""A handle to one entity."""

from numbers import Integral
from typing import Any, Literal, Never, Self

from ... import events as ev
from ...errors import EcsError, UnknownFieldError
from ...events.fields import Field
from ...events.ids import EVERY, NO_ID, ChildOf, Id, Kind, Parent, WildcardType
from ...storage.index import SLOT, SLOT_BITS
from ...storage.inheritance import owner_of
from ...storage.observing import BUILT_IN_EVENTS, EventKind, OnSet
from ..core import Core
from ..unsupported import refuse_toggles, refusing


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


@refusing("entity")
class Entity:
    """Changes are queued inside a staged system, and made at once everywhere else."""

    __slots__ = ("_core", "_id")

    def __init__(self, core: Core, id_: int) -> None:
        self._core = core
        self._id = id_

    @property
    def name(self) -> str | None:
        return self._core.names.of.get(self._id)

    @property
    def id(self) -> int:
        """Its number. A recycled one differs from the old one, since the generation is part of it."""
        return self._id

    @property
    def type(self) -> tuple[str, ...]:
        """The ids of its table, as a table's `type` gives them."""
        core = self._core
        return tuple(map(core.label, core.storage.table_of(self._id).type)) if self._readable() else ()

    def is_alive(self) -> bool:
        return self._core.index.is_alive(self._id)

    def add(self, id: Kind, target: "Entity | None" = None) -> Self:
        """Add a tag, a zeroed component, or the pair of a relationship and a target."""
        core = self._core
        is_plain = target is None and type(id) is Kind and id in core.registry.plain
        core.submit("add", self._id, id.id if is_plain else addable_id(core, id, target, self._id))
        return self

    def remove(self, id: Kind, target: "Entity | WildcardType | None" = None) -> Self:
        core = self._core
        is_plain = target is None and type(id) is Kind and id in core.registry.plain
        core.submit("remove", self._id, id.id if is_plain else id_of(core, id, target))
        return self

    def set(self, component: Kind | tuple[Kind, "Entity"], /, *unnamed: Never, **fields: Any) -> Self:
        """Add the component if it is missing, and write the given fields."""
        core = self._core
        if unnamed:
            raise unnamed_values(core, component)
        if type(component) is Kind and component in core.registry.plain and component.fields:
            core.submit("set", self._id, component.id, component.fit(fields))
            return self
        kind, id_ = settable(core, component)
        if not_for_others(kind, self._id) is Parent:
            fields["value"] = entity_id(core, parent_argument(fields))
        elif kind.holds_entities:
            for field in map(kind.field, list(fields)):
                if field.holds_entity:
                    fields[field.name] = held_id(core, field, fields[field.name])
        core.submit("set", self._id, id_, kind.fit(fields))
        return self

    def is_a(self, prefab: "Entity") -> Self:
        """Make it an instance: it copies or shares the prefab's ids, and gets copies of its children."""
        self._core.submit("add", self._id, (self._core.registry.is_a, entity_id(self._core, prefab)))
        return self

    def disable(self, *unsupported: Never) -> Self:
        """Hide it from every query that does not name Disabled."""
        refuse_toggles(unsupported)
        self._core.submit("add", self._id, (self._core.registry.disabled, 0))
        return self

    def enable(self, *unsupported: Never) -> Self:
        refuse_toggles(unsupported)
        self._core.submit("remove", self._id, (self._core.registry.disabled, 0))
        return self

    def child_of(self, parent: "Entity") -> Self:
        self._core.submit("add", self._id, (ChildOf.index, entity_id(self._core, parent)))
        return self

    def clear(self) -> Self:
        self._core.submit("clear", self._id, NO_ID)
        return self

    def delete(self) -> None:
        self._core.submit("delete", self._id, NO_ID)

    def modified(self, id: Kind | tuple[Kind, "Entity"]) -> Self:
        """Say that a component was written as a column, so that its on_set hook and OnSet observers run."""
        self._core.announce(OnSet, self._id, settable(self._core, id)[1])
        return self

    def emit(self, event: EventKind, id: Kind | tuple[Kind, "Entity"]) -> Self:
        """Run the observers of a custom event that have a term for this id, which the entity must have."""
        self._core.announce(
            custom_event(self._core, event), self._id, addable_id(self._core, id, None, self._id)
        )
        return self

    def has(self, id: Kind, target: "Entity | WildcardType | None" = None) -> bool:
        """Say whether it owns or inherits the id now. A queued add does not count yet."""
        is_plain = target is None and type(id) is Kind and id in self._core.registry.plain
        return self._owner("has", id.id if is_plain else id_of(self._core, id, target)) != 0

    def owns(self, id: Kind, target: "Entity | WildcardType | None" = None) -> bool:
        """Say whether it has the id itself, and not through a prefab."""
        return self._owner("has", id_of(self._core, id, target)) == self._id

    def get(self, component: Kind | tuple[Kind, "Entity"], target: "Entity | None" = None) -> Any:
        """A read-only copy with the fields as attributes, or None."""
        core = self._core
        if (
            target is None
            and type(component) is Kind
            and component in core.registry.plain
            and component.fields
        ):
            kind, id_ = component, component.id
        else:
            kind, id_ = settable(core, component if target is None else (component, target))
        if not (owner := self._owner("get", id_)):
            core.last_miss = self._id, id_
            return None
        values: dict[str, Any] = core.storage.read(owner, id_)
        if (recorder := core.recorder) and core.stage.in_system:
            recorder.note_read("get", self._id, id_)
            if core.observing and core.observing.is_adding(self._id, id_):
                recorder.emit_here(ev.UnsetRead(self._id, id_))
        if recorder and recorder.watches.traces_reads:
            store, row = core.storage.place_of(owner, id_)
            recorder.watches.settle(store, row)
            for name, value in values.items():
                recorder.emit_here(ev.ValueRead(store.id, row, owner, id_, name, value))
        if kind.holds_entities:
            for name, value in values.items():
                if kind.fields[name].holds_entity:
                    values[name] = Entity(core, value) if value else None
        for name, enum in kind.enums.items():
            values[name] = enum.member(values[name])
        return Row(kind, values)

    def targets(self, relationship: Kind) -> list["Entity"]:
        core = self._core
        pairs = id_of(core, relationship, WildcardType())
        self._note_read("targets", pairs)
        owner = self._readable() and owner_of(core.storage, self._id, pairs)
        return [Entity(core, target) for target in core.storage.targets(owner, pairs[0])] if owner else []

    def target(self, relationship: Kind, index: int = 0) -> "Entity | None":
        """Return that one of `targets`, or None."""
        targets = self.targets(relationship)
        return targets[index] if index in range(len(targets)) else None

    def parent(self) -> "Entity | None":
        self._note_read("parent")
        parent = self._core.storage.parent_of(self._id) if self._readable() else 0
        return Entity(self._core, parent) if parent else None

    def children(self) -> list["Entity"]:
        self._note_read("children")
        found = self._core.operations.hierarchy.children(self._id) if self._readable() else []
        return [Entity(self._core, child) for child in found]

    def _note_read(self, verb: ev.ReadVerb, id_: Id = NO_ID) -> None:
        if (recorder := self._core.recorder) and self._core.stage.in_system:
            recorder.note_read(verb, self._id, id_)

    def _readable(self) -> bool:
        if self.is_alive():
            return True
        if not self._core.stage.in_system:
            raise self._core.dead_error(self._id)
        return False

    def _owner(self, verb: Literal["has", "get"], id_: Id) -> int:
        core = self._core
        entity = self._id
        is_alive = core.index.generation_of[entity & SLOT] == entity >> SLOT_BITS or self._readable()
        if is_alive and (owner := owner_of(core.storage, entity, id_)):
            return owner
        if recorder := core.recorder:
            death = None if is_alive else recorder.deaths.of(entity)
            recorder.locate(2)
            recorder.emit(ev.Missed(verb, entity, id_, core.will_add(entity, id_), death))
        return 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entity) and other._id == self._id and other._core is self._core

    def __hash__(self) -> int:
        return hash(self._id)

    def __repr__(self) -> str:
        return f"<Entity {self._core.names.label(self._id)}{'' if self.is_alive() else ', deleted'}>"


def entity_id(core: Core, entity: object) -> int:
    if not isinstance(entity, Entity):
        raise EcsError(
            f"Expected an entity, not {entity!r}. Pass what world.entity() or world.lookup() returned."
        )
    if entity._core is not core:
        raise EcsError(f"{entity!r} belongs to another world. Create or look it up in this one.")
    return entity._id


def id_of(core: Core, kind: Any, target: object) -> Id:
    if isinstance(kind, tuple) and len(kind) == 2 and target is None:
        kind, target = kind
    if isinstance(kind, Entity):
        name = kind._core.names.label(kind._id)
        if kind._core.storage.is_prefab(kind._id):
            raise EcsError(f"{name} is a prefab, and no id. Use is_a({name}), or the pair (IsA, {name}).")
        raise EcsError(
            f"{name} is an entity, which can only be the target of a pair. Put a relationship before it, "
            f"as in add(Likes, {name}), or declare a tag with world.tag()."
        )
    if not core.registry.check(kind).is_relationship:
        if target is not None:
            raise EcsError(
                f"{kind} is a {kind.spec.role} and takes no target. Use one call for each component or tag, "
                "or declare it with world.relationship()."
            )
        return kind.index, 0
    if target is None:
        raise EcsError(f"{kind} is a relationship. Pass a target too, or Wildcard to has() and remove().")
    return kind.index, EVERY if isinstance(target, WildcardType) else entity_id(core, target)


def known_event(core: Core, event: object) -> EventKind:
    if not isinstance(event, EventKind):
        raise EcsError(
            f"Expected an event, not {event!r}. Import OnAdd, OnSet, OnRemove or Monitor from ecstep, "
            "or pass what world.event() returned."
        )
    if core.events.get(event.name) is not event:
        raise EcsError(f"The event {event} belongs to another world. Declare it in this one.")
    return event


def custom_event(core: Core, event: object) -> EventKind:
    if event in BUILT_IN_EVENTS:
        raise EcsError(
            f"The engine emits {event} itself. Use world.event(), or modified() for a column write."
        )
    if not isinstance(event, EventKind):
        raise EcsError(f"emit() takes an event that world.event(name) returned, not {event!r}.")
    return known_event(core, event)


def addable_id(core: Core, kind: object, target: object, entity: int = 0) -> Id:
    id_ = id_of(core, kind, target)
    not_for_others(core.registry.kinds[id_[0]], entity)
    if kind is Parent:
        raise EcsError("Parent needs a value. Use set(Parent, value=parent).")
    if id_[1] == EVERY:
        raise EcsError(f"Cannot add ({kind}, Wildcard). Name one target.")
    return id_


def settable(core: Core, component: object) -> tuple[Kind, Id]:
    """Return the kind and the id of a component, or of a pair that holds data."""
    is_pair = isinstance(component, tuple) and len(component) == 2
    id_ = id_of(core, component, None) if is_pair else core.registry.check(component).id
    kind = core.registry.kinds[id_[0]]
    if kind.is_relationship and kind.fields:
        if id_[1] <= 0:
            raise EcsError(f"Each pair of {kind} has values of its own. Name one, as in ({kind}, target).")
    elif id_[1]:
        raise EcsError(
            f"{core.label(id_)} is a pair that holds no data. Use add() and has() for it, "
            f'or give the relationship fields, as in world.relationship("{kind}", amount=int).'
        )
    elif kind.spec.role != "component":
        raise EcsError(f"{kind} is a {kind.spec.role} and holds no data. Use add() and has().")
    return kind, id_


def held_id(core: Core, field: Field, value: object) -> int:
    """Return what such a field stores for a handle, for None, or for the id of a living entity."""
    if value is None or isinstance(value, Entity):
        return entity_id(core, value) if value else 0
    number = int(value) if isinstance(value, Integral) and not isinstance(value, bool) else -1
    if number == 0 or (number > 0 and core.index.is_alive(number)):
        return number
    raise EcsError(f"{field.label} holds an entity, and {value!r} is none. Pass an entity, or None.")


def not_for_others(component: Kind, entity: int) -> Kind:
    if component.spec.singleton not in (0, entity):
        raise EcsError(f"{component} is a singleton, so only world.singleton({component}) can have it.")
    return component


def unnamed_values(core: Core, component: object) -> EcsError:
    is_pair = isinstance(component, Kind) and component.is_relationship and component.fields
    kind, id_ = (component, None) if isinstance(component, Kind) and is_pair else settable(core, component)
    label = core.label(id_) if id_ else f"({kind}, target)"
    fields = ", ".join(f"{name}=..." for name in kind.fields)
    return EcsError(f"Values are given by name, as in set({label}, {fields}).")


def parent_argument(fields: dict[str, Any]) -> Any:
    if fields.keys() != {"value"}:
        raise EcsError("Parent has one field. Use set(Parent, value=parent).")
    return fields["value"]
