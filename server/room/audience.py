"""What all guests share: their runs, the lecture, and the views that were rendered for them."""

from collections.abc import Sequence

from markupsafe import Markup

from ..runner.runs import Runs
from ..sources.scene import Scene
from ..sources.tour_steps import TourStep
from ..teaching.library import Library
from ..viewer.address import Address
from ..viewer.compare import SideBySide
from ..viewer.viewer import Viewer
from ..views.panels import panels
from .archive import VoteArchive
from .connection import Connection
from .guest_runs import GuestRuns
from .guest_scheduler import GuestScheduler
from .lecture import Lecture, for_guests

_MOST_VIEWS_KEPT = 400


class Audience:
    def __init__(
        self,
        library: Library,
        runs: Runs,
        scheduler: GuestScheduler,
        has_room: bool,
        archive: VoteArchive | None = None,
    ) -> None:
        self.library = library
        self.scheduler = scheduler
        self.runs = GuestRuns(runs, scheduler, on_made_ahead=self._render_first_view)
        self.lecture = Lecture(scheduler, archive) if has_room else None
        self.tours_left: dict[str, Sequence[TourStep]] = {}  # by the presenter's tabs, at these addresses
        self.guests: set[Connection] = set()
        self._views: dict[object, dict[str, Markup]] = {}

    @property
    def following(self) -> int:
        return sum(guest.is_following for guest in self.guests)

    def sees_plots(self, url: str) -> bool:
        """Whether the presenter's view has these plots. Their runs then count as the presenter's."""
        return self.lecture is not None and self.lecture.broadcast.shows("costs", url)

    async def _render_first_view(self, lesson: Scene) -> None:
        """It costs several times as much as a later view, and a class asks for all of them at once."""
        viewer = Viewer(self.library, self.runs)
        await viewer.open(Address.parse(lesson.url))
        await self.scheduler.turn()
        self.panels(SideBySide(viewer))

    def panels(self, side_by_side: SideBySide) -> dict[str, Markup]:
        """A class tends to explore the same steps, so each is rendered once."""
        runs = [side.run for side in side_by_side.sides]
        key = (
            str(side_by_side.viewer.address),
            side_by_side.viewer.hold,
            *((run.key, run.activity, run.reading, run.instability, run.failure) for run in runs),
        )
        view = self._views.pop(key, None) or for_guests(
            side_by_side.viewer, panels(side_by_side, is_public=True)
        )
        self._views[key] = view
        if len(self._views) > _MOST_VIEWS_KEPT:
            del self._views[next(iter(self._views))]
        return view
