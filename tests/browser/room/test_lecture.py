"""A presenter with a clicker, and two followers with phones."""

import re

import pytest
import segno
from playwright.sync_api import expect

from ecstep.server.room import limits
from support.quiz import QUIZ
from support.server import lecture, write_scene

PHONE = {"size": (390, 844), "has_touch": True}
SLEEP = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture
def room():
    with lecture() as opened:
        yield opened


@pytest.fixture
def presenter(room, new_debugger):
    debugger = new_debugger(room.url)
    debugger.page.goto(room.link)
    yield debugger
    debugger.page.goto("about:blank")


@pytest.fixture
def join(room, new_debugger):
    joined = []

    def new(**options):
        joined.append(new_debugger(room.url, **options))
        joined[-1].page.goto(f"{room.url}/join")
        return joined[-1]

    yield new
    for follower in joined:
        follower.page.goto("about:blank")


def expect_same_view(follower, presenter):
    expect(follower.page.locator("#stage")).to_have_text(presenter.page.locator("#stage").text_content())
    follower.expect_step(presenter.screen().step)
    for part in ("h1", "#tour .words", ".caption", "#queue"):
        expect(follower.page.locator(part)).to_have_text(presenter.page.locator(part).all_text_contents())
    switches = presenter.page.locator("#switches").inner_html()
    expect(follower.page.locator("#switches")).to_have_js_property("innerHTML", switches)


def test_a_lecture(room, presenter, join):
    ann = join(**PHONE)
    expect(ann.page.locator("#room")).to_contain_text("Waiting for the presenter")

    assert "key" not in presenter.page.url
    presenter.open("commands")
    presenter.press("p", "q")
    link = presenter.page.locator(".join-link")
    expect(link).to_have_text(f"{room.url}/join")
    expect(presenter.page.locator("#attendance")).to_have_text("1 following")
    drawn = presenter.page.locator(".qr .qrline").last.get_attribute("d")
    assert drawn in segno.make_qr(link.inner_text(), error="m").svg_inline(light="#fff")

    presenter.press("F5", "PageDown")
    expect(ann.page.locator("#tour")).to_contain_text("What happens to the tables")
    assert len(presenter.press("PageDown").commands) == 4
    expect_same_view(ann, presenter)

    bob = join()  # late
    expect_same_view(bob, presenter)

    ann.page.get_by_role("button", name="Explore alone").tap()
    start = ann.settled().step
    ann.page.get_by_role("button", name="Previous event").tap()
    ann.expect_step(start - 1)
    assert "/scene/commands" in ann.page.url
    presenter.press("PageDown", "PageDown", "PageDown")
    expect(bob.page.get_by_role("button", name="Immediate", exact=True)).to_have_attribute(
        "aria-pressed", "true"
    )
    expect_same_view(bob, presenter)
    assert ann.screen().step == start - 1

    ann.page.get_by_role("button", name="Rejoin").tap()
    expect_same_view(ann, presenter)
    assert ann.page.url.endswith("/join")
    assert ann.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    ann.page.evaluate(SLEEP, True)
    presenter.press("n")
    expect(bob.page).to_have_title(re.compile("Stale rows"))
    assert ann.page.title().startswith("Staged or immediate")
    ann.page.evaluate(SLEEP, False)
    expect_same_view(ann, presenter)
    expect(presenter.page.locator("html:fullscreen")).to_be_attached()


def test_any_action_leaves_and_back_rejoins(presenter, join):
    start = presenter.open("commands", "at=1.Move.0").step
    follower = join()
    follower.expect_step(start)
    assert follower.press("ArrowRight").step == start + 1
    expect(follower.page.locator("#room")).to_contain_text("Exploring alone")
    assert presenter.press("c").at == "1.Move.0"
    follower.page.go_back()
    expect_same_view(follower, presenter)
    expect(follower.page.get_by_role("button", name="Export")).to_have_count(0)


def test_a_guest_who_may_not_explore_is_told_and_goes_on_following(presenter, join, monkeypatch):
    monkeypatch.setattr(limits, "MOST_RUN_BYTES", 10)
    follower = join()
    follower.expect_step(presenter.open("commands").step)
    follower.press("ArrowRight")
    expect(follower.page.locator("#status")).to_contain_text("too large to explore")
    follower.expect_step(presenter.press("f").step)


def test_a_follower_reconnects_when_the_line_goes_silent(presenter, room, new_debugger):
    presenter.open("commands")
    follower = new_debugger(room.url)
    follower.page.clock.install()
    follower.page.goto(f"{room.url}/join")
    follower.expect_step(presenter.screen().step)
    with follower.page.expect_websocket():
        follower.page.clock.run_for(23_000)
    follower.expect_step(presenter.press("s").step)
    follower.page.goto("about:blank")


def test_the_join_link_does_not_drive_the_room_even_in_the_presenters_browser(presenter, join):
    follower = join()
    follower.expect_step(start := presenter.open("commands").step)
    presenter.page.goto(f"{presenter.server}/join")
    presenter.expect_step(start)
    presenter.press("f")
    late = join()
    late.expect_step(start)


