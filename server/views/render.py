"""The Jinja environment. It escapes everything, and so does the Markdown of the notes."""

import re
from functools import cache, lru_cache
from operator import contains
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from ecstep.narration.wording import counted, duration
from ecstep.storage.names import unnamed_label

from ..sources.settings import as_text
from ..teaching.glossary import THEMES
from .shell.glossary import glossary_links
from .shell.products import keep_products
from .tables.memory import BAR_PARTS
from .things import things_at

# Raw HTML stays text, and with no images a scene's notes cannot make the page call out.
_markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image").use(glossary_links)
_markdown.use(keep_products)
_LINK_TO_SERVER = re.compile(r'<a href="(?![a-z]+:)[^>]*>(.*?)</a>', re.DOTALL)
_jinja = Environment(
    loader=PackageLoader("ecstep.templates", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


@lru_cache(maxsize=64)
def _render_markdown(text: str, is_offline: bool = False) -> Markup:
    html = _markdown.render(text)
    return Markup(_LINK_TO_SERVER.sub(r"\1", html) if is_offline else html)


_jinja.filters.update(
    markdown=_render_markdown,
    as_text=as_text,
    counted=counted,
    duration=duration,
    field_name=lambda label: label.rpartition(".")[2],
    numbered=unnamed_label,
    thousands="{:,}".format,
)


_jinja.tests.update(holding=contains)
_jinja.globals.update(things=things_at, zip=zip, offline=False, BAR_PARTS=BAR_PARTS)
_jinja.globals.update(glossary=cache(lambda: render("shell/glossary", themes=THEMES)))


def keep_compiled_templates(folder: str) -> None:
    """Read compiled templates from this folder, and write them there."""
    _jinja.bytecode_cache = FileSystemBytecodeCache(folder)


def compile_templates() -> None:
    for name in _jinja.list_templates(["html"]):
        _jinja.get_template(name)


def render(name: str, **context: Any) -> Markup:
    """A template's macros form cycles with its variables, which would keep a whole world in memory."""
    template, variables = _jinja.get_template(f"{name}.html"), _jinja.globals | context
    rendering = template.new_context(variables, shared=True)
    try:
        return Markup("".join(template.root_render_func(rendering)))
    except Exception:
        _jinja.handle_exception()
    finally:
        variables.clear()
        rendering.vars.clear()
