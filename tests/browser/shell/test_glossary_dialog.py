"""The glossary opens over the page, for every kind of viewer, and leaves the view as it was."""

from playwright.sync_api import expect

from support.server import lecture


def look_up_tag(viewer):
    """From the notes of the commands lesson, on to another word, and back to the page."""
    page, word = viewer.page, viewer.page.locator("#notes").get_by_role("link", name="tag", exact=True)
    word.scroll_into_view_if_needed()
    before = viewer.settled(), page.evaluate("scrollY")
    word.click()
    entry = page.locator("#glossary .wanted")
    expect(entry).to_contain_text("marker component")
    expect(entry).to_be_in_viewport(ratio=0.99)
    entry.get_by_role("link", name="component").click()
    expect(entry).to_contain_text("IComponentData")
    expect(entry).to_be_in_viewport(ratio=0.99)
    viewer.press("ArrowRight")
    page.locator("#glossary").get_by_role("button", name="Close").click()
    expect(word).to_be_focused()
    assert (viewer.settled(), page.evaluate("scrollY")) == before
    assert "glossary" not in page.url


def test_a_follower_on_a_phone_goes_on_following(new_debugger):
    with lecture() as room:
        presenter, phone = new_debugger(room.url), new_debugger(room.url, size=(390, 844), has_touch=True)
        presenter.page.goto(room.link)
        start = presenter.open("commands", "at=1.Move.1").step
        phone.page.goto(f"{room.url}/join")
        phone.expect_step(start)
        look_up_tag(phone)
        phone.expect_step(presenter.press("f").step)
        for one in (presenter, phone):
            one.page.goto("about:blank")


def test_an_export_has_it(new_debugger, exported_commands):
    reader = new_debugger(offline=True)
    reader.open_file(exported_commands, "#at=1.Move.1")
    look_up_tag(reader)


def test_a_clicker_closes_it_and_stays_at_its_stop(debugger):
    debugger.open("factions", "tour-stop=1")
    debugger.press("p")
    debugger.page.locator("#tour").get_by_role("link", name="pair").click()
    expect(debugger.page.locator("#glossary .wanted h4")).to_have_text("Pair")
    debugger.press("PageDown")
    expect(debugger.page.locator("#glossary")).to_be_hidden()
    expect(debugger.page.locator(".tour-step")).to_have_attribute("data-stop", "1")
