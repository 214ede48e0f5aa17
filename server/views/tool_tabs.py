"""The data of the open tab under the code. The other tabs cost nothing."""

from collections.abc import Callable
from typing import Any

from ecstep.analysis.breakpoints import EVENT_KINDS
from ecstep.analysis.findings import KINDS
from ecstep.narration import wording

from ..scenes.settings import edits_in
from ..viewer.breakpoints import bearers_of, hits
from ..viewer.moment import Moment
from ..viewer.pins import pinned_entities
from ..viewer.view_options import BreakOn
from ..viewer.viewer import Viewer
from . import answers
from .entity_history import entity_history
from .inspector import absence, inspection
from .report_tab import report_tab
from .subject import selection, subject
from .tree import tree


def _inspected(viewer: Viewer, moment: Moment) -> int:
    return subject(moment, viewer.options["inspect-entity"]).entity


def _report(viewer: Viewer, moment: Moment) -> dict[str, Any]:
    run = viewer.run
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


def _history(viewer: Viewer, moment: Moment) -> dict[str, Any]:
    about = subject(moment, viewer.options["inspect-entity"])
    rows = entity_history(moment, about.entity, viewer.options["inspect-field"]) if about.entity else []
    return {"subject": about, "history": rows}


def _query(viewer: Viewer, moment: Moment) -> dict[str, Any]:
    query = viewer.options["ask-query"]
    return {"matches": answers.matches(moment, query) if query else None}


def _breakpoint_summary(moment: Moment, on: BreakOn, name: str) -> str:
    stops = f"{wording.counted(len(hits(moment, on, name)), 'stop')} on the timeline"
    if on != "entity":
        return stops
    bearers = len(bearers_of(moment, name).entities)
    if not bearers:
        return "No entity is called that so far"
    return f"{stops}, for {bearers:,} entities" if bearers > 1 else stops


def _breaks(viewer: Viewer, moment: Moment) -> dict[str, Any]:
    catalog, threads = moment.catalog, moment.recording.state_at(moment.span[1] - 1).threads
    return {
        "breakpoints": [
            (on, name, _breakpoint_summary(moment, on, name)) for on, name in viewer.options.breakpoints()
        ],
        "break_choices": {
            "system": list(dict.fromkeys(system.name for system in catalog.systems)),
            "component": list(catalog.registry.by_name),
            "event": list(EVENT_KINDS),
            "finding": ["any", *KINDS],
            **({"worker": list(map(str, range(threads)))} if threads > 1 else {}),
        },
    }


def _what_if(viewer: Viewer, moment: Moment) -> dict[str, Any]:
    edits = list(zip(edits_in(viewer.run.settings), viewer.run.edit_problems(), strict=True))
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
    "history": _history,
    "query": _query,
    "breaks": _breaks,
    "what-if": _what_if,
    "compare": _compare,
}


def tool_context(viewer: Viewer, moment: Moment) -> dict[str, Any]:
    """What the open tab's template needs beyond what all panels share."""
    context = _CONTEXTS.get(viewer.tool)
    return context(viewer, moment) if context else {}
