"""The socket behind a tab. The page sends actions and waits; the reply holds the panels that changed.

With one request in flight at a time, a held key can never build up a backlog.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, Protocol

import msgspec

from ..problems import BrokenScene, Problem
from ..runner.runs import Runs
from ..sources.tour_steps import TourStep
from ..teaching.library import Library
from ..viewer.actions import Action, Open, decode, perform
from ..viewer.changed_tour import keep_stop
from ..viewer.compare import SideBySide
from ..viewer.idle_search import search_further, seconds_until_search
from ..viewer.viewer import Viewer
from ..views.panels import as_partials, screen_of
from ..views.tools.match_file import matches_as_csv
from ..views.tools.matches import Matches
from .guest_scheduler import GuestScheduler
from .messages import GiveUp, message_in

PROGRESS_SECONDS = 0.3
WATCH_SECONDS = 0.3


class Socket(Protocol):
    """A WebSocket, or what stands in for one in a static site."""

    async def receive(self) -> Mapping[str, Any]: ...

    async def send_text(self, data: str) -> None: ...


class Connection(ABC):
    def __init__(self, socket: Socket, library: Library, runs: Runs, scheduler: GuestScheduler) -> None:
        self.socket = socket
        self.scheduler = scheduler
        self.viewer = Viewer(library, runs)
        self.side_by_side = SideBySide(self.viewer)
        self.shown: dict[str, str] = {}
        self.close_code: int | None = None
        self._activity = self._reading = ""  # as the page shows them
        self._inbox: asyncio.Queue[str | bytes | None] | None = None
        self._watched_at = time.monotonic()
        self.unopened: Open | None = None  # what the page asked for while its scene could not be loaded

    async def serve(self) -> None:
        self._inbox = asyncio.Queue()
        listening = asyncio.create_task(self._listen(self._inbox))
        try:
            while (data := await self.receive_watching()) is not None:
                await self.answer(data)
            await listening
        finally:
            listening.cancel()

    async def _listen(self, inbox: asyncio.Queue[str | bytes | None]) -> None:
        """The page may give up a request while it is being answered."""
        try:
            while (data := await self._read()) is not None:
                if isinstance(message_in(data), GiveUp):
                    self.viewer.wait.give_up()
                else:
                    inbox.put_nowait(data)
        finally:
            inbox.put_nowait(None)

    async def answer(self, data: str | bytes) -> None:
        await self.send(await self.attempt(self._perform_in(data)))

    async def _perform_in(self, data: str | bytes) -> None:
        await self.perform(decode(data))

    async def receive(self) -> str | bytes | None:
        """None once the tab has gone."""
        return await (self._inbox.get() if self._inbox else self._read())

    async def _read(self) -> str | bytes | None:
        message = await self.socket.receive()
        if message["type"] != "websocket.receive":
            self.close_code = message.get("code")
            return None
        return message.get("text") or message.get("bytes") or ""

    async def receive_watching(self) -> str | bytes | None:
        receiving = asyncio.create_task(self.receive())

        def is_needed() -> bool:
            return receiving.done() or not (self._inbox is None or self._inbox.empty())

        try:
            while not (await asyncio.wait([receiving], timeout=self._seconds_until_idle()))[0]:
                await self._watch_now()
                has_news = self.searches_when_idle and await search_further(self.viewer, is_needed)
                if has_news or (self._has_read_on and not is_needed()):
                    await self.send({**await self.view(), "progress": ""})
            is_due = time.monotonic() > self._watched_at + WATCH_SECONDS  # as play leaves no pauses
            if is_due and receiving.result() is not None and not self.viewer.runs.serves_guests:
                await self._watch_now()
            return receiving.result()
        finally:
            receiving.cancel()

    def _seconds_until_idle(self) -> float:
        is_searching = self.viewer.is_open and self.searches_when_idle
        return seconds_until_search(self.viewer, WATCH_SECONDS) if is_searching else WATCH_SECONDS

    async def _watch_now(self) -> None:
        await self.watch()
        self._watched_at = time.monotonic()

    @property
    def _has_read_on(self) -> bool:
        return self.viewer.is_open and self.viewer.run.reading != self._reading

    @property
    def is_following(self) -> bool:
        """Only a guest can follow the presenter."""
        return False

    @property
    def searches_when_idle(self) -> bool:
        return True

    async def watch(self) -> None:
        """A run may work on after it has answered, as that of a large flecs world does on its report."""
        if self.viewer.is_open and self.viewer.run.activity != self._activity:
            await self.send({**await self.view(), "unasked": True})

    async def attempt(self, work: Coroutine[Any, Any, None]) -> dict[str, Any]:
        """Do the work, reporting progress if it is slow, and return the reply."""
        self.viewer.notice, self.viewer.has_hit_breakpoint = "", False
        shown = self.viewer.run if self.viewer.is_open else None
        task, wait = asyncio.create_task(work), self.viewer.wait
        try:
            while not (await asyncio.wait([task], timeout=PROGRESS_SECONDS))[0]:
                # A tab that reconnects still shows a view, which may be from before a save.
                is_outdated = shown is None or shown.version != shown.scene.version
                is_far = wait.is_far and self._inbox is not None
                await self.send({"progress": wait.progress, "outdated": is_outdated, "far": is_far})
            task.result()
        except Problem as problem:
            return {"error": str(problem), **await self._with_file(await self.view(str(problem)))}
        finally:
            task.cancel()  # if the tab has gone
        return await self._with_file(await self.view())

    async def perform(self, actions: list[Action]) -> None:
        for action in actions:
            if self.unopened and not isinstance(action, Open):
                await self._open(self.unopened)
            await (self._open(action) if isinstance(action, Open) else self._act(action))

    async def _act(self, action: Action) -> None:
        before = self.viewer.run if self.viewer.is_open else None
        await perform(self.side_by_side, action)
        run = self.viewer.run
        if before and before.scene is run.scene and before.version != run.version:  # saved meanwhile
            keep_stop(self.viewer, before.notes.tour_steps)

    async def _open(self, action: Open) -> None:
        self.unopened = None
        try:
            await perform(self.side_by_side, action)
        except BrokenScene:
            if not self.viewer.is_open:  # the mended scene may have other parameters
                self.unopened = Open(action.address, resumes=True)
            raise
        if action.resumes:
            keep_stop(self.viewer, self.tour_left_at(action.address))

    async def reload(self) -> None:
        """Show the same place in a scene that has been saved."""
        if self.unopened:
            await self.perform([self.unopened])
        else:
            tour_steps = self.viewer.run.notes.tour_steps
            await self.viewer.reload()
            keep_stop(self.viewer, tour_steps)
            await self.side_by_side.follow()

    def tour_left_at(self, address: str) -> Sequence[TourStep]:
        """The tour that a tab had when it lost its connection at this view, if that is known."""
        return ()

    @abstractmethod
    async def view(self, error: str = "") -> dict[str, Any]:
        """The part of a reply that brings the page up to date."""

    def render(self, panels_of: Callable[[SideBySide], Mapping[str, str]]) -> dict[str, Any]:
        viewer = self.viewer
        if not viewer.is_open:
            return {}
        self._reading = viewer.run.reading
        before, panels = viewer.run.activity, panels_of(self.side_by_side)
        self._activity = before or viewer.run.activity  # never idle if the panels may show it busy
        changed = {name: html for name, html in panels.items() if self.shown.get(name) != html}
        self.shown.update(changed)
        viewer.searches_when_idle = self.searches_when_idle and not viewer.runs.serves_guests
        return {
            "content": as_partials(changed),
            "address": str(viewer.address),
            "ended": viewer.run.is_over and viewer.step == len(viewer.run.recording) - 1,
            "stopped": viewer.has_hit_breakpoint,
            "notice": viewer.notice,
        }

    async def _with_file(self, reply: dict[str, Any]) -> dict[str, Any]:
        """A file comes in a reply, since a static site has no server to fetch it from."""
        is_wanted, self.viewer.wants_matches = self.viewer.wants_matches, False
        if is_wanted and reply and isinstance((screen := screen_of(self.side_by_side)).matches, Matches):
            pieces = []
            for piece in matches_as_csv(screen.moment, screen.matches, screen.options["sort-query"]):
                pieces.append(piece)
                await self.viewer.runs.give_way()
            reply["csv"] = "".join(pieces)
        return reply

    async def send(self, reply: dict[str, Any]) -> None:
        await self.socket.send_text(msgspec.json.encode(reply).decode())
