"""The tools of the page take names as a Bevy user types them."""

import re

import pytest

from support.bevy import TRACES
from support.server import open_tab, panels_in, serving, text_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def url():
    with serving(TRACES / "arena.trace") as address:
        yield address


@pytest.fixture
def tab(url):
    """At the step after which Bat has 4 health, and Cat 10."""
    with open_tab(url, "/scene/arena") as opened:
        stop_at(opened, "Health.0 < 5 for 26v0")
        yield opened


def stop_at(tab, condition):
    assert "error" not in tab.do("break", on="value", name=condition)
    notice = tab.do("continue", forward=True)["notice"]
    tab.do("break", on="value", name=condition, remove=True)
    return notice


def answer(tab, name, value):
    return panels_in(tab.do("set", name=name, value=value))["tool"]


def test_queries_find_their_entities(tab):
    tab.do("set", name="show-tool", value="query")
    for query, names in {
        "Health.0 < 5": ["Bat"],
        'Name == "Cat", Health > 5': ["Cat"],
        "Brain == Brain::Chase, Brain.Chase.target == 26v0": ["Turret"],
        "Query<(Entity, &Transform), (Without<Brain>, Without<ChildOf>)>": ["Bat", "Cat"],
        "Option<&Health>, Or<(With<Brain>, With<ChildOf>)>": ["Turret", "Barrel"],
        "Transform.translation.x > 7": ["Cat"],
        "State<Stage> == Fighting": ["State<Stage>"],
        "Time<Virtual>.elapsed > 0": ["Time<Virtual>"],
    }.items():
        rows = re.findall(r'<th scope="row".*?</th>', answer(tab, "ask-query", query), re.DOTALL)
        assert [*map(text_of, rows)] == names, query


def test_a_query_that_cannot_be_answered_says_why(tab):
    tab.do("set", name="show-tool", value="query")
    for query, words in {
        "Changed<Health>": "depends on when a system last ran",
        "Without<Turret>": "Turret is an entity, and no component. Write Name == Turret.",
        "Query<Entity>": "Name at least one component",
        "Query<(&Health": "does not end with the >",
        "Health, Score.kills > 0": "Score is a resource",
        "Stage == Won": "Did you mean State<Stage>?",
        "Brain == Flee": "It is one of Idle, Chase.",
        "Health(up)": "'up' has no meaning here.",
    }.items():
        assert words in text_of(answer(tab, "ask-query", query))


def test_breakpoints_take_texts_and_states(tab):
    assert stop_at(tab, 'Score.last == "Bat"').endswith('has become true: Score.last is "Bat".')
    assert stop_at(tab, "State<Stage> == Stage::Won").endswith("is Won.")


def test_history_names_the_system_behind_each_command(tab):
    tab.do("set", name="show-tool", value="history")
    tab.do("set", name="inspect-entity", value="26v0")
    text = text_of(answer(tab, "inspect-field", "Health.0"))
    assert re.search("a command of spawn_creeps.*10 → 4.?take_hits.*4 → -2.*a command of bury", text)
    assert "will " not in text
