"""The presenter's view, for followers. Each asks for a few views, and for more once it has shown those.

So one that stalls is soon sent nothing more, and one that is slow skips to the newest.
"""

import asyncio
import zlib
from collections import deque
from collections.abc import Mapping
from typing import Any

import msgspec
from markupsafe import escape

from ..views.panels import as_partials
from .guest_scheduler import GuestScheduler

_WOKEN_AT_ONCE = 32


def packed(reply: Mapping[str, Any]) -> bytes:
    """Deflated here and not by the socket, so that a whole hall can share the result."""
    return zlib.compress(msgspec.json.encode(reply), 3)


class Broadcast:
    def __init__(self, scheduler: GuestScheduler) -> None:
        self.version = 0
        self._scheduler = scheduler
        self._address = ""
        self._about: Mapping[str, Any] = {}  # further keys of each message
        self._panels: dict[str, tuple[int, str]] = {}  # with the version that last changed it
        self._messages: dict[int, bytes] = {}  # by the version that a follower has
        self._heartbeat: asyncio.TimerHandle | None = None
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._wakers: set[asyncio.Task[None]] = set()

    def publish(
        self, address: str, panels: Mapping[str, str], about: Mapping[str, Any] | None = None
    ) -> None:
        about = about or {}
        changed = {
            name: html for name, html in panels.items() if self._panels.get(name, (0, None))[1] != html
        }
        if not changed and (address, about) == (self._address, self._about):
            return
        self.version += 1
        self._address, self._about, self._messages = address, about, {}
        self._panels |= {name: (self.version, html) for name, html in changed.items()}
        self._wake_all()

    def shows(self, panel: str, text: str) -> bool:
        return panel in self._panels and escape(text) in self._panels[panel][1]

    def _wake_all(self) -> None:
        if self._heartbeat:
            self._heartbeat.cancel()
            self._heartbeat = None
        waker = asyncio.create_task(self._wake(self._waiting))
        self._waiting = deque()
        self._wakers.add(waker)
        waker.add_done_callback(self._wakers.discard)

    def say_away(self) -> None:
        """Followers keep the last view, and can still vote in it."""
        if self._address:
            self.publish(self._address, {}, {**self._about, "away": True})

    async def _wake(self, waiting: deque[asyncio.Future[None]]) -> None:
        with self._scheduler.priority():
            for count, future in enumerate(waiting, 1):
                if not future.done():
                    future.set_result(None)
                if count % _WOKEN_AT_ONCE == 0:
                    await asyncio.sleep(0)  # the presenter's next key need not wait for the whole hall

    async def newer_than(self, version: int, most_seconds: float = 60) -> None:
        """It may return early with nothing new, since one timer serves the whole hall."""
        if self.version <= version:
            loop = asyncio.get_running_loop()
            self._heartbeat = self._heartbeat or loop.call_later(most_seconds, self._wake_all)
            future, waiting = loop.create_future(), self._waiting
            waiting.append(future)
            try:
                await future
            finally:
                if waiting is self._waiting:  # given up, so it must not pile up under a silent presenter
                    waiting.remove(future)

    def changes_since(self, version: int) -> bytes:
        if version not in self._messages:
            content = as_partials(
                {name: html for name, (changed, html) in self._panels.items() if changed > version}
            )
            self._messages[version] = packed({"followed": self._address, "content": content, **self._about})
        return self._messages[version]
