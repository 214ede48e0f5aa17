"""A phone keeps a tap until a round has taken it, and keeps no error beyond its view."""

import re

from playwright.sync_api import expect

from ecstep.server.room.archive import VoteArchive
from support.quiz import QUIZ
from support.server import lecture, open_tab, wait_until, write_scene

PHONE = {"size": (390, 844), "has_touch": True}


def tap(phone, words):
    phone.page.locator("[data-choice]", has_text=words).tap()


def expect_status(viewer, text):
    expect(viewer.page.locator(".poll-status > span")).to_contain_text(text)


def test_taps_count_before_the_question_after_ask_again_beside_another_tab_and_across_a_restart(
    tmp_path, new_debugger
):
    path, folder = write_scene(tmp_path, QUIZ), tmp_path / "votes"
    with lecture(path, archive=VoteArchive(folder, [path])) as room:
        presenter, ann, bob = new_debugger(room.url), *(new_debugger(room.url, **PHONE) for _ in range(2))
        ann.open("mine", "tour-stop=2-ask")
        expect_status(ann, "Pick one.")
        bob.page.goto(f"{room.url}/join")
        presenter.page.goto(room.link)
        presenter.open("mine", "tour-stop=1")
        expect_status(ann, "The vote is still to come.")
        tap(ann, "Nothing")
        expect_status(ann, "Your pick counts when the vote opens.")
        presenter.press("PageDown")
        expect_status(ann, "You voted C")
        expect_status(presenter, "1 voted")

        presenter.press("a")
        expect_status(ann, "Round 2: Tap to vote.")
        with open_tab(room.url, "/scene/tables", room.cookie) as second:
            assert "voting on the question in your other tab" in second.opened["notice"]
            tap(ann, "It moves")
            expect_status(presenter, "Round 2: 1 voted")
        presenter.page.goto("about:blank")
    expect(bob.page.locator("#room")).to_contain_text("Not connected")
    for phone in (ann, bob):
        expect(phone.page.locator("#status")).to_contain_text("connection")
        tap(phone, "It is deleted")
        expect_status(phone, "Your vote waits for the connection.")
        expect(phone.page.locator("[data-choice][aria-pressed=true]")).to_contain_text("It is deleted")
    archive = VoteArchive(folder, [path])
    with lecture(path, port=int(room.url.rpartition(":")[2]), archive=archive) as room:
        wait_until(lambda: archive.room.polls.current.tally() == [0, 2, 0])  # with no presenter yet
        presenter.page.goto(room.link)
        presenter.open("mine", "tour-stop=2-ask")
        expect_status(presenter, "Round 2: 2 voted")
        presenter.press("PageDown")
        expect_status(presenter, "2 of 2 chose B, before 0 of 1")
        expect_status(bob, "Right: it is B.")
        for viewer in (presenter, ann, bob):
            viewer.page.goto("about:blank")
            viewer.errors[:] = [one for one in viewer.errors if not re.search("WebSocket|htmx:ws:error", one)]


LEAVE_FOR_NOWHERE = """async () => {
  const { leave } = await import(new URL("web/socket.js", document.querySelector("[src$='/main.js']").src));
  leave("/scene/tables?at=99");
}"""


def test_an_error_on_a_following_phone_goes_when_the_presenter_moves_on(new_debugger):
    with lecture() as room, open_tab(room.url, "/scene/tables?at=12", room.cookie) as presenter:
        phone = new_debugger(room.url, **PHONE)
        phone.page.goto(f"{room.url}/join")
        phone.page.get_by_role("button", name="Explore alone").tap()
        phone.settled()
        phone.page.evaluate(LEAVE_FOR_NOWHERE)
        error = phone.page.locator("#status.error")
        expect(error).to_be_visible()
        phone.page.get_by_role("button", name="Rejoin").tap()
        expect(error).to_be_hidden()

        phone.page.evaluate(LEAVE_FOR_NOWHERE)
        expect(error).to_be_visible()
        expect(phone.page.locator("#room")).to_contain_text("Following the presenter")
        phone.page.wait_for_timeout(300)  # for the view that following again brings
        expect(error).to_be_visible()
        presenter.do("open", address="/scene/commands")
        expect(error).to_be_hidden()
        phone.page.goto("about:blank")
