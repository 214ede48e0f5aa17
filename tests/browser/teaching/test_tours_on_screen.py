"""Every stop of every tour on a projector and on a phone."""

import pytest
from playwright.sync_api import expect

from ecstep.server.sources.tour_steps import steps_of_tour
from ecstep.server.teaching.library import LESSON_ORDER
from support.legibility import NOTE_CANVAS_TEXT, PHONE_FAULTS, PROJECTOR_FAULTS, subjects_of
from support.lessons import module_of
from support.server import lecture

PHONE = {"size": (390, 844), "has_touch": True}
LEAST_SIZE = 16


@pytest.fixture(scope="module")
def room():
    with lecture() as opened:
        yield opened


def wait_for(viewer, tour_step):
    expect(viewer.page.locator(".tour-step")).to_have_attribute("data-stop", tour_step.name)
    viewer.settled()


def projector_faults(presenter, tour_step):
    expect(presenter.page.locator(".measuring:visible")).to_have_count(0)
    wanted = {"leastSize": LEAST_SIZE, "subjects": subjects_of(tour_step)}
    return presenter.page.evaluate(PROJECTOR_FAULTS, wanted)


def phone_faults(phone, tour_step):
    wait_for(phone, tour_step)
    if tour_step.stop.look == "plots":
        expect(phone.page.locator(".measuring:visible")).to_have_count(0)
    return phone.page.evaluate(PHONE_FAULTS, subjects_of(tour_step))


def vote(phone, presenter):
    expect(phone.page.locator(".poll-status")).to_contain_text("Tap to vote")
    phone.page.locator("[data-choice]").first.tap()
    expect(presenter.page.locator(".poll-status")).to_contain_text("1 voted")


@pytest.mark.parametrize("lesson", LESSON_ORDER)
def test_the_back_row_and_a_following_phone_can_read_every_stop(room, new_debugger, lesson):
    presenter, phone, faults = new_debugger(room.url), new_debugger(room.url, **PHONE), {}
    presenter.page.add_init_script(NOTE_CANVAS_TEXT)
    presenter.page.goto(room.link)
    presenter.open(lesson)
    phone.page.goto(f"{room.url}/join")
    presenter.press("p")
    for number, tour_step in enumerate(steps_of_tour(module_of(lesson).TOUR)):
        presenter.press("PageDown" if number else "t")
        wait_for(presenter, tour_step)
        faults[tour_step.name, "phone"] = phone_faults(phone, tour_step)
        if tour_step.is_question:
            vote(phone, presenter)
        faults[tour_step.name, "projector"] = projector_faults(presenter, tour_step)
    for one in (presenter, phone):
        one.page.goto("about:blank")
    assert {place: found for place, found in faults.items() if found} == {}


# Its own buttons leave it less room than a follower has. These lessons have the most to show.
@pytest.mark.parametrize("lesson", ["sync-points", "batching", "fragmentation", "transforms", "game"])
def test_a_phone_on_its_own_shows_what_each_stop_is_about(new_debugger, lesson):
    phone, faults = new_debugger(**PHONE), {}
    phone.open(lesson)
    for number, tour_step in enumerate(steps_of_tour(module_of(lesson).TOUR)):
        phone.page.keyboard.press("PageDown" if number else "t")
        faults[tour_step.name] = phone_faults(phone, tour_step)
    assert {place: found for place, found in faults.items() if found} == {}


@pytest.mark.parametrize(
    ("selector", "style", "fault"),
    [
        ("#queue .op", "font-size: 15px", "15.0 px: “add”"),
        ("#queue .commands", "max-height: 200px", "cut: “Fay”"),
        ("#queue", "translate: -50px", "off screen: the ring"),
        ("#stage .entity > span", "width: 20px", "cut: “Ann”"),
        ("#stage .row", "margin-bottom: -25px", "overlap: "),
    ],
)
def test_each_kind_of_fault_is_noticed(debugger, selector, style, fault):
    debugger.open("batching", "tour-stop=1")
    debugger.press("p")
    debugger.page.locator(selector).first.evaluate("(one, style) => { one.style.cssText = style; }", style)
    found = projector_faults(debugger, steps_of_tour(module_of("batching").TOUR)[0])
    assert any(one.startswith(fault) for one in found), found


def test_each_kind_of_fault_on_a_phone_is_noticed(new_debugger):
    phone = new_debugger(**PHONE)
    for number, selector, style, fault in [
        (1, "#queue", "height: 8rem", "cut: “11"),
        (1, "#queue", "translate: 0 -100vh", "off screen: the ring"),
        (6, "#figures", "display: none", "off screen: the ring"),
    ]:
        phone.open("batching", f"tour-stop={number}")
        phone.page.locator(selector).evaluate("(one, style) => { one.style.cssText = style; }", style)
        found = phone.page.evaluate(PHONE_FAULTS, None)
        assert any(one.startswith(fault) for one in found), found
