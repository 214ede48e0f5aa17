"""What a follower's phone is sent at each question of each lesson."""

import re

import pytest

from ecstep.server.teaching.library import LESSON_ORDER, Library
from support.lessons import module_of, without_glossary_links
from support.server import lecture, open_tab, panels_in, text_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def room():
    with lecture() as opened:
        yield opened


def letters(text):
    return re.sub(r"\W", "", without_glossary_links(text))


def seen_by_a_follower(room, address):
    with open_tab(room.url, address, room.cookie), open_tab(room.url) as follower:
        return panels_in(follower.do("follow"))


@pytest.mark.parametrize("lesson", LESSON_ORDER)
def test_the_answer_comes_only_with_the_reveal(room, lesson):
    folded = letters(Library().find(lesson).notes().parts[1])[:40]
    for number, stop in enumerate(module_of(lesson).TOUR, 1):
        if not stop.ask:
            continue
        address = f"/scene/{lesson}?show-tool=findings&tour-stop={number}"
        asked, told = (seen_by_a_follower(room, address + ending) for ending in ("-ask", ""))
        for panels, is_told in ((asked, False), (told, True)):
            html = "".join(panels.values())
            assert (letters(stop.note) in letters(text_of(html))) == is_told, number
            assert ("data-right" in html) == is_told, number
            assert ("Findings" in panels["tabs"]) == is_told, number
        assert folded not in letters(text_of(asked["notes"])), number
        to_come = asked["timeline"].partition("aria-current")[2]
        assert to_come and not re.search(r"no rows|inactive|waits|\d rows?\b|idle<", to_come), number


def test_the_timeline_of_the_stop_before_a_question_does_not_answer_it(room):
    before, after = (seen_by_a_follower(room, f"/scene/game?tour-stop={stop}")["timeline"] for stop in (1, 2))
    assert ("waits" in before, "waits" in after) == (False, True)


def test_neither_the_causes_nor_a_compared_run_show_the_caption_that_is_asked_about(room):
    address = "/scene/commands?at=1.MarkMoving.0&show-causes=true&compare=hierarchy%3Dparent&tour-stop="
    number = next(number for number, stop in enumerate(module_of("commands").TOUR, 1) if stop.ask)
    asked, told = (seen_by_a_follower(room, f"{address}{number}{ending}") for ending in ("-ask", ""))
    caption = re.findall(r'title="([^"]+)"', told["causes"])[-1]
    assert letters(text_of(caption)) in letters(text_of(told["caption"]))
    assert "other-caption" in asked["caption"] and caption not in "".join(asked.values())
    assert letters(text_of(caption)) not in letters(text_of(asked["caption"]))
