"""A class from a course folder, with two phones that vote; and the same questions alone and in an export."""

import csv
import re

from playwright.sync_api import expect

from support.quiz import QUIZ
from support.server import lecture, serving, write_scene

PHONE = {"size": (390, 844), "has_touch": True}
SECOND_WEEK = '''
from ecstep import Stop

def scene(world):
    """Second part"""
    world.entity("Comet").add(world.tag("Icy"))

TOUR = [Stop("One.", ask="How many tables?", choices=["=1", "Two"])]
'''


def choice(viewer, words):
    return viewer.page.locator("[data-choice]", has_text=words)


def status(viewer):
    return viewer.page.locator(".poll-status > span")


def test_a_lecture_from_a_course_folder_with_two_phones_that_vote(tmp_path, new_debugger):
    (folder := tmp_path / "course").mkdir()
    write_scene(folder, QUIZ, "1-quiz")
    write_scene(folder, "def scene(world:", "2-broken")
    write_scene(folder, SECOND_WEEK, "3-second")
    with lecture(folder) as room:
        presenter, ann, bob = new_debugger(room.url), *(new_debugger(room.url, **PHONE) for _ in range(2))
        presenter.page.goto(room.link)
        for phone in (ann, bob):
            phone.page.goto(f"{room.url}/join")
        presenter.page.locator("a.tile", has_text="Quiz").click()
        expect(presenter.page.locator("h1")).to_have_text("Quiz")
        presenter.settled()
        presenter.press("p", "t", "PageDown")
        expect(status(presenter)).to_have_text("0 voted")

        choice(ann, "Nothing").tap()
        choice(bob, "It moves").tap()
        choice(ann, "It is deleted").tap()
        expect(status(ann)).to_contain_text("You voted B")
        ann.page.reload()
        expect(choice(ann, "It is deleted")).to_have_attribute("aria-pressed", "true")
        expect(status(presenter)).to_have_text("2 voted")
        expect(presenter.page.locator(".votes")).to_have_text(["", "", ""])
        assert not re.search("secret|data-right", bob.page.content())

        bob.page.get_by_role("button", name="Explore alone").tap()
        expect(bob.page.locator("#tour")).to_contain_text("Waiting for the presenter to reveal it")
        expect(bob.page.get_by_role("button", name="Reveal")).to_have_count(0)
        bob.page.get_by_role("button", name="Rejoin").tap()

        presenter.press("PageDown")
        expect(presenter.page.locator(".votes")).to_have_text(["1", "1", "0"])
        expect(presenter.page.locator("[data-right]")).to_contain_text("It is deleted")
        expect(choice(presenter, "It moves")).to_have_css("background-size", "50% 100%")
        expect(status(ann)).to_have_text("Right: it is B.")
        expect(status(bob)).to_have_text("You chose A, but it is B.")

        presenter.press("PageUp")
        expect(status(bob)).to_have_text("The voting is over.")
        expect(choice(bob, "It is deleted")).to_be_disabled()
        presenter.press("a")
        expect(status(bob)).to_have_text("Round 2: Tap to vote.")
        choice(bob, "It is deleted").tap()
        expect(status(presenter)).to_have_text("Round 2: 1 voted")
        presenter.press("PageDown")
        expect(status(presenter)).to_have_text("1 of 1 chose B, before 1 of 2")

        presenter.press(*["PageDown"] * 4)  # past the end of the quiz, and past the broken file
        choice(ann, "=1").tap()
        expect(status(presenter)).to_have_text("1 voted")
        presenter.press("PageDown", "q")
        with presenter.page.expect_download() as download:
            presenter.page.get_by_role("link", name="Download the votes").click()
        rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
        assert [(row["scene"], row["round"], row["choice"]) for row in rows if row["votes"] == "1"] == [
            ("1-quiz", "1", "It moves to `x=5`"),
            ("1-quiz", "1", "It is deleted"),
            ("1-quiz", "2", "It is deleted"),
            ("3-second", "1", "'=1"),
        ]
        for viewer in (presenter, ann, bob):
            viewer.page.goto("about:blank")


def pick_and_be_told(viewer):
    expect(status(viewer)).to_have_text("Pick one.")
    expect(viewer.page.locator("#tabs button")).to_have_text(["Notes"])
    assert "secret" not in viewer.page.locator("#debugger").text_content()
    choice(viewer, "Nothing").click()
    expect(status(viewer)).to_have_text("You chose C, but it is B.")
    expect(viewer.page.locator("#tool")).to_contain_text("command-lost")
    viewer.press("PageDown")
    choice(viewer, "Gone").dblclick()
    expect(status(viewer)).to_have_text("Right: it is B.")
    expect(viewer.page.locator("#tour")).to_contain_text("The second secret")


def test_alone_and_in_an_export_made_at_the_question_a_viewer_picks_and_is_told(tmp_path, new_debugger):
    source = QUIZ.replace('Stop("Welcome."),', 'Stop("Nowhere.", system="Land"),')
    with serving(write_scene(tmp_path, source)) as server:
        live = new_debugger(server)
        live.open("mine", "tour-stop=2-ask&show-tool=findings")
        with live.page.expect_download() as download:
            live.page.get_by_role("button", name="Export").click()
        expect(live.page.locator("#status")).to_contain_text("are left out: 1.")
        pick_and_be_told(live)
        live.page.goto("about:blank")
    download.value.save_as(path := tmp_path / "mine.html")
    reader = new_debugger(offline=True)
    reader.open_file(path)
    pick_and_be_told(reader)


def test_the_longest_choices_leave_the_question_on_screen_and_can_all_be_tapped(tmp_path, new_debugger):
    choices = [f"{'Rows move to another table. ' * 7}No {number}" for number in range(8)]
    with lecture(write_scene(tmp_path, QUIZ.replace('["Back", "Gone"]', repr(choices)))) as room:
        presenter, ann = new_debugger(room.url, size=(1280, 720)), new_debugger(room.url, **PHONE)
        presenter.page.goto(room.link)
        presenter.open("mine", "tour-stop=3-ask")
        presenter.press("p")
        ann.page.goto(f"{room.url}/join")
        choice(ann, "No 7").tap()
        expect(status(presenter)).to_have_text("1 voted")
        presenter.press("PageDown")
        expect(status(ann)).to_have_text("You chose H, but it is B.")
        expect(choice(presenter, "No 7")).to_be_in_viewport(ratio=0.99)
        for viewer in (presenter, ann):
            expect(viewer.page.locator("#tour .words")).to_be_in_viewport(ratio=0.99)
            expect(status(viewer)).to_be_in_viewport(ratio=0.99)
            viewer.page.goto("about:blank")
