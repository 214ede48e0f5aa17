import pytest
from playwright.sync_api import expect, sync_playwright

from support.browser import Debugger, launch
from support.server import exported

# Only a failing test waits this long. Playwright's 5 s is too short on a busy machine.
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, so it must not outlast the browser tests."""
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def exported_commands(tmp_path_factory):
    return exported("commands", tmp_path_factory.mktemp("export") / "commands.html")


@pytest.fixture
def new_debugger(browser, server):
    """Opens tabs, and fails the test if any of them logs an error or asks another host for anything."""
    opened = []

    def new(server=server, size=(1280, 720), reduced_motion="reduce", **options):
        viewport = {"width": size[0], "height": size[1]}
        opened.append(
            Debugger(browser.new_page(viewport=viewport, reduced_motion=reduced_motion, **options), server)
        )
        opened[-1].page.set_default_timeout(PATIENCE_MS)
        return opened[-1]

    yield new
    errors = [error for debugger in opened for error in debugger.errors]
    for debugger in opened:
        debugger.page.close()
    assert errors == []


@pytest.fixture
def debugger(new_debugger):
    return new_debugger()
