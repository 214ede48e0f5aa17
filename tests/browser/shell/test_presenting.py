import pytest
from playwright.sync_api import expect

PANELS = ["#code", "#stage", "#queue", "#log", ".notes", "#timeline", "#figures"]
FONT_SIZE = "(element) => parseFloat(getComputedStyle(element).fontSize)"


def visible(debugger):
    return [panel for panel in PANELS if debugger.page.locator(panel).is_visible()]


def test_one_key_presents_and_escape_brings_everything_back(debugger):
    start = debugger.open("commands").step
    assert debugger.press("p", "PageDown").step == start + 1
    expect(debugger.page.locator("html:fullscreen")).to_be_attached()
    assert visible(debugger) == ["#code", "#stage", "#queue", "#timeline", "#figures"]
    assert debugger.page.locator(".caption p").evaluate(FONT_SIZE) >= 22
    debugger.press("Escape")
    assert visible(debugger) == PANELS
    assert debugger.page.locator(".side.right > .panel").count() == 2
    debugger.press("F5")  # a clicker's way back in
    assert "#log" not in visible(debugger)


@pytest.mark.parametrize("number", range(1, 8))
def test_each_panel_can_be_hidden_and_zoomed(debugger, number):
    debugger.open("commands")
    debugger.press("p")
    panel, before = PANELS[number - 1], set(visible(debugger))
    debugger.press(f"Digit{number}")
    assert set(visible(debugger)) == before ^ {panel}
    debugger.press(f"Digit{number}", f"Shift+Digit{number}")
    assert visible(debugger) == [panel]
    assert debugger.page.locator("html").evaluate(FONT_SIZE) > 25
    assert debugger.page.locator(panel).bounding_box()["width"] > 640
    debugger.press(f"Shift+Digit{number}")
    assert set(visible(debugger)) == before


def test_a_zoom_never_hides_what_the_tour_points_at(debugger):
    debugger.open("commands")
    debugger.press("p", "t", "Shift+Digit8")  # this lesson has no plots
    assert "#stage" in visible(debugger)
    debugger.press("Shift+Digit2")
    debugger.press("PageDown", "PageDown")
    assert "#queue" in visible(debugger)


def test_a_question_does_not_show_its_answer(debugger):
    debugger.open("fragmentation", "tour-stop=4-ask")
    expect(debugger.page.locator("#costs table").first).to_be_attached()
    for telling in ("#costs table", ".caption p"):
        expect(debugger.page.locator(telling).first).to_be_hidden()
    debugger.press("PageDown")
    expect(debugger.page.locator("#costs table").first).to_be_visible()


def test_a_blank_screen_takes_the_next_click_for_itself(debugger):
    start = debugger.open("commands").step
    debugger.press("p", ".")
    expect(debugger.page.locator("html")).to_have_attribute("data-blank", "")
    assert debugger.press("PageDown").step == start
    assert debugger.press("PageDown").step == start + 1


def test_the_layout_survives_a_reload_and_the_keys_are_listed(debugger):
    debugger.open("commands")
    debugger.press("p", "Digit1")
    debugger.page.reload()
    debugger.settled()
    assert visible(debugger) == ["#stage", "#queue", "#timeline", "#figures"]
    debugger.press("?")
    expect(debugger.page.locator("#keys")).to_contain_text("Next lesson")


def test_the_keyboard_alone_reaches_every_kind_of_control(debugger):
    debugger.open("sync-points")
    debugger.page.get_by_role("button", name="All tools").press("Enter")
    debugger.page.locator(".brand").focus()
    reached = set()
    for _ in range(80):
        debugger.page.keyboard.press("Tab")
        reached.add(
            debugger.page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.innerText")
        )
    assert reached >= {
        "Sync points",
        "Immediate",
        "annotate",
        "Present",
        "Export",
        "Entity",
        "Next event",
        "Tour",
    }
    debugger.page.get_by_role("button", name="Tour").focus()
    debugger.press("Enter")
    debugger.page.get_by_role("button", name="Next stop").focus()
    debugger.press("Enter")
    debugger.press("Enter")
    expect(debugger.page.locator("[aria-live=polite] .tour-step")).to_contain_text("Only Comet")
    expect(debugger.page.locator("[aria-live=polite] .caption")).to_contain_text("Comet's Position.x")


def test_a_stop_forgets_how_the_tables_were_scrolled_at_the_one_before(new_debugger):
    debugger = new_debugger(size=(1280, 560))
    debugger.open("fragmentation", "tour-stop=3")
    stage, scroll = debugger.page.locator("#stage"), "(stage) => stage.scrollTop"
    debugger.press("PageDown")
    fresh = stage.evaluate(scroll)
    debugger.press("PageUp")
    assert stage.evaluate("(stage) => (stage.scrollTop = 9999, stage.scrollTop)") > fresh
    debugger.press("PageDown")
    assert stage.evaluate(scroll) == fresh
