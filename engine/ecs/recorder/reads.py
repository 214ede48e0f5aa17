"""Collects what a system reads between two steps. The next step carries it, so a read is no step."""

from ...events import Read, ReadVerb
from ...events.ids import IdPattern
from ...events.terms import Term

# Reads must not fill the memory of a program that makes very many. Each step may carry a few,
# and any more come out of a reserve, to which each step adds one.
FREE_FOR_EACH_STEP = 8
RESERVE = 100_000

ReadKey = tuple[ReadVerb, int, IdPattern, int, int, tuple[Term, ...]]  # the fields of a Read


class ReadLog:
    def __init__(self) -> None:
        self.waiting: dict[ReadKey, None] = {}  # an ordered set: nothing changes between two steps
        self.room = FREE_FOR_EACH_STEP + RESERVE
        self.left_out_at: int | None = None  # the site of the first read that had no room
        self._last_step = 0

    def take(self, step: int) -> tuple[Read, ...]:
        reads = [Read(*key) for key in self.waiting]
        used = max(len(reads) - FREE_FOR_EACH_STEP, 0)
        self.room = min(self.room - used + step - self._last_step, FREE_FOR_EACH_STEP + RESERVE)
        if self.left_out_at is not None:
            reads.append(Read("more", site=self.left_out_at))
        self.waiting, self.left_out_at, self._last_step = {}, None, step
        return tuple(reads)
