"""Saving a scene while its tab is hidden, and editing it from the What if tab."""

import pytest
from playwright.sync_api import expect

from support.server import serving, write_scene

SCENE = """
def scene(world, speed: int = 1):
    Position, Health = world.component("Position", x=int), world.component("Health", hp=int)
    for name in ("Ship", "Probe"):
        world.entity(name).add(Position).add(Health)
    @world.system("Position")
    def Move(it):
        it[Position].x += speed
"""
SET_HIDDEN = """hidden => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture
def own(new_debugger, tmp_path):
    with serving(write_scene(tmp_path, SCENE)) as server:
        debugger = new_debugger(server)
        yield debugger
        debugger.page.goto("about:blank")


def save_while_hidden(debugger, query, folder, source):
    page = debugger.page
    with page.expect_websocket() as opened:
        debugger.open("mine", query)
    with opened.value.expect_event("close"):
        page.evaluate(SET_HIDDEN, True)
    write_scene(folder, source)
    page.evaluate(SET_HIDDEN, False)


def ship_x(debugger):
    return debugger.page.locator("[data-entity=Ship] .cell > span").first


def test_a_typo_saved_while_the_tab_is_hidden_is_shown_and_can_be_mended(own, tmp_path):
    save_while_hidden(own, "speed=2&at=3", tmp_path, SCENE + "oops(\n")
    status = own.page.get_by_role("status")
    expect(status).to_contain_text("mine.py:8: SyntaxError")
    own.press("ArrowRight")
    expect(status).to_contain_text("mine.py:8: SyntaxError")
    write_scene(tmp_path, SCENE.replace("+= speed", "+= 10 * speed"))
    expect(ship_x(own)).to_have_text("40")
    expect(status).to_be_hidden()
    assert own.press("ArrowRight").at == "3.Move.0"


def test_a_parameter_renamed_while_the_tab_is_hidden_is_dropped(own, tmp_path):
    save_while_hidden(own, "speed=5&at=3", tmp_path, SCENE.replace("speed", "pace"))
    expect(ship_x(own)).to_have_text("2")
    expect(own.page.get_by_role("status")).to_have_text("The scene no longer takes speed=5.")
    assert own.press("ArrowRight").at == "3.Move.0"


def test_a_saved_exception_shows_its_message_at_once(own, tmp_path):
    own.open("mine")
    write_scene(tmp_path, SCENE.replace("+= speed", "+= 1 // 0"))
    expect(own.page.get_by_role("alert")).to_contain_text(
        "Move (mine.py:7): The system raised ZeroDivisionError"
    )
    expect(own.page.get_by_role("alert")).to_be_in_viewport()
    assert own.screen().at == "1.start.0"
    assert own.click("Go to the error").line == "it[Position].x += 1 // 0"


@pytest.mark.parametrize("delay", [0, 150])  # the second click comes before the answer, or after it
def test_a_double_click_applies_or_undoes_one_edit(own, delay):
    page, listed = own.page, own.page.locator("#tool .listed")
    own.open("mine", 'show-tool=what-if&edits=[[0,"create","A"],[0,"create","B"]]')
    page.get_by_label("Edit", exact=True).select_option("create")
    page.get_by_label("Entity", exact=True).fill("C")
    page.get_by_role("button", name="Apply after").dblclick(delay=delay)
    own.settled()
    expect(listed).to_have_count(3)
    page.get_by_role("button", name="Undo create A").dblclick(delay=delay)
    own.settled()
    expect(listed).to_have_text(["after the set-up create B Undo", "after the set-up create C Undo"])


def test_clicking_a_row_fills_in_the_entity_and_keeps_the_rest_of_the_form(own):
    page = own.page
    own.open("mine", "show-tool=what-if")
    page.get_by_label("Edit", exact=True).select_option("add")
    page.get_by_label("Component, tag or relationship").select_option("Health")
    page.get_by_label("Values, target or parent").fill("hp=7")
    for name in ("Probe", "Probe", "Ship"):
        page.get_by_label("Entity", exact=True).fill("Nobody")
        page.get_by_role("button", name="Apply after").click()
        expect(page.get_by_role("status")).to_contain_text("No living entity is called “Nobody”")
        page.locator(f"[data-entity={name}] .entity").click()
        expect(page.get_by_label("Entity", exact=True)).to_have_value(name)
    page.get_by_role("button", name="Apply after").click()
    expect(page.locator("#tool .listed")).to_contain_text("add Health (hp=7) on Ship")


def test_the_forms_list_of_components_follows_the_saved_scene(own, tmp_path):
    own.open("mine", "show-tool=what-if")
    write_scene(tmp_path, SCENE.replace("Health", "Shield"))
    kinds = ["Position", "Shield", "IsA", "Prefab", "Disabled"]
    expect(own.page.locator("#editor [name=kind] option")).to_have_text(kinds)
