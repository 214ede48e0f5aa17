"""Check the arguments that declare a component, tag or relationship."""

from collections.abc import Container, Mapping
from typing import Any, get_args

from ..errors import EcsError
from ..events.fields import field_types
from ..events.ids import KindSpec, OnInstantiate, Role
from .handles.entity import Entity
from .unsupported import refuse_traits


def check_choice(name: str, value: object, *choices: str) -> None:
    if value not in choices:
        raise EcsError(f"{name} is {' or '.join(map(repr, choices))}, not {value!r}.")


def kind_spec(
    name: str, role: Role, options: Mapping[str, Any], fields: dict[str, type], sparse_names: Container[str]
) -> KindSpec:
    """An option whose value is a type is a field. `sparse_names` are DontFragment whatever they ask for."""
    fields = {key: value for key, value in options.items() if isinstance(value, type)} | fields
    given = {key: value for key, value in options.items() if key not in fields}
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
    return KindSpec(name, role, types, is_sparse, is_exclusive, dies, on_instantiate=on_instantiate)
