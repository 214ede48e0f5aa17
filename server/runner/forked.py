"""Run a generator in a copy of this process, so that it works on another core while its items are used."""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

_BYTES_AHEAD = 2**20  # the most that Linux lets a pipe hold by default


def can_fork_to_another_core() -> bool:
    return sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


class Forked:
    """Raises OSError if no process can be started."""

    def __init__(self, items: Iterable[Any]) -> None:
        assert sys.platform == "linux"
        import fcntl

        context = multiprocessing.get_context("fork")
        self._receiver, sender = context.Pipe(duplex=False)
        with suppress(OSError):  # a smaller pipe only makes the two wait for each other
            fcntl.fcntl(sender, fcntl.F_SETPIPE_SZ, _BYTES_AHEAD)

        def send_all() -> None:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the original to handle
            self._receiver.close()  # so the pipe breaks if the original is killed
            gc.freeze()  # a collection would copy the memory that the two share
            with suppress(BrokenPipeError):
                for item in items:
                    sender.send(item)

        self._process = context.Process(target=send_all, daemon=True)
        with sender:
            self._process.start()

    def take(self) -> Any:
        """Wait for the next item. Raises EOFError or OSError if the copy has no more, or has died."""
        return self._receiver.recv()

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._receiver.close()
