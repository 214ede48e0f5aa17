"""The creatures that every representation is given, and how many of them may be asked for."""

import re

import numpy as np

from ecstep.events.fields import Array

from ...problems import Problem, quoted

DEFAULT_CREATURES = 1_000_000
MOST_CREATURES = 10_000_000
SHARES = (0.001, 0.01, 0.1, 0.5, 0.9)
USUAL_SHARE = 0.1  # for the tasks that are not swept
TURNOVER = 0.01  # the share of the hungry that is replaced in a frame
_WHOLE_NUMBER = re.compile(r"[0-9]+|[0-9]{1,3}([,_ ][0-9]{3})+")


def parse_creatures(text: str) -> int:
    if not _WHOLE_NUMBER.fullmatch(text.strip()):
        raise Problem(f"Give a whole number of creatures from 1 to {MOST_CREATURES:,}, not {quoted(text)}.")
    count = float(re.sub(r"\D", "", text))  # int() refuses very long numbers
    if count > MOST_CREATURES:
        raise Problem(
            f"The lab measures at most {MOST_CREATURES:,} creatures, so that memory does not run out."
        )
    if count < 1:
        raise Problem("The lab needs at least 1 creature.")
    return int(count)


def hungry_count(creatures: int, share: float) -> int:
    return round(creatures * share)


class Population:
    """A creature is hungry while its energy is below `limit`.

    The energies are 0 to count - 1, shuffled, so exactly `limit` creatures are hungry and they are
    scattered. float32 holds these numbers exactly, so every representation must agree to the bit.
    """

    def __init__(self, count: int, share: float) -> None:
        self._random = np.random.default_rng(0)
        self.count = count
        self.share = share
        self.limit = hungry_count(count, share)
        self.replaced = min(max(1, round(TURNOVER * self.limit)), self.limit, count - self.limit)
        self.energy = np.arange(count, dtype=np.float32)
        self._random.shuffle(self.energy)
        self._hungry = np.flatnonzero(self.is_hungry()).astype(np.int32)
        self._fed = np.flatnonzero(~self.is_hungry()).astype(np.int32)

    def is_hungry(self) -> Array:
        return self.energy < self.limit

    def turn_over(self) -> tuple[Array, Array]:
        """Let a few hungry creatures trade energy with as many fed ones. Return who leaves and who joins."""
        here, there = (
            self._random.choice(len(ids), self.replaced, replace=False) for ids in (self._hungry, self._fed)
        )
        leaving, joining = self._hungry[here], self._fed[there]
        self._hungry[here], self._fed[there] = joining, leaving
        self.energy[leaving], self.energy[joining] = self.energy[joining], self.energy[leaving]
        return leaving, joining

    def pick(self, count: int) -> list[int]:
        picked: list[int] = self._random.integers(self.count, size=count).tolist()
        return picked

    def states(self, count: int) -> list[Array]:
        """A mask for each of several independent states, all as common as hunger."""
        hungry = self.is_hungry()
        return [hungry[self._random.permutation(self.count)] if n else hungry for n in range(count)]
