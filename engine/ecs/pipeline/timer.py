"""The timer of a system that runs once in an interval of seconds, or once in a number of frames."""

import math
from operator import index
from typing import Any

from ...errors import EcsError

# Fifteen steps of 1/30 add up to a little less than 0.5, and should still count as half a second.
_ROUNDING = 1e-9


class Timer:
    def __init__(self, interval: float, rate: int) -> None:
        self.interval = interval
        self.rate = rate
        self.waited = 0.0  # in seconds for an interval, and in frames for a rate
        self.is_due = False
        self.dt = 0.0  # the seconds since it was last due, this frame included

    def advance(self, dt: float) -> None:
        self.dt = dt if self.is_due else self.dt + dt
        period = self.interval or self.rate
        self.waited += dt if self.interval else 1
        self.is_due = self.waited >= period * (1 - _ROUNDING)
        if self.is_due:
            rest = self.waited - period
            self.waited = rest if 0 < rest <= period else 0.0  # as in flecs, it does not catch up


def checked_period(interval: Any, rate: Any) -> tuple[float, int]:
    if isinstance(interval, bool) or not hasattr(interval, "__float__") or not 0 <= interval < math.inf:
        raise EcsError(f"interval is a number of seconds, 0 or more, not {interval!r}.")
    if isinstance(rate, bool) or not hasattr(rate, "__index__") or not 0 <= index(rate) < 2**31:
        raise EcsError(f"rate is a whole number of frames, 0 or more, not {rate!r}.")
    if interval and rate:
        raise EcsError("A system has an interval in seconds or a rate in frames, and not both.")
    return float(interval), index(rate)
