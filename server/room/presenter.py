"""The socket of the person whose machine it is. It reloads saved files, and drives the room, if any."""

from collections.abc import Coroutine
from typing import Any

from fastapi import WebSocket

from ..runner.file_watcher import FileWatcher
from ..runner.runs import Runs
from ..scenes.library import Library
from ..viewer.address import Address
from ..views.panels import panels
from .broadcast import Broadcast
from .connection import Connection
from .guest_scheduler import GuestScheduler


class Presenter(Connection):
    def __init__(
        self,
        socket: WebSocket,
        library: Library,
        runs: Runs,
        scheduler: GuestScheduler,
        broadcast: Broadcast | None,
        watcher: FileWatcher,
    ) -> None:
        super().__init__(socket, library, runs, scheduler)
        self._broadcast = broadcast
        self._watcher = watcher
        self._changes_seen = watcher.changes
        self._broken_version: tuple[str, int] | None = None  # with its scene's name
        self._load_error = ""

    async def watch(self) -> None:
        if self._changes_seen != self._watcher.changes:
            self._changes_seen = self._watcher.changes
            await self._reload_if_saved()
        await super().watch()

    async def _reload_if_saved(self) -> None:
        viewer = self.viewer
        if viewer.is_open:
            scene, shown = viewer.run.scene, viewer.run.version
        elif self.unopened:
            scene, shown = viewer.library.find(Address.parse(self.unopened.address).scene), None
        else:
            return
        version = scene.version
        if not scene.is_lesson and version != shown and (scene.name, version) != self._broken_version:
            self._load_error = ""
            reply = await self.attempt(self._reload())
            is_old = not viewer.is_open or viewer.run.version == shown
            self._load_error = reply.get("error", "") if is_old else ""
            self._broken_version = (scene.name, version) if is_old else None
            await self.send({**reply, "unasked": True})

    async def _reload(self) -> None:
        if self.unopened:
            await self.perform([self.unopened])
        else:
            await self.viewer.reload()
            await self.side_by_side.follow()

    async def attempt(self, work: Coroutine[Any, Any, None]) -> dict[str, Any]:
        with self.scheduler.priority():
            return await super().attempt(work)

    async def view(self, error: str = "") -> dict[str, Any]:
        reply = self.render(panels)
        if not reply:
            return reply
        run = self.viewer.run
        is_old = self._load_error and not run.scene.is_lesson and run.version != run.scene.version
        if is_old and not reply["notice"]:
            reply["notice"] = f"This is still the old code. {self._load_error}"
        if self._broadcast:
            may_show_error = any(side.run.may_hold_error for side in self.side_by_side.sides)
            public = panels(self.side_by_side, is_public=True) if may_show_error else self.shown
            self._broadcast.publish(reply["address"], public)
        return reply
