"""A saved world, ready to be built: its entities are grouped by what they have."""

from dataclasses import dataclass
from typing import NamedTuple

from ...events.fields import Array
from ...events.ids import KindSpec
from ...storage.groups import Group
from ...storage.index import slots_of
from .notes import Omission


class Columns(NamedTuple):
    slots: Array  # rising, of the entities that have the component
    fields: dict[str, Array]

    def of(self, entities: Array, field: str) -> Array:
        return self.fields[field].take(self.slots.searchsorted(slots_of(entities)))


class PairColumns(NamedTuple):
    owners: list[tuple[int, int]]  # for each value: the entity, and the pair's target
    fields: dict[str, Array]


@dataclass(eq=False)
class SavedWorld:
    kinds: list[KindSpec]
    groups: list[Group]
    values: dict[int, Columns]  # by kind
    pair_values: dict[int, PairColumns]  # by relationship
    names: dict[int, str]
    stand_ins: list[int]  # targets and parents that are hidden, or not in the file. They have no ids.
    doubts: list[tuple[int, str]]  # a kind, and why flecs may answer a query on it otherwise
    omissions: list[Omission]
    warnings: list[str]

    @property
    def entity_count(self) -> int:
        return sum(len(group.entities) for group in self.groups)

    @property
    def uses_parent(self) -> bool:
        return any(group.uses_parent for group in self.groups)
