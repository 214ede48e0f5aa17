"""Try edits in a worker of their own. It takes one after another, and is replaced if one hangs it."""

import time
from collections.abc import Awaitable, Callable, Mapping

from ecstep.cures.trials import Goal, Outcome
from ecstep.ecs.edits import Edit

from ..problems import BrokenScene
from ..sources.settings import Value, edits_text, parse_edits
from . import protocol
from .examiner import Load

_FIRST_RUN = 2  # in time limits
# An edit that makes the scene this many times slower, and a second more, is taken to hang it.
_SLOWER = 10


class WorkerProber:
    def __init__(
        self, load: Load, values: Mapping[str, Value], time_limit: float, rest: Callable[[], Awaitable[None]]
    ) -> None:
        """`rest` waits until no viewer is stepping."""
        self._load, self._values, self._time_limit, self._rest = load, values, time_limit, rest
        self._worker: protocol.WorkerLink | None = None
        self._seconds = 0.0

    async def unedited(self, goal: Goal) -> Outcome | None:
        await self.close()
        try:
            self._worker, _ = await self._load()
        except BrokenScene:
            return None
        await self._rest()
        since, most = time.monotonic(), _FIRST_RUN * self._time_limit
        outcome = await self._probe(protocol.Probe(dict(self._values), goal, most))
        self._seconds = min(1 + _SLOWER * (time.monotonic() - since), most)
        return outcome

    async def edited(self, goal: Goal, edit: Edit) -> Outcome | None:
        if not self._worker and not await self.unedited(goal):
            return None
        await self._rest()
        edits = edits_text([*parse_edits(str(self._values["edits"])), edit])
        return await self._probe(protocol.Probe({**self._values, "edits": edits}, goal, self._seconds))

    async def _probe(self, probe: protocol.Probe) -> Outcome | None:
        assert self._worker
        self._worker.send(probe)
        if isinstance(reply := await self._worker.receive(probe.seconds), protocol.Probed):
            return reply.outcome
        await self.close()
        return None

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            await worker.close()
