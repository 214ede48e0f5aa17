import socket
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from support.browser import LOOPBACK_ONLY, Debugger, launch
from support.server import exported, wished_ports
from support.tabs import Tabs

# Only a failing test waits this long. Playwright's 5 s is too short on a busy machine.
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    """Playwright keeps an event loop running in this thread, so it must not outlast the browser tests."""
    with sync_playwright() as playwright:
        yield launch(playwright, *LOOPBACK_ONLY)


@pytest.fixture(scope="package")
def tabs(browser):
    return Tabs(browser)


@pytest.fixture(scope="session")
def usual_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(autouse=True)
def _own_server_at_the_usual_port(usual_port):
    """The tabs then have its scripts and styles in their caches."""
    wished_ports.append(usual_port)
    yield
    wished_ports.clear()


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
