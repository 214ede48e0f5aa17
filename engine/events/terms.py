"""A parsed query."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from .ids import IdPattern

Access: TypeAlias = Literal["default", "in", "out", "inout", "none", "filter"]
Operator: TypeAlias = Literal["and", "not", "optional"]


class Term(Struct, frozen=True, omit_defaults=True):
    ids: tuple[IdPattern, ...]  # several for A || B; NO_ID for *()
    access: Access = "default"
    operator: Operator = "and"
    on_entity: bool = True  # false for A(), which only tells the scheduler what the system touches
    source: Annotated[int, Meta(ge=0)] = 0  # for a singleton, the entity that is looked at instead
