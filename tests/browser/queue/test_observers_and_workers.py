"""The chain of causes, the cycle and the lanes, on every kind of screen."""

import re
from subprocess import CalledProcessError

import pytest
from playwright.sync_api import expect

from support import scenes
from support.server import exported, lecture, serving, write_scene

CHOKE = "at=1.Attack~sync.17"
IS_IN_VIEW = """(element) => {
  const { left, top, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
}"""
PARTS = "#timeline, #stage, #queue, #log, #causes"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    sources = {"fire": scenes.OBSERVERS, "loop": scenes.LOOP, "workers": scenes.WORKERS}
    return {name: write_scene(folder, source, name) for name, source in sources.items()}


@pytest.fixture(scope="module")
def server(files):
    with serving(*files.values()) as url:
        yield url


def heads(debugger):
    return debugger.page.locator("#causes .part > :first-child")


def all_in_view(locator):
    return [one.evaluate(IS_IN_VIEW) for one in locator.all()] == [True] * max(1, locator.count())


@pytest.mark.parametrize("size", [(1280, 720), (390, 844)])
def test_one_click_shows_the_causes_and_each_goes_to_its_step(new_debugger, size):
    debugger = new_debugger(size=size)
    debugger.open("fire", CHOKE)
    debugger.click("Causes")
    expect(heads(debugger)).to_have_text(["Attack starts", "Ignite on OnAdd: Ship", "Choke on OnAdd: Ship"])
    assert all_in_view(debugger.page.locator("#causes [aria-current]"))
    debugger.page.locator("#causes").get_by_text("queue add Burning: Ship").click()
    assert (debugger.settled().line, heads(debugger).count()) == ("entity.add(Burning)", 1)
    debugger.press("w")
    expect(debugger.page.locator("#causes")).to_be_hidden()


@pytest.mark.parametrize(
    ("scene", "query"), [("fire", "at=1.Attack~sync.3"), ("workers", "ships=3&observed=true&at=1.Mark.4")]
)
def test_stepping_back_shows_what_stepping_forwards_did(debugger, scene, query):
    def seen():
        return debugger.page.locator(PARTS).all_inner_texts()

    debugger.open(scene, f"{query}&show-causes=true")
    forwards = []
    for _ in range(14):
        forwards.append(seen())
        debugger.press("ArrowRight")
    for expected in reversed(forwards):
        debugger.press("ArrowLeft")
        assert seen() == expected


def test_each_compared_run_has_its_own_chain_and_its_own_shares(debugger):
    debugger.open("workers", "ships=3&at=1.Move.1&compare=workers%3D2&show-causes=true")
    page = debugger.page
    expect(page.locator("#stage .worker")).to_have_text(["w0", "w1", "w2"])
    expect(page.locator("#other-stage .worker")).to_have_text(["w0", "w0", "w1"])
    expect(page.locator("#causes [aria-current]")).to_have_text(
        ["Move on worker 0: 1 row", "Move on worker 0: 2 rows"]
    )


def test_presenting_keeps_the_cycle_and_its_chain_in_view(debugger):
    debugger.open("loop", "at=1.Attack~sync.10017")
    debugger.press("p", "w")
    assert all_in_view(debugger.page.locator(".cycle button, #causes button"))
    debugger.page.locator(".cycle").get_by_text("Ping").click()
    assert "The observer Ping runs on OnSet" in debugger.settled().caption


def test_a_question_hides_the_shares_that_answer_it(debugger):
    shares = debugger.page.locator(".segment .lane:visible, .worker:visible, .shares:visible")
    debugger.open("threads", "tour-stop=1-ask")
    expect(shares).to_have_count(0)
    debugger.press("p", "PageDown")
    assert all_in_view(debugger.page.locator(".segment[aria-current] .lane > span, .worker"))


def test_a_follower_sees_the_chain_that_the_presenter_opens(new_debugger, files):
    with lecture(files["fire"]) as room:
        presenter, follower = new_debugger(room.url), new_debugger(room.url, size=(390, 844))
        presenter.page.goto(room.link)
        presenter.open("fire", CHOKE)
        follower.page.goto(f"{room.url}/join")
        presenter.click("Causes")
        expect(heads(follower)).to_have_count(3)
        expect(follower.page.locator(".row.observed")).to_have_attribute("data-entity", "Ship")
        for one in (presenter, follower):
            one.page.goto("about:blank")


def test_an_export_has_the_causes_and_both_ends_of_an_endless_chain(debugger, files, tmp_path):
    page, output = debugger.page, tmp_path / "loop.html"
    with pytest.raises(CalledProcessError):  # the file is written, but the scene has failed
        exported(files["loop"], output, "--set", "commands=staged")
    before = debugger.open_file(output, "#at=1.Attack~sync.156").step
    assert debugger.press("ArrowRight").step > before + 9_000
    expect(page.get_by_role("status")).to_contain_text("leaves out the middle of an endless chain")
    assert debugger.press("ArrowLeft").step == before
    debugger.press("ArrowRight", "w")
    expect(page.locator("#causes .left-out")).to_contain_text("more runs")
    expect(page).to_have_url(re.compile("show-causes=true"))
    debugger.step_until("never ends")
    expect(page.locator(".cycle b")).to_have_text(["Ping", "Pong"])
