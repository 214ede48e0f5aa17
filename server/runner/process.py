"""The server's end of a worker process."""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from ..sources.files import Stamp
from . import protocol
from .forking import ForkedProcess, Forker

GRACE_SECONDS = 3  # for the worker's own watchdog, which can name the line
# A fixed hash seed gives a set of names the same order in every run.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", **os.environ}
_READ_LIMIT = 2**22
# Windows cannot fork, and on macOS the system libraries that numpy loads do not survive it.
_FORKS = sys.platform == "linux"


def _command(module: str) -> tuple[str, ...]:
    return sys.executable, "-P", "-m", f"{__package__}.{module}"  # -P keeps the current folder off the path


# The forks of one process put their objects at the same addresses. Second runs have a fork server of their
# own, or they would not show that a scene depends on those.
_FIRST_RUNS, _SECOND_RUNS = (Forker(_command("fork_server"), _ENVIRONMENT) for _ in range(2))


class WorkerProcess:
    def __init__(self, process: Process | ForkedProcess) -> None:
        self._process = process
        self._is_closed = False
        self.on_import: Callable[[Path, Stamp], None] = lambda _path, _stamp: None

    @classmethod
    async def start(cls, low_priority: bool = False, is_second: bool = False) -> "WorkerProcess":
        """`low_priority` runs the worker at nice 19. `is_second` is for a run that checks another."""
        if _FORKS:
            return cls(await (_SECOND_RUNS if is_second else _FIRST_RUNS).fork(low_priority, _READ_LIMIT))
        process = await asyncio.create_subprocess_exec(
            *_command("worker"),
            stdin=PIPE,
            stdout=PIPE,
            limit=_READ_LIMIT,
            start_new_session=True,  # keeps Ctrl-C for the server
            env=_ENVIRONMENT,
        )
        if low_priority and sys.platform != "win32":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, process.pid, 19)
        return cls(process)

    @property
    def is_forked(self) -> bool:
        return isinstance(self._process, ForkedProcess)

    @property
    def is_running(self) -> bool:
        return self._process.returncode is None

    def send(self, request: protocol.Request) -> None:
        assert self._process.stdin
        if self.is_running and not self._process.stdin.is_closing():
            self._process.stdin.write(protocol.pack(request))

    async def receive(self, time_limit: float) -> protocol.Reply:
        """The next reply. A worker that dies or hangs gives Stopped."""
        try:
            async with asyncio.timeout(time_limit + GRACE_SECONDS):
                while isinstance(reply := await self._read(), protocol.Imported):
                    self.on_import(Path(os.fsdecode(reply.path)), reply.stamp)
        except TimeoutError:
            return protocol.Stopped(
                f"The scene did not answer for {time_limit:g} s, so it was stopped.", True
            )
        except (asyncio.IncompleteReadError, msgspec.DecodeError):
            if self._is_closed:  # no crash, so nobody should run the scene again to explain it
                return protocol.Stopped("ecstep has stopped the scene.")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), 1)
            return protocol.Stopped(
                f"The scene's process ended abruptly (exit code {self._process.returncode}).", True
            )
        return reply

    async def _read(self) -> protocol.Reply:
        assert self._process.stdout
        header = await self._process.stdout.readexactly(protocol.LENGTH.size)
        body = await self._process.stdout.readexactly(*protocol.LENGTH.unpack(header))
        reply: protocol.Reply = protocol.decode_reply(body)
        return reply

    async def close(self) -> None:
        assert self._process.stdin and self._process.stdout
        self._is_closed = True
        with suppress(ProcessLookupError):
            self._process.kill()
        self._process.stdin.close()
        # The pipe closes only once it is read to its end. Someone else may be reading it already, and a
        # process that the scene started may hold it open.
        with suppress(TimeoutError, RuntimeError):
            await asyncio.wait_for(self._process.stdout.read(), 1)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), 1)
