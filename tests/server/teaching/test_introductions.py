"""A lesson shows the tools and switches that it has introduced, and a solved exercise leads on."""

import re

import httpx
import pytest

from support.exercises import SOLUTIONS, source_of
from support.server import open_tab, panels_in, serving, text_of, write_files

pytestmark = pytest.mark.slow

SCENE = '''from ecstep import Stop

def scene(world):
    """Mine

    Why does it stand still? Ask the Query
    tab, or open **Breaks**.
    """
    world.entity("Ship").add(world.tag("Moving"))
'''
TOUR = 'TOUR = [Stop("Look.", settings={"hierarchy": "parent"})]\n'
SOLVED = source_of("one-coin", SOLUTIONS["one-coin"][0])


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    files = {"1.py": SOLVED, "2.py": SCENE + TOUR, "3.py": SCENE, "4.py": source_of("riders")}
    with serving(write_files(tmp_path_factory.mktemp("course"), files | {"one-coin.py": SOLVED})) as url:
        yield url


def panels_at(url, view):
    with open_tab(url, f"/scene/{view}") as tab:
        return panels_in(tab.opened)


def shown(url, view):
    panels = panels_at(url, view)
    offered = re.findall(r'(?:data-switch="(\w+)"|role="tab")([^>]*)>\s*([\w ]*)', "".join(panels.values()))
    return {
        (switch or label).strip()
        for switch, marks, label in offered
        if "data-extra" not in marks or "data-used" in marks
    }


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        ("basics", set()),
        ("commands", {"commands"}),
        ("exercise-missed-comet", {"Why"}),
        ("2", {"hierarchy", "Query", "Breaks"}),
        ("basics?commands=staged&hierarchy=parent&show-tool=history", {"hierarchy", "Entity"}),
        ("basics?compare=commands%3Dimmediate", {"commands"}),
    ],
)
def test_a_lesson_shows_what_it_or_its_address_names(course, view, expected):
    assert shown(course, view) == {"Notes", *expected}


def test_a_scene_without_a_tour_hides_nothing(course):
    panels = panels_at(course, "3")
    assert "data-extra" not in "".join(panels.values()) and not panels["extras"]


def test_a_lesson_counts_steps_within_the_frame(course):
    for view, label in (("basics", "begins"), ("basics?at=2.Move.1", "step 2"), ("3", "step 5")):
        assert re.search("<small>(.*?)<", panels_at(course, view)["caption"])[1] == label


def test_a_solved_exercise_leads_to_the_next_and_is_marked_on_the_start_page(course):
    assert 'href="/scene/4">Next exercise' in panels_at(course, "1")["exercise"]
    assert "Next exercise" not in panels_at(course, "4")["exercise"]
    assert re.findall(
        r'/scene/(\w+)">\s*<span[^\n]*data-solved', httpx.get(course, trust_env=False).text
    ) == ["1"]
    assert "ecstep exercise lost-cure" in text_of(panels_at(course, "one-coin")["exercise"])
