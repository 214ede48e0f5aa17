"""A C++ program with a missing sync point, recorded by ecstep.h, on the page and in an export."""

from playwright.sync_api import expect

from support.server import exported, serving
from support.traces import trace


def _shows_the_miss(page):
    expect(page.locator("[data-step]")).to_have_attribute("data-step", "1")
    for step in range(2, 6):
        page.keyboard.press("ArrowRight")
        expect(page.locator("[data-step]")).to_have_attribute("data-step", str(step))
    expect(page.locator("#queue")).to_contain_text("1 waiting")
    expect(page.locator("[data-command]")).to_have_attribute("data-command", "set Target")
    expect(page.locator("#code [aria-current]")).to_contain_text("Fire")
    page.locator("#tabs").get_by_text("Findings").click()
    expect(page.locator("#debugger")).to_contain_text("Fire misses South in this frame")


def test_the_page_names_the_system_that_misses_the_entity(new_debugger):
    with serving(trace("missing_sync")) as server:
        debugger = new_debugger(server)
        debugger.open("missing_sync")
        _shows_the_miss(debugger.page)
        expect(debugger.page.locator("[data-world-view]")).to_have_attribute("data-marks", "2")
        debugger.page.close()


def test_an_export_does_so_too(browser, tmp_path):
    with browser.new_page(viewport={"width": 1280, "height": 720}) as page:
        page.goto(exported(trace("missing_sync"), tmp_path / "game.html").as_uri())
        _shows_the_miss(page)
