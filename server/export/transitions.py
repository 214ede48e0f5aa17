"""Where each action leads in an export, found by trying it on a real viewer.

static/export/reader.js only looks these results up, so an export moves exactly as the live page does.
A variant is one of the export's runs. Variants with the same steps share a recording.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

from ..runner.runs import Runs
from ..sources.run import Run
from ..sources.scene import Scene
from ..sources.settings import Settings, as_text
from ..teaching.library import Library
from ..viewer import actions
from ..viewer.address import END_OFFSET, parse_anchor
from ..viewer.compare import SideBySide
from ..viewer.old_links import renamed_choices
from ..viewer.view_options import ViewOptions
from ..viewer.viewer import Viewer
from ..views.prerendering import CLICKS, MOVES, TOUR_MOVES
from .left_out import why_left_out
from .progress import Tell
from .runs import Recorded


class _Destinations:
    """Where one action leads from each step of a recording, and what the viewer says there."""

    def __init__(self) -> None:
        self._steps: list[int] = []
        self._notices: dict[int, str] = {}

    def append(self, viewer: Viewer) -> None:
        if viewer.notice:
            self._notices[len(self._steps)] = viewer.notice
        self._steps.append(viewer.step)

    def skip(self) -> None:
        """Fill the place of a step that the export leaves out."""
        self._steps.append(self._steps[-1])

    def stored(self) -> dict[str, Any]:
        """Neighbouring destinations mostly differ by 0 or 1, so their differences compress well."""
        differences = [after - before for before, after in pairwise([0, *self._steps])]
        return {"differences": differences, "notices": self._notices}


class _FinishedRuns(Runs):
    """Gives a viewer the export's runs, which end with the last exported frame and start no worker."""

    def __init__(self, recorded: Recorded) -> None:
        super().__init__()
        self.variants = []
        for run in recorded.runs:
            # As a scene that is no lesson, its tour ends and does not go on to the next lesson.
            key = type(run.scene)(run.scene.name, run.scene.path), run.version, run.settings
            finished = Run(key, replace(run.notes, tour_steps=recorded.tour_steps), run.recording)
            finished.failure, finished.tried_edits = run.failure, run.tried_edits
            self.variants.append(finished)
        by_settings = {run.settings: run for run in self.variants}
        own = self.variants[0].settings.own
        edits = {"edits": str(self.variants[0].settings.by_name()["edits"])}  # unless the tour has its own
        self._find = cache(lambda texts: by_settings[Settings.parse(own, edits | dict(texts))])

    async def open(self, scene: Scene, texts: Mapping[str, str], frame: int) -> Run:
        return self._find(tuple(texts.items()))


class _Explorer:
    def __init__(self, recorded: Recorded) -> None:
        runs = _FinishedRuns(recorded)
        self._recorded = recorded
        self._viewer = Viewer(Library(), runs)
        self._side_by_side = SideBySide(self._viewer)
        self.variants = runs.variants
        self.settings = {
            run: {name: as_text(value) for name, value in run.settings.by_name().items()}
            for run in self.variants
        }

    async def _start_at(self, run: Run, step: int, tour_step: str = "") -> Viewer:
        viewer = self._viewer
        viewer.run, viewer.step = run, step
        viewer.options = ViewOptions({"tour-stop": tour_step} if tour_step else {})
        await viewer.go_to(step)
        viewer.notice = ""
        return viewer

    async def _try(self, action: actions.Action, run: Run, step: int, tour_step: str = "") -> Viewer:
        viewer = await self._start_at(run, step, tour_step)
        await actions.perform(self._side_by_side, action)
        return viewer

    async def move(self, action: actions.Action, run: Run, step: int) -> Viewer:
        viewer = await self._try(action, run, step)
        if getattr(action, "forward", False) and step == len(run.recording) - 1:
            viewer.notice = "This is the last step that was exported."
        return viewer

    async def flips(self, origin: Run, step: int, destinations: Mapping[Run, _Destinations]) -> None:
        """Flip to each variant in turn. Until it steps, a viewer measures every flip from its origin."""
        viewer = await self._start_at(origin, step)
        for target, found in destinations.items():
            for name, value in sorted(self.settings[target].items() - self.settings[viewer.run].items()):
                viewer.notice = ""
                await viewer.change(name, value)
            found.append(viewer)

    async def anchors(self, run: Run) -> dict[str, tuple[int, int, str]]:
        """For each FRAME and FRAME.SYSTEM that a link may name: its first step, its last, and a notice."""
        sections = [one for other in self._recorded.distinct for one in self._recorded.sections_held(other)]
        names = {f"{one.frame}.{key}" for one in sections for key in (one.key, "after")}
        names |= {f"{one.frame}.{one.key}~sync" for one in sections if one.kind == "system"}
        found = {}
        for name in sorted(names | {str(one.frame) for one in sections}):
            viewer, steps = await self._start_at(run, 0), []
            for offset in (0, END_OFFSET):
                await viewer.show(run.scene, run.settings.texts(), parse_anchor(name)._replace(offset=offset))
                steps.append(viewer.step)
            found[name] = steps[0], steps[1], viewer.notice
        return found

    async def tour_move(self, action: actions.Action, tour_step: str) -> dict[str, Any]:
        """It has a place only if the action ends at the same step wherever the viewer was before."""
        first, places = self.variants[0], []
        for step in (0, len(first.recording) - 1):
            viewer = await self._try(action, first, step, tour_step)
            places.append({"variant": self.variants.index(viewer.run), "step": viewer.step})
        return {
            "action": action,
            "place": places[0] if places[0] == places[1] else None,
            "tourStep": viewer.options["tour-stop"],
            "notice": viewer.notice,
        }


