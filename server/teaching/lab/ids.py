"""Hunger as an array of the hungry creatures' ids, with a map from each id to its slot there."""

import numpy as np

from ecstep.events.fields import Array

from .arrays import STEP, ArrayCreatures, field_bytes
from .creatures import Form
from .names import IDS, IDS_ALONE, IDS_AS_GAPS

ABSENT = -1


class IdSet:
    """Inserts and swap-removes in time proportional to the ids given, whatever its size."""

    def __init__(self, creatures: int) -> None:
        self.slot_of = np.full(creatures, ABSENT, np.int32)
        self._slots = np.empty(0, np.int32)
        self._count = 0

    @property
    def ids(self) -> Array:
        return self._slots[: self._count]

    @property
    def nbytes(self) -> int:
        return self.slot_of.nbytes + self._slots.nbytes

    def insert(self, ids: Array) -> None:
        count = self._count + len(ids)
        if count > len(self._slots):
            larger = np.empty(1 << (count - 1).bit_length(), np.int32)  # as a table grows
            larger[: self._count] = self.ids
            self._slots = larger
        self._slots[self._count : count] = ids
        self.slot_of[ids] = np.arange(self._count, count, dtype=np.int32)
        self._count = count

    def remove(self, ids: Array) -> None:
        count = self._count - len(ids)
        slots = self.slot_of[ids]
        self.slot_of[ids] = ABSENT
        holes, tail = slots[slots < count], self.ids[count:]
        fillers = tail[self.slot_of[tail] != ABSENT]
        self._slots[holes], self.slot_of[fillers] = fillers, holes
        self._count = count


class IdsAndMap(ArrayCreatures):
    name = IDS
    change_code = "swap-remove the leaving; append the joining"

    def forget(self) -> None:
        self.hungry = IdSet(len(self.x))

    def classifier(self) -> Form[object]:
        def classify() -> None:
            now, before = self.energy < self.population.limit, self.hungry.slot_of != ABSENT
            changed = np.flatnonzero(now != before)
            joins = now[changed]
            self.change(changed[~joins], changed[joins])

        return Form(IDS, "compare energy < limit with the map, then change", len(self.energy), classify)

    def change(self, leaving: Array, joining: Array) -> None:
        self.hungry.remove(leaving)
        self.hungry.insert(joining)

    def drivers(self) -> list[Form[object]]:
        ids = self.hungry.ids
        return [
            Form(IDS, "x[ids] += 1", len(ids), lambda: self.step(ids)),
            Form(IDS, "np.add.at(x, ids, 1)", len(ids), lambda: np.add.at(self.x, ids, STEP)),
        ]

    def counters(self) -> list[Form[int]]:
        ids = self.hungry.ids
        return [Form(IDS, "len(ids)", 0, lambda: len(ids))]

    def askers(self, ids: list[int]) -> list[Form[list[bool]]]:
        hungry, slot_of = self.hungry.ids, self.hungry.slot_of.data
        return [
            Form(IDS, "memoryview(slot_of)[id] >= 0", 1, lambda: [slot_of[id_] >= 0 for id_ in ids]),
            Form(IDS_ALONE, "id in ids", len(hungry), lambda: [id_ in hungry for id_ in ids]),
        ]

    def savers(self) -> list[Form[bytes]]:
        """The map is left out, since the ids are enough to build it again."""
        ids = self.hungry.ids
        return [
            Form(IDS, "ids.tobytes()", len(ids), ids.tobytes),
            Form(IDS_AS_GAPS, "np.diff(np.sort(ids)), in the smallest type", len(ids), lambda: _gaps(ids)),
        ]

    @staticmethod
    def bytes_with(energy: Array, states: list[Array]) -> int:
        sets = [IdSet(len(energy)) for _ in states]
        for members, mask in zip(sets, states, strict=True):
            members.insert(np.flatnonzero(mask))
        return field_bytes(energy) + sum(members.nbytes for members in sets)


def _gaps(ids: Array) -> bytes:
    gaps = np.diff(np.sort(ids), prepend=0)
    return gaps.astype(np.min_scalar_type(gaps.max(initial=0))).tobytes()
