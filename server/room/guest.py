"""A guest's socket. It follows the presenter, or explores alone within the limits."""

import asyncio
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect

from ..problems import PRIVATE_FAILURE, BrokenScene, Problem, Refused
from ..viewer import tour
from ..viewer.actions import Action, Follow, Open, decode
from ..viewer.hold import Hold
from . import limits
from .audience import Audience
from .broadcast import packed
from .connection import Connection
from .guest_runs import is_small
from .lecture import Lecture
from .limits import Allowance
from .messages import GiveUp, Message, SendViews, Vote, message_in
from .polls import Poll

HEARTBEAT_SECONDS = 15  # a page that hears nothing for longer takes its connection for dead
_FOLLOW: list[Action] = [Follow()]
_NONE = -1  # older than even an empty room, of which a follower must hear too
POLICY_VIOLATION, TRY_AGAIN_LATER = 1008, 1013


class Guest(Connection):
    socket: WebSocket

    def __init__(self, socket: WebSocket, audience: Audience, voter: str) -> None:
        super().__init__(socket, audience.library, audience.runs, audience.scheduler)
        self._audience = audience
        self._lecture = audience.lecture
        self._voter = voter
        self._vote_told: tuple[str, int] | None = None
        self._poll_told: dict[str, Any] | None = None  # to an explorer
        self._allowance = Allowance()
        self._relay: asyncio.Task[None] | None = None
        self._followed_version = _NONE
        self._views_asked = 0

    @property
    def is_following(self) -> bool:
        return self._relay is not None

    async def serve(self) -> None:
        guests = self._audience.guests
        if len(guests) >= (places := limits.places()):
            await self.dismiss(
                TRY_AGAIN_LATER,
                f"The room is full: it holds {places:,} guests. Waiting for a place…",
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
        viewer = self.viewer
        may_change = (
            not self.is_following
            and viewer.is_open
            and (viewer.run.scene.has_report or viewer.hold or (self._lecture and viewer.tour_step))
        )
        return await (self.receive_watching() if may_change else self.receive())

    @property
    def searches_when_idle(self) -> bool:
        return self.viewer.run.scene.has_report and not self.viewer.hold

    async def watch(self) -> None:
        """An explorer on a tour hears when the presenter asks their question, asks it again or reveals it."""
        viewer, hold = self.viewer, self._hold()
        if hold != viewer.hold and not (hold and tour.question_passed(viewer, hold)):
            await self.send({**await self.view(), "unasked": True})
        elif (state := self._poll_state()) != self._poll_told:
            self._poll_told = state
            await self.send({"progress": "", "poll": state})
        await super().watch()

    def _poll_state(self) -> dict[str, Any] | None:
        if not (self._lecture and (poll := self._lecture.poll_at(self.viewer))):
            return None
        own = poll.choice_of(self._voter)
        return poll.public_state() | ({} if own is None else {"own": own})

    async def _take(self, data: str | bytes) -> bool:
        """False once the guest has been sent away."""
        actions: list[Action] = []
        message: Message | None = None
        problem: Problem | None = None
        try:
            if len(data) > limits.MOST_MESSAGE_BYTES:
                raise Refused(f"A guest's message may have {limits.MOST_MESSAGE_BYTES:,} characters.")
            if (message := message_in(data)) is None:
                actions = decode(data)
        except Problem as refusal:
            problem = refusal
        if not self._allowance.spend(max(1, len(actions))):
            await self.dismiss(
                POLICY_VIOLATION,
                f"This page sent over {limits.ACTIONS_A_SECOND} actions a second. Reload it to come back.",
            )
            return False
        if isinstance(message, GiveUp):  # a guest's wait is short
            return True
        if isinstance(message, SendViews):
            actions = _FOLLOW
        elif message:
            await self._vote(message)
            return True
        if actions == _FOLLOW and self._lecture:
            self._views_asked = message.count if isinstance(message, SendViews) else 1
            if self._relay is None or self._relay.done():
                self._relay = asyncio.create_task(self._relay_views(self._lecture))
            return True
        self._stop_following()
        await self.send({"error": str(problem)} if problem else await self.attempt(self.perform(actions)))
        return True

    async def _vote(self, message: Message) -> None:
        """It is counted at once, without waiting for a turn, so that none is overtaken by the reveal."""
        try:
            if not isinstance(message, Vote):
                raise Refused("Only the presenter can ask again.")
            if not self._lecture:
                raise Refused("There is no room to vote in. `ecstep --share` opens one.")
            await self._lecture.vote(message.poll, self._voter, message.choice)
        except Refused as refusal:
            await self.send({"vote": None, "error": str(refusal)})
        else:
            self._vote_told = message.poll, message.choice
            await self.send({"vote": self._vote_told})

    async def _tell_own_vote(self, poll: Poll) -> None:
        """The room's view is the same for all, so a guest who has reloaded hears of their vote apart."""
        choice = poll.choice_of(self._voter)
        if choice is not None and (vote := (poll.id, choice)) != self._vote_told:
            self._vote_told = vote
            await self.send({"vote": vote})

    async def _relay_views(self, lecture: Lecture) -> None:
        broadcast = lecture.broadcast
        if self._followed_version == _NONE:
            await self.scheduler.turn()  # a whole hall may reconnect at once
        with suppress(WebSocketDisconnect, RuntimeError):  # gone meanwhile, which serve() is about to learn
            while self._views_asked:
                await broadcast.newer_than(self._followed_version, HEARTBEAT_SECONDS)
                message = broadcast.changes_since(self._followed_version)
                self._followed_version = broadcast.version
                self._views_asked -= 1
                self.shown.clear()
                await self.socket.send_bytes(message)
                if poll := lecture.polls.current:
                    await self._tell_own_vote(poll)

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

    def _hold(self) -> Hold | None:
        return self._lecture.hold_in(self.viewer.run.scene) if self._lecture and self.viewer.is_open else None

    async def _keep_to_hold(self) -> None:
        """Every way to a later stop ends here, before anything is rendered."""
        while (hold := self._hold()) and (question := tour.question_passed(self.viewer, hold)):
            await tour.send_back(self.viewer, question)
            with suppress(Problem):
                await self.side_by_side.follow()
        self.viewer.hold = hold

    async def view(self, error: str = "") -> dict[str, Any]:
        await self.scheduler.turn()
        await self._keep_to_hold()
        if error and not self.shown:  # the page still has what it followed, not this viewer's last step
            return {}
        if self.viewer.is_open and not all(is_small(side.run) for side in self.side_by_side.sides):
            return {}
        reply, self._poll_told = self.render(self._audience.panels), self._poll_state()
        if reply and self._poll_told:
            reply["poll"] = self._poll_told
        return reply

    async def send(self, reply: dict[str, Any]) -> None:
        await self.socket.send_bytes(packed(reply))
