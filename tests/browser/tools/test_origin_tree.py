"""From a value in a card to the step that made it so."""

from playwright.sync_api import expect


def test_the_tree_opens_leads_to_steps_and_stays_in_the_address(debugger):
    page = debugger.page
    debugger.open("commands", "at=6&show-tool=origin")
    page.locator('[data-entity="Ship"] [data-field="Position.x"]').click()
    expect(page.locator("#tool-origin .asked")).to_have_text("Ship's Position.x is 5 at this step.")
    page.locator('[data-origin-entry="1"] > .unfold').click()
    earlier = page.locator('[data-origin-entry="1.0"] > .cited')
    expect(earlier).to_contain_text("Move changes Ship's Position.x from 3 to 4 in frame 4.")
    earlier.click()
    assert debugger.settled().values["Ship"][0] == "4"
    page.reload()
    expect(earlier).to_have_attribute("aria-current", "step")
    debugger.click("Ask here")
    expect(page.locator("#tool-origin .asked")).to_have_text("Ship's Position.x is 4 at this step.")
    page.locator(".card > header .chip", has_text="Moving").first.click()
    expect(page.locator('[data-origin-entry="0"]')).to_contain_text("MarkMoving adds Moving to Ship")
