"""The socket behind a tab. The page sends actions and waits; the reply holds the panels that changed.

With one request in flight at a time, a held key can never build up a backlog.
"""

import asyncio
from typing import Annotated, Any, TypeAlias

import msgspec
from fastapi import WebSocket
from msgspec import Meta, Struct

from .address import Address
from .problems import Problem
from .runner.runs import Runs
from .scenes import Library
from .viewer import Unit, Viewer
from .views.page import changed_panels

MOST_ACTIONS = 100
PROGRESS_SECONDS = 0.3


class _Action(Struct, tag_field="do", tag=str.lower):
    pass


class Open(_Action):
    address: str


class Step(_Action):
    unit: Unit
    forward: bool


class Goto(_Action):
    step: int


class Restart(_Action):
    pass


class Set(_Action):
    name: str
    value: str


Action: TypeAlias = Open | Step | Goto | Restart | Set


class Request(Struct):
    actions: Annotated[list[Action], Meta(max_length=MOST_ACTIONS)]


def _decode(data: str | bytes) -> list[Action]:
    try:
        return msgspec.json.decode(data, type=Request).actions
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Problem(f"The server could not read that message: {str(error)[:200]}.") from None


class Connection:
    def __init__(self, socket: WebSocket, library: Library, runs: Runs) -> None:
        self.socket = socket
        self.viewer = Viewer(library, runs)
        self.shown: dict[str, str] = {}

    async def serve(self) -> None:
        while (message := await self.socket.receive())["type"] == "websocket.receive":
            answer = asyncio.create_task(self._answer(message.get("text") or message.get("bytes") or ""))
            try:
                while not (await asyncio.wait([answer], timeout=PROGRESS_SECONDS))[0]:
                    await self._send({"progress": self.viewer.progress})
                reply = answer.result() | self._view()
            finally:
                answer.cancel()  # if the tab has gone
            await self._send(reply)

    async def _answer(self, data: str | bytes) -> dict[str, Any]:
        self.viewer.notice = ""
        try:
            for action in _decode(data):
                await self._perform(action)
        except Problem as problem:
            return {"error": str(problem)}
        return {}

    async def _perform(self, action: Action) -> None:
        viewer = self.viewer
        if isinstance(action, Open):
            await viewer.open(Address.parse(action.address))
        elif not viewer.is_open:
            raise Problem("No scene is open on this connection. Reload the page.")
        elif isinstance(action, Step):
            await viewer.move(action.unit, action.forward)
        elif isinstance(action, Goto):
            await viewer.go_to(action.step)
        elif isinstance(action, Restart):
            await viewer.restart()
        else:
            await viewer.change(action.name, action.value)

    def _view(self) -> dict[str, Any]:
        viewer = self.viewer
        if not viewer.is_open or viewer.step < viewer.run.recording.first_step:
            return {}
        return {
            "content": changed_panels(viewer, self.shown),
            "address": str(viewer.address),
            "ended": viewer.is_at_failure,
            "notice": viewer.notice,
        }

    async def _send(self, reply: dict[str, Any]) -> None:
        await self.socket.send_text(msgspec.json.encode(reply).decode())
