"""A Bevy game whose camera lags by a frame, on the page and in an export."""

import pytest
from playwright.sync_api import expect

from support.bevy import TRACES
from support.server import exported, serving


def _names_the_cure_at_once(page):
    expect(page.locator("[data-finding] .cure")).to_be_in_viewport(ratio=1)
    expect(page.locator("[data-finding] .cure")).to_contain_text(".after(move_player)")
    expect(page.locator("#code [aria-current]")).to_contain_text("player.translation.x +=")
    expect(page.locator("#timeline .current .system .name")).to_have_text(
        ["follow_player", "move_player", "report"]
    )
    expect(page.locator("[data-world-view]")).to_have_attribute("data-marks", "2")
    expect(page.locator("[data-recorded]")).to_contain_text("one thread")


def test_the_page_opens_at_the_finding_and_can_show_bevys_own_systems(new_debugger):
    with serving(TRACES / "camera.trace") as server:
        debugger = new_debugger(server)
        debugger.open("camera")
        _names_the_cure_at_once(debugger.page)
        debugger.click("Show Bevy's own parts")
        expect(debugger.page.locator("#timeline")).to_contain_text("time_system")
        debugger.page.close()


@pytest.mark.parametrize("others", [[], [TRACES / "camera_cured.trace"]])
def test_the_tabs_keep_to_one_row_beside_the_schedule(new_debugger, others):
    with serving(TRACES / "camera.trace", *others) as server:
        debugger = new_debugger(server, size=(1440, 900))
        debugger.open("camera", "show-schedule=true")
        tops = [one.bounding_box()["y"] for one in debugger.page.locator("#tabs button").all()]
        assert tops == [tops[0]] * (6 + len(others))
        debugger.page.close()


def test_an_export_opens_there_too_and_leaves_out_bevys_own_steps(browser, tmp_path):
    with browser.new_page(viewport={"width": 1280, "height": 720}) as page:
        page.goto(exported(TRACES / "camera.trace", tmp_path / "game.html", "--frames", 3).as_uri())
        _names_the_cure_at_once(page)
        page.locator("#timeline .current .engine").first.click()
        expect(page.get_by_role("status")).to_contain_text("only Bevy itself acts")
