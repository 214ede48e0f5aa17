from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from support.browser import Debugger, launch
from support.server import exported
from support.tabs import Tabs

# Only a failing test waits this long. Playwright's 5 s is too short on a busy machine.
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    """Playwright keeps an event loop running in this thread, so it must not outlast the browser tests."""
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="package")
def tabs(browser):
    return Tabs(browser)


@pytest.fixture(scope="session")
def exported_commands(tmp_path_factory):
    return exported("commands", tmp_path_factory.mktemp("export") / "commands.html")


@pytest.fixture
def new_debugger(tabs, server, request):
    """Opens tabs, and fails the test if any of them logs an error or asks another host for anything."""
    opened, failures = [], request.session.testsfailed
    with ExitStack() as loans:

        def new(server=server, size=(1280, 720), reduced_motion="reduce", **options):
            page = loans.enter_context(tabs.lent(size, reduced_motion, **options))
            page.set_default_timeout(PATIENCE_MS)
            opened.append(Debugger(page, server))
            loans.callback(opened[-1].stop_listening)
            return opened[-1]

        yield new
        errors = [error for debugger in opened for error in debugger.errors]
        if request.session.testsfailed > failures:  # it may have stopped with a button held down
            for debugger in opened:
                debugger.page.close()
    assert errors == []


@pytest.fixture
def debugger(new_debugger):
    return new_debugger()
