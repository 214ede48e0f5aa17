"""A state as membership of an array of ids."""

from collections.abc import Iterator

import numpy as np

from .. import events as ev
from ..ecs.handles.entity import Entity
from ..ecs.handles.iterator import Iter
from ..ecs.handles.selection import Selection
from ..ecs.world import World
from ..errors import EcsError
from ..events.fields import Array
from ..events.ids import KindSpec
from ..storage.index import SLOT, slots_of
from ..storage.presence import ABSENT, PresenceSlots
from .members import UserStore


class PresenceArray(UserStore):
    """`add`, `remove` and `in` take constant time. In a query, its name is a DontFragment tag."""

    _members: PresenceSlots

    def __init__(self, world: World, name: str) -> None:
        super().__init__(world, KindSpec(name, "tag", dont_fragment=True, store="presence"))

    def add(self, entities: Entity | Selection) -> None:
        """Append those that are no members yet."""
        self._own(entities).add(self._kind)

    def __iter__(self) -> Iterator[Entity]:
        return (Entity(self._core, entity) for entity in self._walk())

    def rows(self, it: Iter, part: int = 0, of: int = 1) -> Iterator[int]:
        """Walk the members, or one of `of` equal slices of them, and yield their rows in `it`."""
        if not (isinstance(part, int) and isinstance(of, int) and 0 <= part < of):
            raise EcsError(f"There is no part {part!r} of {of!r}. Parts are whole numbers, counted from 0.")
        index, table, start = self._core.index, self._callback(it)._table.id, it._start
        return (
            row
            for entity in self._walk(part, of)
            if index.table_of[entity & SLOT] == table
            and 0 <= (row := index.row_of[entity & SLOT] - start) < len(it)
        )

    def mask(self, it: Iter) -> Array:
        """For each row of `it`, whether its entity is a member. It reads the map, not the ids."""
        entities = self._callback(it)._entities[it._start : it._stop]
        numbers, slots = slots_of(entities), self._members.rows.slots
        if (recorder := self._core.recorder) and len(entities):
            recorder.emit_here(ev.MembersTested(self._members.id, entities.copy()))
        mapped = numbers < len(slots)
        present = np.zeros(len(entities), bool)
        present[mapped] = slots[numbers[mapped]] != ABSENT
        return present

    def _callback(self, it: Iter) -> Iter:
        if not (isinstance(it, Iter) and it._core is self._core):
            raise EcsError(f"Expected the `it` of a system or query of this world, not {it!r}.")
        return it
