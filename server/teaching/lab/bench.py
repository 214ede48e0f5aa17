"""The server's one run of the lab, which every tab shares. It measures in a process of its own."""

import asyncio
import secrets
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from typing import Literal

import msgspec

from ecstep.narration.wording import counted

from ...problems import Problem
from .messages import Failed, Finished, Message, Progress
from .population import DEFAULT_CREATURES
from .results import Report

Phase = Literal["idle", "running", "finished", "cancelled", "failed"]
_decode = msgspec.json.Decoder(Message).decode


class Busy(Problem):
    status = 409


class Status(msgspec.Struct):
    phase: Phase = "idle"
    message: str = ""
    creatures: int = DEFAULT_CREATURES
    progress: Progress | None = None


class Bench:
    def __init__(self) -> None:
        self.status = Status()
        self.report: Report | None = None  # the last one to finish; a cancelled run leaves it alone
        self.report_id = ""
        self.process: Process | None = None
        self._following: asyncio.Task[None] | None = None
        self._is_cancelled = False
        self._turn = asyncio.Lock()  # a start or a cancel is whole before the next begins

    async def start(self, creatures: int) -> None:
        async with self._turn:
            if self.status.phase == "running":
                raise Busy("A run is under way, and two would disturb each other. Wait for it, or cancel it.")
            command = sys.executable, "-P", "-m", f"{__package__}.worker", str(creatures)
            try:
                # Its own session keeps Ctrl-C for the server.
                self.process = await asyncio.create_subprocess_exec(
                    *command, stdin=PIPE, stdout=PIPE, limit=2**20, start_new_session=True
                )
            except OSError as error:
                self.status = Status("failed", f"The measuring process did not start: {error}", creatures)
                return
            self.status = Status("running", f"Measuring {counted(creatures, 'creature')}.", creatures)
            self._is_cancelled = False
            self._following = asyncio.create_task(self._follow(self.process))

    async def cancel(self) -> None:
        """Returns once the process has gone."""
        async with self._turn:
            if self.status.phase == "running" and self.process and self._following:
                self._is_cancelled = True
                with suppress(ProcessLookupError):
                    self.process.kill()
                await asyncio.shield(self._following)

    def _end(self, phase: Phase, message: str) -> None:
        self.status = Status(phase, message, self.status.creatures)

    async def _follow(self, process: Process) -> None:
        assert process.stdin and process.stdout
        last: Message | None = None
        async for line in process.stdout:
            with suppress(msgspec.DecodeError):  # a line that a kill cut short
                last = _decode(line)
            if isinstance(last, Progress):
                self.status.progress = last
        code = await process.wait()
        process.stdin.close()
        if isinstance(last, Finished):
            self.report, self.report_id = last.report, secrets.token_hex(4)
            self._end("finished", f"Finished in {last.report.seconds:.0f} s. The results are below.")
        elif isinstance(last, Failed):
            self._end("failed", last.why)
        elif self._is_cancelled:
            self._end("cancelled", "The run was cancelled.")
        else:
            self._end(
                "failed",
                f"The measuring process ended abruptly (exit code {code}). "
                "If memory ran out, try fewer creatures.",
            )
