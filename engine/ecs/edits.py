"""What-if edits: changes typed by a viewer, kept as data and applied between two frames."""

import re
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct

from .. import events as ev
from ..errors import EcsError, suggestion
from ..events.enums import constant_named
from ..events.fields import Field, Number
from ..events.ids import ChildOf, Kind, Parent, Wildcard
from ..recording.identity import identities_in
from ..storage.names import unnamed_label
from .handles.entity import Entity
from .world import World

Verb = Literal["create", "delete", "add", "remove", "set", "reparent"]
ScheduleVerb = Literal["move", "sync", "immediate", "off", "untimed"]
Text = Annotated[str, Meta(max_length=200)]
_BOOLS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_ASSIGNMENT = re.compile(r"(?:^|[\s,;]+)([^\W\d]\w*)\s*[=:]")


class Edit(Struct, frozen=True, array_like=True):
    frame: Annotated[int, Meta(ge=0)]  # it is made after this frame; 0 is the set-up
    verb: Verb | ScheduleVerb
    entity: Text  # or the system, in an edit of the schedule
    id: Text = ""  # "before" or "after" in a move
    value: Text = ""  # field values, a pair's target, the new parent, or the other system of a move
    meant: Annotated[str, Meta(max_length=4_000)] = ""  # the identities behind its numbers, such as #12

    def __post_init__(self) -> None:
        identities_in(self.meant)

    @property
    def is_of_schedule(self) -> bool:
        return self.verb in get_args(ScheduleVerb)

    def __str__(self) -> str:
        if self.is_of_schedule:
            return {
                "move": f"run {self.entity} {self.id} {self.value}",
                "sync": f"put a sync point before {self.entity}",
                "immediate": f"make {self.entity} immediate",
                "off": f"switch {self.entity} off",
                "untimed": f"take the timer from {self.entity}",
            }[self.verb]
        if self.verb in ("create", "delete"):
            return f"{self.verb} {self.entity or 'an entity'}"
        if self.verb == "reparent":
            return (
                f"put {self.entity} under {self.value}"
                if self.value
                else f"take {self.entity} from its parent"
            )
        return f"{self.verb} {self.id}{f' ({self.value})' if self.value else ''} on {self.entity}"


def apply_edit(world: World, edit: Edit, make: Callable[[], None] | None = None) -> None:
    """One that cannot be made changes nothing, and its event says why.

    An error of an observer or a hook is raised. The edit was made, and the fault is the scene's.
    `make` takes the place of the usual way to make it.
    """
    make = make or partial(_apply, world, edit)
    if not (recorder := world._core.recorder):
        _refusal_of(make)
        return
    with recorder.without_lines():
        recorder.emit_cause(ev.Edited(str(edit)))
        try:
            if problem := _refusal_of(make):
                recorder.emit(ev.EditRefused(str(edit), problem))
        finally:
            recorder.cause = 0


def _refusal_of(make: Callable[[], None]) -> str:
    try:
        make()
    except EcsError as error:
        if error.origin.system:
            raise
        return error.problem
    return ""


def _apply(world: World, edit: Edit) -> None:
    if edit.verb == "create":
        world.entity(edit.entity or None)
        return
    entity = _entity(world, edit.entity)
    if edit.verb == "delete":
        entity.delete()
    elif edit.verb == "reparent":
        _reparent(entity, _entity(world, edit.value) if edit.value else None)
    elif (kind := _kind(world, edit.id)) is Parent:
        raise EcsError("Use reparent to change an entity's parent.")
    elif kind.is_relationship and kind.fields and edit.verb != "remove" and _ASSIGNMENT.search(edit.value):
        target = _ASSIGNMENT.split(edit.value)[0].strip()
        if not target:
            raise EcsError(f"Name the target before the values, as in Apple, {next(iter(kind.fields))}=1.")
        values = _values(world, kind, edit.value.strip().removeprefix(target).lstrip(",; "))
        entity.set((kind, _entity(world, target)), **values)
    elif edit.verb == "set" and kind.is_relationship and kind.fields:
        raise EcsError(f"Give the target and the values, as in Apple, {next(iter(kind.fields))}=1.")
    elif edit.verb == "set" or (
        edit.verb == "add" and kind.fields and edit.value and not kind.is_relationship
    ):
        entity.set(kind, **(_values(world, kind, edit.value) if kind.fields else {}))
    elif edit.verb == "add":
        entity.add(kind, _entity(world, edit.value) if kind.is_relationship else None)
    else:
        any_target = edit.value in ("", "*")
        entity.remove(
            kind, (Wildcard if any_target else _entity(world, edit.value)) if kind.is_relationship else None
        )


def _reparent(entity: Entity, parent: Entity | None) -> None:
    """In the hierarchy that the entity is in already."""
    if parent is None:
        entity.remove(Parent).remove(ChildOf, Wildcard)
    elif entity._core.storage.table_of(entity._id).has_parent:
        entity.set(Parent, value=parent)
    else:
        entity.child_of(parent)


def _entity(world: World, text: str) -> Entity:
    core = world._core
    if not text:
        raise EcsError("An entity is missing. Type its name, or its number such as #12.")
    found = core.names.meant_by(text)
    if len(found) == 1:
        return Entity(core, found[0])
    if found:
        raise EcsError(
            f"Several entities are called “{text}”. Click the row of the one that you mean, "
            f"or type its path or number, such as {unnamed_label(found[0])}."
        )
    raise EcsError(f"No living entity is called “{text}” at that point.{core.names.hint(text)}")


def _kind(world: World, name: str) -> Kind:
    known = world._core.registry.by_name
    if name not in known:
        raise EcsError(f"“{name}” is no component, tag or relationship.{suggestion(name, known)}")
    return known[name]


def _values(world: World, component: Kind, text: str) -> dict[str, Any]:
    return typed_values(
        component, text, lambda name: None if name.lower() == "none" else _entity(world, name)
    )


def typed_values(component: Kind, text: str, entity_named: Callable[[str], object] = str) -> dict[str, Any]:
    """From `x=1, y=-2.5`, `x: 1; y: 2`, or a bare value if there is only one field."""
    lead, *parts = _ASSIGNMENT.split(text.strip())
    if not parts and len(component.fields) == 1 and lead:
        parts = [next(iter(component.fields)), lead]
    elif lead or not parts:
        example = ", ".join(f"{name}=1" for name in component.fields)
        raise EcsError(f"Give {component.name}'s values by name, as in {example}.")
    names = parts[::2]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise EcsError(f"{repeated[0]} is given twice.")
    values = {}
    for field, typed in zip(map(component.field, names), parts[1::2], strict=True):
        value = typed.strip().rstrip(",;").strip()
        values[field.name] = entity_named(value) if field.holds_entity else typed_number(field, value)
    return values


def typed_number(field: Field, text: str) -> Number:
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    if field.native is bool and text.lower() in _BOOLS:
        return _BOOLS[text.lower()]
    if field.constants and not re.fullmatch(r"-?[0-9]+", text):
        return constant_named(field.constants, text, field.label)
    if "," in text:
        raise EcsError(f"{field.label} got “{text}”, and a comma can mean two things. Write 1.5, or 1500.")
    for parse in (int, float):
        try:
            return parse(text)
        except ValueError:
            continue
    raise EcsError(
        f"{field.label} needs {'true or false' if field.native is bool else 'a number'}, not “{text}”."
    )
