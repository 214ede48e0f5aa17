"""The tutorial's third bug, taken from its symptom to a tried cure as the tutorial says."""

from playwright.sync_api import expect

from .folders import ROOT

POTIONS = ROOT / "docs" / "potions.py"


def find_and_open_the_cure(debugger, look=lambda: None):
    page = debugger.page
    assert debugger.press("y").values["Knight"][0] == "115"
    page.locator('[data-entity="Knight"] [data-field="Health.hp"]').click()
    debugger.settled()
    debugger.click("Origin")
    expect(page.locator(".origin-tree")).to_contain_text("from 90 to 115")
    page.get_by_label("it should be").fill("100")
    debugger.click("Find a cure")
    expect(page.locator("[data-search-over]")).to_contain_text("tried all 12")
    cure = page.locator("[data-cure]").first
    title, effect = (cure.locator(part).first.inner_text() for part in ("b", "span"))
    assert f"**{title}.** {effect}" in (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    expect(cure).to_be_in_viewport()
    look()
    cure.click()
    assert debugger.settled().values["Knight"][0] == "100"
