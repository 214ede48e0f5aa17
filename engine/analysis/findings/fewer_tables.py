"""How many tables would still be empty if some kinds were kept out of the types."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ...events.fields import Array
from ...events.ids import Id


class EmptyTypes:
    """A type stands here as the sum of a random 64-bit number for each of its ids.

    Taking a kind out is then a subtraction, where building each type anew would cost all its ids.
    """

    def __init__(self, empty: Sequence[tuple[Id, ...]], used: Sequence[tuple[Id, ...]]) -> None:
        types = [*empty, *used]
        places = {id_: place for place, id_ in enumerate(dict.fromkeys(chain.from_iterable(types)))}
        ids = np.fromiter(map(places.__getitem__, chain.from_iterable(types)), np.intp)
        # These three have an entry for each id of each type.
        self._types = np.arange(len(types)).repeat([len(type_) for type_ in types])
        self._kinds = np.array([kind for kind, _ in places], np.intp)[ids]
        self._numbers = np.random.default_rng(0).integers(2**64, size=len(places), dtype=np.uint64)[ids]
        self._sums = np.zeros(len(types), np.uint64)
        np.add.at(self._sums, self._types, self._numbers)
        self._first_used = len(empty)
        self._empty = np.arange(len(empty))  # one for each type that is left

    def __len__(self) -> int:
        return len(self._empty)

    def ids_by_kind(self) -> dict[int, int]:
        """Count the ids of the empty types."""
        is_empty = np.zeros(len(self._sums), bool)
        is_empty[self._empty] = True
        counts = np.bincount(self._kinds[is_empty[self._types]]).tolist()
        return {kind: count for kind, count in enumerate(counts) if count}

    def count_without(self, kind: int) -> int:
        return len(self._without(kind)[1])

    def take_out(self, kind: int) -> None:
        self._sums, self._empty = self._without(kind)
        kept = self._kinds != kind
        self._types, self._kinds, self._numbers = self._types[kept], self._kinds[kept], self._numbers[kept]

    def _without(self, kind: int) -> tuple[Array, Array]:
        sums, picks = self._sums.copy(), np.flatnonzero(self._kinds == kind)
        np.subtract.at(sums, self._types[picks], self._numbers[picks])
        distinct, firsts = np.unique(sums[self._empty], return_index=True)
        is_left = (distinct != 0) & ~np.isin(distinct, sums[self._first_used :])
        return sums, self._empty[firsts[is_left]]
