"""Check the arguments that declare a component, tag or relationship."""

from collections.abc import Container, Mapping
from typing import Any, get_args

from ..errors import EcsError
from ..events.fields import enum_layouts, field_types
from ..events.ids import KindSpec, OnInstantiate, Role
from ..events.registry import Registry
from .handles.entity import Entity
from .unsupported import refuse_traits


def check_choice(name: str, value: object, *choices: str) -> None:
    if value not in choices:
        raise EcsError(f"{name} is {' or '.join(map(repr, choices))}, not {value!r}.")


def check_name(registry: Registry, spec: KindSpec) -> None:
    if not isinstance(name := spec.name, str) or not name:
        raise EcsError(f"A {spec.role} needs a name as text, not {name!r}.")
    if spec.path:  # a world from flecs brings its own Prefab, and a tag may also be a relationship
        return
    if (taken := registry.by_name.get(name)) and taken.spec.built_in:
        raise EcsError(f"{name} is built in. Choose another name, or import it from ecstep.")
    if taken:
        raise EcsError(f"{name} is already declared. Reuse it, or choose another name.")


def kind_spec(
    name: str, role: Role, given: Mapping[str, Any], fields: dict[str, type], sparse_names: Container[str]
) -> KindSpec:
    """`sparse_names` are DontFragment whatever they ask for."""
    for key, value in given.items():
        if isinstance(value, type):
            raise EcsError(
                f"{key} is an option of a {role}, so {name} cannot have a field of that name. "
                "Rename the field, or give the option a value in place of a type."
            )
    on_instantiate = given.get("on_instantiate", "override")
    on_delete_target = given.get("on_delete_target", "remove")
    check_choice("on_instantiate", on_instantiate, *get_args(OnInstantiate))
    check_choice("on_delete_target", on_delete_target, "remove", "delete")
    refuse_traits(fields)
    is_sparse = bool(given.get("dont_fragment")) or (isinstance(name, str) and name in sparse_names)
    is_exclusive = bool(given.get("exclusive"))
    if role == "relationship" and is_sparse and fields and not is_exclusive:
        raise EcsError(
            f"{name} holds data, so in ecstep it can be DontFragment only if an entity has one pair "
            "of it. Declare it with exclusive=True, or leave it in the tables."
        )
    types, dies = field_types(name, fields, Entity), on_delete_target == "delete"
    layouts = enum_layouts(name, fields)
    return KindSpec(
        name, role, types, is_sparse, is_exclusive, dies, on_instantiate=on_instantiate, layouts=layouts
    )
