"""The tools under the code, and the three panels that show them."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from markupsafe import Markup

from ...sources.settings import Parameter, Value
from ...viewer.address import Address
from ...viewer.compare import WITH_FILE, files_to_compare
from ...viewer.pins import pinned_entities
from ...viewer.search import selection
from ..tools import answers
from ..tools.breaks import BreaksTab, breaks_tab
from ..tools.compare import Comparison, file_label
from ..tools.findings import FindingsTab, findings_tab
from ..tools.history import HistoryTab, history_tab
from ..tools.inspector import Absence, Inspection, absence, inspection
from ..tools.names import known_names
from ..tools.origin import OriginTab, origin_tab
from ..tools.query_tab import QueryTab, query_tab
from ..tools.report_tab import ReportTab, report_tab
from ..tools.subject import Subject, subject
from ..tools.tree import Tree, tree
from ..tools.what_if import Listed, OrderTab, listed_edits, order_tab
from .panel import SAME, Part
from .screen import Screen
from .tool import Tool, offered_tools, open_tool, tool, usual_tool

part = Part("tools")


class Tabs(NamedTuple):
    tools: list[Tool]  # the first of each tab
    usual: Tool
    open: Tool
    severities: list[str]  # of the findings


@part.panel("tabs", in_question=SAME)
def _tabs(screen: Screen) -> Tabs:
    offered, firsts = offered_tools(screen), dict[str, Tool]()
    for one in offered.values():
        firsts.setdefault(one.tab, one)
    found = screen.run_findings.found if "findings" in offered else []
    severities: list[str] = [one.finding.severity for one in found]
    return Tabs(list(firsts.values()), usual_tool(offered), open_tool(screen), severities)


class Views(NamedTuple):
    tools: list[Tool]
    open: Tool


@part.panel("entity-views", in_question=SAME)
def _views(screen: Screen) -> Views | None:
    shown = open_tool(screen)
    sharing = [one for one in offered_tools(screen).values() if one.tab == shown.tab]
    return Views(sharing, shown) if len(sharing) > 1 else None


class Body(NamedTuple):
    name: str
    html: Markup


@part.panel("tool", in_question=SAME)
def _body(screen: Screen) -> Body | None:
    shown = open_tool(screen)
    return Body(shown.name, html) if (html := shown.render(screen)) else None


@part.panel("known-names")
def _known_names(screen: Screen) -> str | None:
    return None if screen.exported else known_names(screen.moment)


def _subject(screen: Screen) -> Subject:
    return subject(screen.moment, screen.options["inspect-entity"])


class ReportPanel(NamedTuple):
    found: ReportTab | None
    activity: str = ""
    query_problem: str = ""
    frame: int | None = None  # this and the next are for a run that can report on any of its frames
    frame_problem: str = ""


def _has_report(screen: Screen) -> bool:
    run = screen.moment.run
    return run.scene.has_report or (run.reports_on_frames and not screen.exported)


@tool("report", "Report", when=_has_report, in_export=True)
def _report(screen: Screen) -> ReportPanel:
    run, frame = screen.moment.run, screen.viewer.anchor.frame
    if not run.reports_on_frames:
        return ReportPanel(report_tab(run.report) if run.report else None, run.activity, run.query_problem)
    found = run.report_on(frame, screen.options["ask-query"])
    if isinstance(found, str):
        return ReportPanel(None, frame=frame, frame_problem=found)
    return ReportPanel(report_tab(found) if found else None, frame=frame)


@tool(
    "notes",
    "Notes",
    when=lambda screen: not screen.moment.run.scene.has_report,
    in_question=SAME,
    in_export=True,
)
def _notes(screen: Screen) -> None:
    """The notes are a panel of their own, which shows while no tool covers it."""


@tool("findings", "Findings", in_export=True)
def _findings(screen: Screen) -> FindingsTab:
    return findings_tab(screen.moment, screen.run_findings)


class WhyTab(NamedTuple):
    subject: Subject
    answer: answers.Why


@tool("why", "Why", needs=("visits",))
def _why(screen: Screen) -> WhyTab:
    about = _subject(screen)
    return WhyTab(about, answers.why(screen.moment, screen.options, about.entity))


class EntityTab(NamedTuple):
    subject: Subject
    pin: str
    inspection: Inspection | None
    absence: Absence | None


@tool("entity", "Entity", view="Values")
def _entity(screen: Screen) -> EntityTab:
    moment, about = screen.moment, _subject(screen)
    entity, pins = about.entity, pinned_entities(moment, screen.options)
    is_alive = bool(selection(moment, screen.options).living)
    return EntityTab(
        about,
        next((pin for pin, found in pins.items() if entity and found.single == entity), ""),
        inspection(moment, entity) if entity and is_alive else None,
        absence(moment, entity) if entity and not is_alive else None,
    )


@tool("history", "Entity", view="History")
def _history(screen: Screen) -> HistoryTab:
    return history_tab(screen.viewer, screen.moment)


@tool("origin", "Entity", view="Origin")
def _origin(screen: Screen) -> OriginTab:
    return origin_tab(screen.moment, screen.options, _subject(screen))


@tool("tree", "Entity", view="Tree")
def _tree(screen: Screen) -> Tree:
    return tree(screen.moment, _subject(screen).entity)


@tool("query", "Query")
def _query(screen: Screen) -> QueryTab:
    return query_tab(screen.moment, screen.options, screen.matches)


@tool("breaks", "Breaks")
def _breaks(screen: Screen) -> BreaksTab:
    return breaks_tab(screen.viewer, screen.moment)


class WhatIfTab(NamedTuple):
    entity: int
    frame: int  # after which a new edit is made
    edits: list[Listed]


@tool("what-if", "What if", view="World", when=lambda screen: "edits" in screen.moment.run.scene.switches)
def _what_if(screen: Screen) -> WhatIfTab:
    return WhatIfTab(_subject(screen).entity, screen.viewer.edit_frame, listed_edits(screen.moment))


def _offers_order(screen: Screen) -> bool:
    """It shows the sync points, so only a question that points at it may keep it."""
    asked = screen.viewer.tour_step if screen.is_asking else None
    is_allowed = asked.stop.look == "order" if asked else not screen.is_asking
    return screen.moment.run.scene.runs_as_code and is_allowed


@tool("order", "What if", view="Order", when=_offers_order, in_question=SAME)
def _order(screen: Screen) -> OrderTab:
    return order_tab(screen.moment)


class CompareTab(NamedTuple):
    compared: Comparison | None
    parameters: Sequence[Parameter]
    theirs: dict[str, Value]  # the other run's settings
    files: dict[str, str]  # the name of each other recording or trace, by the `compare` that chooses it
    swapped: str  # the address with the two files on the other sides


def _offers_compare(screen: Screen) -> bool:
    return screen.moment.run.scene.can_run_again or bool(files_to_compare(screen.viewer))


@tool("compare", "Compare", when=_offers_compare)
def _compare(screen: Screen) -> CompareTab:
    run, theirs = screen.moment.run, (screen.other or screen).moment.run
    switches = [one for one in run.settings.parameters if one.name in run.scene.switches]
    parameters = [*switches, *run.settings.own] if run.scene.can_run_again else []
    files = {
        urlencode({WITH_FILE: one.name}): file_label(one, screen.viewer)
        for one in files_to_compare(screen.viewer)
    }
    if theirs.scene is run.scene:
        return CompareTab(screen.compared, parameters, theirs.settings.by_name(), files, "")
    options = screen.options.only("show-tool", "difference-number")
    options = options.with_text("compare", urlencode({WITH_FILE: run.scene.name}))
    swapped = Address(theirs.scene.name, theirs.settings.texts(), screen.viewer.anchor, options)
    link = "" if run.scene.can_run_again else str(swapped)
    return CompareTab(screen.compared, parameters, run.settings.by_name(), files, link)
