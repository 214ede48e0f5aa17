"""While a question is asked, the page leaves out what would answer it. Hiding is not enough on a phone."""

from dataclasses import replace
from typing import Any

from ..viewer.hold import Hold
from ..viewer.viewer import Viewer
from .shell.tour import Guide
from .timeline.segments import Mark


def is_asking(viewer: Viewer) -> bool:
    """Whether this viewer is at a question, or explores the scene in which the presenter is at one."""
    tour_step = viewer.tour_step
    return bool(tour_step and tour_step.is_question) or bool(viewer.hold and viewer.hold.is_asked)


def is_question_ahead(viewer: Viewer) -> bool:
    return bool(viewer.hold or Hold.at(viewer.run.notes.tour_steps, viewer.tour_step))


def marks_without_answer(viewer: Viewer, marks: list[Mark], tour: Guide | None) -> list[Mark]:
    """A mark says that something goes wrong there, which is what many a question asks."""
    if is_asking(viewer) or (tour and tour.is_here and tour.tour_step.is_before_question):
        return []
    return [mark for mark in marks if mark[0] <= viewer.step] if is_question_ahead(viewer) else marks


def withholds_plots(viewer: Viewer) -> bool:
    """They show all systems under both hierarchies, and so would answer a question that is still to come."""
    tour_step = viewer.tour_step
    is_looked_at = tour_step is not None and tour_step.stop.look == "plots"
    return is_asking(viewer) or (is_question_ahead(viewer) and not is_looked_at)


def without_answer(context: dict[str, Any]) -> dict[str, Any]:
    """Drop the tools and the folded notes. The open tool stays in the address, and so comes back."""
    if not is_asking(context["viewer"]):
        return context
    notes, guide, first_tab = context["notes"], context["guide"], next(iter(context["tabs"]))
    changes = {
        "notes": replace(notes, markdown=notes.parts[0]),
        "tabs": {first_tab: context["tabs"][first_tab]},
        "tab": first_tab,
    }
    if guide and guide.is_here and guide.tour_step.is_question:
        now = changes["now"] = context["now"]._replace(caption="")
        changes["log"] = [
            entry if isinstance(entry, str) or entry.step != now.step else entry._replace(caption="")
            for entry in context["log"]
        ]
    return context | changes
