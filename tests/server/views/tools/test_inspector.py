"""The selected entity, the tree, pins, the compact tables, and a timeline of many systems."""

import json
import re
from html import unescape
from urllib.parse import parse_qs, urlencode

import pytest

from support.arena import ARENA
from support.server import open_tab, panels_in, serving, text_of, write_scene

CROWD = """
def scene(world):
    Mass = world.component("Mass", kg=int)
    root = world.entity("Root")
    world.spawn(5000, Mass).child_of(root)
    link = world.entity("Chain")
    for depth in range(1, 21):
        link = world.entity(f"Link{depth}").child_of(link)
"""
MANY_SYSTEMS = """
def scene(world):
    Mass = world.component("Mass", kg=int)
    world.entity("Stone").add(Mass)
    for number in range(2000):
        world.system("[in] Mass", name=f"System{number}")(lambda it: None)
"""
EITHER_HIERARCHY = pytest.mark.parametrize("hierarchy", ["childof", "parent"])


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspector")
    scenes = {"arena": ARENA, "crowd": CROWD, "many": MANY_SYSTEMS}
    with serving(*(write_scene(folder, source, name) for name, source in scenes.items())) as server:
        yield server


def address(scene="arena", **options):
    return f"/scene/{scene}?" + urlencode({name.replace("_", "-"): v for name, v in options.items()})


@pytest.fixture
def show(served):
    def panels(scene="arena", **options):
        with open_tab(served, address(scene, **options)) as tab:
            assert not tab.opened.get("error")
            return panels_in(tab.opened)

    return panels


def words(html):
    return text_of(html.replace("><", "> <"))


def marked(html, name):
    return [unescape(value) for value in re.findall(rf'data-{name}="([^"]*)"', html)]


def outline(html):
    """Return a tree's entries, each with one dot for each level."""
    depth, entries = -1, []
    for tag, text in re.findall(r"(</?ul>)|<li><button[^>]*>(.*?)</button>", html, re.DOTALL):
        depth += {"<ul>": 1, "</ul>": -1}.get(tag, 0)
        entries += ["." * depth + text_of(text)] if text else []
    return entries


@EITHER_HIERARCHY
def test_the_inspector_shows_all_that_an_entity_has(show, hierarchy):
    shown = show(at="1.Collide.99", hierarchy=hierarchy, show_tool="entity", inspect_entity="#2")
    text = words(shown["tool"])
    assert "Body u 11 v 2 Motion du 1 dv 0 Hull hp 7 most 9 Heat level 0.5" in text
    assert "Pairs (Guards, Ship #3) Parent Fleet Children Gun #4 Queued add Hit by Collide (arena.py:" in text
    assert marked(shown["tool"], "why") == ["Drift", "Collide"]
    assert "Table row 0 of [Body, Motion, Hull, " in text_of(shown["tool"].replace("</dt>", " "))


def test_the_inspector_follows_the_steps(show):
    shown = show(at="2", show_tool="entity", inspect_entity="#2")["tool"]
    assert "Tags Hit" in words(shown) and "Queued nothing" in words(shown)
    assert marked(shown, "why") == ["Drift", "Explode"]


@pytest.mark.parametrize(
    ("entity", "at", "sentence"),
    [
        ("#3", "3", "Ship #3 was deleted in frame 2."),
        ("Wreck", "1", "Wreck does not exist yet. It is created in frame 2."),
    ],
)
def test_an_entity_that_is_not_alive_leads_to_a_step_at_which_it_is(served, entity, at, sentence):
    with open_tab(served, address(at=at, show_tool="entity", inspect_entity=entity)) as tab:
        tool = panels_in(tab.opened)["tool"]
        assert sentence in text_of(tool)
        assert marked(panels_in(tab.do("goto", step=int(marked(tool, "goto")[0])))["tool"], "inspected")


def test_every_panel_adds_the_number_where_a_name_repeats(show):
    shown = show(at="1.Collide.99", inspect_entity="#2")
    for panel in ("stage", "queue", "log", "caption"):
        assert "Ship #2" in text_of(shown[panel]), panel
    assert "Ship" in marked(shown["stage"], "entity"), "the markup keeps the bare name"
    assert "selected" in shown["stage"] and 'class="selected"' in shown["queue"]
    assert "Fleet #" not in text_of("".join(shown.values()))


@EITHER_HIERARCHY
def test_the_tree_is_the_same_under_both_hierarchies(show, hierarchy):
    entries = outline(show(hierarchy=hierarchy, show_tool="tree")["tool"])
    assert entries[:6] == ["Fleet", ".Ship #2", "..Gun #4", ".Ship #3", "..Gun #5", "Rock #6"]
    assert len(entries) == 15


@pytest.mark.slow
@EITHER_HIERARCHY
def test_the_tree_and_the_inspector_hold_at_every_step_of_a_deletion(served, hierarchy):
    with open_tab(served, address(at="2.Render.99", hierarchy=hierarchy, inspect_entity="#5")) as tab:
        sizes = set()
        while not tab.step().startswith("3."):
            assert not tab.do("set", name="show-tool", value="entity").get("error")
            entries = outline(panels_in(tab.do("set", name="show-tool", value="tree"))["tool"])
            assert len({entry.lstrip(".") for entry in entries}) == len(entries)
            sizes.add(len(entries))
        assert sizes == {16, 15, 14}


