"""Tabs that one test hands on to the next, since a page loads in a used tab with less than half the work."""

from contextlib import ExitStack, contextmanager
from functools import cache
from uuid import uuid4

from playwright.sync_api import Page

# These leave something in a tab that no navigation takes away, so the tab ends with its test.
LASTING = ("add_locator_handler", "clock", "context", "expose_", "on", "route", "set_extra")
# Each origin is emptied when the test first comes to it, before any script of the page runs.
FORGET = """try {
  if (sessionStorage.test !== "%s") {
    localStorage.clear();
    sessionStorage.clear();
    sessionStorage.test = "%s";
  }
} catch {} // a blank or sandboxed page has no storage"""


class _WatchedPage(Page):
    is_spoilt = False

    def __getattribute__(self, name):
        if name.startswith(LASTING):
            self.is_spoilt = True
        return super().__getattribute__(name)

    def add_init_script(self, script):
        self.loan.enter_context(super().add_init_script(script))


class Tabs:
    """Each has its own cookies and cache, as another person's browser would."""

    def __init__(self, browser):
        self._browser = browser
        self._free = cache(lambda **_: [])  # by the options that a tab cannot change

    @contextmanager
    def lent(self, size, reduced_motion, color_scheme="light", **options):
        free = self._free(**options)
        page, devtools = free.pop() if free else self._new(options)
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.emulate_media(reduced_motion=reduced_motion, color_scheme=color_scheme)
        with ExitStack() as page.loan:
            page.add_init_script(FORGET % ((uuid4(),) * 2))
            yield page
        if page.is_spoilt or page.is_closed():
            page.close()
            return
        if page.url != "about:blank":
            page.goto("about:blank")
        devtools.send("Page.resetNavigationHistory")
        devtools.send("Network.clearBrowserCookies")
        free.append((page, devtools))

    def _new(self, options):
        page = self._browser.new_page(**options)
        devtools = page.context.new_cdp_session(page)
        page.__class__ = _WatchedPage
        return page, devtools
