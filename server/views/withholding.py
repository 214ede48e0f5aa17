"""While a question is asked, the page leaves out what would answer it. Hiding is not enough on a phone."""

from ..viewer.hold import Hold
from ..viewer.viewer import Viewer


def is_asking(viewer: Viewer) -> bool:
    """Whether this viewer is at a question, or explores the scene in which the presenter is at one."""
    tour_step = viewer.tour_step
    return bool(tour_step and tour_step.is_question) or bool(viewer.hold and viewer.hold.is_asked)


def is_question_ahead(viewer: Viewer) -> bool:
    return bool(viewer.hold or Hold.at(viewer.run.notes.tour_steps, viewer.tour_step))


def withholds_plots(viewer: Viewer) -> bool:
    """They show all systems under both hierarchies, and so would answer a question that is still to come."""
    tour_step = viewer.tour_step
    is_looked_at = tour_step is not None and tour_step.stop.look == "plots"
    return is_asking(viewer) or (is_question_ahead(viewer) and not is_looked_at)
