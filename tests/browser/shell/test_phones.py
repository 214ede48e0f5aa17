"""The page on a phone, where the panels are stacked and the footer covers the bottom of the screen."""

import pytest
from playwright.sync_api import expect

NOTE_FONTS = """{
  const fillText = CanvasRenderingContext2D.prototype.fillText;
  window.fontSizes = [];
  CanvasRenderingContext2D.prototype.fillText = function (...given) {
    fontSizes.push(Number.parseFloat(this.font) / devicePixelRatio);
    return fillText.apply(this, given);
  };
}"""


@pytest.fixture
def phone(new_debugger):
    return new_debugger(size=(390, 844), has_touch=True)


def is_above_footer(phone, selector):
    box, footer = (phone.page.locator(one).first.bounding_box() for one in (selector, "#debugger > footer"))
    return box["y"] >= 0 and box["y"] + box["height"] <= footer["y"]


def test_a_tapped_tile_opens_its_table_in_view(phone):
    phone.open("fragmentation")
    phone.page.locator("[data-opens]").nth(20).tap()
    phone.settled()
    assert is_above_footer(phone, ".card.opened")


def test_a_found_row_comes_into_view(phone):
    phone.page.set_viewport_size({"width": 390, "height": 600})
    phone.open("hierarchy")
    assert not is_above_footer(phone, "[data-entity=U6]")
    phone.page.get_by_role("searchbox").fill("U6")
    phone.press("Enter")
    assert is_above_footer(phone, "[data-entity=U6]")


def test_the_tables_hold_still_while_the_queue_fills_and_empties(phone):
    phone.open("commands")
    screens = phone.walk(1, "() => document.getElementById('stage').offsetTop")[1]
    assert len({screen.reading for screen in screens}) == 1


def test_the_queue_leaves_room_for_the_tables(phone):
    phone.open("dispatch", "defer=true")
    assert is_above_footer(phone, "#tables > .card >> nth=1")
    phone.open("commands", "at=1.MarkMoving.6")
    assert is_above_footer(phone, "[data-command] >> nth=2") and is_above_footer(phone, "[data-table]")


@pytest.mark.parametrize("pixel_ratio", [1, 2, 3])
def test_plot_labels_keep_their_size_at_any_pixel_ratio(new_debugger, pixel_ratio):
    debugger = new_debugger(device_scale_factor=pixel_ratio)
    debugger.page.add_init_script(NOTE_FONTS)
    debugger.open("fragmentation", "plot-by=frame")
    expect(debugger.page.locator(".plot canvas")).to_have_count(3)
    sizes = debugger.page.evaluate("fontSizes")
    assert sizes and all(10 <= size <= 13 for size in sizes), set(sizes)
