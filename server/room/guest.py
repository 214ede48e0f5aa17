"""A guest's socket. It follows the presenter, or explores alone within the limits."""

import asyncio
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect
from markupsafe import Markup

from ..problems import PRIVATE_FAILURE, BrokenScene, Problem, Refused
from ..runner.runs import Runs
from ..scenes.library import Library
from ..viewer.actions import Action, Follow, Open, decode
from ..viewer.compare import SideBySide
from ..views.panels import panels
from . import limits
from .broadcast import Broadcast, packed
from .connection import Connection
from .guest_runs import GuestRuns, is_small
from .guest_scheduler import GuestScheduler
from .limits import Allowance

HEARTBEAT_SECONDS = 15  # a page that hears nothing for longer takes its connection for dead
_MOST_VIEWS_KEPT = 400
_NONE = -1  # older than even an empty room, of which a follower must hear too
POLICY_VIOLATION, TRY_AGAIN_LATER = 1008, 1013


class Audience:
    """What all guests share."""

    def __init__(self, library: Library, runs: Runs, scheduler: GuestScheduler, has_room: bool) -> None:
        self.library = library
        self.scheduler = scheduler
        self.runs = GuestRuns(runs, scheduler)
        self.broadcast = Broadcast(scheduler) if has_room else None
        self.guests: set[Guest] = set()
        self._views: dict[object, dict[str, Markup]] = {}

    @property
    def following(self) -> int:
        return sum(guest.is_following for guest in self.guests)

    def panels(self, side_by_side: SideBySide) -> dict[str, Markup]:
        """A class tends to explore the same steps, so each is rendered once."""
        runs = [side.run for side in side_by_side.sides]
        key = (
            str(side_by_side.viewer.address),
            *((run.key, run.activity, run.instability, run.failure) for run in runs),
        )
        view = self._views.pop(key) if key in self._views else panels(side_by_side, is_public=True)
        self._views[key] = view
        if len(self._views) > _MOST_VIEWS_KEPT:
            del self._views[next(iter(self._views))]
        return view


class Guest(Connection):
    def __init__(self, socket: WebSocket, audience: Audience) -> None:
        super().__init__(socket, audience.library, audience.runs, audience.scheduler)
        self._audience = audience
        self._allowance = Allowance()
        self._relay: asyncio.Task[None] | None = None
        self._followed_version = _NONE

    @property
    def is_following(self) -> bool:
        return self._relay is not None

    async def serve(self) -> None:
        guests = self._audience.guests
        if len(guests) >= limits.MOST_GUESTS:
            await self.dismiss(
                TRY_AGAIN_LATER,
                f"The room is full: it holds {limits.MOST_GUESTS} guests. Waiting for a place…",
            )
            return
        guests.add(self)
        try:
            while (data := await self._receive()) is not None and await self._take(data):
                pass
        finally:
            guests.discard(self)
            self._stop_following()

    async def _receive(self) -> str | bytes | None:
        may_await_report = not self.is_following and self.viewer.is_open and self.viewer.run.scene.has_report
        return await (self.receive_watching() if may_await_report else self.receive())

    async def _take(self, data: str | bytes) -> bool:
        """False once the guest has been sent away."""
        actions: list[Action] = []
        try:
            if len(data) > limits.MOST_MESSAGE_BYTES:
                raise Refused(f"A guest's message may have {limits.MOST_MESSAGE_BYTES:,} characters.")
            actions, problem = decode(data), None
        except Problem as refusal:
            problem = refusal
        if not self._allowance.spend(max(1, len(actions))):
            await self.dismiss(
                POLICY_VIOLATION,
                f"This page sent over {limits.ACTIONS_A_SECOND} actions a second. Reload it to come back.",
            )
            return False
        if actions == [Follow()] and (broadcast := self._audience.broadcast):
            if self._relay is None or self._relay.done():
                self._relay = asyncio.create_task(self._relay_next(broadcast))
            return True
        self._stop_following()
        await self.send({"error": str(problem)} if problem else await self.attempt(self.perform(actions)))
        return True

    async def _relay_next(self, broadcast: Broadcast) -> None:
        if self._followed_version == _NONE:
            await self.scheduler.turn()  # a whole hall may reconnect at once
        with suppress(TimeoutError):
            async with asyncio.timeout(HEARTBEAT_SECONDS):
                await broadcast.newer_than(self._followed_version)
        message = broadcast.changes_since(self._followed_version)
        self._followed_version = broadcast.version
        self.shown.clear()
        with suppress(WebSocketDisconnect, RuntimeError):  # gone meanwhile, which serve() is about to learn
            await self.socket.send_bytes(message)

    def _stop_following(self) -> None:
        if self._relay:
            self._relay.cancel()
        self._relay, self._followed_version = None, _NONE

    async def dismiss(self, code: int, reason: str) -> None:
        await self.send({"farewell": reason})
        await self.socket.close(code)

    async def perform(self, actions: list[Action]) -> None:
        viewer = self.viewer
        try:
            for position, action in enumerate(actions):
                if position:
                    await self.scheduler.turn()
                if viewer.is_open and not isinstance(action, Open) and not is_small(viewer.run):
                    await viewer.open(viewer.address)  # the presenter's run has outgrown the limit
                await super().perform([action])
        except BrokenScene:
            raise BrokenScene(PRIVATE_FAILURE) from None

    async def view(self, error: str = "") -> dict[str, Any]:
        await self.scheduler.turn()
        if error and not self.shown:  # the page still has what it followed, not this viewer's last step
            return {}
        if self.viewer.is_open and not all(is_small(side.run) for side in self.side_by_side.sides):
            return {}
        return self.render(self._audience.panels)

    async def send(self, reply: dict[str, Any]) -> None:
        await self.socket.send_bytes(packed(reply))
