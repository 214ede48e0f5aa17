"""The tour's panel: a question or a note, and where to look."""

from dataclasses import dataclass
from inspect import cleandoc

from ecstep.tour import SIGHTS

from ..scenes.tour_steps import TourStep
from ..viewer.moment import Moment
from ..viewer.viewer import Viewer


@dataclass
class Guide:
    tour_step: TourStep
    stop_count: int
    # False once the viewer has stepped away or flipped a switch, as the note may then be untrue.
    is_here: bool

    @property
    def words(self) -> str:
        stop = self.tour_step.stop
        return cleandoc(stop.ask if stop.ask and self.tour_step.is_question else stop.note)

    @property
    def sight(self) -> str:
        """A question points nowhere, as that might give its answer away."""
        look = self.tour_step.stop.look
        return SIGHTS[look] if look and self.is_here and not self.tour_step.is_question else ""

    @property
    def shows_causes(self) -> bool:
        return self.sight == SIGHTS["causes"]


def guide(viewer: Viewer, moment: Moment) -> Guide | None:
    tour_step, run = viewer.tour_step, viewer.run
    if tour_step is None:
        return None
    is_here = (
        moment.section.frame == tour_step.stop.frame
        and tour_step.is_under(run.settings)
        and moment.step
        == moment.remember("tour step", tour_step.name, lambda: tour_step.step_in(run.recording))
    )
    return Guide(tour_step, run.notes.tour_steps[-1].number, is_here)
