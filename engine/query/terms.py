"""A parsed query."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..ids import Id

Access: TypeAlias = Literal["default", "in", "out", "inout", "none", "filter"]
Operator: TypeAlias = Literal["and", "not", "optional"]


@dataclass(frozen=True)
class Term:
    ids: tuple[Id, ...]  # several for A || B; NO_ID for *()
    access: Access
    operator: Operator
    on_entity: bool  # false for A(), which only tells the scheduler what the system touches
