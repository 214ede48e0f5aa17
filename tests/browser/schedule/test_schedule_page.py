"""The schedule follows the step, and works by pointer and by keyboard."""

from urllib.parse import unquote

from playwright.sync_api import expect

from support.folders import TESTS
from support.server import serving
from support.traces import trace


def test_the_schedule_by_keyboard_and_pointer(new_debugger):
    with serving(TESTS / "support" / "outpost.py", trace("timers")) as url:
        debugger = new_debugger(url, (1366, 650))
        page, current = debugger.page, debugger.page.locator("[data-schedule] [aria-current]")
        debugger.open("outpost", "at=2.Drown")
        expect(current).to_have_attribute("data-system", "Drown")
        expect(current).to_be_in_viewport()

        debugger.press("d", "ArrowDown", "m")
        debugger.press("ArrowDown", "F9")
        assert '["MarkDead"]' in unquote(page.url) and '["system","KeepInBounds"]' in unquote(page.url)
        assert debugger.press("s").at == "2.KeepInBounds.0"
        assert debugger.press("Home", "Enter").at == "2.Tick.0"
        expect(current).to_have_attribute("data-system", "Tick")

        page.get_by_label("Filter systems").press_sequentially("drow")
        expect(page.locator("[data-system]")).to_have_count(1)
        page.locator("[data-system=Drown] .go").click()
        assert debugger.settled().at == "2.Drown.0"
        debugger.click("Schedule")
        expect(page.locator("#schedule")).to_be_hidden()

        debugger.open("timers", "show-schedule=true&at=3")
        page.locator("#frame-times svg").click(position={"x": 2, "y": 10})
        assert debugger.settled().at.startswith("1.")
        expect(page.locator("#status")).to_contain_text("Frame 1 takes")
        page.goto("about:blank")
