"""Which entity of one run is which of another, where the two may have given out their numbers differently.

One more system or component shifts every later number of a flecs game. So entities are paired when they are
first seen, by their name, their ids and the order of their numbers. A pair then stays a pair.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

import numpy as np

from .. import events as ev
from ..events.fields import Array
from ..narration.wording import counted
from ..storage.index import SLOT
from ..storage.storage import Storage

LEFT, RIGHT = 0, 1
_NOBODY = 1 << 62  # a generation that no entity has
_NONE = np.zeros(0, ev.ENTITY)


class ByNumber:
    """For two runs of one scene, in which a number means the same."""

    def __init__(self, left: dict[int, str], right: dict[int, str]) -> None:
        self.names = left, right
        self._named = {entity for entity, _ in left.items() ^ right.items()}  # on the left

    def update(self, left: Storage, right: Storage) -> None:
        """Pair the entities that are new in these states."""

    def across(self, side: int, entities: Array) -> Array:
        """The numbers that these entities have on the other side."""
        return entities

    def partner(self, side: int, entity: int) -> int:
        return int(self.across(side, np.array([entity], ev.ENTITY))[0])

    def renamed(self) -> Array:
        """Those on the left whose partner has another name."""
        ours = np.sort(np.fromiter(self._named, ev.ENTITY))
        pairs = zip(ours.tolist(), self.across(LEFT, ours).tolist(), strict=True)
        return ours[[self.names[LEFT].get(a) != self.names[RIGHT].get(b) for a, b in pairs]]


class ByNameAndOrder(ByNumber):
    def __init__(self, left: dict[int, str], right: dict[int, str]) -> None:
        super().__init__({}, {})
        self._settled = [_NONE, _NONE]  # the paired ones that were alive when last seen, or are still to come
        self._waiting: tuple[set[int], set[int]] = set(), set()  # they have a name, and may never be alive
        self._moved = [_NONE, _NONE]  # the pairs whose numbers differ
        self._lookup = [(_NONE, _NONE), (_NONE, _NONE)]
        self.learn(left, right)

    def learn(self, *names: dict[int, str]) -> None:
        """Take the names that each side has newly given."""
        for known, waiting, new in zip(self.names, self._waiting, names, strict=True):
            waiting.update(new.keys() - known.keys())
            known.update(new)
        self._named = {*self.renamed().tolist(), *names[LEFT]}
        self._named.update(self.across(RIGHT, np.fromiter(names[RIGHT], ev.ENTITY)).tolist())

    def update(self, left: Storage, right: Storage) -> None:
        storages = left, right
        present = [
            np.union1d(storage.index.living(), np.fromiter(waiting, ev.ENTITY))
            for storage, waiting in zip(storages, self._waiting, strict=True)
        ]
        new = [np.setdiff1d(*one, assume_unique=True) for one in zip(present, self._settled, strict=True)]
        lone = [one[np.argsort(one & SLOT, kind="stable")].tolist() for one in new]

        def name(side: int, entity: int) -> Hashable:
            return self.names[side].get(entity)

        def name_and_ids(side: int, entity: int) -> Hashable:
            storage = storages[side]
            ids = storage.ids_of(entity) if storage.index.is_alive(entity) else ()
            return name(side, entity), frozenset(storage.registry.kinds[id_[0]].name for id_ in ids)

        if lone[LEFT] == lone[RIGHT] and all(name(LEFT, one) == name(RIGHT, one) for one in lone[LEFT]):
            lone = [[], []]
        for key in (name_and_ids, name):
            lone = self._pair(lone, key)
        for side, storage in enumerate(storages):
            unpaired = np.array(lone[side], ev.ENTITY)
            self._settled[side] = np.setdiff1d(present[side], unpaired, assume_unique=True)
            self._waiting[side].difference_update([*filter(storage.index.is_alive, self._waiting[side])])
            if len(new[side]) or len(new[1 - side]):
                keys = np.append(self._moved[side], unpaired)
                order = np.argsort(keys, kind="stable")
                self._lookup[side] = keys[order], np.append(self._moved[1 - side], unpaired | _NOBODY)[order]

    def _pair(self, lone: list[list[int]], key: Callable[[int, int], Hashable]) -> list[list[int]]:
        """Return those that are left over."""
        groups: defaultdict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, entities in enumerate(lone):
            for entity in entities:
                groups[key(side, entity)][side].append(entity)
        pairs: list[tuple[int, int]] = []
        for ours, theirs in groups.values():
            fewer, more = sorted((ours, theirs), key=len)
            keeps_numbers = not len(self._moved[LEFT]) and set(fewer) <= set(more)
            pairs += zip(fewer, fewer, strict=True) if keeps_numbers else zip(ours, theirs, strict=False)
        moved = np.array([pair for pair in pairs if pair[LEFT] != pair[RIGHT]], ev.ENTITY).reshape(-1, 2)
        self._moved = [np.append(self._moved[side], moved[:, side]) for side in (LEFT, RIGHT)]
        return [_without(lone[side], (pair[side] for pair in pairs)) for side in (LEFT, RIGHT)]

    def across(self, side: int, entities: Array) -> Array:
        keys, partners = self._lookup[side]
        if not len(keys):
            return entities
        entities = entities.astype(ev.ENTITY, copy=False)
        places = np.searchsorted(keys, entities, "right") - 1
        return np.where(keys[places] == entities, partners[places], entities)

    def told(self, ids: str) -> str:
        how = f"Entities were paired by name, and otherwise by their {ids} and the order of their numbers."
        if moved := len(self._moved[LEFT]):
            return f"{how} In {counted(moved, 'pair')} the two numbers differ."
        return f"{how} Each pair has the same number on both sides."


def _without(entities: list[int], taken: Iterable[int]) -> list[int]:
    gone = set(taken)
    return [entity for entity in entities if entity not in gone]
