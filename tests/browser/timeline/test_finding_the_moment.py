"""The strip, the go-to-frame field, the time step, value breakpoints and a field's plot."""

import pytest
from playwright.sync_api import expect

from support.server import exported, serving, write_scene
from support.siege import SIEGE


@pytest.fixture(scope="module")
def siege_file(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("siege"), SIEGE)


@pytest.fixture(scope="module")
def siege(siege_file):
    with serving(siege_file) as server:
        yield server


def expect_frame(debugger, frame):
    expect(debugger.page.locator(".where")).to_contain_text(f"Frame {frame}step")
    expect(debugger.page.get_by_label("Go to frame")).to_have_value(str(frame))
    expect(debugger.page.get_by_role("slider")).to_have_value(str(frame))
    debugger.settled()


def on_strip(debugger, share):
    box = debugger.page.locator(".run-track").bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def test_the_strip_takes_a_number_a_drag_and_keys_and_the_time_step_a_fraction(new_debugger, siege):
    debugger = new_debugger(siege)
    debugger.open("mine")
    page = debugger.page
    debugger.press("g", "8", "0", "Enter")
    expect_frame(debugger, 80)
    page.mouse.move(*on_strip(debugger, 0.8))
    page.mouse.down()
    page.mouse.move(*on_strip(debugger, 0.3), steps=4)
    page.mouse.up()
    expect_frame(debugger, 30)
    assert debugger.press("ArrowRight").at == "30.Tick.0", "after a drag, the arrows step by event"
    page.get_by_role("slider").focus()
    debugger.press("ArrowLeft", "ArrowLeft")
    expect_frame(debugger, 28)

    field = page.get_by_label("Time step", exact=True)
    expect(field).to_have_value("1/30")
    field.fill("never")
    debugger.press("Enter")
    expect(page.locator("#status")).to_contain_text("such as 0.05 or 1/30")
    expect(field).to_have_value("1/30")
    field.fill("2/120")
    debugger.press("Enter")
    page.wait_for_url("**time-step=1%2F60*at=28.start.0")


def test_a_finger_scrubs_and_a_lesson_shows_the_strip_only_when_asked(new_debugger):
    debugger = new_debugger(size=(390, 844), has_touch=True)
    debugger.open("commands", "hierarchy=parent&time-step=1")
    expect(debugger.page.locator("#strip")).to_be_hidden()
    debugger.press("g")
    expect(debugger.page.get_by_label("Go to frame")).to_be_focused()
    debugger.page.touchscreen.tap(*on_strip(debugger, 0.5))
    expect(debugger.page.locator(".where")).to_contain_text("Frame 50")


def test_a_value_leads_to_its_frame_its_plot_and_its_last_change(new_debugger, siege):
    debugger = new_debugger(siege)
    debugger.open("mine", "show-tool=breaks&crowd=1")
    page = debugger.page
    condition = page.get_by_label("Break on value")
    condition.fill("Health.hitpoints <= 95")
    debugger.press("Enter")
    expect(page.locator("#status")).to_contain_text("Health has no field “hitpoints”")
    expect(condition).to_have_value("Health.hitpoints <= 95")
    condition.fill("Health.hp <= 95")
    debugger.press("Enter")
    assert debugger.press("b").at == "50.Batter.2"
    expect(page.locator("#status")).to_contain_text("has become true for Wall")

    page.locator('#stage [data-entity=Wall] [data-field="Health.hp"]').click()
    expect(page.get_by_role("img", name="Health.hp over time. It lies between 95 and 100.")).to_be_visible()
    debugger.settled()
    area = page.locator("#field-plot .u-over")
    box = area.bounding_box()
    area.click(position={"x": box["width"] * 25.5 / 51, "y": box["height"] / 2})
    expect_frame(debugger, 25)
    assert debugger.press("l").at == "20.Batter.2"
    assert debugger.click("Next change").at == "30.Batter.2"


def test_an_export_has_the_strip_and_the_findings_of_all_its_frames(debugger, siege_file, tmp_path):
    fixed = "--set", "commands=staged", "--set", "hierarchy=childof"
    page = debugger.page
    debugger.open_file(exported(siege_file, tmp_path / "siege.html", "--frames", 25, *fixed))
    page.get_by_role("tab", name="Findings").click()
    expect(page.locator("[data-finding=lost-update]")).to_contain_text("It occurs in frame 24.")
    page.mouse.click(*on_strip(debugger, 0.8))
    expect_frame(debugger, 20)
