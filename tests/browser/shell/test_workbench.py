"""A user's own program gets panes of ordinary type, which can be sized, folded and maximised."""

import pytest
from playwright.sync_api import expect

from support.server import exported, serving, write_scene

SCENE = '''
def scene(world):
    """Harbour"""
    kinds = [world.component(f"Cargo{n}", weight=float, volume=float, price=float) for n in range(8)]
    Docked = world.tag("Docked")
    for number in range(12):
        ship = world.entity(f"Ship{number}")
        for kind in kinds:
            ship.set(kind, weight=1234.5, volume=number, price=1)
    a_name_that_is_so_very_long_that_no_panel_of_code_could_show_it_whole = kinds[7]

    @world.system("[in] Cargo5, Cargo7")
    def Load(it):
        it[kinds[7]].price[-1] += 1
        for ship in it:
            ship.add(Docked)
'''
WRITE = "fold-tables=false&at=1.Load.3"
# Whether nothing lies over the element's middle, and no panel has scrolled it away.
IS_SEEN = """(element) => {
  const { left, top, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
}"""


@pytest.fixture(scope="module")
def harbour(tmp_path_factory):
    with serving(write_scene(tmp_path_factory.mktemp("harbour"), SCENE, "harbour")) as server:
        yield server


@pytest.fixture
def bench(new_debugger, harbour):
    debugger = new_debugger(harbour, size=(1366, 650))
    debugger.open("harbour", WRITE)
    return debugger


def box(debugger, selector):
    return debugger.page.locator(selector).bounding_box()


def test_panes_are_sized_by_pointer_and_keyboard_remembered_and_reset(bench):
    page, step, usual = bench.page, bench.screen().step, box(bench, "#code")["width"]
    splitter = page.get_by_role("separator", name="Between Code and Tables")
    value, grip = int(splitter.get_attribute("aria-valuenow")), splitter.bounding_box()
    page.mouse.move(grip["x"] + 2, grip["y"] + 50)
    page.mouse.down()
    page.mouse.move(grip["x"] + 102, grip["y"] + 50)
    page.mouse.up()
    assert box(bench, "#code")["width"] == pytest.approx(usual + 100, abs=1)
    assert int(splitter.get_attribute("aria-valuenow")) > value
    splitter.press("ArrowRight")
    wider = box(bench, "#code")["width"]
    assert wider > usual + 120
    assert bench.settled().step == step
    bench.click("Fold Steps")
    bench.open("harbour", WRITE)
    assert box(bench, "#code")["width"] == pytest.approx(wider, abs=1)
    expect(page.locator("#log")).to_be_hidden()
    bench.click("Reset the layout")
    assert box(bench, "#code")["width"] == pytest.approx(usual, abs=1)
    expect(page.locator("#log [aria-current]")).to_be_in_viewport()


def test_a_folded_maximised_or_empty_pane_gives_up_its_room(bench):
    tables, queue, tools = (box(bench, one) for one in ("#stage", "#queue", ".panel.notes"))
    assert queue["height"] < 35
    bench.step_until("Load queues")
    assert box(bench, "#queue")["height"] > 80
    assert (box(bench, "#stage"), box(bench, ".panel.notes")) == (tables, tools)
    for name in ("Fold Code", "Fold Variables"):
        bench.click(name)
    assert box(bench, "#stage")["x"] < 50
    bench.click("Maximise Tables")
    assert box(bench, "#stage")["width"] > 1330
    bench.press("Escape")
    expect(bench.page.locator("#tabs")).to_be_visible()


def test_a_card_leads_with_the_systems_columns_and_keeps_names_and_heads_in_view(bench):
    page = bench.page
    card = page.locator(".card.visited")
    assert card.locator(".head small").all_inner_texts()[:3] == ["Cargo7", "Cargo5", "Cargo0"]
    assert card.locator(".changed").evaluate(IS_SEEN)
    row = card.locator("[data-entity=Ship11]")
    row.evaluate("(row) => row.lastElementChild.scrollIntoView({block: 'center', inline: 'end'})")
    assert page.locator("#stage").evaluate("(stage) => Math.min(stage.scrollLeft, stage.scrollTop)") > 60
    assert row.locator(".entity > span").evaluate(IS_SEEN)
    assert card.locator(".head .cell").last.evaluate(IS_SEEN)


def test_no_word_of_code_is_broken_and_no_message_covers_a_pane(bench):
    line = bench.page.locator(".line code", has_text="a_name_that")
    assert line.bounding_box()["width"] > box(bench, "#code")["width"]
    bench.press("b")
    panes = box(bench, "#bench")
    assert box(bench, "#status")["y"] > panes["y"] + panes["height"]


def test_type_keeps_its_size_except_on_the_stage(bench):
    page = bench.page

    def type_size():
        return page.evaluate("parseFloat(getComputedStyle(document.documentElement).fontSize)")

    for width, height in [(960, 1040), (2560, 1440)]:
        page.set_viewport_size({"width": width, "height": height})
        assert type_size() == 14
        # Every panel has a pane.
        expect(page.locator("main .panel:not(#bench *)")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == width
    bench.press("p")
    assert type_size() > 30
    expect(page.locator(".side.left #code")).to_be_attached()
    bench.press("p")
    expect(page.locator("#bench #queue")).to_be_visible()
    page.locator(".picker summary").click()
    page.locator(".picker a[href='/scene/commands']").click()
    expect(page.locator(".side.right #queue")).to_be_visible()
    assert type_size() > 20
    expect(page.get_by_role("separator")).to_have_count(0)


def test_an_export_has_the_workbench(new_debugger, tmp_path):
    scene = write_scene(tmp_path, "def scene(world):\n    world.entity('Buoy')\n", "buoy")
    debugger = new_debugger()
    debugger.page.set_content(exported(scene, tmp_path / "buoy.html", "--frames", "1").read_text())
    debugger.settled()
    debugger.click("Maximise Tables")
    assert box(debugger, "#stage")["width"] > 1240
