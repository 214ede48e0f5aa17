"""What was clicked stays the same entity when a parameter or the file changes, or the page says so."""

import json
import re
from urllib.parse import parse_qsl, quote, urlsplit

import pytest

from support.server import open_tab, panels_in, serving, text_of, write_scene

pytestmark = pytest.mark.slow

SCENE = """
    def scene(world, rocks=1, ships=3, hp=10):
        Health = world.component("Health", hp=int)
        {first}
        for _ in range(rocks):
            world.entity().set(Health, hp=99)
        for number in range(ships):
            world.entity().set(Health, hp=hp * (number + 1))
        for side in ("Red", "Blue"):
            world.entity("Gun").child_of(world.entity(side)).set(Health, hp=len(side))
        frames = []
        @world.system("Health")
        def Tick(it):
            frames.append(1)
            if len(frames) == 3 * 8:
                world.entity().set(Health, hp=77)
"""
SHIP, BLUE_GUN = "#3", "#7"  # the ship is the second, with 20 points


def save(folder, first=""):
    return write_scene(folder, SCENE.format(first=first))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(save(tmp_path_factory.mktemp("same"))) as address:
        yield address


def words(reply):
    return dict(parse_qsl(urlsplit(reply["address"]).query))


def page(server, reply):
    with open_tab(server, reply["address"]) as tab:
        assert words(tab.opened) == words(reply)
        return "".join(panels_in(tab.opened).values())


def points(html, number):
    row = rf'data-place="[^"]*"[^>]*data-inspect="{number}">.*?data-field="Health.hp" title="(\d+)'
    return int(re.search(row, html, re.DOTALL)[1])


def selected_points(server, reply):
    return points(page(server, reply), words(reply)["inspect-entity"])


@pytest.mark.parametrize(
    ("number", "name", "value", "expected"),
    [
        (SHIP, "rocks", "4", 20),
        (SHIP, "rocks", "0", 20),
        (SHIP, "ships", "5", 20),
        (SHIP, "hp", "7", 14),
        (SHIP, "hierarchy", "parent", 20),
        (BLUE_GUN, "ships", "1", 4),
    ],
)
def test_the_selection_follows_its_entity(server, number, name, value, expected):
    with open_tab(server, "/scene/mine") as tab:
        tab.do("set", name="inspect-entity", value=number)
        assert selected_points(server, tab.do("set", name=name, value=value)) == expected


def test_pins_breakpoints_and_queries_follow_too(server):
    with open_tab(server, "/scene/mine") as tab:
        tab.do("pin", what="entity", name=SHIP)
        tab.do("pin", what="table", name="Health, (ChildOf, #8)")
        tab.do("break", on="value", name=f"Health.hp < 5 for {SHIP}")
        tab.do("set", name="ask-query", value="(ChildOf, #8)")
        reply = tab.do("set", name="rocks", value="6")
        now = words(reply)
        assert (now["pin-entities"], now["pin-tables"]) == ('["#8"]', '["Health, (ChildOf, #13)"]')
        assert (now["break-on"], now["ask-query"]) == ('[["value","Health.hp < 5 for #8"]]', "(ChildOf, #13)")
        assert reply["notice"] == "In this run, #3 is #8."


@pytest.mark.parametrize(("name", "value", "back"), [("ships", "1", "3"), ("hp", "20", "10")])
def test_an_entity_that_is_gone_or_in_doubt_is_no_other_and_comes_back(server, name, value, back):
    with open_tab(server, "/scene/mine?show-tool=entity") as tab:
        tab.do("set", name="inspect-entity", value=SHIP)
        reply = tab.do("set", name=name, value=value)
        assert reply["notice"] == "No entity of this run is clearly the one that was #3."
        assert "data-inspected" not in page(server, reply)
        assert words(tab.do("set", name=name, value=back))["inspect-entity"] == SHIP


def test_a_breakpoint_waits_for_an_entity_that_the_new_run_has_yet_to_make(server):
    with open_tab(server, "/scene/mine?at=9") as tab:
        tab.do("break", on="entity", name="#9")
        tab.do("restart")
        assert "so far" in tab.do("set", name="rocks", value="2")["notice"]
        now = words(tab.do("continue", forward=True))
        assert now["break-on"] == '[["entity","#10"]]' and now["at"].startswith("8.Tick")


def test_an_edit_follows_its_entity_or_is_not_made(server):
    with open_tab(server, "/scene/mine?show-tool=what-if") as tab:
        tab.do("change", verb="set", entity=SHIP, id="Health", value="555")
        html = page(server, tab.do("set", name="rocks", value="3"))
        assert [points(html, f"#{number}") for number in range(3, 7)] == [99, 10, 555, 30]
        assert "set Health (555) on #5" in text_of(html)
        reply = tab.do("set", name="ships", value="1")
        assert "can no longer be made" in reply["notice"]
        html = page(server, reply)
        assert "Not made. No entity of this run is clearly" in text_of(html)
        assert [points(html, f"#{number}") for number in range(3, 6)] == [99, 10, 3]


def test_a_link_without_identities_opens_as_it_is_and_then_keeps_its_entities(server):
    edits = json.dumps([[0, "set", SHIP, "Health", "555"]], separators=(",", ":"))
    with open_tab(server, f"/scene/mine?inspect-entity=%233&edits={quote(edits)}") as tab:
        assert words(tab.opened)["edits"] == edits and "meant-entities" not in words(tab.opened)
        reply = tab.do("set", name="rocks", value="3")
        assert words(reply)["inspect-entity"] == "#5" and selected_points(server, reply) == 555


def test_the_compared_run_marks_the_same_entity(server):
    with open_tab(server, "/scene/mine?inspect-entity=%233&compare=rocks%3D3") as tab:
        rows = re.findall(r'<[^<]*selected[^>]*data-inspect="(#\d+)"', tab.opened["content"])
        assert rows == ["#3", "#5"]


def test_a_save_keeps_them_even_in_a_tab_that_was_away_or_saw_an_error(tmp_path):
    with serving(save(tmp_path)) as server, open_tab(server, "/scene/mine") as tab:
        tab.do("set", name="inspect-entity", value=SHIP)
        tab.do("change", verb="set", entity=SHIP, id="Health", value="555")
        address = tab.do("restart")["address"]
        save(tmp_path, "1 / 0")
        assert words(tab.reply())["inspect-entity"] == "#3?"
        save(tmp_path, "world.entity().set(Health, hp=20)")
        with open_tab(server) as away:
            for reply in (tab.reply(), away.do("open", address=address, resumes=True)):
                assert words(reply)["inspect-entity"] == "#4" and selected_points(server, reply) == 555


@pytest.mark.parametrize(
    "damaged", ["meant-entities=3-0-ab", "edits=" + quote('[[0,"delete","#3","","","3-0"]]')]
)
def test_a_damaged_identity_is_refused(server, damaged):
    with open_tab(server, f"/scene/mine?{damaged}") as tab:
        assert "the link may be damaged" in tab.opened["error"]
