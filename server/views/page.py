"""Render whole pages, and the panels of a view that differ from what a tab already shows."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from ecstep.trace.wording import counted

from ..scenes import Library, Scene
from ..settings import SWITCHES, as_text
from .code import code
from .moment import Moment
from .queue import queue
from .stage import stage
from .story import figures, log
from .timeline import timeline

if TYPE_CHECKING:
    from ..viewer import Viewer

PANELS = ("switches", "timeline", "code", "notes", "stage", "queue", "log", "caption", "figures")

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


def panels(viewer: "Viewer") -> dict[str, Markup]:
    run = viewer.run
    moment = Moment(run, viewer.step)
    values = run.settings.by_name()
    context = {
        "moment": moment,
        "tint": moment.tint,
        "settings": values,
        "parameters": run.settings.parameters[len(SWITCHES) :],
        "notes": run.notes,
        "next_lesson": viewer.library.after(run.scene),
        "failure": run.failure if viewer.is_at_failure else None,
        "timeline": timeline(moment),
        "code": code(moment),
        "stage": stage(moment),
        "queue": queue(moment),
        "log": log(moment),
        "figures": figures(moment),
    }
    return {name: _render(name, **context) for name in PANELS}


def changed_panels(viewer: "Viewer", shown: dict[str, str]) -> str:
    """As htmx partials. Updates `shown`."""
    changed = {name: html for name, html in panels(viewer).items() if shown.get(name) != html}
    shown.update(changed)
    return str(_render("partials", panels=changed))


def scene_page(viewer: "Viewer") -> str:
    return _render("scene", viewer=viewer, library=viewer.library, panels=panels(viewer))


def index_page(library: Library) -> str:
    return _render("index", library=library)


def problem_page(title: str, message: str, scene: Scene | None) -> str:
    return _render("problem", title=title, message=message, scene=scene)
