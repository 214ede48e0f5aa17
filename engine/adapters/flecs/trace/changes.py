"""Adjacent moves and sets as arrays. A merge may have 100,000, which are too many to decode one by one."""

from collections.abc import Iterator

import numpy as np

from ....events.fields import Array
from ....recording.checks import require
from ....storage.row_order import groups
from .records import PLACED, Undecoded

# From the start of a record. A Placed has a table, a number and entities. A Values has a report, an id,
# a count, entities and values.
_SIZE, _FIELDS = 1, 5
_TABLE, _MOVERS = 5, 13
_ID, _COUNT, _OWNERS = 9, 13, 17


class Changes:
    def __init__(self, run: Undecoded) -> None:
        self.run = run
        self._block, starts = run.block, np.array(run.starts)
        ends = starts + _FIELDS + self._numbers(starts + _SIZE)
        is_move = self._items(starts, "u1") == PLACED

        moves = starts[is_move]
        counts, rest = np.divmod(ends[is_move] - moves - _MOVERS, 8)
        require((counts >= 0).all() and not rest.any(), "a record is too short")
        self.movers = self._entities(moves + _MOVERS, counts)
        self.tables = self._numbers(moves + _TABLE).repeat(counts)  # the trace's number for each mover

        self._sets, self._ends = starts[~is_move], ends[~is_move]
        self._counts = self._numbers(self._sets + _COUNT)
        self._values = self._sets + _OWNERS + 8 * self._counts
        require((self._values <= self._ends).all(), "a record is too short")

    def entity_count(self) -> int:
        owners = self._entities(self._sets + _OWNERS, self._counts)
        return len(np.unique(np.concatenate([self.movers, owners])))

    def sets(self) -> Iterator[tuple[int, Array | slice]]:
        """Yield the trace's number of each id that is set, and what `set_in` takes."""
        yield from groups(self._numbers(self._sets + _ID))

    def set_in(self, picks: Array | slice, size: int) -> tuple[Array, Array]:
        """Return the entities of these sets and their values, each of which has `size` bytes."""
        counts, values = self._counts[picks], self._values[picks]
        require((values + size * counts == self._ends[picks]).all(), "a value has the wrong size")
        entities = self._entities(self._sets[picks] + _OWNERS, counts)
        return entities, self._items(_spread(values, counts, size), f"V{size}")

    def _items(self, places: Array, dtype: str) -> Array:
        """Read one item at each of these bytes of the block."""
        count = len(self._block) - np.dtype(dtype).itemsize + 1
        items: Array = np.ndarray(count, dtype, self._block, strides=(1,))[places]
        return items

    def _numbers(self, places: Array) -> Array:
        return self._items(places, "<u4").astype(np.int64)

    def _entities(self, firsts: Array, counts: Array) -> Array:
        entities = self._items(_spread(firsts, counts, 8), "<u8")
        require(entities.all(), "an entity is 0")
        return entities


def _spread(firsts: Array, counts: Array, step: int) -> Array:
    """Return each first place, and as many further ones as make up its count."""
    places: Array = (firsts - step * (counts.cumsum() - counts)).repeat(counts)
    return places + step * np.arange(len(places))
