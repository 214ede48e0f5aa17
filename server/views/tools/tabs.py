"""The data of the open tab under the code. The other tabs cost nothing."""

from collections.abc import Callable
from typing import Any

from ...sources.settings import edits_in
from ...viewer.moment import Moment
from ...viewer.pins import pinned_entities
from ...viewer.viewer import Viewer
from . import answers
from .breaks import breaks_tab
from .frame_report import frame_report
from .history import history_tab
from .inspector import absence, inspection
from .report_tab import report_tab
from .subject import selection, subject
from .tree import tree


def _inspected(viewer: Viewer, moment: Moment) -> int:
    return subject(moment, viewer.options["inspect-entity"]).entity


def _report(viewer: Viewer, moment: Moment) -> dict[str, Any]:
    run = viewer.run
    if run.reports_on_frames:
        return frame_report(viewer)
    return {
        "report": run.report and report_tab(run.report),
        "activity": run.activity,
        "query_problem": run.query_problem,
    }


def _why(viewer: Viewer, moment: Moment) -> dict[str, Any]:
    about = subject(moment, viewer.options["inspect-entity"])
    return {"subject": about, "why": answers.why(moment, viewer.options, about.entity)}


def _entity(viewer: Viewer, moment: Moment) -> dict[str, Any]:
    search = selection(moment, viewer.options)
    about, pins = subject(moment, search.text), pinned_entities(moment, viewer.options)
    entity, is_alive = about.entity, bool(search.living)
    return {
        "subject": about,
        "entity_pin": next((pin for pin, found in pins.items() if entity and found.single == entity), ""),
        "inspection": inspection(moment, entity) if entity and is_alive else None,
        "absence": absence(moment, entity) if entity and not is_alive else None,
    }


def _tree(viewer: Viewer, moment: Moment) -> dict[str, Any]:
    return {"tree": tree(moment, _inspected(viewer, moment))}


def _query(viewer: Viewer, moment: Moment) -> dict[str, Any]:
    query = viewer.options["ask-query"]
    return {"matches": answers.matches(moment, query) if query else None}


def _what_if(viewer: Viewer, moment: Moment) -> dict[str, Any]:
    edits = list(zip(edits_in(viewer.run.settings), viewer.run.edits(), strict=True))
    return {"entity": _inspected(viewer, moment), "edits": edits}


def _compare(viewer: Viewer, moment: Moment) -> dict[str, Any]:
    run = viewer.run
    switches = [one for one in run.settings.parameters if one.name in run.scene.switches]
    return {"comparable": [*switches, *run.settings.own]}


_CONTEXTS: dict[str, Callable[[Viewer, Moment], dict[str, Any]]] = {
    "report": _report,
    "why": _why,
    "entity": _entity,
    "tree": _tree,
    "history": history_tab,
    "query": _query,
    "breaks": breaks_tab,
    "what-if": _what_if,
    "compare": _compare,
}


def tool_context(viewer: Viewer, moment: Moment) -> dict[str, Any]:
    """What the open tab's template needs beyond what all panels share."""
    context = _CONTEXTS.get(viewer.tool)
    return context(viewer, moment) if context else {}
