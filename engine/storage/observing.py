"""What the operations need from observers, so that they can run them without knowing any."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

from ..events.ids import Id
from .table import Table

Calls: TypeAlias = tuple[Any, ...]  # the operations only hand these back to `Observing.run`


@dataclass(frozen=True, eq=False)
class EventKind:
    """OnAdd, OnSet, OnRemove, Monitor, or what `world.event` returned."""

    name: str

    def __repr__(self) -> str:
        return self.name


OnAdd, OnSet, OnRemove, Monitor = BUILT_IN_EVENTS = tuple(
    map(EventKind, ("OnAdd", "OnSet", "OnRemove", "Monitor"))
)


class Plan(NamedTuple):
    """The calls for one change of an entity's ids, in the order in which they are made."""

    before_move: Calls
    after_move: Calls
    after_values: Calls


class Observing(Protocol):
    author: int
    run: Callable[[Any, int, int], None]

    def watch(self, kinds: Iterable[int]) -> bool: ...
    def watch_table(self, table: Table) -> bool: ...
    def ids_after_move(self, old: frozenset[Id], source: Table, table: Table) -> frozenset[Id]: ...
    def plan(self, old: frozenset[Id], new: frozenset[Id], order: tuple[Id, ...] = ()) -> Plan: ...
    def copying(self, ids: frozenset[Id]) -> Calls: ...
    def passing_on(self, event: EventKind, instance: int, id_: Id, base: int) -> Calls: ...
    def announcing(self, event: EventKind, entity: int, id_: Id) -> Calls: ...
    def empty_table(self, entities: list[int], lost: frozenset[Id] | None) -> None: ...
