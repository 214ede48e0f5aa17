"""The time and memory that a scene may take, and the reason to give when it has taken more."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Limits:
    def __init__(self, time_limit: float, memory_limit: int) -> None:
        self._time_limit = time_limit
        self._memory_limit = memory_limit
        self.is_too_large = False
        self._pauses = 0
        self.reset()

    def reset(self, subject: str = "The scene", goal: str = "finishing a frame", seconds: float = 0) -> None:
        self._subject, self._goal = subject, goal
        self._deadline = time.monotonic() + (seconds or self._time_limit)

    def stop(self) -> None:
        self._pauses += 1

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Talking to the server is not the scene's time, and must not be cut short."""
        self._pauses += 1
        since = time.monotonic()
        try:
            yield
        finally:
            self._deadline += time.monotonic() - since
            self._pauses -= 1

    def reason(self) -> str:
        if self._pauses:
            return ""
        if self.is_too_large:
            megabytes = self._memory_limit // 2**20
            return f"{self._subject} used more than {megabytes:,} MB of memory, so it was stopped here."
        if time.monotonic() > self._deadline:
            seconds = f"{self._time_limit:g} s"
            return f"{self._subject} ran for {seconds} without {self._goal}, so it was stopped here."
        return ""
