"""Keep up with a game that `ecstep run` has started: read its frames, pause it, and show the newest."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Literal, TypeAlias

from ecstep import events as ev
from ecstep.recording.outline import Anchor

from ..problems import Problem, Refused
from ..sources.game import NO_LIMIT, Game, Standstill
from ..sources.run import Run, RunProvider
from ..sources.scene import Scene
from ..teaching.library import Library
from .address import END_OFFSET, Address
from .breakpoints import first_stop_from, stop_at
from .viewer import Viewer

Order: TypeAlias = Literal["pause", "step", "resume", "show"]

MOST_FRAMES_AHEAD = 30  # of those that have been read, so that the page stays live
_LOOK_SECONDS = 0.002
_REST_SECONDS = 0.03  # while the game stands still
_PATIENCE_SECONDS = 1  # for a game to stop, after which the page shows that it has not yet
_SLOWED_SECONDS = 1


def newest(run: Run) -> Anchor:
    return Anchor(run.frames_done, "after", END_OFFSET)


def opening_of(scene: Scene) -> Anchor | None:
    """A game that is running opens at its newest frame."""
    return scene.opening or (Anchor(scene.game.frame, "after", END_OFFSET) if scene.game else None)


class Pacer:
    """It works without a page, since a tab that is hidden behind the game has no socket."""

    def __init__(self, scene: Scene, game: Game, viewer: Viewer) -> None:
        self._scene, self._game, self._viewer = scene, game, viewer
        self._address = Address(scene.name, {})
        self._address_text = ""
        self._abreast_at = time.monotonic()  # when the game last ran, with all its frames read
        self._searched: tuple[int, Anchor] | None = None  # a version of the scene, and its last step so far

    async def keep_up(self) -> None:
        game = self._game
        try:
            while True:
                frame = game.frame
                try:
                    await self._turn()
                except Problem:  # the page says why the file cannot be read
                    self._note_end()
                is_still = game.phase in ("paused", "unrecorded", "ended")
                await asyncio.sleep(
                    0 if frame != game.frame else _REST_SECONDS if is_still else _LOOK_SECONDS
                )
        finally:
            game.release()

    async def _turn(self) -> None:
        game = self._game
        if game.address != self._address_text:
            self._address_text, self._address = game.address, Address.parse(game.address)
            self._viewer.options = self._address.options
        run = await self._viewer.runs.open(self._scene, self._address.settings, 0)
        await (run.catch_up(run.frames_done + 1) if run.is_over else run.advance(run.frames_done + 1))
        game.breakpoints = len(self._viewer.options.breakpoints()) if run.follows_writer else 0
        await self._search(run)
        game.frame = run.frames_done
        is_all_read = run.is_over and run.version == self._scene.version
        is_waiting = is_all_read and run.writer == "waiting" and game.frame >= game.limit
        if run.failure or (is_all_read and run.writer == "gone"):
            self._note_end()
        elif game.phase in ("running", "unrecorded", "ended"):  # a launcher may start the game anew
            ahead = 1 if game.breakpoints else MOST_FRAMES_AHEAD
            game.phase = "running"
            game.run_until(game.frame + ahead if run.follows_writer else NO_LIMIT)
        elif is_waiting:
            game.phase = "paused"
        if game.phase != "running" or not run.follows_writer or (is_all_read and run.writer == "running"):
            self._abreast_at = time.monotonic()
        game.is_slowed = time.monotonic() > self._abreast_at + _SLOWED_SECONDS

    async def _search(self, run: Run) -> None:
        """Only new frames can pause the game, and not those that are read again under another setting."""
        game, viewer, outline = self._game, self._viewer, run.recording.outline
        before = self._searched[1] if self._searched and self._searched[0] == run.version else None
        if before and before.frame >= run.frames_done:
            return
        self._searched = run.version, outline.anchor_of(len(run.recording) - 1)
        if not (game.breakpoints and before):
            return
        start = (outline.step_of(before) or outline.steps_of(0, before.frame).stop - 1) + 1
        if game.phase == "running":
            game.run_until(run.frames_done)  # it may have been allowed more before the breakpoint was set
        await viewer.show(self._scene, self._address.settings, newest(run), run)
        viewer.find_entities()
        step = await first_stop_from(viewer, start)
        if step is not None and not game.standstill:
            game.pause()
            game.standstill = Standstill(run.recording.outline.anchor_of(step))

    def _note_end(self) -> None:
        self._game.phase = "ended" if self._game.outcome else "unrecorded"
        self._game.run_until(NO_LIMIT)


@asynccontextmanager
async def pacing(library: Library, runs: RunProvider) -> AsyncIterator[None]:
    """Does nothing unless the library's scene is a running game."""
    pacers = [Pacer(scene, scene.game, Viewer(library, runs)) for scene in library.own if scene.game]
    tasks = [asyncio.create_task(pacer.keep_up()) for pacer in pacers]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task


async def command(viewer: Viewer, order: Order) -> None:
    if viewer.runs.serves_guests:
        raise Refused("Only the presenter can pause or resume the game.")
    if not (game := viewer.run.scene.game):
        raise Problem("No game is running here. `ecstep run -- ./game` starts one.")
    if order != "show":
        game.address = str(viewer.address)
        {"pause": game.pause, "step": game.step, "resume": game.resume}[order]()
    for _ in range(int(_PATIENCE_SECONDS / _LOOK_SECONDS)):
        if game.phase not in ("pausing", "stepping"):
            break
        await asyncio.sleep(_LOOK_SECONDS)
    viewer.live_place = viewer.anchor
    await follow(viewer, game)


def is_following(viewer: Viewer) -> bool:
    """A tab moves on with the game until its viewer goes to another step."""
    if viewer.live_place:
        return viewer.live_place == viewer.anchor
    game, event = viewer.run.scene.game, viewer.run.recording.event(viewer.step)  # it has just connected
    return bool(game and game.phase != "paused") and isinstance(event, ev.FrameEnded)


async def follow(viewer: Viewer, game: Game) -> None:
    run = viewer.run
    is_outdated = run.version != run.scene.version
    if (standstill := game.standstill) and not standstill.is_shown:
        game.standstill = standstill._replace(is_shown=True)
        await viewer.show_again(standstill.hit)
        await stop_at(viewer, viewer.step)
        viewer.live_place = newest(run)
    elif is_outdated or is_following(viewer):
        run = await viewer.runs.open(run.scene, run.settings.texts(), 0)
        await viewer.show(run.scene, run.settings.texts(), newest(run), run)
        viewer.live_place = viewer.anchor
