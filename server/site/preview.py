"""A scene's first steps and its tour, rendered ahead, so that it can be stepped while the engine loads.

static/site/preview.js looks the views up. An action that leads to none of them waits for the engine.
"""

from typing import Any, NamedTuple

from ..problems import Problem
from ..runner.runs import Runs
from ..sources.scene import Scene
from ..viewer import actions
from ..viewer.actions import Action, Open
from ..viewer.frame_window import FrameWindow
from ..views.prerendering import MOVES, TOUR_MOVES, Prerenderer
from .browser.library import SiteLibrary
from .browser.page import Page
from .browser.tab import Tab

MOST_STEPS, MOST_STEPS_OF_EXERCISE = 60, 20
MOST_TOUR_STEPS = 4
_FORWARD = actions.Step("event", True)


class Preview(NamedTuple):
    first: dict[str, Any]  # the reply that shows the scene's start
    data: dict[str, Any]


class _Walk:
    """The views that a tab has come to, by their addresses."""

    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self.prerenderer = Prerenderer()
        self.views: dict[str, dict[str, Any]] = {}
        self._panels: dict[str, str] = {}  # a reply holds only those that have changed

    @property
    def address(self) -> str:
        return str(self.tab.viewer.address)

    async def keep(self, is_step: bool) -> dict[str, Any]:
        reply = await self.tab.view()
        self._panels |= reply["panels"]
        step = self.tab.viewer.step if is_step else None
        self.views[self.address] = {**reply, "panels": self.prerenderer.keep(self._panels), "step": step}
        return reply

    async def leads_to(self, address: str, action: Action) -> int | None:
        await self.tab.perform([Open(address)])
        self.tab.viewer.notice = ""
        try:
            await self.tab.perform([action])
        except Problem:
            return None
        is_known = self.address in self.views and not self.tab.viewer.notice
        return list(self.views).index(self.address) if is_known else None


async def preview_of(library: SiteLibrary, runs: Runs, scene: Scene) -> Preview:
    """Raises a Problem if the scene cannot be opened."""
    walk = _Walk(tab := Tab(Page(), library, runs))
    viewer = tab.viewer
    await tab.perform([Open(scene.url)])
    await viewer.run.finish_report()
    start, last_frame = walk.address, FrameWindow.around(viewer.anchor.frame).last
    first = await walk.keep(is_step=True)
    for _ in range(MOST_STEPS_OF_EXERCISE if viewer.run.standing else MOST_STEPS):
        await tab.perform([_FORWARD])
        if walk.address in walk.views or viewer.anchor.frame > last_frame:
            break
        await walk.keep(is_step=True)
    await tab.perform([Open(start)])
    tour_steps = viewer.run.notes.tour_steps
    for _ in tour_steps[:MOST_TOUR_STEPS]:
        await tab.perform([actions.Tour("next")])
        await walk.keep(is_step=False)
    moves = [*MOVES, *TOUR_MOVES]
    for address, view in walk.views.items():
        view["moves"] = [await walk.leads_to(address, action) for action in moves]
    return Preview(first, {"actions": moves, "views": list(walk.views.values()), **walk.prerenderer.stored()})
