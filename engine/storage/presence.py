"""A presence array: the ids of its members without holes, and a map from each id to its slot."""

from collections.abc import Iterator, MutableMapping
from typing import Self

import numpy as np

from ..events.fields import Array
from ..events.ids import Kind
from .index import SLOT
from .sparse import SparseSet

ABSENT = -1
MAP_TYPE = np.dtype(np.int32)


class SlotMap(MutableMapping[int, int]):
    """One array, indexed by an entity's number."""

    def __init__(self, members: SparseSet, slots: Array) -> None:
        self.members = members
        self.slots = slots

    def __getitem__(self, entity: int) -> int:
        slot: int = self.slots.item(entity & SLOT) if entity & SLOT < len(self.slots) else ABSENT
        # A deleted entity shares its number with the one that recycles it.
        if slot == ABSENT or self.members.entity_cells[slot] != entity:
            raise KeyError(entity)
        return slot

    def __setitem__(self, entity: int, slot: int) -> None:
        number = entity & SLOT
        if number >= len(self.slots):
            room = np.full((1 << number.bit_length()) - len(self.slots), ABSENT, MAP_TYPE)
            self.slots = np.concatenate([self.slots, room])
        self.slots[number] = slot

    def __delitem__(self, entity: int) -> None:
        self.slots[entity & SLOT] = ABSENT

    def __iter__(self) -> Iterator[int]:
        yield from self.members.entities[: self.members.count].tolist()

    def __len__(self) -> int:
        return self.members.count


class PresenceSlots(SparseSet):
    rows: SlotMap

    def __init__(self, kind: Kind) -> None:
        super().__init__(kind)
        self.rows = SlotMap(self, np.zeros(0, MAP_TYPE))

    @property
    def nbytes(self) -> int:
        return self.entities.nbytes + self.rows.slots.nbytes

    def _rows_for(self, twin: Self) -> SlotMap:
        return SlotMap(twin, self.rows.slots.copy())
