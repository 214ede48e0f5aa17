"""A real program on a low or narrow screen: every panel keeps enough room, and a step redraws little."""

import json

import pytest
from playwright.sync_api import expect

from support.server import serving, write_scene

SCENE = '''
def scene(world):
    """Convoy"""
    kinds = [world.component(name, x=float, y=float) for name in ("Position", "Heading", "Wind", "Velocity")]
    Position, Heading, Wind, Velocity = kinds
    world.prefab("Hull").add(Position)
    ship = world.entity("Merchantman")
    for kind in kinds:
        ship.set(kind, x=-1234.56, y=-6543.21)
    for number in range(3):
        world.entity(f"Buoy{number}").add(Position).add(world.tag(f"Mark{number}"))

    @world.system("[in] Position, [in] Heading, [in] Wind, Velocity")
    def Sail(it):
        print("start " + "and so on " * 30)
        it[Velocity].x += 1
'''
WRITE = "fold-tables=true&at=1.Sail.2"
OVERFLOW = "(e) => e.scrollWidth - e.clientWidth"


@pytest.fixture(scope="module")
def convoy(tmp_path_factory):
    with serving(write_scene(tmp_path_factory.mktemp("convoy"), SCENE, "convoy")) as server:
        yield server


def test_a_lessons_variables_make_way_for_a_tool_and_come_back(debugger):
    page = debugger.page
    debugger.open("commands", "show-locals=true&inspect-entity=Ship&show-tool=entity")
    expect(page.locator(".side.right #locals")).to_be_in_viewport()
    expect(page.locator("#tool").get_by_text("Table", exact=True)).to_be_in_viewport()
    debugger.click("Notes", "tab")
    expect(page.locator(".side.left #locals")).to_be_in_viewport()


def test_a_wide_compact_card_keeps_what_is_written_in_view(new_debugger, convoy):
    debugger = new_debugger(convoy)
    page = debugger.page
    debugger.open("convoy", WRITE)
    expect(page.locator("#stage .changed[data-field='Velocity.x']")).to_be_in_viewport(ratio=1)
    expect(page.locator("[data-folded]").last).to_contain_text("Hull")
    # The one line of output shows the start of a long text.
    assert page.locator(".output").evaluate("(e) => e.scrollHeight - e.clientHeight") <= 1


def test_a_phone_shows_every_tab_and_no_idle_room_in_the_queue(new_debugger, convoy):
    debugger = new_debugger(convoy, size=(390, 844))
    page = debugger.page
    debugger.open("convoy", WRITE)
    assert page.locator("#tabs").evaluate(OVERFLOW) == 0
    assert page.locator(".world h2 > span").evaluate(OVERFLOW) == 0
    assert page.locator("#queue").bounding_box()["height"] < 90


def test_a_step_does_not_restyle_the_whole_page(new_debugger, browser, convoy):
    """One selector with :has() that ends in `*` or in a bare pseudo-class makes the browser do so."""
    debugger = new_debugger(convoy)
    debugger.open("convoy", "at=1.Sail.1")
    browser.start_tracing(page=debugger.page, categories=["devtools.timeline"])
    debugger.press("ArrowRight")
    events = json.loads(browser.stop_tracing())["traceEvents"]
    restyled = [one["args"].get("elementCount", 0) for one in events if one["name"] == "UpdateLayoutTree"]
    assert 0 < max(restyled) < debugger.page.locator("#debugger *:visible").count() / 2
