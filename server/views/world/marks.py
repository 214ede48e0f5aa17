"""The entities that a picture shows at one step, and those that it must leave out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ecstep.events.fields import Array

from .fields import Axes
from .rows import Rows

MOST_DRAWN = 200_000
MOST_DETAILED = 5_000  # past this many marks, only the selected entity has a trail and lines
_FARTHEST = 1e150  # of an edge of the area, so that a browser can square its distances
_SCATTER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing, so that a sample follows no pattern of ids


class Area(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, x: Array, y: Array) -> "Area | None":
        if not x.size:
            return None
        edges = [extreme.reduce(one, axis=None) for extreme in (np.fmin, np.fmax) for one in (x, y)]
        return cls(*(min(max(float(edge), -_FARTHEST), _FARTHEST) for edge in edges))


@dataclass(eq=False)
class Marks:
    rows: Rows
    x: Array
    y: Array
    count: int  # of the entities in the view, of which a very large world draws a sample
    area: Area | None
    not_finite: Array  # the entities whose x or y is NaN or infinite
    dormant: int  # prefabs and disabled entities that have a position
    unset: Array  # the entities whose matrix is all zeros

    @property
    def entities(self) -> Array:
        return self.rows.entities

    @property
    def is_crowded(self) -> bool:
        return self.count > MOST_DETAILED

    def position_of(self, entity: int) -> int:
        """Return the entity's place among the marks, or -1."""
        found = int(self.entities.searchsorted(np.uint64(entity)))
        return found if found < len(self.entities) and self.entities.item(found) == entity else -1


def added_up(values: Array, parents: Array) -> Array:
    """Add to each value those of all its ancestors. Each round reaches twice as far up."""
    values, parents = np.append(values, 0), np.append(parents, -1)
    with np.errstate(all="ignore"):
        for _ in range(len(parents).bit_length()):
            if (parents < 0).all():
                break
            values, parents = values + values[parents], parents[parents]
    return values[:-1]


def _coordinates(rows: Rows, axes: Axes) -> tuple[Array, Array, Array, Array]:
    """Return which entities have a place, their x and y, and which of them wait for their matrix."""
    (has_x, x), (has_y, y) = rows.read(axes.x), rows.read(axes.y)
    placed, is_unset = has_x & has_y, np.zeros(len(x), bool)
    if axes.adds_up:
        parents = rows.parents()
        x, y = (added_up(np.where(placed, one.astype(float), 0), parents) for one in (x, y))
    if axes.translation:
        is_unset = (
            placed & (rows.read(axes.translation.corner)[1] == 0) & rows.types.are_live.take(rows.homes)
        )
        if not axes.translation.instead:
            placed = placed & ~is_unset
        elif is_unset.any():
            has_other, other_x, other_y, _ = _coordinates(rows, axes.translation.instead)
            placed = placed & (has_other | ~is_unset)
            x, y = np.where(is_unset, other_x, x), np.where(is_unset, other_y, y)
    return placed, x, y, is_unset


def marks_of(rows: Rows, axes: Axes, selected: int = 0) -> Marks:
    """Where positions add up, the rows must include the ancestors."""
    (placed, x, y, is_unset), dormant = _coordinates(rows, axes), 0
    unset = rows.entities[is_unset]
    if not rows.types.are_live.all():
        is_live = rows.types.are_live.take(rows.homes)
        placed, dormant = placed & is_live, int(np.count_nonzero(placed & ~is_live))
    shown = placed & np.isfinite(x) & np.isfinite(y)
    not_finite, count = rows.entities[placed & ~shown], int(np.count_nonzero(shown))
    if count < len(shown):
        rows, x, y = rows.only(shown), x[shown], y[shown]
    x, y = x.astype(float, copy=False), y.astype(float, copy=False)
    area = Area.around(x, y)
    if count > MOST_DRAWN:
        is_drawn = (rows.entities * _SCATTER >> np.uint64(32)) < 2**32 * MOST_DRAWN // count
        is_drawn |= rows.entities == selected
        rows, x, y = rows.only(is_drawn), x[is_drawn], y[is_drawn]
    return Marks(rows, x, y, count, area, not_finite, dormant, unset)
