"""The page with a program of a dozen systems and many tables: selecting, pinning, and what must fit."""

import pytest
from playwright.sync_api import expect

from support.arena import ARENA
from support.server import serving, write_scene

OVERFLOW = "(e) => e.scrollWidth - e.clientWidth"
LINE_ENDS = "(e) => [0, e.getTotalLength()].map((at) => e.getPointAtLength(at)).map((p) => [p.x, p.y])"


@pytest.fixture(scope="module")
def arena_server(tmp_path_factory):
    with serving(write_scene(tmp_path_factory.mktemp("arena"), ARENA, "arena")) as server:
        yield server


@pytest.fixture
def arena(new_debugger, arena_server):
    return new_debugger(arena_server)


def test_a_click_selects_an_entity_everywhere_and_leads_to_its_relatives(arena):
    page = arena.page
    arena.open("arena", "at=1.Collide.99")
    page.locator("#queue [data-inspect]").first.click()
    expect(page.locator("[data-inspected]")).to_have_attribute("data-inspected", "#2")
    expect(page.locator("[data-entity].selected .entity")).to_have_text("Ship #2")
    page.locator("#tool").get_by_role("button", name="Gun #4").click()
    expect(page.locator("[data-entity].selected .entity")).to_have_text("Gun #4")
    arena.click("Tree")
    page.locator(".tree").get_by_role("button", name="Ship #3").click()
    expect(page.locator(".tree [aria-current]")).to_have_text("Ship #3")
    arena.click("Values")
    page.locator("#tool [data-field='Body.u']").click()
    expect(page.locator("#tool-history")).to_contain_text("20 → 21")
    arena.click("Values")
    page.locator("[data-why=Drift]").click()
    expect(page.locator("#why-entity")).to_contain_text("Drift gets Ship #3")


def test_what_is_pinned_stays_in_view_while_the_tables_scroll(arena):
    page = arena.page
    arena.open("arena", "at=1.Collide.1&show-tool=entity&inspect-entity=%232")
    arena.click("Pin Ship #2")
    page.locator("[data-folded]").last.click()
    arena.click("Pin the table Body, Motion, Hull, Ore9")
    arena.click("Show all")
    arena.press("f", "s", "s", "s", "Shift+S", "ArrowRight")
    page.reload()
    arena.settled()
    expect(page.locator("[data-pinned]")).to_be_in_viewport(ratio=0.9)
    expect(page.locator("#pins [data-entity=Rock]")).to_be_in_viewport(ratio=0.9)


@pytest.mark.parametrize("keys", [[], ["p"]], ids=["working", "presenting"])
def test_twelve_systems_fit_the_timeline(arena, keys):
    arena.open("arena", "at=3.Drift.0")
    arena.press(*keys)
    timeline = arena.page.locator("#timeline")
    assert timeline.evaluate(OVERFLOW) <= 0
    assert timeline.locator(".system:visible").count() == 12
    phases = timeline.locator(".phase > small:visible")
    assert phases.all_inner_texts() == ["OnLoad", "PreUpdate", "OnUpdate", "PostUpdate", "OnStore"]
    assert all(one.evaluate(OVERFLOW) <= 1 for one in [*phases.all(), *timeline.locator(".name").all()])
    assert arena.click("Frame 4").at == "4.start.0"
    assert timeline.locator(".current .system:visible").count() == 12


def test_both_frames_of_a_lesson_fit_the_timeline_while_presenting(debugger):
    debugger.open("sync-points")
    debugger.press("p")
    assert debugger.page.locator("#timeline").evaluate(OVERFLOW) <= 0
    assert debugger.page.locator("#timeline .system:visible").count() == 8


def test_a_line_leads_from_a_shared_field_to_its_source_while_the_callback_lasts(debugger):
    debugger.open("prefabs", "at=1.Move.1")
    ends = debugger.page.locator("#source-lines path").evaluate(LINE_ENDS)
    for (x, y), selector in zip(ends, ["[data-inherited=Speed]", "[data-entity=Tank]"], strict=True):
        box = debugger.page.locator(selector).bounding_box()
        assert box["x"] - 8 <= x <= box["x"] + box["width"] + 8 and box["y"] <= y <= box["y"] + box["height"]
    debugger.press("y")
    expect(debugger.page.locator("#source-lines path")).to_have_attribute("d", "")


def test_the_causes_button_adds_no_row_to_the_controls(debugger):
    def heights(scene):
        debugger.open(scene)
        for width, height in [(360, 740), (390, 844), (810, 1080), (1181, 720), (1280, 720)]:
            debugger.page.set_viewport_size({"width": width, "height": height})
            yield debugger.page.locator("#debugger > footer").bounding_box()["height"]

    assert list(heights("observers")) == list(heights("commands"))


def test_on_a_phone_a_finding_leaves_the_caption_its_width(new_debugger):
    phone = new_debugger(size=(390, 844), has_touch=True)
    phone.open("sync-points", "at=1.Steer.0")
    words, finding = (phone.page.locator(f".caption {one}").bounding_box() for one in ("p", ".finding-kind"))
    assert words["width"] > 230 and finding["y"] + finding["height"] <= words["y"]
