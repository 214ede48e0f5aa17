import pytest
from playwright.sync_api import expect, sync_playwright

from support.browser import Debugger, launch
from support.site import SiteTab, hosting, shared_site

PATIENCE_MS = 120_000  # only a failing test waits this long
expect.set_options(timeout=PATIENCE_MS)
VIEW = {"viewport": {"width": 1280, "height": 720}, "reduced_motion": "reduce"}
# Optimising the engine takes a fifth of the work of starting it, and no test runs long enough to gain.
_UNOPTIMISED = "--js-flags=--no-wasm-tier-up --no-wasm-dynamic-tiering"


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return shared_site(tmp_path_factory)


@pytest.fixture
def host(site):
    with hosting(site.host) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, so it must not outlast these tests."""
    with sync_playwright() as playwright:
        yield launch(playwright, _UNOPTIMISED)


@pytest.fixture
def tab(browser, host):
    """Fails the test if the page logs an error, or asks another host for anything."""
    with browser.new_context(**VIEW) as context:
        context.set_default_timeout(PATIENCE_MS)
        yield (opened := SiteTab(context.new_page(), host.url))
        assert opened.errors == []


@pytest.fixture
def debugger(browser, server):
    with browser.new_context(**VIEW) as context:
        context.set_default_timeout(PATIENCE_MS)
        yield Debugger(context.new_page(), server)
