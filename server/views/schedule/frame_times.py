"""The plot of frame times. Each bar is the slowest of its frames, so no spike is lost in a long run."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ecstep.narration.wording import duration

from ...viewer.moment import Moment
from ...viewer.slow_frames import Timed

MOST_BARS = 150
_SLOW = 2  # times the typical frame, and slower than nine frames in ten
_OFFERED = 3


class Bar(NamedTuple):
    first: int  # of its frames
    frame: int
    took: str
    height: int  # in per cent
    is_slow: bool


class FrameTimes(NamedTuple):
    bars: list[Bar]
    last: int
    typical: str
    typical_height: int
    slowest: list[tuple[int, str]]


def frame_times(moment: Moment) -> FrameTimes | None:
    return moment.remember("frame times", len(moment.recording.outline.frames), lambda: _plot(moment))


def _plot(moment: Moment) -> FrameTimes | None:
    frames, seconds = timed = Timed.of(moment.recording)
    if not len(frames):
        return None
    typical, most = float(seconds[timed.typical]), float(seconds.max())
    unit, slow = max(typical, 1e-9), max(_SLOW * typical, float(np.percentile(seconds, 90, method="lower")))

    def height(took: float) -> int:
        """The scale is logarithmic above the typical frame, so that one spike does not flatten the rest."""
        return max(1, round(100 * math.log1p(took / unit) / math.log1p(max(most / unit, 1))))

    def bar(start: int, stop: int) -> Bar:
        slowest = start + int(seconds[start:stop].argmax())
        took = float(seconds[slowest])
        return Bar(int(frames[start]), int(frames[slowest]), duration(took), height(took), took > slow)

    count = min(len(frames), MOST_BARS)
    bars = [bar(*edges) for edges in pairwise(len(frames) * edge // count for edge in range(count + 1))]
    worst = np.argpartition(-seconds, range(min(_OFFERED, len(seconds))))[:_OFFERED]
    slowest = [(int(frames[at]), duration(seconds[at])) for at in worst]
    return FrameTimes(bars, int(frames[-1]), duration(typical), height(typical), slowest)
