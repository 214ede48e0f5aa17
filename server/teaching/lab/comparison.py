"""The arithmetic of flags against presence: who wins, where that changes, and when a move has paid off."""

import math
from itertools import pairwise
from typing import Literal, NamedTuple

from . import names
from .population import SHARES
from .results import Measurement, Report

Side = Literal["presence", "flags", "level"]
LEAST_MARGIN = 1.1  # medians closer than this are level, however steady they were


class Cost(NamedTuple):
    """A median between its quartiles."""

    low: float
    median: float
    high: float

    @classmethod
    def of(cls, *parts: Measurement) -> "Cost":
        return cls(sum(m.q1_us for m in parts), sum(m.median_us for m in parts), sum(m.q3_us for m in parts))


class Duel(NamedTuple):
    presence: Cost
    flags: Cost
    least_margin: float = LEAST_MARGIN

    @property
    def margin(self) -> float:
        lower, higher = sorted((self.presence.median, self.flags.median))
        return higher / lower if lower else math.inf if higher else 1

    @property
    def winner(self) -> Side:
        if self.margin >= self.least_margin:
            if self.presence.high < self.flags.low:
                return "presence"
            if self.flags.high < self.presence.low:
                return "flags"
        return "level"


def cost(report: Report, tasks: tuple[str, ...], representation: str, share: float) -> Cost:
    """Of these tasks, one after another. The bool column has a separate fastest form only for driving."""

    def part(task: str) -> Measurement:
        is_shared = representation == names.COLUMN_FASTEST and task != names.DRIVE
        return report.get(task, names.COLUMN if is_shared else representation, share)

    return Cost.of(*map(part, tasks))


def sweep(report: Report, tasks: tuple[str, ...], representation: str) -> dict[float, Duel]:
    """Against the fastest flag, at each share."""
    return {
        share: Duel(
            cost(report, tasks, representation, share), cost(report, tasks, names.COLUMN_FASTEST, share)
        )
        for share in SHARES
    }


class Crossover(NamedTuple):
    share: float
    below: float  # the measured shares on either side
    above: float
    winner_below: Side


def crossover(duels: dict[float, Duel]) -> Crossover | None:
    """Where the lines meet on log axes, if the lead clearly changes hands exactly once."""
    decided = [(share, duel) for share, duel in duels.items() if duel.winner != "level"]
    changes = [(one, next_) for one, next_ in pairwise(decided) if one[1].winner != next_[1].winner]
    if len(changes) != 1:
        return None
    (below, first), (above, _) = changes[0]
    leads = [
        (share, math.log(duel.flags.median / duel.presence.median))
        for share, duel in duels.items()
        if below <= share <= above
    ]
    (left, before), (right, after) = next(pair for pair in pairwise(leads) if pair[0][1] * pair[1][1] <= 0)
    return Crossover(left * (right / left) ** (before / (before - after)), below, above, first.winner)


class Payback(NamedTuple):
    """Presence less the fastest flag, in microseconds. Frames are inf for a loss, and None if level."""

    share: float
    build: float
    gain: float
    upkeep: float
    frames: float | None
    frames_with_upkeep: float | None


def paybacks(report: Report, representation: str) -> list[Payback]:
    build, drive, change, frame = (
        sweep(report, tasks, representation)
        for tasks in ((names.CLASSIFY,), (names.DRIVE,), (names.CHANGE,), (names.DRIVE, names.CHANGE))
    )

    def extra(duel: Duel) -> float:
        return duel.presence.median - duel.flags.median

    def frames(share: float, duel: Duel) -> float | None:
        if duel.winner == "presence":
            return max(0, math.ceil(extra(build[share]) / -extra(duel)))
        return math.inf if duel.winner == "flags" else None

    return [
        Payback(
            s, extra(build[s]), -extra(drive[s]), extra(change[s]), frames(s, drive[s]), frames(s, frame[s])
        )
        for s in SHARES
    ]
