"""While a question is asked, the page leaves out what would answer it. Hiding is not enough on a phone."""

from dataclasses import replace
from typing import Any

from ..viewer.hold import Hold
from ..viewer.viewer import Viewer


def is_asking(viewer: Viewer) -> bool:
    """Whether this viewer is at a question, or explores the scene in which the presenter is at one."""
    tour_step = viewer.tour_step
    return bool(tour_step and tour_step.is_question) or bool(viewer.hold and viewer.hold.is_asked)


def withholds_plots(viewer: Viewer) -> bool:
    """They show all systems under both hierarchies, and so would answer a question that is still to come."""
    tour_step = viewer.tour_step
    is_ahead = viewer.hold or Hold.at(viewer.run.notes.tour_steps, tour_step)
    return is_asking(viewer) or bool(is_ahead and not (tour_step and tour_step.stop.look == "plots"))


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
