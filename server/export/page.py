"""From a scene to the text of its file."""

import asyncio
import zlib
from base64 import b64encode
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from hashlib import sha256

import msgspec
from markupsafe import Markup

from ..runner.run import Run
from ..runner.runs import Runs
from ..scenes.library import Scene
from ..viewer.address import Address
from ..views.costs import Plots
from ..views.page import Role
from ..views.render import render
from ..views.scaling import Scaling
from . import assets
from .prerendering import Book
from .runs import record_all


@dataclass
class Export:
    html: str
    runs: list[Run]
    stops_left_out: list[int]


async def _growth(runs: Runs, run: Run) -> Plots | None:
    """A lesson's page plots its costs by its last number."""
    sizes, growth = list(run.settings.sizes()), Scaling()
    while sizes and run.scene.is_lesson:
        plots, done, total = await growth.measure_one_more(runs, run.scene, run.settings.texts(), sizes[-1])
        if done == total:
            return plots
    return None


def _hash_source(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _packed(contents: object) -> str:
    return b64encode(zlib.compress(msgspec.json.encode(contents))).decode()


async def export(
    scene: Scene,
    opening: Address,
    fixed: set[str],
    frames: int,
    time_limit: float,
    tell: Callable[[str], None],
    give_way: Callable[[], Awaitable[None]] = lambda: asyncio.sleep(0),
) -> Export:
    runs = Runs(time_limit)
    try:
        recorded = await record_all(runs, scene, opening.settings, fixed, frames, tell)
        first = recorded.runs[0]
        book = Book(recorded, await _growth(runs, first))
    finally:
        await runs.close()
    step = first.recording.outline.step_of(opening.at) or 0
    contents = {**await book.contents(tell, give_way), "opening": step}
    styles = assets.styles()
    classic, module = assets.scripts(has_plots=any("data-plot=" in line for line in contents["lines"]))
    html = render(
        "export",
        offline=True,
        role=Role(),
        scene=scene,
        title=first.notes.title,
        address="",
        notice="",
        panels=book.panels_at(step),
        logo=assets.data_url("logo.svg", "image/svg+xml"),
        styles=Markup(styles),
        classic=list(map(Markup, classic)),
        module=Markup(module),
        style_source=_hash_source(styles),
        script_sources=" ".join(map(_hash_source, [*classic, module])),
        licences=assets.licences(),
        book=await asyncio.to_thread(_packed, contents),
    )
    return Export(str(html), recorded.runs, book.stops_left_out)
