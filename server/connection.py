"""The socket behind a tab. The page sends actions and waits; the reply holds the panels that changed.

With one request in flight at a time, a held key can never build up a backlog.
"""

import asyncio
from collections.abc import Coroutine
from typing import Annotated, Any, TypeAlias

import msgspec
from fastapi import WebSocket
from msgspec import Meta, Struct

from ecstep.edits import Edit, Text, Verb

from . import tools
from .address import Address
from .look import BreakOn
from .pairing import Pairing
from .problems import Problem
from .runner.runs import Runs
from .scenes import Library
from .viewer import Unit, Viewer
from .views.panels import changed_panels

MOST_ACTIONS = 100
PROGRESS_SECONDS = 0.3
WATCH_SECONDS = 0.3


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


class Break(_Action):
    on: BreakOn
    name: str


class Continue(_Action):
    forward: bool


class Change(_Action):
    verb: Verb
    entity: Text = ""
    id: Text = ""
    value: Text = ""


class Undo(_Action):
    position: int


Action: TypeAlias = Open | Step | Goto | Restart | Set | Break | Continue | Change | Undo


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
        self.pairing = Pairing(self.viewer)
        self.shown: dict[str, str] = {}
        self._broken_version: int | None = None
        self._load_error = ""
        self._activity = ""

    async def serve(self) -> None:
        receiving = asyncio.create_task(self.socket.receive())
        try:
            while True:
                if not (await asyncio.wait([receiving], timeout=WATCH_SECONDS))[0]:
                    await self._reload_if_saved()
                    await self._show_activity()
                    continue
                message = receiving.result()
                if message["type"] != "websocket.receive":
                    return
                await self._send(
                    await self._attempt(self._answer(message.get("text") or message.get("bytes") or ""))
                )
                receiving = asyncio.create_task(self.socket.receive())
        finally:
            receiving.cancel()

    async def _reload_if_saved(self) -> None:
        viewer = self.viewer
        if not viewer.is_open or viewer.run.scene.is_lesson:
            return
        version = viewer.run.scene.version
        if version not in (viewer.run.version, self._broken_version):
            self._load_error = ""
            reply = await self._attempt(self._reload())
            self._broken_version, self._load_error = (
                (version, reply["error"]) if "error" in reply else (None, "")
            )
            await self._send({**reply, "unasked": True})

    async def _show_activity(self) -> None:
        """A run may work on after it has answered, as that of a large flecs world does on its report."""
        if self.viewer.is_open and self.viewer.run.activity != self._activity:
            await self._send({**self._view(), "unasked": True})

    async def _reload(self) -> None:
        await self.viewer.reload()
        await self.pairing.follow()

    async def _attempt(self, work: Coroutine[Any, Any, None]) -> dict[str, Any]:
        """Do the work, reporting progress if it is slow, and return the reply."""
        self.viewer.notice = ""
        task = asyncio.create_task(work)
        try:
            while not (await asyncio.wait([task], timeout=PROGRESS_SECONDS))[0]:
                await self._send({"progress": self.viewer.progress})
            task.result()
        except Problem as problem:
            return {"error": str(problem), **self._view()}
        finally:
            task.cancel()  # if the tab has gone
        return self._view()

    async def _answer(self, data: str | bytes) -> None:
        for action in _decode(data):
            await self._perform(action)
            await self.pairing.follow()

    async def _perform(self, action: Action) -> None:
        viewer = self.viewer
        if isinstance(action, Open):
            await viewer.open(Address.parse(action.address))
        elif not viewer.is_open:
            raise Problem("No scene is open on this connection. Reload the page.")
        elif isinstance(action, Step):
            await self.pairing.move(action.unit, action.forward)
        elif isinstance(action, Goto):
            await viewer.go_to(action.step)
        elif isinstance(action, Restart):
            await viewer.restart()
        elif isinstance(action, Break):
            viewer.look = viewer.look.with_breakpoint_flipped(action.on, action.name)
        elif isinstance(action, Continue):
            await tools.continue_to_breakpoint(viewer, action.forward)
        elif isinstance(action, Change):
            typed = (text.strip() for text in (action.entity, action.id, action.value))
            await tools.add_edit(viewer, Edit(viewer.edit_frame, action.verb, *typed))
        elif isinstance(action, Undo):
            await tools.undo_edit(viewer, action.position)
        else:
            await viewer.change(action.name, action.value)

    def _view(self) -> dict[str, Any]:
        viewer = self.viewer
        if not viewer.is_open or viewer.step < viewer.run.recording.first_step:
            return {}
        before, content = viewer.run.activity, changed_panels(self.pairing, self.shown)
        self._activity = before or viewer.run.activity  # never idle if the panels may show it busy
        return {
            "content": content,
            "address": str(viewer.address),
            "ended": viewer.run.is_over and viewer.step == len(viewer.run.recording) - 1,
            "notice": viewer.notice
            or (self._load_error and f"This is still the old code. {self._load_error}"),
        }

    async def _send(self, reply: dict[str, Any]) -> None:
        await self.socket.send_text(msgspec.json.encode(reply).decode())
