"""Render the panels of a view."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode
from zlib import crc32

from markupsafe import Markup

from ..problems import PRIVATE_FAILURE
from ..sources.scene import Scene
from ..viewer.compare import SideBySide
from ..viewer.findings import findings
from ..viewer.moment import Moment
from ..viewer.search import Search
from ..viewer.view_options import ViewOptions
from ..viewer.viewer import Viewer
from .code.source import code
from .code.system_list import system_list
from .code.variables import variables_context
from .colour import tinter_of
from .queue.causes import chain, has_chains
from .queue.commands import queue
from .queue.step_log import entry, figures, log
from .render import render
from .shell.exercise import exercise_view
from .shell.scene_list import link_to, scene_links
from .shell.tour import guide
from .tables.costs import by_frame
from .tables.cycle import cycle_now, fatal_cycle
from .tables.folding import is_foldable
from .tables.layout import layout
from .tables.pins import pinned_lines
from .tables.stage import stage
from .timeline.lanes import lane_names
from .timeline.segments import timeline
from .timeline.whole_run import whole_run
from .tools.compare import comparison
from .tools.tabs import tool_context
from .withholding import is_asking, marks_without_answer, without_answer
from .workers import shared_work
from .world.panel import WORLD_PANELS, world_context
from .world.playing import playing_panels

PANELS = {
    "title": "shell/title",
    "switches": "shell/switches",
    "strip": "timeline/strip",
    "timeline": "timeline/timeline",
    "code": "code/code",
    "code-place": "code/code-place",
    "locals": "code/locals",
    "exercise": "shell/exercise",
    "tabs": "tools/tabs",
    "entity-views": "tools/entity-views",
    "notes": "shell/notes",
    "tool": "tools/tool",
    **{name: f"world/{name}" for name in WORLD_PANELS},
    "heading": "tables/heading",
    "pins": "tables/pins",
    "stage": "tables/stage",
    "other": "tables/other",
    "costs": "tables/costs",
    "queue": "queue/queue",
    "log": "queue/log",
    "caption": "shell/caption",
    "figures": "shell/figures",
    "tour": "shell/tour",
    "tour-switch": "shell/tour-switch",
    "causes": "queue/causes",
    "causes-switch": "queue/causes-switch",
}


def growth_url(scene: Scene, settings: dict[str, str], name: str) -> str:
    """The same under either hierarchy, since the plots show both."""
    query = urlencode({**settings, "hierarchy": "childof", "plot-by": name})
    return f"/fragments/growth/{scene.url.removeprefix('/scene/')}?{query}"


def _costs(moment: Moment, chosen: str) -> dict[str, Any] | None:
    run, sizes = moment.run, list(moment.run.settings.sizes())
    # Plotting by a number runs the scene again and again, which a user's scene does only when asked.
    default = sizes[-1] if sizes and run.scene.is_lesson else "frame"
    if default == "frame" and not layout(moment).is_large:
        return None
    axis = chosen if chosen in (*sizes, "frame") else default
    url = growth_url(run.scene, run.settings.texts(), axis) if axis in sizes else None
    plots = None if url else by_frame(moment)
    return {
        "axes": ["frame", *sizes],
        "axis": axis,
        "url": url,
        "key": crc32((url or "").encode()),
        "plots": plots,
    }


def _later_failure(viewer: Viewer, moment: Moment) -> dict[str, Any] | None:
    """The author of a scene wants to read its error at once. A lesson must not give away what comes."""
    run, last = viewer.run, len(viewer.run.recording) - 1
    if not run.failure or viewer.is_at_failure or run.scene.is_lesson or moment.hides_failure:
        return None
    return {"message": run.failure, "step": last, "frame": run.recording.outline.frame_at(last)}


def _storage_context(viewer: Viewer, moment: Moment, side: str, options: ViewOptions) -> dict[str, Any]:
    """What the stage and the queue need. `side` keeps the ids of a compared run apart."""
    search = Search(moment, options["find-entity"])
    failure = PRIVATE_FAILURE if moment.hides_failure else viewer.run.failure
    later_failure = _later_failure(viewer, moment)
    return {
        "side": side,
        "moment": moment,
        "tint": tinter_of(moment),
        "settings": viewer.run.settings.by_name(),
        "search": search,
        "failure": failure if viewer.is_at_failure else None,
        "later_failure": later_failure,
        "cycle": cycle_now(moment),
        "later_cycle": later_failure and fatal_cycle(moment),
        "work": shared_work(moment),
        "is_large": layout(moment).is_large,
        "stage": stage(moment, search, options, has_pins=not side),
        "queue": queue(moment, search),
        "now": entry(moment, moment.step),
    }


def panels(side_by_side: SideBySide, is_public: bool = False) -> dict[str, Markup]:
    """Public ones leave out a scene's errors. While frames play, there are only those of the picture."""
    if playing := playing_panels(side_by_side.viewer):
        return playing
    context = context_of(side_by_side, is_public)
    return {name: render(template, **context) for name, template in PANELS.items()}


