"""All viewers share one event loop. Work that can wait queues here, so that the presenter's never does."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_BATCH, _BATCH_SECONDS = 4, 0.002
_REST_SECONDS = 0.001  # enough turns of the loop for a presenter's message to be read and claim its place
_MOST_HELD_SECONDS = 0.05  # a presenter who waits for a slow scene must not freeze the room


class GuestScheduler:
    def __init__(self) -> None:
        self._queue: deque[asyncio.Future[None]] = deque()
        self._admitting: asyncio.Task[None] | None = None
        self._claims = 0
        self._is_free = asyncio.Event()
        self._is_free.set()

    def __len__(self) -> int:
        return len(self._queue)

    @contextmanager
    def priority(self) -> Iterator[None]:
        self._claims += 1
        self._is_free.clear()
        try:
            yield
        finally:
            self._claims -= 1
            if not self._claims:
                self._is_free.set()

    async def turn(self) -> None:
        """First come, first served. A turn lasts until its holder next awaits."""
        future = asyncio.get_running_loop().create_future()
        self._queue.append(future)
        if self._admitting is None or self._admitting.done():
            self._admitting = asyncio.create_task(self._admit())
        await future

    async def _admit(self) -> None:
        while self._queue:
            with suppress(TimeoutError):
                async with asyncio.timeout(_MOST_HELD_SECONDS):
                    await self._is_free.wait()
            end = time.monotonic() + _BATCH_SECONDS
            for _ in range(min(_BATCH, len(self._queue))):
                if not (future := self._queue.popleft()).done():
                    future.set_result(None)
                await asyncio.sleep(0)
                if time.monotonic() > end or self._claims:
                    break
            await asyncio.sleep(_REST_SECONDS)