def _spellings(recorded: Recorded) -> dict[str, dict[str, str]]:
    """For each setting, the texts that a link may give it, and the exported value that each one means."""
    settings, found = recorded.runs[0].settings, {}
    for parameter, value in zip(settings.parameters, settings.values, strict=True):
        held = recorded.options.get(parameter.name, [as_text(value)])
        meanings = {text: as_text(meaning) for text, meaning in parameter.spellings().items()}
        meanings |= renamed_choices(recorded.runs[0].scene, parameter.name)
        found[parameter.name] = {text: text for text in held} | {
            text: meaning for text, meaning in meanings.items() if meaning in held
        }
    return found


async def transitions_of(
    recorded: Recorded, tell: Tell, give_way: Callable[[], Awaitable[None]]
) -> dict[str, Any]:
    explorer = _Explorer(recorded)
    # A flip depends only on the steps of the two runs and on whether they stage their commands. So one
    # variant stands for each group that agrees in both.
    keys = [(id(run.recording), explorer.settings[run]["commands"]) for run in explorer.variants]
    leaders = {key: explorer.variants[keys.index(key)] for key in keys}
    groups: list[dict[str, Any]] = []
    for run in leaders.values():
        tell("Linking the steps", len(groups), len(leaders), "settings")
        moves = [(action, _Destinations()) for action in MOVES]
        flips = {target: _Destinations() for target in leaders.values()}
        left_out = recorded.steps_left_out(run)
        for step in range(len(run.recording)):
            if step in left_out:
                for destinations in (*flips.values(), *(one for _, one in moves)):
                    destinations.skip()
                continue
            await give_way()
            for action, destinations in moves:
                destinations.append(await explorer.move(action, run, step))
            await explorer.flips(run, step, flips)
        sections = recorded.sections_held(run)
        groups.append(
            {
                "moves": [{"action": action, "to": destinations.stored()} for action, destinations in moves],
                "flips": [destinations.stored() for destinations in flips.values()],
                "anchors": await explorer.anchors(run),
                "sections": [{"first": one.first, "frame": one.frame, "key": one.key} for one in sections],
            }
        )
    variants = [
        {
            "settings": {name: explorer.settings[run][name] for name in recorded.options},
            "recording": recording,
            "group": list(leaders).index(key),
        }
        for run, recording, key in zip(explorer.variants, recorded.recording_of, keys, strict=True)
    ]
    tour = {"": [await explorer.tour_move(action, "") for action in TOUR_MOVES]}
    for one in recorded.tour_steps:
        tour[one.name] = [await explorer.tour_move(action, one.name) for action in (*TOUR_MOVES, *CLICKS)]
    return {
        "variants": variants,
        "groups": groups,
        "tour": tour,
        "spellings": _spellings(recorded),
        "whyLeftOut": why_left_out(recorded.runs[0].recording),
    }
