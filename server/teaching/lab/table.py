"""Hunger as a tag in a real World, which gives the hungry a table of their own."""

import gc

import numpy as np

from ecstep import World
from ecstep.ecs.handles.iterator import Iter
from ecstep.events.fields import Array
from ecstep.storage.storage import Storage

from .creatures import Creatures, Form
from .names import TABLE
from .population import Population


class Habitat:
    """A world in which the creature with id n is the nth spawned."""

    def __init__(self, energy: Array) -> None:
        self.world = World()
        self.Body = self.world.component("Body", energy=np.float32, x=np.float32)
        self.creatures = self.world.spawn(len(energy), self.Body)
        for it in self.world.query("Body"):
            it[self.Body].energy = energy

    @property
    def storage(self) -> Storage:
        """The public API gives neither bytes nor raw ids."""
        return self.world._core.storage


class OwnTable(Creatures):
    name = TABLE
    change_code = "leaving.remove(Hungry); joining.add(Hungry)"

    def __init__(self, population: Population) -> None:
        super().__init__(population)
        self.forget()

    def forget(self) -> None:
        # Removing the tag would leave the hungry side by side, which makes the next move too cheap.
        self._habitat = habitat = Habitat(self.population.energy)
        world, Body, limit = habitat.world, habitat.Body, self.population.limit
        self._Hungry = Hungry = world.tag("Hungry")
        self._hungry = world.query("Body, Hungry")

        @world.system("[in] Body, !Hungry")
        def Starve(it: Iter) -> None:
            it.select(it[Body].energy < limit).add(Hungry)

        @world.system("[in] Body, Hungry")
        def Sate(it: Iter) -> None:
            it.select(it[Body].energy >= limit).remove(Hungry)

        gc.collect()  # a world refers to itself, so the last one is still in memory

    def _count(self) -> int:
        return sum(map(len, self._hungry))

    def classifier(self) -> Form[object]:
        code = "two systems add and remove Hungry; one merge"
        return Form(TABLE, code, self.population.count, lambda: self._habitat.world.progress())

    def change(self, leaving: Array, joining: Array) -> None:
        self._habitat.creatures[leaving].remove(self._Hungry)
        self._habitat.creatures[joining].add(self._Hungry)

    def drivers(self) -> list[Form[object]]:
        Body = self._habitat.Body

        def drive() -> None:
            for it in self._hungry:
                it[Body].x += 1

        return [Form(TABLE, "for it in hungry: it[Body].x += 1", self._count(), drive)]

    def counters(self) -> list[Form[int]]:
        return [Form(TABLE, "sum(map(len, hungry))", 0, self._count)]

    def askers(self, ids: list[int]) -> list[Form[list[bool]]]:
        Hungry, entities = self._Hungry, [self._habitat.creatures[id_] for id_ in ids]
        return [Form(TABLE, "entity.has(Hungry)", 1, lambda: [entity.has(Hungry) for entity in entities])]

    def savers(self) -> list[Form[bytes]]:
        tables = [table for table in self._habitat.storage.tables.values() if table.has(self._Hungry.id)]

        def save() -> bytes:
            return b"".join(table.entities[: table.count].tobytes() for table in tables)

        return [Form(TABLE, "the table's entity column", self._count(), save)]

    def take_energy(self, ids: Array) -> None:
        self._habitat.creatures[ids].set(self._habitat.Body, energy=self.population.energy[ids])

    def positions(self) -> Array:
        x, field = np.empty(self.population.count, np.float32), self._habitat.Body.field("x")
        for table in self._habitat.storage.tables.values():
            if table.count:  # entities are numbered from 1
                x[table.entities[: table.count] - 1] = table.columns[field][: table.count]
        return x

    @staticmethod
    def bytes_with(energy: Array, states: list[Array]) -> int:
        habitat = Habitat(energy)
        for number, mask in enumerate(states):
            habitat.creatures[mask].add(habitat.world.tag(f"State{number}"))
        tables = sum(table.nbytes for table in habitat.storage.tables.values())
        return tables + habitat.storage.index.nbytes
