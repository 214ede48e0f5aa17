"""Voting, and what a guest may know before the reveal."""

import csv
import io
import json
import re
from contextlib import ExitStack

import httpx
import pytest

from ecstep import Stop
from ecstep.server.room import lecture as lecture_module
from ecstep.server.room import limits
from ecstep.server.room.polls import Polls
from ecstep.server.room.tallies import tallies_csv
from ecstep.server.sources.tour_steps import steps_of_tour
from support.quiz import QUIZ, say, vote
from support.server import decoded, lecture, open_tab, panels_in, text_of, write_scene


class Hall:
    """A presenter at the quiz's first question."""

    def __init__(self, room, tabs, path):
        self.room, self.tabs, self.path = room, tabs, path
        self.presenter = self.tab("/scene/mine?tour-stop=2-ask", room.cookie)
        self.poll = self.presenter.opened["poll"]

    def tab(self, address=None, cookie=None):
        return self.tabs.enter_context(open_tab(self.room.url, address, cookie))

    def phone(self, cookie=None):
        tab = self.tab(cookie=cookie)
        tab.cookie = tab.websocket.response.headers["set-cookie"].partition(";")[0]
        tab.opened = tab.do("follow")
        return tab

    def view(self):
        """The presenter's next view."""
        while "content" not in (reply := self.presenter.reply()):
            pass
        return reply

    def do(self, action, **details):
        self.presenter.websocket.send(json.dumps({"actions": [{"do": action, **details}]}))
        return self.view()

    def click(self, forward=True):
        return self.do("click", forward=forward)

    def save(self, old, new):
        assert old in QUIZ
        write_scene(self.path.parent, QUIZ.replace(old, new))
        return self.view()

    def rows(self):
        response = httpx.get(
            f"{self.room.url}/votes.csv", headers={"Cookie": self.room.cookie}, trust_env=False
        )
        return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


@pytest.fixture
def hall(tmp_path):
    path = write_scene(tmp_path, QUIZ)
    with lecture(path) as room, ExitStack() as tabs:
        yield Hall(room, tabs, path)


def test_a_guest_has_one_vote_which_can_change_and_survives_a_reload(hall):
    ann, bob = hall.phone(), hall.phone()
    assert ann.opened["poll"] == {"id": hall.poll["id"], "open": True, "round": 1}
    for phone, choice in ((ann, 0), (ann, 2), (bob, 0)):
        assert vote(phone, hall.poll, choice) == {"vote": [hall.poll["id"], choice]}
    ann.websocket.close()
    ann = hall.phone(ann.cookie)
    assert ann.reply() == {"vote": [hall.poll["id"], 2]}
    vote(ann, hall.poll, 1)
    while (count := decoded(hall.presenter.websocket.recv(60)).get("count", hall.poll))["voted"] < 2:
        pass
    assert (count["voted"], "tally" in count) == (2, False)

    assert hall.click()["poll"]["tally"] == bob.do("follow")["poll"]["tally"] == [1, 1, 0]
    assert "too late" in vote(bob, hall.poll, 1)["error"]
    assert "error" not in vote(bob, hall.poll, 0)  # said again after a lost connection
    assert [(row["stop"], row["choice"], row["right"], row["votes"]) for row in hall.rows()] == [
        ("2", "It moves to `x=5`", "no", "1"),
        ("2", "It is deleted", "yes", "1"),
        ("2", "Nothing", "no", "0"),
    ]
    assert (
        httpx.get(f"{hall.room.url}/votes.csv", headers={"Cookie": ann.cookie}, trust_env=False).status_code
        == 403
    )


def test_going_back_keeps_the_vote_closed_until_the_presenter_asks_again(hall):
    ann = hall.phone()
    hall.click()
    assert hall.click(forward=False)["poll"]["open"]  # one click too many, before anyone has voted
    vote(ann, hall.poll, 0)
    hall.click()
    back = hall.click(forward=False)["poll"]
    assert (back["open"], back["voted"], "tally" in back) == (False, 1, False)
    assert "too late" in vote(ann, hall.poll, 1)["error"]
    say(ann, "ask-again", poll=hall.poll["id"])
    assert "Only the presenter" in ann.reply()["error"]

    for _ in range(2):  # a double click
        say(hall.presenter, "ask-again", poll=hall.poll["id"])
        again = hall.view()["poll"]
    assert (again["round"], again["open"], again["voted"]) == (2, True, 0)
    assert "too late" in vote(ann, hall.poll, 1)["error"]
    vote(ann, again, 1)
    revealed = hall.click()["poll"]
    assert (revealed["earlier"], revealed["tally"]) == ([1, 0, 0], [0, 1, 0])
    assert [(row["round"], row["letter"]) for row in hall.rows() if row["votes"] == "1"] == [
        ("1", "A"),
        ("2", "B"),
    ]