def test_a_guest_whose_link_is_refused_gets_the_scenes_start(room, new_debugger):
    guest = new_debugger(room.url)
    guest.page.goto(f"{room.url}/scene/commands?at=50")
    expect(guest.page.locator(".caption")).to_contain_text("Frame 1 begins")
    expect(guest.page.locator("#status")).to_contain_text("Guests can explore frames up to 10")
    guest.page.goto("about:blank")


def test_after_a_restart_the_presenters_tab_asks_for_the_new_link_and_goes_on(browser):
    with browser.new_context() as lectern, browser.new_context() as hall:
        tab, phone = lectern.new_page(), hall.new_page()
        with lecture() as room:
            tab.goto(room.link)
            tab.goto(f"{room.url}/scene/batching?at=1.Edit.5")
            phone.goto(f"{room.url}/join")
            expect(phone.locator("#room p")).to_have_text("Following the presenter")
        with lecture(port=int(room.url.rpartition(":")[2])) as room:
            expect(tab.locator("#status")).to_contain_text("Open its new link")
            expect(phone.locator("#room p")).to_have_text("Waiting for the presenter")
            lectern.new_page().goto(room.link)
            expect(phone.locator("#room p")).to_have_text("Following the presenter")
            expect(phone.locator(".caption")).to_have_text(tab.locator(".caption").text_content())
            expect(tab.locator("#status")).to_be_hidden()


@pytest.mark.parametrize("reloads", [True, False])
def test_after_a_restart_the_new_link_leads_to_where_the_lecture_was(browser, tmp_path, reloads):
    path, place = write_scene(tmp_path, QUIZ), re.compile(r"/scene/mine\?.*tour-stop=3-ask&at=2.start.0")
    with browser.new_context() as lectern, browser.new_context() as hall:
        tab, lab, phone = lectern.new_page(), lectern.new_page(), hall.new_page()
        with lecture(path) as room:
            tab.goto(room.link)
            tab.goto(f"{room.url}/scene/mine?tour-stop=3-ask")
            lab.goto(f"{room.url}/lab")
            phone.goto(f"{room.url}/join")
            expect(phone.locator("#tour")).to_contain_text("And in frame 2?")
        expect(phone.locator("#room p")).to_have_text("Not connected")
        expect(tab.locator("#status")).to_contain_text("connection to ecstep is lost")
        with lecture(path, port=int(room.url.rpartition(":")[2])) as room:
            expect(lab.locator("#status")).to_contain_text("Open its new link")
            expect(phone.locator("#room p")).to_have_text("Waiting for the presenter")
            expect(phone.locator("#tour")).to_be_hidden()
            if reloads:
                tab.reload()
                expect(tab.locator("h1")).to_have_text("ecstep has been started again")
            else:
                tab.close()
            (new_tab := lectern.new_page()).goto(room.link)
            expect(new_tab).to_have_url(place)
            expect(phone.locator("#room p")).to_have_text("Following the presenter")
            expect(phone.locator("#tour")).to_contain_text("And in frame 2?")
            expect(lab.locator("#status")).not_to_contain_text("Open its new link")
            if reloads:
                expect(tab.locator("#tour")).to_contain_text("And in frame 2?")


@pytest.mark.parametrize("size", [(390, 844), (844, 390), (1280, 720)])
def test_a_double_tap_leaves_or_rejoins_once(presenter, join, size):
    step = presenter.open("commands", "tour-stop=1").step
    follower = join(size=size, has_touch=True)
    follower.expect_step(step)
    for name, place in (("Explore alone", "Exploring alone"), ("Rejoin", "Following the presenter")):
        box = follower.page.get_by_role("button", name=name).bounding_box()
        for _ in range(2):
            follower.page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            assert follower.settled().step == step
            expect(follower.page.locator("#room p")).to_have_text(place)


def test_phones_say_when_the_presenter_has_gone_and_come_back(presenter, join):
    follower = join(**PHONE)
    follower.expect_step(step := presenter.open("commands").step)
    presenter.page.goto("about:blank")
    expect(follower.page.locator("#room p")).to_have_text("The presenter is away")
    expect(follower.page.get_by_role("button", name="Explore alone")).to_be_visible()
    follower.expect_step(step)
    presenter.open("commands")
    expect(follower.page.locator("#room p")).to_have_text("Following the presenter")


def test_saving_the_scene_reaches_the_room(tmp_path, new_debugger):
    source = "def scene(world):\n    world.entity('%s').add(world.tag('Tag'))"
    path = write_scene(tmp_path, source % "Ship")
    with lecture(path) as room:
        presenter, follower = new_debugger(room.url), new_debugger(room.url)
        presenter.page.goto(room.link)
        follower.page.goto(f"{room.url}/join")
        expect(follower.page.locator("[data-entity=Ship]")).to_be_visible()
        write_scene(tmp_path, source % "Comet")
        expect(follower.page.locator("[data-entity=Comet]")).to_be_visible()
        for debugger in (presenter, follower):
            debugger.page.goto("about:blank")
