"""What the presenter is doing, as far as guests are concerned: the view, the question and its votes."""

import asyncio
import re
import time
from collections.abc import Mapping

from markupsafe import Markup

from ..sources.scene import Scene
from ..viewer.hold import Hold
from ..viewer.viewer import Viewer
from ..views.withholding import withholds_plots
from .archive import RoomState, VoteArchive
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
    def __init__(self, scheduler: GuestScheduler, archive: VoteArchive | None = None) -> None:
        self.broadcast = Broadcast(scheduler)
        self.archive = archive
        self._room = archive.room if archive else RoomState(Polls(), {})
        self.polls = self._room.polls
        self.driver: Viewer | None = None  # of the presenter's tab that the room follows
        self._tabs: list[Viewer] = []  # those that are connected; the last has acted last
        self._left_at = time.monotonic()  # when the driver's tab went
        self._was_closed = False  # rather than hidden or cut off
        self._leaving: asyncio.TimerHandle | None = None

    def show(self, viewer: Viewer, panels: Mapping[str, str]) -> None:
        """Take the room to the presenter's view."""
        scene, tour_steps, tour_step = viewer.run.scene, viewer.run.notes.tour_steps, viewer.tour_step
        ahead = viewer.library.following(scene, forward=True) if tour_step and not scene.is_lesson else []
        before = self._room.holds, self.polls.current
        holds = {one.name: _AT_FIRST_QUESTION for one in ahead}
        self._room.holds = holds | {scene.name: Hold.at(tour_steps, tour_step)}
        self.polls.show(scene.name, tour_steps, tour_step)
        poll = self.polls.current
        if self.archive and (poll or before != (self._room.holds, None)):
            self.archive.store()
        about = {"poll": poll.public_state()} if poll else {}
        self.broadcast.publish(str(viewer.address), for_guests(viewer, panels), about)

    async def vote(self, poll_id: str, voter: str, choice: int) -> None:
        """It counts at once, and is on disk by the time that this returns."""
        self.polls.vote(poll_id, voter, choice)
        if self.archive:
            await self.archive.store()

    def _latest_poll_at(self, viewer: Viewer) -> Poll | None:
        if not viewer.is_open:
            return None
        return self.polls.latest_at(viewer.run.scene.name, viewer.run.notes.tour_steps, viewer.tour_step)

    def poll_at(self, viewer: Viewer) -> Poll | None:
        """The room's poll, if this viewer is at the question or answer that the room is at."""
        poll = self._latest_poll_at(viewer)
        return poll if poll is self.polls.current else None

    def hold_in(self, scene: Scene) -> Hold | None:
        has_lapsed = not self._tabs and time.monotonic() - self._left_at > HOLD_SECONDS
        return None if has_lapsed else self._room.holds.get(scene.name)

    @property
    def _open_poll(self) -> Poll | None:
        return poll if (poll := self.polls.current) and poll.is_open else None

    def lead(self, viewer: Viewer, is_new_tab: bool) -> bool:
        """Let the room follow the tab that has acted, unless that would cut short a vote in another.

        Only a tour takes the room from a vote. Once there are votes, opening a link to one is not enough.
        """
        self._tabs.sort(key=lambda tab: tab is viewer)
        poll = self._open_poll
        is_elsewhere = viewer is not self.driver and not self.poll_at(viewer)
        if poll and is_elsewhere and any(map(self.poll_at, self._tabs)):
            moves_tour = viewer.tour_step and not (is_new_tab and poll.votes)
            if not moves_tour:
                return False
        self.driver = viewer
        return True

    def heir(self) -> Viewer | None:
        """The tab that the room goes back to, once the one that it followed has gone."""
        if self.driver or time.monotonic() - self._left_at < RELOAD_SECONDS:
            return None
        tabs = [tab for tab in reversed(self._tabs) if tab.is_open]
        voting = [tab for tab in tabs if (poll := self._latest_poll_at(tab)) and poll.is_open]
        if self._open_poll:  # it goes on without a tab, such as one that is hidden behind the slides
            heirs = [*filter(self.poll_at, tabs), *(voting if self._was_closed else [])]
        else:
            heirs = [*voting, *(tabs if self._was_closed else [])]
        return next(iter(heirs), None)

    def arrive(self, viewer: Viewer) -> None:
        """One of the presenter's tabs has connected. A hidden tab is not connected."""
        self._tabs.append(viewer)
        if self._leaving:
            self._leaving.cancel()

    def leave(self, viewer: Viewer, was_closed: bool) -> None:
        self._tabs.remove(viewer)
        if self.driver is viewer:
            self.driver, self._was_closed, self._left_at = None, was_closed, time.monotonic()
        if not self._tabs:
            self._left_at = time.monotonic()
            self._leaving = asyncio.get_running_loop().call_later(RELOAD_SECONDS, self.broadcast.say_away)
