"""A scene's first steps and its tour, rendered ahead, so that it can be stepped while the engine loads.

static/site/preview.js looks the views up. An action that leads to none of them waits for the engine.
"""

from typing import Any, NamedTuple, get_args

from ..problems import Problem
from ..runner.runs import Runs
from ..sources.scene import Scene
from ..viewer import actions
from ..viewer.actions import Action, Open
from ..viewer.frame_window import FrameWindow
from ..viewer.tour import TourMove
from ..viewer.viewer import Unit
from .browser.library import SiteLibrary
from .browser.page import Page
from .browser.tab import Tab

MOST_STEPS, MOST_STEPS_OF_EXERCISE = 60, 20
MOST_TOUR_STEPS = 4
_FORWARD = actions.Step("event", True)
_MOVES: list[Action] = [
    *(actions.Step(unit, forward) for unit in get_args(Unit) for forward in (True, False)),
    *(actions.Click(forward) for forward in (True, False)),
    actions.Restart(),
]
_TOUR_MOVES: list[Action] = [actions.Tour(move) for move in get_args(TourMove)]


class Preview(NamedTuple):
    first: dict[str, Any]  # the reply that shows the scene's start
    data: dict[str, Any]


class _Renderer:
    """A step changes few lines of a panel, so each line is stored once."""

    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self.lines: dict[str, int] = {}
        self.views: dict[str, dict[str, Any]] = {}
        self._panels: dict[str, list[int]] = {}

    @property
    def address(self) -> str:
        return str(self.tab.viewer.address)

    async def keep(self, is_step: bool) -> dict[str, Any]:
        reply = await self.tab.view()
        for name, html in reply["panels"].items():
            self._panels[name] = [self.lines.setdefault(line, len(self.lines)) for line in html.split("\n")]
        step = self.tab.viewer.step if is_step else None
        self.views[self.address] = {**reply, "panels": dict(self._panels), "step": step}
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
    renderer = _Renderer(tab := Tab(Page(), library, runs))
    viewer = tab.viewer
    await tab.perform([Open(scene.url)])
    await viewer.run.finish_report()
    start, last_frame = renderer.address, FrameWindow.around(viewer.anchor.frame).last
    first = await renderer.keep(is_step=True)
    for _ in range(MOST_STEPS_OF_EXERCISE if viewer.run.standing else MOST_STEPS):
        await tab.perform([_FORWARD])
        if renderer.address in renderer.views or viewer.anchor.frame > last_frame:
            break
        await renderer.keep(is_step=True)
    await tab.perform([Open(start)])
    tour_steps = viewer.run.notes.tour_steps
    for _ in tour_steps[:MOST_TOUR_STEPS]:
        await tab.perform([actions.Tour("next")])
        await renderer.keep(is_step=False)
    moves = [*_MOVES, *_TOUR_MOVES]
    for address, view in renderer.views.items():
        view["moves"] = [await renderer.leads_to(address, action) for action in moves]
    return Preview(
        first, {"actions": moves, "views": list(renderer.views.values()), "lines": list(renderer.lines)}
    )
