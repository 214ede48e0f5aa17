"""How the page shows prefabs, traversal, timers, pairs with data, and fields that hold an entity."""

import re
from html import unescape

import pytest

from support.fleet import FLEET
from support.server import open_tab, panels_in, serving, text_of, write_scene

FLAGGED = """
def scene(world):
    Fuel = world.component("Fuel", litres=int, dont_fragment=True)
    for number in range(40):
        world.entity(f"Jet{number}").set(Fuel, litres=number)
"""
EITHER_HIERARCHY = pytest.mark.parametrize("hierarchy", ["childof", "parent"])


@pytest.fixture(scope="module")
def show(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    with serving(write_scene(folder, FLEET, "fleet"), write_scene(folder, FLAGGED, "jets")) as server:

        def panel(name, query, scene="fleet"):
            with open_tab(server, f"/scene/{scene}?{query}") as tab:
                return panels_in(tab.opened)[name]

        yield panel


def card_of(stage, name):
    (card,) = [one for one in re.findall(r"<article.*?</article>", stage, re.S) if f'entity="{name}"' in one]
    return card


def words(html):
    return text_of(html.replace("><", "> <"))


def links(stage):
    """Return the name of each row to which a shared field leads."""
    keys = re.findall(r'data-shares="([^"]*)"', stage)
    rows = re.findall(r'data-entity="([^"]*)"[^>]*data-source="([^"]*)"', stage)
    return [unescape(name) for key in keys for name, held in rows if key in held.split()]


def test_an_inherited_value_has_a_column_only_on_its_prefab(show):
    stage = show("stage", "at=1")
    assert "0 Sloop 100 1 prefab" in words(card_of(stage, "Sloop"))
    assert "0 Ada 10 0 Hull hp 100 from Sloop" in words(card_of(stage, "Ada"))
    assert "own Hull 0 Bea 60 1 row" in words(card_of(stage, "Bea"))
    assert "own" not in words(card_of(stage, "Raft")) and "1 disabled row" in card_of(stage, "Raft")
    assert links(stage) == []


def test_a_callback_leads_to_its_prefab_and_its_singleton(show):
    assert links(show("stage", "at=1.Survey.1")) == ["Sloop", "Wind"]
    assert links(show("stage", "at=1.Survey.2")) == ["Wind"], "Bea has a Hull of its own"


@EITHER_HIERARCHY
@pytest.mark.parametrize("folds", ["true", "false"])
def test_a_cascade_shows_the_parent_and_the_depths_that_it_has_reached(show, hierarchy, folds):
    stage = show("stage", f"at=1.Place.3&hierarchy={hierarchy}&fold-tables={folds}")
    assert links(stage) == ["Ada"]
    assert "Global at 10 from Ada" in words(card_of(stage, "Mast"))
    assert sorted(re.findall(r"(?:in callback, )?depth \d", stage)) == ["depth 0", "in callback, depth 1"]


def test_the_timeline_says_that_a_system_waits_for_its_timer(show):
    assert re.findall(r"Sink \w+", words(show("timeline", "at=1"))) == ["Sink waits", "Sink sync"]


def test_each_pair_has_its_own_column(show):
    stage = show("stage", "at=1")
    assert "gold (Owes, Ada) gold (Owes, Bea) 0 Cook Raft 3 5" in words(card_of(stage, "Cook"))
    assert "target load Tows 0 Bea Ada 7" in words(stage)


@pytest.mark.parametrize("panel", ["stage", "tool"])
def test_an_entity_in_a_field_is_marked_once_it_is_dead(show, panel):
    alive, dead = (show(panel, f"at={frame}&show-tool=entity&inspect-entity=Cook") for frame in (2, 3))
    assert 'title="Raft"' in alive and "dead" not in alive
    assert 'title="Raft, which is dead"' in dead


def test_the_inspector_tells_what_is_inherited_from_what_is_overridden(show):
    ada, bea, raft = (
        show("tool", f"show-tool=entity&inspect-entity={one}") for one in ("Ada", "Bea", "Raft")
    )
    assert "Hull hp 100 from Sloop Prefab Sloop" in words(ada) and "Systems Survey Place" in words(ada)
    assert "Hull hp 60 overrides Sloop" in words(bea) and "(Tows, Ada) load 7" in words(bea)
    assert "Tags Disabled" in words(raft) and "Systems none matches it" in words(raft)
    assert "Sloop prefab Bea Raft disabled" in words(show("tool", "show-tool=tree"))


@pytest.mark.parametrize("store", ["Fuel", "-3"], ids=["by its name", "as an old link has it"])
def test_a_link_opens_a_row_of_a_sparse_set(show, store):
    stage = show("stage", f"open-row={store}:30", "jets")
    assert 'data-member="Jet30"' in stage and 'data-member="Jet0"' not in stage
    assert 'data-set="open-row" value="Fuel:' in stage
