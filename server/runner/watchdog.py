"""Interrupt a scene that runs too long, on whatever line it has reached."""

import _thread
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Watchdog:
    def __init__(self, limit: float, on_timeout: Callable[[], None]) -> None:
        self._limit = limit
        self._on_timeout = on_timeout
        self._paused = False
        self.reset()
        signal.signal(signal.SIGINT, self._on_signal)
        threading.Thread(target=self._watch, daemon=True).start()

    def reset(self) -> None:
        self._deadline = time.monotonic() + self._limit

    def stop(self) -> None:
        self._deadline = float("inf")

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Talking to the server is not the scene's time, and must not be cut short."""
        self._paused, since = True, time.monotonic()
        try:
            yield
        finally:
            self._deadline += time.monotonic() - since
            self._paused = False

    def _is_due(self) -> bool:
        return not self._paused and time.monotonic() > self._deadline

    def _on_signal(self, *_: object) -> None:
        if self._is_due():
            self._on_timeout()

    def _watch(self) -> None:
        while True:
            time.sleep(0.1)
            if not self._is_due():
                continue
            if hasattr(signal, "pthread_kill"):  # a real signal also wakes a sleeping scene
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
            else:
                _thread.interrupt_main()
