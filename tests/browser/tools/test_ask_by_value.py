"""From a value to the system that writes it, in a program of 100 systems."""

from base64 import b64decode

from playwright.sync_api import expect

from support.folders import TESTS
from support.server import serving


def lit_marks(page):
    packed = page.locator("data[value=matched]").text_content().partition("\n")[2]
    return int.from_bytes(b64decode(packed)).bit_count()


def test_find_an_entity_by_value_then_the_system_that_writes_it_and_step_there(new_debugger):
    with serving(TESTS / "support" / "outpost.py") as url:
        debugger = new_debugger(url, (1366, 650))
        page = debugger.page
        debugger.open("outpost", "at=5")
        debugger.click("Query", role="tab")
        field, rows = page.get_by_label("Query", exact=True), page.locator(".matches tbody tr")
        field.press_sequentially("Worker, hp")
        expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["Health.hp int64"])
        debugger.press("ArrowDown")
        expect(page.get_by_role("combobox", expanded=True)).to_have_attribute(
            "aria-activedescendant", "completion-0"
        )
        debugger.press("Enter")
        page.keyboard.type(" < 90")
        debugger.press("Enter")
        expect(page.locator("[data-matches]")).to_have_attribute("data-matches", "1")
        expect(rows).to_have_text(["Wren 88"], use_inner_text=True)
        assert lit_marks(page) == 1

        with page.expect_download() as download:
            debugger.click("Download all matches as CSV")
        assert download.value.path().read_text("utf-8-sig").splitlines()[1].endswith('"Wren","",88')

        rows.locator("[data-field]").hover()
        rows.get_by_title("Watch").click()
        watch = page.locator("[data-watch]")
        expect(watch.get_by_role("img")).to_have_accessible_name("From 82 to 100")

        rows.locator("[data-field]").click()
        expect(page.locator(".happening[aria-current]")).to_contain_text("Drown")
        page.locator(".happening[aria-current]").click()
        screen = debugger.settled()
        assert screen.at.startswith("4.Drown.")
        assert screen.line == "it[Health].hp -= 3"
        debugger.press("ArrowLeft")
        expect(watch.locator("b")).to_have_text("91")
        assert lit_marks(page) == 0  # the Query tab is closed
        page.goto("about:blank")
