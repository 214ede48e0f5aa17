"""The entities that a finding affects. Over a long run they may be millions, so each takes 8 bytes."""

import numpy as np

from ... import events as ev
from ...events.fields import Array
from ...recording.touched import Entities

MOST_NAMED = 8
_MOST_SINGLES, _MOST_ARRAYS = 20_000, 32  # before they are sorted in


class Affected:
    def __init__(self) -> None:
        self.first: dict[int, None] = {}  # an ordered set of those that are named
        self._sorted: Array = np.empty(0, ev.ENTITY)
        self._singles: set[int] = set()
        self._arrays: list[Array] = []

    def add(self, entities: Entities) -> None:
        if isinstance(entities, np.ndarray):
            if len(entities) > MOST_NAMED:
                self._arrays.append(entities)
            entities = entities[:MOST_NAMED].tolist()
        for entity in entities:
            if len(self.first) == MOST_NAMED:
                break
            self.first[entity] = None
        self._singles.update(entities)
        if len(self._singles) > _MOST_SINGLES or len(self._arrays) > _MOST_ARRAYS:
            self._sort_in()

    def __len__(self) -> int:
        if len(self.first) < MOST_NAMED and not self._arrays and not len(self._sorted):
            return len(self.first)
        if self._singles or self._arrays:
            self._sort_in()
        return len(self._sorted)

    def _sort_in(self) -> None:
        known, given = self._sorted, np.concatenate([np.fromiter(self._singles, ev.ENTITY), *self._arrays])
        self._singles, self._arrays = set(), []
        if len(known):
            given = given[known.take(known.searchsorted(given), mode="clip") != given]
        if len(given):
            new = np.unique(given)
            self._sorted = np.insert(known, known.searchsorted(new), new)
