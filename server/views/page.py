"""Render whole pages, and the panels of a view that differ from what a tab already shows."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode
from zlib import crc32

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from ecstep.trace.wording import counted

from ..address import Address
from ..scenes import Library, Scene
from ..settings import as_text
from .code import code
from .costs import Plots, by_frame
from .layout import layout
from .moment import Moment
from .queue import queue
from .search import Search
from .stage import stage
from .story import entry, figures, log
from .timeline import timeline

if TYPE_CHECKING:
    from ..viewer import Viewer

PANELS = ("switches", "timeline", "code", "notes", "stage", "costs", "queue", "log", "caption", "figures")

# Raw HTML stays text, and with no images a scene's notes cannot make the page call out.
_markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_jinja = Environment(
    loader=PackageLoader("ecstep.templates", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


@lru_cache(maxsize=64)
def _render_markdown(text: str) -> Markup:
    return Markup(_markdown.render(text))


_jinja.filters.update(markdown=_render_markdown, as_text=as_text, counted=counted, thousands="{:,}".format)


_jinja.globals.update(zip=zip)


def _render(name: str, **context: Any) -> Markup:
    return Markup(_jinja.get_template(f"{name}.html").render(context))


def growth_url(scene: Scene, settings: dict[str, str], name: str) -> str:
    """The same under either hierarchy, since the plots show both."""
    query = urlencode({**settings, "hierarchy": "childof", "plot-by": name})
    return f"/fragments/growth/{scene.url.removeprefix('/scene/')}?{query}"


def growth_fragment(url: str, plots: Plots, done: int, total: int) -> str:
    return _render("plots", plots=plots, more=url if done < total else None, done=done, total=total)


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


def panels(viewer: "Viewer") -> dict[str, Markup]:
    run = viewer.run
    moment = Moment(run, viewer.step)
    search = Search(moment, viewer.look.entity)
    context = {
        "moment": moment,
        "tint": moment.tint,
        "settings": run.settings.by_name(),
        "search": search,
        "parameters": run.settings.own,
        "notes": run.notes,
        "next_lesson": viewer.library.after(run.scene),
        "failure": run.failure if viewer.is_at_failure else None,
        "timeline": timeline(moment),
        "code": code(moment),
        "stage": stage(moment, search, int(viewer.look.table or -1)),
        "queue": queue(moment, search),
        "log": log(moment, search),
        "now": entry(moment, moment.step),
        "costs": _costs(moment, viewer.look.plot_by),
        "figures": figures(moment),
    }
    return {name: _render(name, **context) for name in PANELS}


def changed_panels(viewer: "Viewer", shown: dict[str, str]) -> str:
    """As htmx partials. Updates `shown`."""
    changed = {name: html for name, html in panels(viewer).items() if shown.get(name) != html}
    shown.update(changed)
    return str(_render("partials", panels=changed))


def scene_page(viewer: "Viewer", scene: Scene, address: Address) -> str:
    """With empty panels, if the viewer is not open yet."""
    return _render(
        "scene",
        library=viewer.library,
        scene=scene,
        title=viewer.run.notes.title if viewer.is_open else scene.notes().title,
        address=viewer.address if viewer.is_open else address,
        notice=viewer.notice,
        panels=panels(viewer) if viewer.is_open else dict.fromkeys(PANELS, ""),
    )


def index_page(library: Library) -> str:
    return _render("index", library=library)


def problem_page(title: str, message: str, scene: Scene | None) -> str:
    return _render("problem", title=title, message=message, scene=scene)
