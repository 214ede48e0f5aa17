"""Time one piece of work: warm up, repeat, and keep the median and the quartiles."""

from collections.abc import Callable
from statistics import quantiles
from time import perf_counter
from typing import NamedTuple

SHORTEST_SAMPLE = 2e-4  # seconds; shorter work is looped, so that the clock's own cost vanishes
BUDGET = 0.08  # seconds of repeats, beyond the fewest
FEWEST_REPEATS, MOST_REPEATS = 5, 31
SLOW, FEWEST_SLOW_REPEATS = 0.25, 3  # seconds a call, and the repeats for such work


class Timing(NamedTuple):
    """Microseconds a call."""

    low: float
    median: float
    high: float
    repeats: int


def measure(work: Callable[[], object], prepare: Callable[[], object] | None = None) -> Timing:
    """`prepare` runs before each call, off the clock."""

    def sample(loops: int) -> float:
        if prepare:
            prepare()
        start = perf_counter()
        for _ in range(loops):
            work()
        return max(perf_counter() - start, 1e-9)  # a coarse clock may not have moved

    loops = 1
    while (warm_up := sample(loops)) < SHORTEST_SAMPLE and not prepare:
        loops *= 4
    fewest = FEWEST_SLOW_REPEATS if warm_up > SLOW else FEWEST_REPEATS
    samples: list[float] = []
    deadline = perf_counter() + BUDGET
    while len(samples) < fewest or (len(samples) < MOST_REPEATS and perf_counter() < deadline):
        samples.append(sample(loops) / loops * 1e6)
    low, median, high = quantiles(samples, method="inclusive")
    return Timing(low, median, high, len(samples))
