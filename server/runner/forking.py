"""The server's end of a fork server, which starts a worker in a small part of a new interpreter's time."""

import asyncio
import atexit
import io
import os
import signal
import socket
import struct
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress

NUMBER = struct.Struct("<i")
LOW_PRIORITY, USUAL_PRIORITY = b"L", b"U"


class ForkedProcess:
    """As much of asyncio's Process as a worker needs."""

    stdin: asyncio.WriteTransport

    def __init__(self, status: socket.socket, read_limit: int) -> None:
        self.stdout = asyncio.StreamReader(read_limit)
        self.pid: int | None = None  # until the fork server has answered
        self.returncode: int | None = None
        self._status = status
        self._watching = asyncio.create_task(self._watch())
        self._watching.add_done_callback(lambda _: status.close())

    async def _watch(self) -> None:
        self.pid = await self._read_number()
        code = await self._read_number()
        if code is None and self.pid:  # the fork server has died, and nobody else could end this worker
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        self.returncode = -signal.SIGKILL.value if code is None else code

    async def _read_number(self) -> int | None:
        with suppress(OSError):
            if data := await asyncio.get_running_loop().sock_recv(self._status, NUMBER.size):
                return int(*NUMBER.unpack(data))
        return None

    def kill(self) -> None:
        with suppress(OSError):
            self._status.shutdown(socket.SHUT_WR)

    async def wait(self) -> None:
        await asyncio.wait([self._watching])


class Forker:
    """Starts its fork server when it is first asked, and again if that has died. Any event loop may ask."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self._command, self._environment = command, environment
        self._server: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._lock = threading.Lock()
        atexit.register(self._stop)

    async def fork(self, low_priority: bool, read_limit: int) -> ForkedProcess:
        loop = asyncio.get_running_loop()
        with ExitStack() as ours, ExitStack() as theirs:
            their_input, to_worker = os.pipe()
            theirs.callback(os.close, their_input)
            stdin = ours.enter_context(io.FileIO(to_worker, "w"))
            from_worker, their_output = os.pipe()
            theirs.callback(os.close, their_output)
            stdout = ours.enter_context(io.FileIO(from_worker, "r"))
            status, their_status = socket.socketpair()
            theirs.enter_context(their_status)
            status.setblocking(False)
            process = ForkedProcess(status, read_limit)
            process.stdin, _ = await loop.connect_write_pipe(asyncio.Protocol, stdin)
            ours.callback(process.stdin.close)
            await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(process.stdout), stdout)
            ours.pop_all()  # the transports close the pipes from here on
            priority = LOW_PRIORITY if low_priority else USUAL_PRIORITY
            self._ask(priority, [their_input, their_output, their_status.fileno()])
        return process

    def _ask(self, priority: bytes, descriptors: list[int]) -> None:
        with self._lock:
            if self._server:
                with suppress(ConnectionError):
                    socket.send_fds(self._server[1], [priority], descriptors)
                    return
            self._stop()
            ours, theirs = socket.socketpair()
            with theirs:
                socket.send_fds(ours, [priority], descriptors)
                process = subprocess.Popen(
                    self._command,
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    env=self._environment,
                    start_new_session=True,
                )
            self._server = process, ours

    def _stop(self) -> None:
        if self._server:
            (process, requests), self._server = self._server, None
            requests.close()
            process.wait()
