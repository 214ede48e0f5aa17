"""What the presenter is doing, as far as guests are concerned: the view, the question and its votes."""

import asyncio
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from markupsafe import Markup

from ..scenes.scene import Scene
from ..viewer.hold import Hold
from ..viewer.viewer import Viewer
from ..views.withholding import withholds_plots
from .broadcast import Broadcast
from .guest_scheduler import GuestScheduler
from .polls import Poll, Polls

RELOAD_SECONDS = 2.0  # a presenter who is back within this time has not been away
HOLD_SECONDS = 15 * 60.0  # how long guests' tours wait for a presenter who is away
_AT_FIRST_QUESTION: Hold | None = Hold(1, is_asked=False)  # in the scenes of a course that are still to come
_PRESENTERS_LINK = re.compile(
    r'<a href="/(?:lab|export|votes\.csv)(?:[/?#][^"]*)?"[^>]*>(.*?)</a>', re.DOTALL
)


def for_guests(viewer: Viewer, panels: Mapping[str, str]) -> dict[str, Markup]:
    """Turn the links that would refuse a guest into plain words, and leave out the plots before an answer.

    The presenter's page keeps the plots, unseen, so that they have been measured by the reveal.
    """
    public = {name: Markup(html) for name, html in panels.items()}
    for name in public.keys() & ("notes", "tour"):  # only these hold Markdown
        public[name] = Markup(_PRESENTERS_LINK.sub(r"\1", public[name]))
    if "costs" in public and withholds_plots(viewer):
        public["costs"] = Markup()
    return public


class Lecture:
    def __init__(self, scheduler: GuestScheduler) -> None:
        self.broadcast = Broadcast(scheduler)
        self.polls = Polls()
        self.driver: Viewer | None = None  # of the presenter's tab that acted last
        self._holds: dict[Scene, Hold | None] = {}
        self._tabs = 0
        self._left_at = 0.0
        self._leaving: asyncio.TimerHandle | None = None

    def show(self, viewer: Viewer, panels: Mapping[str, str]) -> Poll | None:
        """Take the room to the presenter's view, and return the poll there."""
        scene, tour_steps, tour_step = viewer.run.scene, viewer.run.notes.tour_steps, viewer.tour_step
        ahead = viewer.library.following(scene, forward=True) if tour_step and not scene.is_lesson else []
        self._holds = dict.fromkeys(ahead, _AT_FIRST_QUESTION) | {scene: Hold.at(tour_steps, tour_step)}
        self.polls.show(scene.name, tour_steps, tour_step)
        poll = self.polls.current
        about = {"poll": poll.public_state(not poll.tour_step.is_question)} if poll else {}
        self.broadcast.publish(str(viewer.address), for_guests(viewer, panels), about)
        return poll

    def hold_in(self, scene: Scene) -> Hold | None:
        has_lapsed = not self._tabs and time.monotonic() - self._left_at > HOLD_SECONDS
        return None if has_lapsed else self._holds.get(scene)

    @contextmanager
    def presenting(self, viewer: Viewer) -> Iterator[None]:
        """For as long as one of the presenter's tabs is connected. A hidden tab is not."""
        self._tabs += 1
        if self._leaving:
            self._leaving.cancel()
        try:
            yield
        finally:
            self._tabs -= 1
            if self.driver is viewer:
                self.driver = None
            if not self._tabs:
                self._left_at = time.monotonic()
                self._leaving = asyncio.get_running_loop().call_later(RELOAD_SECONDS, self.broadcast.say_away)
