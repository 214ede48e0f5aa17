"""The fork server: a process that has imported what a worker needs, and forks one for each request.

It never runs a scene itself, so each worker starts as clean as a new interpreter. The fork server of
multiprocessing would import the server's main module in each worker, and cannot be given a hash seed.
"""

import gc
import os
import selectors
import signal
import socket
import sys
import warnings
from contextlib import ExitStack, suppress

import numpy.random

from . import worker
from .forking import LOW_PRIORITY, NUMBER


class ForkServer:
    """A request brings a worker's two pipes and its status socket.

    That socket is sent the worker's process id, and later its exit code. Closing it kills the worker.
    """

    def __init__(self) -> None:
        self._files = ExitStack()
        self._requests = self._files.enter_context(socket.socket(fileno=os.dup(0)))
        self._signals, self._alarm = map(self._files.enter_context, socket.socketpair())
        self._selector = self._files.enter_context(selectors.PollSelector())
        self._statuses: dict[int, socket.socket] = {}  # by process id

    def serve(self) -> None:
        """Returns only in a new worker, whose pipes are then its standard input and output."""
        self._alarm.setblocking(False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(self._alarm.fileno(), warn_on_full_buffer=False)
        for source in (self._requests, self._signals):
            self._selector.register(source, selectors.EVENT_READ)
        while True:
            for key, _ in self._selector.select():
                if key.fileobj is self._requests:
                    if self._take_request():
                        return
                elif key.fileobj is self._signals:
                    self._signals.recv(4096)
                else:
                    self._selector.unregister(key.fileobj)
                    os.kill(key.data, signal.SIGKILL)
            self._report_ended()

    def _take_request(self) -> bool:
        """True in the new worker."""
        priority, descriptors, _, _ = socket.recv_fds(self._requests, 1, 3)
        if not priority:  # the server is gone
            for running in self._statuses:
                os.kill(running, signal.SIGKILL)
                os.waitpid(running, 0)
            os._exit(0)
        requests, replies, status = descriptors
        process_id: int | None = None
        try:
            # Python warns of numpy's BLAS threads, which prepare for a fork themselves.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                process_id = os.fork()
        except OSError as error:
            print(f"ecstep: cannot start a process for the scene: {error.strerror}.", file=sys.stderr)
        if process_id:
            self._statuses[process_id] = socket.socket(fileno=descriptors.pop())
            self._selector.register(self._statuses[process_id], selectors.EVENT_READ, process_id)
            with suppress(OSError):
                os.write(status, NUMBER.pack(process_id))
        elif process_id == 0:
            self._become_worker(requests, replies, priority)
        for descriptor in descriptors:
            os.close(descriptor)
        return process_id == 0

    def _become_worker(self, requests: int, replies: int, priority: bytes) -> None:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        self._files.close()
        for status in self._statuses.values():
            status.close()
        os.dup2(requests, 0)
        os.dup2(replies, 1)
        os.setsid()  # a scene that signals its process group must not reach the others
        if priority == LOW_PRIORITY:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, 0, 19)
        numpy.random.seed()  # the module random does that by itself

    def _report_ended(self) -> None:
        while self._statuses and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            with self._statuses.pop(ended[0]) as status:
                with suppress(KeyError):
                    self._selector.unregister(status)
                with suppress(OSError):
                    status.sendall(NUMBER.pack(os.waitstatus_to_exitcode(ended[1])))


if __name__ == "__main__":
    gc.freeze()  # a collection in a worker would otherwise copy every page that it shares
    ForkServer().serve()
    worker.main()
