"""The connection behind a site's tab. Beside the usual actions, a request may bring texts from the editor."""

import asyncio
import traceback
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from ...problems import BrokenScene, Problem
from ...room.connection import Connection
from ...room.guest_scheduler import GuestScheduler
from ...runner.runs import Runs
from ...sources.scene import Scene
from ...viewer.actions import Open, decode
from ...viewer.address import Address
from ...views.panels import panels
from .library import SiteLibrary, declared_as_utf8
from .links import relinked
from .marks import current_line, error_mark, marks_of
from .page import Page


class Save(Struct):
    scene: str
    text: str
    refusal: str = ""  # why it must not be run: it has hung an earlier engine


class _Extras(Struct):
    saves: list[Save] = []
    afresh: bool = False  # the page shows panels that did not come from this tab
    lines: bool = False  # report each line that runs


class _PageSocket:
    def __init__(self, page: Page) -> None:
        self.requests: asyncio.Queue[str] = asyncio.Queue()
        self._page = page

    async def receive(self) -> Mapping[str, Any]:
        return {"type": "websocket.receive", "text": await self.requests.get()}

    async def send_text(self, data: str) -> None:
        self._page.tell({"reply": data})


class Tab(Connection):
    def __init__(self, page: Page, library: SiteLibrary, runs: Runs) -> None:
        socket = _PageSocket(page)
        super().__init__(socket, library, runs, GuestScheduler())
        self.requests = socket.requests
        self._page, self._library = page, library

    async def attempt(self, work: Coroutine[Any, Any, None]) -> dict[str, Any]:
        """After a fault, such as a lack of memory, the last view returns, as when a socket reconnects."""
        before = str(self.viewer.address) if self.viewer.is_open else ""
        try:
            return await super().attempt(work)
        except Exception as error:
            if not before:
                raise
            traceback.print_exc()
            message = f"ecstep could not do that: {traceback.format_exception_only(error)[-1].strip()}"
        self.shown.clear()
        return {"error": message, **await super().attempt(self.perform([Open(before, resumes=True)]))}

    async def _perform_in(self, data: str | bytes) -> None:
        extras, actions = msgspec.json.decode(data, type=_Extras), decode(data)
        self._page.wants_lines = extras.lines
        if extras.afresh:
            self.shown.clear()
        saved = [self._save(save) for save in extras.saves]
        is_opening = any(isinstance(action, Open) for action in actions[:1])
        if saved and not is_opening and (self.unopened or self._shown_scene() in saved):
            await self.reload()
        await self.perform(actions)

    def _shown_scene(self) -> Scene | None:
        return self.viewer.run.scene if self.viewer.is_open else None

    def _save(self, save: Save) -> Scene:
        scene = self._library.find(save.scene)
        self._library.save(scene, declared_as_utf8(save.text).encode(errors="replace"))
        self._library.refusals[scene] = save.refusal
        return scene

    async def _open(self, action: Open) -> None:
        """If the edited text cannot be loaded, the original is shown beside the editor."""
        try:
            await super()._open(action)
        except BrokenScene as problem:
            scene = self._library.find(Address.parse(action.address).scene)
            if (original := self._library.original_of(scene)) is None:
                raise
            edited, refusal = scene.path.read_bytes(), self._library.refusals.pop(scene, "")
            self._library.write(scene.path, original)
            try:
                with suppress(Problem):
                    await super()._open(Open(action.address, resumes=True))
            finally:
                self._library.write(scene.path, edited)
                self._library.refusals[scene] = refusal
                scene.note_problem(scene.version, str(problem))
            raise

    async def view(self, error: str = "") -> dict[str, Any]:
        """The panels come one by one, since the page must not trust this interpreter with where they go."""
        before = dict(self.shown)
        if not (reply := self.render(panels)):
            if self.unopened and error:
                scene = self._library.find(Address.parse(self.unopened.address).scene)
                return {"marks": [error_mark(scene, error)]}
            return reply
        del reply["content"]
        run, changed = self.viewer.run, self.shown.items() - before.items()
        reply["isOldCode"] = run.version != run.scene.version and bool(run.scene.problem)
        if reply["isOldCode"] and not reply["notice"]:
            reply["notice"] = f"This is still the old code. {run.scene.problem}"
        reply["panels"] = {name: relinked(str(html)) for name, html in changed}
        if not self.viewer.is_playing:
            reply |= {"marks": marks_of(self.viewer), "line": current_line(self.viewer)}
        return reply
