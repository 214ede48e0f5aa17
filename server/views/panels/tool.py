"""How a tool is declared, and which tools a viewer is offered. Only the open one costs anything."""

from collections.abc import Callable
from typing import NamedTuple

from markupsafe import Markup

from ecstep.analysis.findings.unchecked import lacking
from ecstep.events import Evidence

from ...viewer.view_options import TOOL_NAMES
from ..render import render
from .panel import InQuestion, Panel, Typed
from .screen import Screen


class Tool(NamedTuple):
    name: str
    tab: str  # tools with the same tab share it, and each has a button there with its `view`
    view: str
    when: Callable[[Screen], bool]
    in_export: bool  # most ask the engine questions, which a file cannot answer
    needs: tuple[Evidence, ...]  # of a recording. Without these, the tool says what is missing.
    body: Panel

    def render(self, screen: Screen) -> Markup:
        if missing := lacking(screen.moment.catalog, self.needs):
            return render("tools/lacking", tool=self.view or self.tab, missing=missing)
        return self.body.render(screen)


TOOLS: dict[str, Tool] = {}  # in the order of their declarations


def tool(
    name: str,
    tab: str,
    *,
    needs: tuple[Evidence, ...] = (),
    view: str = "",
    when: Callable[[Screen], bool] = lambda _: True,
    in_question: InQuestion = None,
    in_export: bool = False,
) -> Callable[[Typed], Typed]:
    """Declare a tool. Its data and its template are those of a panel."""

    def declare(data: Typed) -> Typed:
        body = Panel(f"tools/{name}", data, in_question)
        TOOLS[name] = Tool(name, tab, view, when, in_export, needs, body)
        TOOL_NAMES.append(name)
        return data

    return declare


def offered_tools(screen: Screen) -> dict[str, Tool]:
    return {
        name: one
        for name, one in TOOLS.items()
        if one.when(screen) and not one.body.is_withheld(screen) and (one.in_export or not screen.exported)
    }


def usual_tool(offered: dict[str, Tool]) -> Tool:
    return offered.get("notes") or next(iter(offered.values()))


def open_tool(screen: Screen) -> Tool:
    """A tool that is withheld stays in the address, and so comes back."""
    offered = offered_tools(screen)
    return offered.get(screen.options["show-tool"]) or usual_tool(offered)
