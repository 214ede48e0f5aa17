"""One array a field, indexed by id: what the bool column and the id array both stand beside."""

import numpy as np

from ecstep.events.fields import Array

from .creatures import Creatures
from .population import Population

STEP = np.float32(1)  # with a Python number, np.add.at leaves its fast path


class ArrayCreatures(Creatures):
    def __init__(self, population: Population) -> None:
        super().__init__(population)
        self.energy = population.energy.copy()
        self.x = np.zeros(population.count, np.float32)
        self.forget()

    def take_energy(self, ids: Array) -> None:
        self.energy[ids] = self.population.energy[ids]

    def positions(self) -> Array:
        return self.x.copy()

    def step(self, chosen: Array) -> None:
        self.x[chosen] += STEP


def field_bytes(energy: Array) -> int:
    """Of newly built energy and position arrays."""
    return energy.copy().nbytes + np.zeros_like(energy).nbytes
