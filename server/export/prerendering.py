"""All the views of an export, as static/offline/socket.js reads them."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from ..runner.run import Run
from ..runner.runs import Runs
from ..scenes.library import Library
from ..scenes.settings import as_text
from ..scenes.tour_steps import TourStep
from ..viewer.compare import SideBySide
from ..viewer.view_options import TOOLS, ViewOptions
from ..viewer.viewer import Viewer
from ..views.costs import Plots
from ..views.panels import PANELS, context_of
from ..views.render import render
from ..views.tour import Guide
from .runs import Recorded

_OF_A_STEP = ("timeline", "code", "stage", "costs", "queue", "log", "caption", "figures")


class Book:
    """A step changes few lines of a panel, so each line is kept once, and so is each list of lines."""

    def __init__(self, recorded: Recorded, growth: Plots | None) -> None:
        self._recorded = recorded
        self._growth = growth
        names = "report" if recorded.runs[0].scene.is_flecs else "notes", "findings"
        self._tabs = {name: TOOLS[name] for name in names}  # the others ask the engine questions
        self._tab_panels = [(panel, tab) for panel in ("tabs", "tool") for tab in names]
        self.stops_left_out: list[int] = []
        self._viewer = Viewer(Library(), Runs())
        self._lines: dict[str, int] = {}
        self._fragments: dict[tuple[int, ...], int] = {}

    def _context(self, run: Run, step: int) -> dict[str, Any]:
        viewer = self._viewer
        viewer.run, viewer.step, viewer.options = run, step, ViewOptions()
        viewer.anchor = run.recording.outline.anchor_of(step)
        context = context_of(SideBySide(viewer), is_public=True)
        if (costs := context["costs"]) and costs["url"]:
            context["costs"] = {**costs, "url": None, "plots": self._growth}
        offline = {"offline": True, "flippable": self._recorded.options, "next_lesson": None}
        return {**context, **offline, "tabs": self._tabs, "tab": next(iter(self._tabs))}

    def _keep(self, panel: str, context: dict[str, Any], **changes: Any) -> int:
        html = str(render(panel, **context | changes))
        lines = tuple(self._lines.setdefault(line, len(self._lines)) for line in html.split("\n"))
        return self._fragments.setdefault(lines, len(self._fragments))

    def panels_at(self, step: int) -> dict[str, Markup]:
        """What the file shows before its script has run."""
        context = self._context(self._recorded.runs[0], step)
        context["notes"] = replace(context["notes"], tour_steps=())
        return {name: render(name, **context) for name in PANELS}

    async def contents(self, tell: Callable[[str], None], give_way: Callable[[], Awaitable[None]]) -> Any:
        runs, twin_of = self._recorded.runs, self._recorded.twin_of
        distinct = sorted(set(twin_of))
        total, done, courses = sum(len(runs[one].recording) for one in distinct), 0, []
        for run in (runs[one] for one in distinct):
            steps = []
            for step in range(len(run.recording)):
                await give_way()
                tell(f"Drawing step {(done := done + 1):,} of {total:,}")
                context = self._context(run, step)
                steps.append(
                    [self._keep(panel, context) for panel in _OF_A_STEP]
                    + [self._keep(panel, context, tab=tab) for panel, tab in self._tab_panels]
                )
            sections = [
                {"frame": one.frame, "key": one.key, "kind": one.kind, "first": one.first, "stop": one.stop}
                for one in run.recording.outline.sections
            ]
            courses.append({"steps": steps, "sections": sections})
        variants = [
            {
                "settings": {name: as_text(run.settings.by_name()[name]) for name in self._recorded.options},
                "course": distinct.index(twin),
                "switches": self._keep("switches", self._context(run, 0)),
            }
            for run, twin in zip(runs, twin_of, strict=True)
        ]
        return {
            "panels": [*_OF_A_STEP, *(f"{panel} {tab}" for panel, tab in self._tab_panels)],
            "firstTab": next(iter(self._tabs)),
            "courses": courses,
            "variants": variants,
            **self._tour(),
            "fragments": list(self._fragments),
            "lines": list(self._lines),
        }

    def _place_of(self, tour_step: TourStep) -> tuple[int, int] | None:
        """Its run and step, if the export has them. Numbers stay as they were exported."""
        for position, run in enumerate(self._recorded.runs):
            if tour_step.is_under(run.settings):
                step = tour_step.step_in(run.recording)
                return None if step is None else (position, step)
        return None

    def _tour(self) -> dict[str, Any]:
        first = self._recorded.runs[0]
        placed = [
            (tour_step, place) for tour_step in first.notes.tour_steps if (place := self._place_of(tour_step))
        ]
        numbers = sorted({tour_step.number for tour_step, _ in placed})
        self.stops_left_out = sorted(
            {tour_step.number for tour_step in first.notes.tour_steps} - set(numbers)
        )
        context, tour_steps, guide = self._context(first, 0), [], None
        for tour_step, (variant, step) in placed:
            guide = Guide(
                replace(tour_step, number=numbers.index(tour_step.number) + 1), len(numbers), is_here=True
            )
            here, away = (
                self._keep("tour", context, guide=replace(guide, is_here=is_here))
                for is_here in (True, False)
            )
            tour_steps.append(
                {"name": guide.tour_step.name, "variant": variant, "step": step, "here": here, "away": away}
            )
        context["notes"] = replace(first.notes, tour_steps=[tour_step for tour_step, _ in placed])
        switch = [self._keep("tour-switch", context, guide=one) for one in (None, guide)]
        return {"beats": tour_steps, "tourSwitch": switch}