def test_votes_stay_with_a_question_that_moves_and_not_with_one_that_changes(hall):
    vote(ann := hall.phone(), hall.poll, 2)
    moved = hall.save('Stop("Welcome."),', 'Stop("Hello."), Stop("Welcome."),')
    assert ("tour-stop=3-ask" in moved["address"], moved["notice"]) == (True, "")
    assert (moved["poll"]["id"], moved["poll"]["voted"]) == (hall.poll["id"], 1)
    changed = hall.save(', "Nothing"]', "]")
    assert ("tour-stop=2-ask" in changed["address"], changed["poll"]["voted"]) == (True, 0)
    assert "too late" in vote(ann, hall.poll, 2)["error"]
    assert [row["votes"] for row in hall.rows()] == ["0", "0", "1"]


def test_a_wrong_vote_or_one_too_many_is_refused(hall, monkeypatch):
    monkeypatch.setattr(limits, "MOST_VOTERS", 1)
    ann, bob = hall.phone(), hall.phone()
    for choice in (-1, 3):
        assert f"no choice number {choice}" in vote(ann, hall.poll, choice)["error"]
    assert "error" not in vote(ann, hall.poll, 0)
    assert "takes 1 votes" in vote(bob, hall.poll, 0)["error"]
    assert "error" not in vote(ann, hall.poll, 1)
    assert "could not read" in vote(ann, hall.poll, "1")["error"]
    assert hall.click()["poll"]["tally"] == [0, 1, 0]


def test_what_a_phone_gets_at_a_question_does_not_depend_on_the_answer(hall):
    def seen():
        views = [hall.phone().opened, hall.tab(address).opened]
        return [(panels_in(one), one["poll"]) for one in views]

    address = hall.do("set", name="show-tool", value="findings")["address"]
    before = seen()
    for panels, _ in before:
        assert "It is deleted" in panels["tour"]
        assert not [word for word in ("secret", "command-lost", "data-right") if word in str(panels)]
    hall.save("answer=1, system", "answer=2, system")
    assert seen() == before
    revealed = panels_in(hall.click())
    assert "command-lost" in revealed["tool"] and "The folded secret" in revealed["notes"]


def test_an_explorer_can_vote_but_not_get_past_the_presenters_question(hall):
    explorer = hall.tab("/scene/mine?tour-stop=2-ask")
    assert "Reveal" not in panels_in(explorer.opened)["tour"]
    vote(explorer, explorer.opened["poll"], 1)
    for action, details in (
        ("click", {"forward": True}),
        ("set", {"name": "tour-stop", "value": "3"}),
        ("open", {"address": "/scene/mine?tour-stop=2"}),
        ("open", {"address": "/scene/mine?tour-stop=4&at=2&show-tool=findings"}),
    ):
        reply = explorer.do(action, **details)
        assert (
            re.search("tour-stop=2-ask&.*at=1.Launch.0", reply["address"])
            and "secret" not in reply["content"]
        )
        assert (reply["notice"], reply["poll"]["own"]) == (
            "The presenter has not revealed this answer yet.",
            1,
        )
    assert "command-lost" not in hall.tab("/scene/mine?at=2&show-tool=findings").opened["content"]

    hall.click()
    assert "Reveal" in panels_in(explorer.reply())["tour"]
    assert "The first secret" in explorer.do("click", forward=True)["content"]
    explorer.do("click", forward=True)
    assert "tour-stop=3-ask" in explorer.do("click", forward=True)["address"]  # not asked yet


def test_followers_hear_that_the_presenter_is_away_and_the_hold_ends_later(hall, monkeypatch):
    monkeypatch.setattr(lecture_module, "RELOAD_SECONDS", 0)
    ann = hall.phone()
    hall.presenter.websocket.close()
    assert ann.do("follow")["away"]
    assert "error" not in vote(ann, hall.poll, 0)
    assert "secret" not in hall.tab("/scene/mine?tour-stop=2").opened["content"]
    monkeypatch.setattr(lecture_module, "HOLD_SECONDS", 0)
    assert "The first secret" in hall.tab("/scene/mine?tour-stop=2").opened["content"]
    assert hall.tab(hall.presenter.opened["address"], hall.room.cookie).opened["poll"]["voted"] == 1
    assert "away" not in ann.do("follow")


