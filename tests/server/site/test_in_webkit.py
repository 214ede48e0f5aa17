"""A short run in Safari's engine, of a site and of the live page."""

import pytest
from selenium.webdriver import Keys

from support.webkit import needs_webkit, running_webkit

pytestmark = needs_webkit

ENGINE = "() => ['ready', 'failed'].find((state) => state === document.documentElement.dataset.engine)"
# In the editor, as if it were typed.
SPEED_UP = """() => {
  const line = [...document.querySelectorAll(".cm-line")].find((one) => one.innerText.endsWith("x += 1"));
  if (!line) return false;
  document.querySelector(".cm-content").focus();
  getSelection().collapse(line, line.childNodes.length);
  return document.execCommand("insertText", false, "0");
}"""


@pytest.fixture(scope="module")
def webkit(tmp_path_factory):
    with running_webkit(tmp_path_factory.mktemp("webkit")) as started:
        yield started


def test_a_live_lesson_steps_and_flips(webkit, server):
    before = webkit.open(f"{server}/scene/commands?at=1.MarkMoving~sync.4")
    after = webkit.press(Keys.ARROW_RIGHT)
    assert (after.step, "Ship moves" in after.caption) == (before.step + 1, True)
    assert ["Ship", "Probe"] in before.tables.values() and ["Ship"] in after.tables.values()
    assert "it is immediate" in webkit.click("[data-set=commands][value=immediate]").caption
    assert not webkit.driver.find_element("id", "old-browser").is_displayed()


def test_the_engine_runs_an_edited_scene_and_its_shared_link(webkit, host):
    webkit.open(f"{host.url}scene/my-scene/")
    assert webkit.wait_for(ENGINE) == "ready"
    webkit.wait_for(SPEED_UP)
    webkit.wait_for("() => document.querySelector('[data-part=state]').innerText === 'not run yet'")
    webkit.click("[data-part=run]")
    assert webkit.press("f").values["Ship"] == ["10"]
    webkit.click("[data-part=share]")
    link = webkit.wait_for("() => document.querySelector('[data-part=url]').value")

    webkit.evaluate("() => localStorage.clear()")
    webkit.driver.get("about:blank")
    webkit.driver.get(link)
    assert webkit.wait_for(ENGINE) == "ready"
    webkit.wait_for("() => !document.querySelector('[data-part=allow]').disabled")
    assert webkit.click("[data-part=allow]").values["Ship"] == ["10"]
