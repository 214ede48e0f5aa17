"""The views that an export holds. static/export/views.js chooses among them."""

from collections.abc import Awaitable, Callable, Iterable
from copy import copy
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from ..runner.runs import Runs
from ..sources.run import Run
from ..sources.tour_steps import TourStep
from ..teaching.library import Library
from ..teaching.tours import step_in
from ..viewer.findings import survey_all
from ..viewer.view_options import ViewOptions
from ..viewer.viewer import Viewer
from ..viewer.world_options import WORLD_FORMS
from ..views.panels import PANELS, tools
from ..views.panels.screen import Exported, Screen
from ..views.panels.tool import offered_tools
from ..views.prerendering import Layer, Prerenderer
from ..views.queue.causes import has_chains
from ..views.shell.tour import Guide
from ..views.tables.costs import Plots
from ..views.tables.layout import layout
from .progress import Tell
from .runs import Recorded

# Settings with the same steps share the panels of those steps, so these are rendered for each setting.
_OF_SETTING = ("title", "switches", "extras", "exercise", "notes", "tour-switch")


class ExportViews:
    def __init__(self, recorded: Recorded, scaling_plots: Plots | None, options: ViewOptions) -> None:
        self._options = options.only(*WORLD_FORMS)
        self._recorded = recorded
        self._exported = Exported(recorded.flippable, scaling_plots, bool(recorded.tour_steps))
        self._viewer = Viewer(Library(), Runs())
        self._prerenderer = Prerenderer()
        self._tabs = list(offered_tools(self._screen(recorded.runs[0], 0)))
        self._offers_causes = any(one.stop.look == "causes" for one in recorded.tour_steps) or any(
            has_chains(self._screen(run, 0).moment) for run in recorded.distinct
        )

    @property
    def has_plots(self) -> bool:
        return any("data-plot=" in line for line in self._prerenderer.lines)

    def panels_at(self, step: int) -> dict[str, Markup]:
        """The panels that the file shows before its script has run, which a tour needs."""
        screen = self._screen(self._recorded.runs[0], step)
        return {name: panel.render(screen) for name, panel in PANELS.items()} | {"tour-switch": Markup()}

    async def rendered(self, tell: Tell, give_way: Callable[[], Awaitable[None]]) -> Any:
        recorded, of_step = self._recorded, [name for name in PANELS if name not in _OF_SETTING]
        left_out = {run: recorded.steps_left_out(run) for run in recorded.distinct}
        total, done = sum(len(run.recording) - len(steps) for run, steps in left_out.items()), 0
        recordings: list[list[dict[str, Any] | None]] = []
        for run in recorded.distinct:
            recordings.append([])
            await survey_all(run, give_way)
            for step in range(len(run.recording)):
                if step in left_out[run]:
                    recordings[-1].append(None)
                    continue
                await give_way()
                tell("Drawing", done := done + 1, total, "steps")
                recordings[-1].append(self._view(self._screen(run, step), of_step))
        stops = {recorded.tour_step_called(one.name): one.name for one in recorded.runs[0].notes.tour_steps}
        return {
            "tabs": self._tabs,
            "offersCauses": self._offers_causes,
            "recordings": recordings,
            "variants": [self._layer(self._screen(run, 0), _OF_SETTING) for run in recorded.runs],
            "stops": {one.name: self._stop(one, stops[one.name]) for one in recorded.tour_steps},
            **self._prerenderer.stored(),
        }

    def _screen(self, run: Run, step: int, stop: str = "") -> Screen:
        viewer = self._viewer
        viewer.run, viewer.step, viewer.options = run, step, self._options.with_text("tour-stop", stop)
        viewer.anchor = run.recording.outline.anchor_of(step)
        screen = Screen(viewer, viewer.moment(is_public=True), viewer.options, exported=self._exported)
        if not layout(screen.moment).needs_map:  # a file cannot open a folded table
            screen.options = screen.options.with_text("fold-tables", "false")
        return screen

    def _layer(self, screen: Screen, names: Iterable[str]) -> Layer:
        return self._prerenderer.keep({name: PANELS[name].render(screen) for name in names})

    def _view(self, screen: Screen, names: Iterable[str]) -> dict[str, Any]:
        """Those panels, and a layer for each choice that a reader has."""

        def chosen(option: str, text: str, changed: Iterable[str]) -> Layer:
            other = copy(screen)
            other.options = screen.options.with_text(option, text)
            return self._layer(other, changed)

        return {
            "panels": self._layer(screen, names),
            "tabs": {tab: chosen("show-tool", tab, tools.part.panels) for tab in self._tabs[1:]},
            "causes": chosen("show-causes", "true", ("causes", "causes-switch"))
            if self._offers_causes
            else [],
        }

    def _stop(self, tour_step: TourStep, name_in_scene: str) -> dict[str, Any]:
        """The view at a stop, and what it changes in the views of other steps."""
        runs = (run for run in self._recorded.runs if tour_step.is_under(run.settings))
        places = ((run, step_in(tour_step, run.recording)) for run in runs)
        screen = next(self._screen(run, step, name_in_scene) for run, step in places if step is not None)
        screen.guide = guide = Guide(tour_step, self._recorded.tour_steps[-1].number, is_here=True)
        here = self._view(screen, PANELS)
        screen.guide = replace(guide, is_here=False)
        changed = ["tour", "tour-switch", *(name for name, one in PANELS.items() if one.is_withheld(screen))]
        if tour_step.is_question:
            changed += ["notes", *tools.part.panels]
        return {"here": here, "away": self._layer(screen, changed)}