def test_a_save_does_not_let_the_presenters_other_tab_reveal_the_answer(hall):
    other = hall.tab("/scene/mine?tour-stop=3", hall.room.cookie)
    hall.do("tour", move="here")
    hall.save("Welcome.", "Hello.")
    while "address" not in other.reply():
        pass
    assert "tour-stop=2-ask" in hall.phone().opened["followed"]


def test_a_guests_notes_do_not_link_to_what_would_refuse_them(hall):
    assert 'href="/lab"' in panels_in(hall.presenter.opened)["notes"]
    for guest in (hall.phone(), hall.tab("/scene/mine")):
        notes = panels_in(guest.opened)["notes"]
        assert ("/lab" in notes, 'href="/scene/commands"' in notes, "See the lab and" in text_of(notes)) == (
            False,
            True,
            True,
        )


def polls_after(tour, scene="quiz"):
    """One vote for the first choice of each question."""
    polls, steps = Polls(), steps_of_tour(tour)
    for step in steps:
        polls.show(scene, steps, step)
        if step.is_question:
            polls.vote(polls.current.id, "ann", 0)
    return polls


def test_two_stops_that_ask_the_same_have_a_vote_each():
    polls = polls_after([Stop("Yes.", ask="And now?", choices=["Yes", "No"])] * 2)
    assert [(poll.tour_step.number, poll.tally()) for poll in polls] == [(1, [1, 0]), (2, [1, 0])]


def test_text_stays_text_in_the_tallies():
    choices = ["+1", "@A1", "\t=1", " =2", "\uff1d3", 'a, "b"\nc', "é <b>", "2"]
    data = tallies_csv(polls_after([Stop("No.", ask="=1+1", choices=choices)], scene="-x"))
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    assert [row["choice"] for row in rows] == [*(f"'{one}" for one in choices[:5]), *choices[5:]]
    assert {(row["scene"], row["question"]) for row in rows} == {("'-x", "'=1+1")}


def test_a_choice_is_text_with_inline_markdown(tmp_path):
    source = QUIZ.replace('"Nothing"', '"1. <b>[a](/b)</b> *c*"')
    with lecture(write_scene(tmp_path, source)) as room, open_tab(room.url, "/scene/mine?tour-stop=2") as tab:
        assert "1. &lt;b&gt;[a](/b)&lt;/b&gt; <em>c</em>" in panels_in(tab.opened)["tour"]


def test_during_a_tour_the_later_scenes_of_a_course_keep_their_answers(tmp_path):
    names = "1-past", "2-now", "3-ahead"
    for name in names:
        write_scene(tmp_path, QUIZ, name)

    def answered(room):
        def shows_answer(name):
            with open_tab(room.url, f"/scene/{name}?tour-stop=2") as guest:
                return "The first secret" in guest.opened["content"]

        return list(filter(shows_answer, names))

    with lecture(tmp_path) as room, open_tab(room.url, "/scene/2-now?tour-stop=4", room.cookie) as presenter:
        assert answered(room) == ["1-past", "2-now"]
        presenter.do("tour", move="toggle")
        assert answered(room) == list(names)


@pytest.mark.parametrize("stop", ["2", "4-ask"])
def test_guests_get_the_plots_only_with_the_last_answer(hall, stop):
    ann = hall.phone()
    hall.tab(f"/scene/fragmentation?tour-stop={stop}", hall.room.cookie)
    explorer = hall.tab("/scene/fragmentation")
    assert "/fragments/growth" not in ann.do("follow")["content"] + explorer.opened["content"]
    hall.tab("/scene/fragmentation?tour-stop=4", hall.room.cookie)
    assert "/fragments/growth" in panels_in(ann.do("follow"))["costs"]


def test_the_stars_of_a_product_in_a_choice_stay(hall):
    choices = '["2*3*4", "x**2 + y**2", "(a+b)*c + v[0]*dt", "*row*s and **all**"]'
    hall.path.write_text(QUIZ.replace('["Back", "Gone"]', choices))
    tour = panels_in(hall.tab("/scene/mine?tour-stop=3-ask", hall.room.cookie).opened)["tour"]
    assert re.findall("</b> <span>(.*?)</span>", tour) == [
        "2*3*4",
        "x**2 + y**2",
        "(a+b)*c + v[0]*dt",
        "<em>row</em>s and <strong>all</strong>",
    ]
