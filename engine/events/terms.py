"""A parsed query."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from .ids import Id, IdPattern

Access: TypeAlias = Literal["default", "in", "out", "inout", "none", "filter"]
Operator: TypeAlias = Literal["and", "not", "optional"]


class Term(Struct, frozen=True, omit_defaults=True):
    ids: tuple[IdPattern, ...]  # several for A || B; NO_ID for *()
    access: Access = "default"
    operator: Operator = "and"
    on_entity: bool = True  # false with a source, and for A(), which only informs the scheduler
    source: Annotated[int, Meta(ge=0)] = 0  # for A(Name) or a singleton, the entity that is looked at instead
    own: bool = True  # the search starts with what the entity owns
    up: Literal["", "IsA", "ChildOf"] = ""  # it goes on among the entity's bases, or among its ancestors
    cascade: bool = False  # the tables are visited by depth
    toggle: Id | None = None  # while this id's one bool is false, an entity lacks the term's id
