import pytest
from playwright.sync_api import expect

from support.flecs import harbour, write_world
from support.server import serving


@pytest.fixture(scope="module")
def harbour_server(tmp_path_factory):
    with serving(write_world(tmp_path_factory.mktemp("flecs"), harbour())) as address:
        yield address


def test_from_the_report_to_a_cure(new_debugger, harbour_server):
    debugger = new_debugger(harbour_server)
    page, screen = debugger.page, debugger.open("world")
    verdict = page.locator(".verdict")
    expect(verdict).to_contain_text(
        "Position takes 6 callbacks for 6 rows. ChildOf to Parent would make that 2."
    )
    assert screen.tables["Position, Disabled, (Identifier, Name)"] == ["<b>wreck</b>"]
    expect(page.locator('[data-entity="<b>wreck</b>"]')).to_contain_text("<b>wreck</b>")

    assert len(debugger.click("Apply DontFragment on Team").tables) == 6
    page.get_by_label("Your query").fill("Position, (ChildOf, Dock 1)")
    debugger.press("Enter")
    expect(verdict).to_contain_text("takes 1 callback for 2 rows. No cure would make that fewer.")

    debugger.click("Compare with ChildOf to Parent")
    expect(page.locator("#other-stage [data-table]")).to_have_count(4)
    expect(page.locator(".summary tr", has_text="Callbacks")).to_have_text("Callbacks24")


def test_on_a_phone_with_a_bad_query(new_debugger, harbour_server):
    debugger = new_debugger(harbour_server, size=(390, 844))
    debugger.open("world")
    page = debugger.page
    assert page.evaluate(
        "['html', '#tool'].map(s => document.querySelector(s)).every(e => e.scrollWidth <= e.clientWidth)"
    )
    page.get_by_label("Your query").fill("Positon")
    debugger.press("Enter")
    expect(page.locator(".refusal")).to_contain_text("Did you mean Position?")
    expect(page.locator("[data-splitter]").first).to_contain_text("ChildOf")
