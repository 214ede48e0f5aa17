"""A parsed query."""

from typing import Literal, TypeAlias

from msgspec import Struct

from .ids import Id

Access: TypeAlias = Literal["default", "in", "out", "inout", "none", "filter"]
Operator: TypeAlias = Literal["and", "not", "optional"]


class Term(Struct, frozen=True, array_like=True):
    ids: tuple[Id, ...]  # several for A || B; NO_ID for *()
    access: Access
    operator: Operator
    on_entity: bool  # false for A(), which only tells the scheduler what the system touches