def as_partials(panels: Mapping[str, str]) -> str:
    """For htmx, which morphs each into the element with its name."""
    return str(render("shell/partials", panels=panels))


def context_of(side_by_side: SideBySide, is_public: bool = False, is_export: bool = False) -> dict[str, Any]:
    viewer, other_side = side_by_side.viewer, side_by_side.other
    run, options = viewer.run, viewer.options
    moment = viewer.moment(is_public)
    if is_export and not layout(moment).needs_map:  # a file cannot open a folded table
        options = options.with_text("fold-tables", "false")
    context = _storage_context(viewer, moment, "", options)
    # The two runs number their tables differently, so the other one takes only what names entities and types.
    shared = (other_side.options if other_side else options).only(
        "inspect-entity", "fold-tables", "pin-tables"
    )
    other = other_side and _storage_context(other_side, other_side.moment(is_public), "other-", shared)
    compared = comparison(moment, other["moment"]) if other else None
    found = [] if is_asking(viewer) else findings(moment)
    marks = [
        (step, "!" if one.severity == "warning" else "i", one.kind) for one in found for step in one.steps
    ]
    if run.failure:
        marks.append((len(run.recording) - 1, "×", "the scene stopped here"))
    tour = guide(viewer, moment)
    marks = marks_without_answer(viewer, marks, tour)
    if compared and compared.first_step is not None:
        marks.append((compared.first_step, "≠", "the first difference"))
    world = world_context(viewer, moment)
    lacks_room = context["stage"].folded or world["world"]
    has_plots = not (other or run.scene.has_report or (lacks_room and not options["plot-by"]))
    next_lesson = viewer.library.beside(run.scene, forward=True)
    hides_future = bool(tour and tour.is_here and tour.tour_step.withholds_the_future)
    shows_causes = bool(options["show-causes"]) or bool(tour and tour.shows_causes)
    whole = {
        **context,
        **tool_context(viewer, moment),
        **world,
        "viewer": viewer,
        "links": scene_links(viewer.library),
        "scene": run.scene,
        "title": run.notes.title,
        "guide": tour,
        "options": options,
        "tabs": viewer.tools,
        "tab": viewer.tool,
        "parameters": run.settings.own,
        "notes": run.notes,
        "exercise": exercise_view(viewer, moment),
        "next_lesson": next_lesson and link_to(viewer.library, next_lesson),
        "timeline": timeline(moment, marks, is_asking(viewer) or hides_future),
        "offers_folding": bool(options["fold-tables"]) or is_foldable(moment),
        "pinned_lines": pinned_lines(moment, options),
        "lane_names": lane_names(moment),
        "offers_causes": shows_causes or has_chains(moment),
        "chains": [chain(one["moment"]) for one in (context, other) if one] if shows_causes else [],
        "code": code(moment),
        "system_list": system_list(moment),
        **variables_context(moment, options),
        "log": log(moment, context["search"]),
        "costs": _costs(moment, options["plot-by"]) if has_plots else None,
        "figures": figures(moment, tour.system if tour else None),
        "findings": found,
        **whole_run(viewer, moment),
        "other": other,
        "compared": compared,
        "other_stage": other and render("tables/stage", **other),
        "other_queue": other and render("queue/queue", **other),
    }
    return without_answer(whole)
