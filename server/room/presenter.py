"""The socket of the person whose machine it is. It reloads saved files, and drives the room, if any."""

from collections.abc import Coroutine, Sequence
from typing import Any

from fastapi import WebSocket

from ..runner.file_watcher import FileWatcher
from ..runner.runs import Runs
from ..sources.game import Game
from ..sources.tour_steps import TourStep
from ..viewer import live
from ..viewer.address import Address
from ..viewer.old_links import migrated
from ..views.code.variables import holds_private_text
from ..views.panels import panels
from .audience import Audience
from .connection import Connection
from .messages import AskAgain, message_in

_MOST_TOURS_LEFT = 32
_TAB_CLOSED = 1000, 1001  # a socket's close codes; a tab that is only hidden gives none
_VOTING_ELSEWHERE = "The room is voting on the question in your other tab, so it does not follow this one."


class Presenter(Connection):
    def __init__(self, socket: WebSocket, audience: Audience, runs: Runs, watcher: FileWatcher) -> None:
        super().__init__(socket, audience.library, runs, audience.scheduler)
        self._audience, self._runs = audience, runs
        self._lecture = audience.lecture
        self._has_acted = False  # since its last view
        self._is_new = True  # it has done no more than open
        self._poll_told: dict[str, Any] | None = None
        self._watcher = watcher
        self._changes_seen = watcher.changes
        self._broken_version: tuple[str, int] | None = None  # with its scene's name
        self._load_error = ""
        self._extent_shown: object = None
        self._game_shown: object = None

    async def serve(self) -> None:
        if self._lecture:
            self._lecture.arrive(self.viewer)
        try:
            await super().serve()
        finally:
            if self._lecture:
                self._lecture.leave(self.viewer, was_closed=self.close_code in _TAB_CLOSED)
            self._leave_tour()

    def _leave_tour(self) -> None:
        """A hidden tab has no socket, and that is just when its scene is edited."""
        if self.viewer.is_open and self.viewer.tour_step:
            tours = self._audience.tours_left
            tours[str(self.viewer.address)] = self.viewer.run.notes.tour_steps
            if len(tours) > _MOST_TOURS_LEFT:
                del tours[next(iter(tours))]

    def tour_left_at(self, address: str) -> Sequence[TourStep]:
        return self._audience.tours_left.pop(address, ())

    async def answer(self, data: str | bytes) -> None:
        self._has_acted = True
        if self._lecture and isinstance(message := message_in(data), AskAgain):
            self._lecture.polls.ask_again(message.poll)
            self.viewer.notice = ""
            await self.send({**await self.view(), "unasked": True})
        else:
            await super().answer(data)

    def _poll_state(self) -> dict[str, Any] | None:
        if not (self._lecture and (poll := self._lecture.poll_at(self.viewer))):
            return None
        return poll.public_state() | {"voted": len(poll.votes), "guests": len(self._audience.guests)}

    async def watch(self) -> None:
        if self._lecture and self._lecture.heir() is self.viewer:
            self._lecture.driver = self.viewer
            self.viewer.notice = ""
            await self.send({**await self.view(), "unasked": True})
        if (state := self._poll_state()) != self._poll_told:  # at this pace, however fast the votes come
            self._poll_told = state
            await self.send({"progress": "", "count": state})
        if self.viewer.is_open and (game := self.viewer.run.scene.game):
            await self._follow_game(game)
            return
        if self._changes_seen != self._watcher.changes:
            self._changes_seen = self._watcher.changes
            await self._reload_if_saved()
        await self._show_new_frames()
        await super().watch()

    async def _follow_game(self, game: Game) -> None:
        run = self.viewer.run
        if (news := (game.state, run.scene.version, run.notes)) != self._game_shown:
            self._game_shown = news
            await self.send({**await self.attempt(self._follow(game)), "unasked": True, "live": True})
        await super().watch()

    async def _follow(self, game: Game) -> None:
        await live.follow(self.viewer, game)
        await self.side_by_side.follow()

    async def _show_new_frames(self) -> None:
        """A program may still be writing the scene's file. Another tab may have read the frames first."""
        if self.viewer.is_open and await (run := self.viewer.run).catch_up():
            self._runs.work_ahead(run)
            extent = run.frames_done, run.is_over, run.notes
            if extent != self._extent_shown:
                self._extent_shown = extent
                is_waiting = self.viewer.missed_place
                reply = await (
                    self.attempt(self.viewer.return_to_missed_place()) if is_waiting else self.view()
                )
                await self.send({**reply, "unasked": True})

    async def _reload_if_saved(self) -> None:
        viewer = self.viewer
        if viewer.is_open:
            scene, shown = viewer.run.scene, viewer.run.version
        elif self.unopened:
            address = migrated(Address.parse(self.unopened.address), viewer.library)
            scene, shown = viewer.library.find(address.scene), None
        else:
            return
        version = scene.version
        if not scene.is_lesson and version != shown and (scene.name, version) != self._broken_version:
            self._load_error = ""
            reply = await self.attempt(self.reload())
            is_old = not viewer.is_open or viewer.run.version == shown
            self._load_error = reply.get("error", "") if is_old else ""
            self._broken_version = (scene.name, version) if is_old else None
            await self.send({**reply, "unasked": True})

    async def attempt(self, work: Coroutine[Any, Any, None]) -> dict[str, Any]:
        with self.scheduler.priority():
            return await super().attempt(work)

    async def view(self, error: str = "") -> dict[str, Any]:
        reply, has_acted, self._has_acted = self.render(panels), self._has_acted, False
        if not reply:
            return reply
        run = self.viewer.run
        self._extent_shown = run.frames_done, run.is_over, run.notes
        if has_acted and run.scene.game:
            run.scene.game.address = reply["address"]
        is_old = self._load_error and not run.scene.is_lesson and run.version != run.scene.version
        if is_old and not reply["notice"]:
            reply["notice"] = f"This is still the old code. {self._load_error}"
        # What a tab does by itself, such as reloading a saved scene, must not take the room from another.
        if self._lecture and has_acted and not self._lecture.lead(self.viewer, self._is_new):
            reply["notice"] = reply["notice"] or _VOTING_ELSEWHERE
        self._is_new = False
        if self._lecture and self._lecture.driver is self.viewer:
            may_show_error = any(side.run.may_hold_error for side in self.side_by_side.sides)
            is_private = may_show_error or holds_private_text(self.shown)
            public = panels(self.side_by_side, is_public=True) if is_private else self.shown
            self._lecture.show(self.viewer, public)
        self._poll_told = self._poll_state()
        if self._poll_told:
            reply["poll"] = self._poll_told
        return reply
