"""Hunger as a field on each of a list of Python objects."""

import sys
from dataclasses import dataclass, make_dataclass

import numpy as np

from ecstep.events.fields import Array

from .creatures import Creatures, Form
from .names import OBJECTS
from .population import Population


@dataclass(slots=True)
class Creature:
    energy: float
    x: float
    hungry: bool = False


class Objects(Creatures):
    name = OBJECTS
    change_code = "creatures[id].hungry = ..."
    most = 1_000_000  # ten times as many would take gigabytes and minutes

    def __init__(self, population: Population) -> None:
        super().__init__(population)
        self._all = list(map(Creature, population.energy.tolist(), np.zeros(population.count).tolist()))

    def classifier(self) -> Form[object]:
        def classify() -> None:
            limit = float(self.population.limit)
            for creature in self._all:
                creature.hungry = creature.energy < limit

        return Form(OBJECTS, "for c in creatures: c.hungry = c.energy < limit", len(self._all), classify)

    def change(self, leaving: Array, joining: Array) -> None:
        for ids, is_hungry in (leaving, False), (joining, True):
            for id_ in ids.tolist():
                self._all[id_].hungry = is_hungry

    def drivers(self) -> list[Form[object]]:
        def drive() -> None:
            for creature in self._all:
                if creature.hungry:
                    creature.x += 1.0

        return [Form(OBJECTS, "for c in creatures: if c.hungry: c.x += 1", len(self._all), drive)]

    def counters(self) -> list[Form[int]]:
        code = "sum(1 for c in creatures if c.hungry)"
        return [Form(OBJECTS, code, len(self._all), lambda: sum(1 for c in self._all if c.hungry))]

    def askers(self, ids: list[int]) -> list[Form[list[bool]]]:
        creatures = self._all
        return [Form(OBJECTS, "creatures[id].hungry", 1, lambda: [creatures[id_].hungry for id_ in ids])]

    def savers(self) -> list[Form[bytes]]:
        code = "bytes([c.hungry for c in creatures])"
        return [Form(OBJECTS, code, len(self._all), lambda: bytes([c.hungry for c in self._all]))]

    def forget(self) -> None:
        for creature in self._all:
            creature.hungry = False

    def take_energy(self, ids: Array) -> None:
        for id_, energy in zip(ids.tolist(), self.population.energy[ids].tolist(), strict=True):
            self._all[id_].energy = energy

    def positions(self) -> Array:
        return np.array([creature.x for creature in self._all], np.float32)

    @staticmethod
    def bytes_with(energy: Array, states: list[Array]) -> int:
        fields = ["energy", "x", *(f"state_{n}" for n in range(len(states)))]
        columns = [column.tolist() for column in (energy, np.zeros(len(energy)), *states)]
        creatures = list(map(make_dataclass("Creature", fields, slots=True), *columns))
        first = creatures[0]  # all are the same size, and share their True and False
        return sys.getsizeof(creatures) + len(creatures) * sum(
            map(sys.getsizeof, (first, first.energy, first.x))
        )
