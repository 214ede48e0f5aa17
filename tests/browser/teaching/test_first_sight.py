"""What a newcomer sees when a lesson opens."""

import pytest
from playwright.sync_api import expect


def test_what_the_first_lesson_leaves_out_is_a_key_or_a_click_away(debugger):
    page = debugger.page
    tabs, switches = page.get_by_role("tab"), page.locator("[data-switch]:visible")
    debugger.open("basics")
    expect(tabs).to_have_text(["Notes"])
    expect(page.locator("#queue")).to_be_hidden()
    expect(page.get_by_role("button", name="Schedule")).to_have_count(0)
    expect(switches).to_have_count(0)

    debugger.press("h")
    debugger.click("ChildOf")
    expect(switches).to_have_count(1)

    debugger.click("All tools")
    debugger.press("ArrowRight")
    expect(page.locator("#queue")).to_be_visible()
    debugger.open("tables")
    expect(switches).to_have_count(2)
    expect(page.locator("[role=tab]:not(:visible)")).to_have_count(0)
    debugger.click("All tools")
    expect(tabs).to_have_text(["Notes"])


@pytest.mark.parametrize(
    ("lesson", "size"), [("basics", (1366, 768)), ("game", (1280, 720)), ("order", (1280, 720))]
)
def test_the_question_and_the_way_to_its_answer_are_whole(new_debugger, lesson, size):
    debugger = new_debugger(size=size)
    debugger.open(lesson)
    expect(debugger.page.locator("#notes > p", has_text="Predict:")).to_be_in_viewport(ratio=0.99)
    expect(debugger.page.get_by_text("Show what happens")).to_be_in_viewport(ratio=0.99)


def test_a_phone_shows_the_question_under_the_tables_until_the_first_step(new_debugger):
    phone = new_debugger(size=(390, 844))
    phone.open("order")
    question, card = phone.page.locator("#notes > p", has_text="Predict:"), phone.page.locator(".card").first
    box, before = question.bounding_box(), card.bounding_box()
    assert box["y"] + box["height"] <= phone.page.locator("#debugger > footer").bounding_box()["y"]
    phone.press("ArrowRight")
    expect(question).not_to_be_in_viewport()
    assert card.bounding_box() == before


def test_a_phones_footer_is_small_and_opens(new_debugger):
    phone = new_debugger(size=(390, 844))
    phone.open("commands")
    assert phone.page.locator("#debugger > footer").bounding_box()["height"] < 844 / 6
    phone.click("More controls")
    expect(phone.page.locator("#figures")).to_be_in_viewport()
    assert phone.click("Next system").at == "1.Move.0"
