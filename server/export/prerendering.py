"""Render every view of an export ahead of time. static/export/views.js puts them together again."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from ..runner.runs import Runs
from ..sources.run import Run
from ..teaching.library import Library
from ..teaching.tours import step_in
from ..viewer.compare import SideBySide
from ..viewer.findings import survey_all
from ..viewer.view_options import TOOLS, ViewOptions
from ..viewer.viewer import Viewer
from ..viewer.world_options import WORLD_FORMS
from ..views.panels import PANELS, context_of
from ..views.queue.causes import chain
from ..views.render import render
from ..views.shell.tour import Guide
from ..views.tables.costs import Plots
from ..views.timeline.whole_run import whole_run
from ..views.world.panel import WORLD_PANELS
from .runs import Recorded

_STEP_PANELS = (
    "timeline",
    "code",
    "code-place",
    "locals",
    "stage",
    "costs",
    "queue",
    "log",
    "caption",
    "figures",
    "strip",
)
_TAB_PANELS = ("tabs", "tool")
_STOP_PANELS = ("timeline", "caption", "log", "figures")


class Prerenderer:
    """A step changes few lines of a panel, so each line is stored once.

    A fragment is one rendered panel, stored as the numbers of its lines. Each fragment is stored once too.
    """

    def __init__(self, recorded: Recorded, scaling_plots: Plots | None, options: ViewOptions) -> None:
        self._options = ViewOptions({name: options[name] for name in WORLD_FORMS if options[name]})
        self._recorded = recorded
        self._scaling_plots = scaling_plots
        # The other tools ask the engine questions, which a file cannot answer.
        names = "report" if recorded.runs[0].scene.has_report else "notes", "findings"
        self._tabs = {name: TOOLS[name] for name in names}
        self._viewer = Viewer(Library(), Runs())
        self._tour_shows_causes = any(one.stop.look == "causes" for one in recorded.tour_steps)
        self._lines: dict[str, int] = {}
        self._fragments: dict[tuple[int, ...], int] = {}

    @property
    def has_plots(self) -> bool:
        return any("data-plot=" in line for line in self._lines)

    def panels_at(self, step: int) -> dict[str, Markup]:
        """The panels that the file shows before its script has run."""
        context = self._context(self._recorded.runs[0], step)
        context["notes"] = replace(context["notes"], tour_steps=())
        return {name: render(template, **context) for name, template in PANELS.items()}

    async def views(self, tell: Callable[[str], None], give_way: Callable[[], Awaitable[None]]) -> Any:
        recorded = self._recorded
        left_out = {run: recorded.steps_left_out(run) for run in recorded.distinct}
        total, done = sum(len(run.recording) - len(steps) for run, steps in left_out.items()), 0
        recordings: list[list[list[int] | None]] = []
        for run in recorded.distinct:
            recordings.append([])
            await survey_all(run, give_way)
            for step in range(len(run.recording)):
                if step in left_out[run]:
                    recordings[-1].append(None)
                    continue
                await give_way()
                tell(f"Drawing step {(done := done + 1):,} of {total:,}")
                recordings[-1].append(self._step_fragments(run, step))
        return {
            "tabs": list(self._tabs),
            "columns": [
                *({"panel": panel} for panel in (*_STEP_PANELS, *WORLD_PANELS)),
                *({"panel": panel, "tab": tab} for panel in _TAB_PANELS for tab in self._tabs),
                {"panel": "causes"},
            ],
            "recordings": recordings,
            "switches": [self._fragment("switches", self._context(run, 0)) for run in recorded.runs],
            "causesSwitch": self._causes_switch(),
            **self._tour_fragments(),
            "notes": self._fragment("notes", self._context(recorded.runs[0], 0)),
            "questions": self._question_fragments(),
            "fragments": list(self._fragments),
            "lines": list(self._lines),
        }

    def _context(self, run: Run, step: int, question: str = "") -> dict[str, Any]:
        viewer = self._viewer
        viewer.run, viewer.step, viewer.options = run, step, self._options.with_text("tour-stop", question)
        viewer.anchor = run.recording.outline.anchor_of(step)
        context = context_of(SideBySide(viewer), is_public=True, is_export=True)
        context |= whole_run(viewer, context["moment"], is_export=True)
        if (costs := context["costs"]) and costs["url"]:
            context["costs"] = {**costs, "url": None, "plots": self._scaling_plots}
        offline = {"offline": True, "flippable": self._recorded.flippable, "next_lesson": None}
        tabs = context["tabs"] if question else self._tabs
        return {**context, **offline, "tabs": tabs, "tab": next(iter(tabs))}

    def _fragment(self, panel: str, context: dict[str, Any], **changes: Any) -> int:
        html = str(render(PANELS[panel], **context | changes))
        lines = tuple(self._lines.setdefault(line, len(self._lines)) for line in html.split("\n"))
        return self._fragments.setdefault(lines, len(self._fragments))

    def _step_fragments(self, run: Run, step: int) -> list[int]:
        context = self._context(run, step)
        chains = [chain(context["moment"])] if context["offers_causes"] or self._tour_shows_causes else []
        return [
            *(self._fragment(panel, context) for panel in (*_STEP_PANELS, *WORLD_PANELS)),
            *(self._fragment(panel, context, tab=tab) for panel in _TAB_PANELS for tab in self._tabs),
            self._fragment("causes", context, chains=chains),
        ]

    def _causes_switch(self) -> dict[str, int] | None:
        contexts = (self._context(run, 0) for run in self._recorded.distinct)
        context = next((one for one in contexts if one["offers_causes"]), None)
        states = {"off": ViewOptions(), "on": ViewOptions({"show-causes": "true"})}
        if context is None:
            return None
        return {name: self._fragment("causes-switch", context, options=one) for name, one in states.items()}

    def _question_fragments(self) -> dict[str, Any]:
        """The panels that a stop changes, as by leaving an answer out: at its step, and away from it."""
        recorded, questions = self._recorded, {}
        for one in recorded.runs[0].notes.tour_steps:
            if name := recorded.tour_step_called(one.name):
                run = next(run for run in recorded.runs if one.is_under(run.settings))
                context = self._context(run, step_in(one, run.recording) or 0, one.name)
                withheld = (*_TAB_PANELS, "notes") if one.is_question else ()
                away = {panel: self._fragment(panel, context) for panel in withheld}
                here = {panel: self._fragment(panel, context) for panel in _STOP_PANELS}
                questions[name] = {"away": away, "here": away | here}
        return questions

    def _tour_fragments(self) -> dict[str, Any]:
        first, tour_steps = self._recorded.runs[0], self._recorded.tour_steps
        context = self._context(first, 0) | {"notes": replace(first.notes, tour_steps=tour_steps)}
        guides = [Guide(one, tour_steps[-1].number, is_here=True) for one in tour_steps]
        return {
            "tour": {
                guide.tour_step.name: {
                    "here": self._fragment("tour", context, guide=guide),
                    "away": self._fragment("tour", context, guide=replace(guide, is_here=False)),
                    "showsCauses": guide.shows_causes,
                }
                for guide in guides
            },
            "tourSwitch": {
                "off": self._fragment("tour-switch", context, guide=None),
                "on": self._fragment("tour-switch", context, guide=next(iter(guides), None)),
            },
        }
