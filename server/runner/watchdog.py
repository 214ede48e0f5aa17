"""Interrupt a scene that runs too long or grows too large, on whatever line it has reached."""

import _thread
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psutil

_LOOK_SECONDS = 0.05


class Watchdog:
    def __init__(self, time_limit: float, memory_limit: int, halt: Callable[[str], None]) -> None:
        """`halt` is called in the main thread, with the reason."""
        self._time_limit = time_limit
        self._memory_limit = memory_limit
        self._halt = halt
        self._process = psutil.Process()
        self._is_too_large = False
        self._pauses = 0
        self.reset()
        signal.signal(signal.SIGINT, self._on_signal)
        threading.Thread(target=self._watch, daemon=True).start()

    def reset(self, subject: str = "The scene", goal: str = "finishing a frame") -> None:
        self._subject, self._goal = subject, goal
        self._deadline = time.monotonic() + self._time_limit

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

    def _reason(self) -> str:
        if self._pauses:
            return ""
        if self._is_too_large:
            megabytes = self._memory_limit // 2**20
            return f"{self._subject} used more than {megabytes:,} MB of memory, so it was stopped here."
        if time.monotonic() > self._deadline:
            seconds = f"{self._time_limit:g} s"
            return f"{self._subject} ran for {seconds} without {self._goal}, so it was stopped here."
        return ""

    def _on_signal(self, *_: object) -> None:
        if reason := self._reason():
            self._halt(reason)

    def _watch(self) -> None:
        while True:
            time.sleep(_LOOK_SECONDS)
            if self._pauses:
                continue
            self._is_too_large = self._process.memory_info().rss > self._memory_limit
            if not self._reason():
                continue
            if hasattr(signal, "pthread_kill"):  # a real signal also wakes a sleeping scene
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
            else:
                _thread.interrupt_main()
