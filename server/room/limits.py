"""What guests may cause. docs/teaching.md states those that a lecturer will notice."""

import sys
import time

MOST_GUESTS = 1_200
MOST_VOTERS = 2_400  # on one question: a guest who has left keeps their vote
_SPARE_FILES = 200  # for the presenter's sockets, the workers' pipes and the scenes
MOST_MESSAGE_BYTES = 16 * 1024
ACTIONS_A_SECOND, BURST = 100, 300
MOST_VIEWS_ASKED = 6  # by a follower at once, and so the most that a slow one lags
MOST_EDITS = 5
MOST_FRAMES = 10  # even, as the timeline shows them in pairs
MOST_RUN_BYTES = 4 * 2**20
MOST_FILE_BYTES = 256 * 1024  # of a saved recording or a flecs world, which the server itself reads
NUMBER_FACTOR, SMALL_NUMBER = 2, 100
FRAME_SECONDS = 2.0
MOST_RUNS, MOST_WAITING_RUNS = 64, 32


def places() -> int:
    """Fewer than MOST_GUESTS where their sockets would leave the presenter no file to open."""
    if sys.platform != "win32":
        import resource

        if (files := resource.getrlimit(resource.RLIMIT_NOFILE)[0]) != resource.RLIM_INFINITY:
            return min(MOST_GUESTS, max(files - _SPARE_FILES, files // 4))
    return MOST_GUESTS


class Allowance:
    """A token bucket for one guest's actions."""

    def __init__(self) -> None:
        self._left, self._counted_at = float(BURST), time.monotonic()

    def spend(self, actions: int) -> bool:
        now = time.monotonic()
        self._left = min(BURST, self._left + (now - self._counted_at) * ACTIONS_A_SECOND) - actions
        self._counted_at = now
        return self._left >= 0
