"""A short run in Firefox. Most browser tests use Chromium."""

import os

import pytest
from marionette_driver.keys import Keys

from support.firefox import firefox_path, running_firefox

# CI must never pass without this run.
pytestmark = pytest.mark.skipif(
    not firefox_path() and not os.environ.get("CI"),
    reason="Firefox is not installed. Put it on PATH, or name it in ECSTEP_FIREFOX.",
)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    assert firefox_path(), "Firefox is not installed."
    with running_firefox(tmp_path_factory.mktemp("firefox")) as started:
        yield started


@pytest.mark.parametrize("source", ["server", "export"])
def test_a_lesson_steps_and_flips(firefox, server, exported_commands, source):
    start = f"{server}/scene/commands?" if source == "server" else f"{exported_commands.as_uri()}#"
    before = firefox.open(f"{start}at=1.MarkMoving~sync.4")
    after = firefox.press(Keys.ARROW_RIGHT)
    assert (after.step, "Ship moves" in after.caption) == (before.step + 1, True)
    assert ["Ship", "Probe"] in before.tables.values() and ["Ship"] in after.tables.values()
    assert firefox.press(Keys.ARROW_LEFT).tables == before.tables
    assert "it is immediate" in firefox.click("[data-set=commands][value=immediate]").caption
    assert firefox.press("c").step == before.step
    assert firefox.evaluate("() => getComputedStyle(document.querySelector('main')).display") == "grid"
