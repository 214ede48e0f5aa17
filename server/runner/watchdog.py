"""Interrupt a scene that runs too long or grows too large, on whatever line it has reached."""

import _thread
import signal
import threading
import time
from collections.abc import Callable

import psutil

from .limits import Limits

_LOOK_SECONDS = 0.05


class Watchdog(Limits):
    def __init__(self, time_limit: float, memory_limit: int, halt: Callable[[str], None]) -> None:
        """`halt` is called in the main thread, with the reason."""
        super().__init__(time_limit, memory_limit)
        self._halt = halt
        self._process = psutil.Process()
        signal.signal(signal.SIGINT, self._on_signal)
        threading.Thread(target=self._watch, daemon=True).start()

    def _on_signal(self, *_: object) -> None:
        if reason := self.reason():
            self._halt(reason)

    def _watch(self) -> None:
        while True:
            time.sleep(_LOOK_SECONDS)
            if self._pauses:
                continue
            self.is_too_large = self._process.memory_info().rss > self._memory_limit
            if not self.reason():
                continue
            if hasattr(signal, "pthread_kill"):  # a real signal also wakes a sleeping scene
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
            else:
                _thread.interrupt_main()
