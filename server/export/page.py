"""Turn a scene into the text of its HTML file."""

import asyncio
import zlib
from base64 import b64encode
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from hashlib import sha256

import msgspec
from markupsafe import Markup

from ecstep.narration.wording import listed

from ..runner.runs import Runs
from ..sources.run import Run
from ..sources.scene import Scene
from ..viewer.address import Address
from ..viewer.first_sight import first_sight
from ..views.pages.scene import Role
from ..views.render import render
from ..views.tables.costs import Plots
from ..views.tables.scaling import Scaling
from . import assets
from .progress import Tell
from .runs import Asked, record_all
from .transitions import transitions_of
from .views import ExportViews


@dataclass
class Export:
    html: str
    runs: list[Run]
    stops_left_out: list[int]
    missing_frames: str

    def remarks(self) -> list[str]:
        """What whoever hands out the file should know about it."""
        remarks, told = [], set()
        if self.missing_frames:
            remarks.append(f"warning: {self.missing_frames}")
        if self.stops_left_out:
            stops = listed(list(map(str, self.stops_left_out)), 10)
            remarks.append(
                "note: these stops of the tour lie in no exported frame and setting, "
                f"and are left out: {stops}."
            )
        for run in self.runs:
            if (problem := run.failure or run.instability) and problem not in told:
                told.add(problem)
                settings = ", ".join(f"{name}={value}" for name, value in run.settings.texts().items())
                under = f"with {settings}: " if len(self.runs) > 1 else ""
                remarks.append(f"warning: {under}{problem}")
        return remarks


async def _scaling_plots(runs: Runs, run: Run) -> Plots | None:
    """A lesson's page plots its costs against its last numeric parameter."""
    sizes, scaling = list(run.settings.sizes()), Scaling()
    while sizes and run.scene.is_lesson:
        plots, done, total = await scaling.measure_one_more(runs, run.scene, run.settings.texts(), sizes[-1])
        if done == total:
            return plots
    return None


def _packed(data: object) -> str:
    return b64encode(zlib.compress(msgspec.json.encode(data))).decode()


async def export(
    scene: Scene,
    opening: Address,
    fixed: set[str],
    frames: int | None,
    time_limit: float,
    tell: Tell,
    give_way: Callable[[], Awaitable[None]] = lambda: asyncio.sleep(0),
    time_step: str = "",
    first_frame: int | None = None,
) -> Export:
    """Without `frames`, it takes the scene's default, or as many as the opening view and the tour need."""
    runs = Runs(time_limit, time_step=time_step)
    least = max(scene.default_frames, opening.at.frame) if frames is None else frames
    try:
        may_add_frames = frames is None and not first_frame and scene.can_run_further
        asked = Asked(first_frame, least)
        recorded = await record_all(runs, scene, opening.settings, fixed, asked, may_add_frames, tell)
        first = recorded.runs[0]
        held = ExportViews(recorded, await _scaling_plots(runs, first), opening.options)
    finally:
        await runs.close()
    step = first.recording.outline.step_of(opening.at) or 0
    tab = opening.options["show-tool"]
    if opening.is_bare:
        step, tab = first_sight(first, step)
    left_out = recorded.steps_left_out(first)
    while step in left_out:
        step += 1
    views = await held.rendered(tell, give_way)
    transitions = await transitions_of(recorded, tell, give_way)
    view = {
        "step": step,
        "tourStep": recorded.tour_step_called(opening.options["tour-stop"]),
        "tab": tab if tab in views["tabs"] else "",
        "causes": bool(opening.options["show-causes"] and views["offersCauses"]),
    }
    data = await asyncio.to_thread(_packed, {"views": views, "transitions": transitions, "opening": view})
    panels = held.panels_at(step)
    html = render(
        "export/export",
        offline=True,
        role=Role(),
        scene=scene,
        title=first.notes.title,
        address="",
        notice="",
        panels=panels,
        logo=assets.data_url("logo.svg", "image/svg+xml"),
        styles=Markup(assets.styles()),
        classic_scripts=map(Markup, assets.classic_scripts(held.has_plots)),
        import_map=assets.import_map(),
        # Imported modules inherit a nonce, which they do not with a hash. A scene's text cannot hold a
        # digest of itself, so it can never bring a script that has this one.
        nonce=sha256("".join([data, *panels.values()]).encode()).hexdigest(),
        licences=assets.licences(),
        data=data,
    )
    return Export(str(html), recorded.runs, recorded.stops_left_out, recorded.missing_frames)