@EITHER_HIERARCHY
def test_a_large_tree_shows_the_part_around_the_selected_entity(show, hierarchy):
    def entries(entity):
        return outline(show("crowd", hierarchy=hierarchy, show_tool="tree", inspect_entity=entity)["tool"])

    wide = entries("#3000")
    assert wide[:2] == ["Root", ".2,994 before"] and ".#3000" in wide and ".1,994 more" in wide
    assert wide[-1] == ".......Link7 1 child"
    assert entries("Link20") == ["." * level + f"Link{13 + level}" for level in range(8)]


def test_a_real_program_shows_only_the_table_in_use(show):
    stage = show(at="1.Collide.1")["stage"]
    assert marked(stage, "entity") == ["Ship"]
    assert len(marked(stage, "folded")) == 13
    assert re.findall(r'data-field="(Body|Motion|Hull)\.', stage) == ["Hull", "Hull"]
    assert "4 more columns" in stage
    assert len(marked(show(at="1.Collide.1", fold_tables="false")["stage"], "entity")) == 14


def test_a_folded_table_opens_with_all_its_columns(served):
    with open_tab(served, address(at="1")) as tab:
        stage = panels_in(tab.opened)["stage"]
        assert marked(stage, "table") == []
        last = re.findall(r'data-set="open-table" value="(\d+)"', stage)[-1]
        stage = panels_in(tab.do("set", name="open-table", value=last))["stage"]
        assert marked(stage, "table") == ["Body, Motion, Hull, Ore9"] and "Hull.most" in marked(
            stage, "field"
        )


def test_a_compared_run_offers_no_table_to_open_since_its_numbers_are_its_own(show):
    other = show(at="1.Collide.1", compare="hierarchy=parent")["other"]
    assert marked(other, "folded") and "5 more columns" in other and "open-table" not in other


def test_a_lesson_keeps_its_cards_unless_the_address_folds_them(show):
    shown = show("sync-points")
    assert len(marked(shown["stage"], "table")) == 4 and "fold-tables" not in shown["heading"]
    assert len(marked(show("sync-points", fold_tables="true")["stage"], "folded")) == 3


def test_pins_stay_in_the_address_and_outlast_a_switch(served, show):
    with open_tab(served, address(at="1.Drift.99")) as tab:
        tab.do("pin", what="entity", name="#2")
        tab.do("pin", what="table", name="Body, Motion, Hull, Ore3")
        link = tab.do("set", name="hierarchy", value="parent")["address"]
    with open_tab(served, link) as tab:
        shown = panels_in(tab.opened)
        assert "Ship #2 Body u 11 v 2" in words(shown["pins"])
        assert marked(shown["pins"], "table") == ["Body, Motion, Hull, Ore3"]
        assert "Ore3" not in shown["stage"]
        for action in map(json.loads, map(unescape, re.findall(r"data-action='(.*?)'", shown["pins"]))):
            reply = tab.do(action.pop("do"), **action)
        assert not text_of(panels_in(reply)["pins"]) and "pin-" not in reply["address"]


def test_a_pin_says_when_it_has_nothing_to_show(show):
    pins = show(at="3", pin_entities='["#3", "Rock"]', pin_tables='["Body, <b>"]')["pins"]
    assert "Ship #3 is not alive at this step" in words(pins)
    assert "Rock means 10 entities" in words(pins)
    assert "No table has the type [Body, <b>] at this step." in text_of(pins)


def test_bad_pins_are_refused_and_the_others_kept(served):
    with open_tab(served, address()) as tab:
        for number in range(1, 10):
            reply = tab.do("pin", what="entity", name=f"#{number}")
        assert "at most 8 pins" in reply["error"]
        assert len(json.loads(parse_qs(reply["address"])["pin-entities"][0])) == 8
        assert "pin-tables must be a list" in tab.do("set", name="pin-tables", value="Body")["error"]


def test_the_timeline_names_the_phases_only_if_there_are_several(show):
    phases = re.findall(r'class="phase"[^>]*aria-label="(\w+)"', show()["timeline"])
    assert phases == ["OnLoad", "PreUpdate", "OnUpdate", "PostUpdate", "OnStore"] * 2
    assert "phase" not in show("sync-points")["timeline"]


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["notes", "entity"])
def test_a_step_among_2000_systems_sends_little(served, tool):
    with open_tab(served, address("many", at="1.System1000", show_tool=tool, inspect_entity="Stone")) as tab:
        reply = tab.do("step", unit="system", forward=True)
    assert len(json.dumps(reply)) < 80_000
    timeline = panels_in(reply)["timeline"]
    assert "984 earlier" in timeline and "System1001" in timeline
    firsts, steps = (list(map(int, marked(timeline, name))) for name in ("first", "steps"))
    assert [first + count for first, count in zip(firsts, steps, strict=True)][:-1] == firsts[1:]


def test_at_a_question_the_timeline_does_not_tell_what_is_to_come(served):
    with open_tab(served, "/scene/sync-points?tour-stop=2-ask") as tab:
        asked = panels_in(tab.opened)["timeline"]
        answered = panels_in(tab.do("tour", move="toggle"))["timeline"]
    for telling in ("no rows", "skipped", "will be merged", "idle"):
        assert telling in answered and telling not in asked
    assert marked(asked, "first") == marked(answered, "first")
