"""The points of a field's plot. static/tools/field-plot.js draws them as a line in steps."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple, TypeAlias

from ecstep.events.fields import Value

from ...viewer.value_history import Turn

MOST_COLUMNS = 200
_Point: TypeAlias = tuple[float, float | None]


class FieldPlot(NamedTuple):
    points: tuple[list[float], list[float | None]]  # times in frames, and values; None leaves a gap
    low: float
    high: float
    leaves_out: bool  # some values are NaN or infinite


def _height(value: Value | None) -> float | None:
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


def field_plot(turns: list[Turn]) -> FieldPlot | None:
    """Return None if there is nothing to draw. A long run is thinned out, and keeps its peaks and gaps."""
    points = [(turn.time, _height(turn.new)) for turn in turns]
    heights = [height for _, height in points if height is not None]
    if not heights:
        return None
    points = points[next(at for at, (_, height) in enumerate(points) if height is not None) :]
    if len(points) > 2 * MOST_COLUMNS:
        start, width = points[0][0], (points[-1][0] - points[0][0]) / MOST_COLUMNS
        columns = groupby(points, key=lambda point: (point[0] - start) // width)
        points = [points[0], *(point for _, column in columns for point in _extremes(list(column)))]
    points = list(_with_ends(points))
    return FieldPlot(
        (
            [math.floor(time * 1000) / 1000 for time, _ in points],
            [None if height is None else float(f"{height:.7g}") for _, height in points],
        ),
        min(heights),
        max(heights),
        any(turn.new is not None and _height(turn.new) is None for turn in turns),
    )


def _with_ends(points: list[_Point]) -> Iterator[_Point]:
    """A line reaches only as far as its last point, so the value is repeated where a gap starts."""
    held = None
    for time, height in points:
        if height is None and held is not None:
            yield time, held
        yield time, (held := height)


def _extremes(points: list[_Point]) -> list[_Point]:
    known = [(height, at) for at, (_, height) in enumerate(points) if height is not None]
    gap = [at for at, (_, height) in enumerate(points) if height is None][:1]
    kept = {len(points) - 1, *gap, *(at for _, at in ((min(known), max(known)) if known else ()))}
    return [points[at] for at in sorted(kept)]
