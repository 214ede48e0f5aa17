"""What static/site/worker.js calls."""

import os
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec
from markupsafe import escape

from ...problems import Problem
from ...viewer.address import Address
from ...views.pages.scene import growth_fragment
from ...views.render import keep_compiled_templates
from ...views.tables.costs import growth_url
from ...views.tables.scaling import Scaling
from .inline_worker import listen_for_ticks
from .library import SiteLibrary
from .page import Page
from .runs import InlineRuns
from .tab import Tab

COURSE = Path("/course")
COMPILED_TEMPLATES = Path("/compiled-templates")


def _sleep(seconds: float) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def adapt_python() -> None:
    vars(time)["thread_time"] = time.monotonic  # this Python lacks it, and has only one thread
    vars(time)["sleep"] = _sleep  # Pyodide's would let other runs go on in the middle of this one
    vars(os)["_exit"] = sys.exit  # it would end all runs


class Engine:
    def __init__(
        self, post: Callable[[str], None], memory_in_use: Callable[[], int], time_limit: float, absent: str
    ) -> None:
        """`post` sends JSON to the page. `absent` is a JSON list of the scenes whose files come later."""
        adapt_python()
        COMPILED_TEMPLATES.mkdir(exist_ok=True)
        keep_compiled_templates(str(COMPILED_TEMPLATES))
        listen_for_ticks()
        self._page = Page(lambda message: post(msgspec.json.encode(message).decode()), memory_in_use)
        self._library = SiteLibrary(COURSE if COURSE.is_dir() else None, Path(mkdtemp()))
        self._library.copy_course_beside_blank()
        self._runs = InlineRuns(self._library, self._page, time_limit, msgspec.json.decode(absent))
        self._tab = Tab(self._page, self._library, self._runs)
        self._scaling = Scaling()

    async def serve(self) -> None:
        """It ends only on a fault of ecstep's own, or when memory has run out."""
        try:
            await self._tab.serve()
        except Exception as error:
            self._page.tell({"crashed": traceback.format_exception_only(error)[-1].strip()})
            raise

    def request(self, text: str) -> None:
        self._tab.requests.put_nowait(text)

    def take_dropped(self, filename: str, content: Any, kept: Any) -> None:
        self._library.take_dropped(filename, content.to_bytes(), kept.to_bytes())

    def give_file(self, scene: str, content: Any = None) -> None:
        self._page.give_file(scene, content.to_bytes() if content else None)

    async def growth_plots(self, url: str) -> str:
        parts = urlsplit(url)
        try:
            address = Address.of(unquote(parts.path.rpartition("/")[2]), parts.query)
            scene, axis = self._library.find(address.scene), address.options["plot-by"]
            measured = await self._scaling.measure_one_more(self._runs, scene, address.settings, axis)
        except Problem as problem:
            return str(escape(str(problem)))
        return str(growth_fragment(growth_url(scene, address.settings, axis), *measured))
