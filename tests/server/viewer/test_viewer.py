"""What a viewer's actions do: changing a setting, edits, breakpoints and search."""

import json
import re
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest

from support.server import open_tab, panels_in, serving, text_of, write_scene

END = 999
FLEET = """
    def scene(world, ships: int = 2):
        Position, Moving = world.component("Position", x=int), world.tag("Moving")
        for number in range(ships):
            world.entity(f"Ship{number}").add(Position)
        @world.system("Position, !Moving")
        def Launch(it):
            for ship in it:
                ship.add(Moving)
        @world.system("Position")
        def Move(it):
            for ship in it:
                ship.set(Position, x=1)
"""
FAMILY = """
    def scene(world, parents: int = 2):
        Position = world.component("Position", x=int)
        for number in range(parents):
            parent = world.entity(f"P{number}")
            for child in range(20 if number == 0 else 2):
                world.entity(f"C{number}_{child}").child_of(parent).add(Position)
"""


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    with serving(write_scene(folder, FLEET), write_scene(folder, FAMILY, "family")) as server:
        yield server


def option(reply, name):
    return parse_qs(urlsplit(reply["address"]).query).get(name, [""])[0]


@pytest.mark.parametrize(
    ("before", "part", "name", "value", "after"),
    [
        ("", "Launch", "ships", "5", "Launch"),
        ("", "Launch", "commands", "immediate", "Launch"),
        ("", "Move~sync", "ships", "5", "Move~sync"),
        ("commands=immediate", "Launch", "commands", "staged", "Launch"),
    ],
)
def test_the_end_of_a_part_stays_its_end_under_another_setting(fleet, before, part, name, value, after):
    with open_tab(fleet, f"/scene/mine?{before}&at=1.{part}.{END}") as tab:
        changed = tab.do("set", name=name, value=value)
        old_value = {"ships": "2", "commands": "immediate" if before else "staged"}[name]
        assert tab.do("set", name=name, value=old_value)["address"] == tab.opened["address"]
        assert (
            changed["address"]
            == tab.do("open", address=f"/scene/mine?{name}={value}&at=1.{after}.{END}")["address"]
        )
        assert option(changed, "at") != option(tab.opened, "at")


@pytest.mark.parametrize(("before", "after"), [("staged", "immediate"), ("immediate", "staged")])
def test_the_end_of_a_frame_stays_its_end(fleet, before, after):
    with open_tab(fleet, f"/scene/mine?commands={before}&at=2") as tab:
        tab.step(forward=False)
        assert "Frame 1 is over" in tab.do("set", name="commands", value=after)["content"]
        assert tab.step() == "2.start.0"


def test_the_middle_of_a_part_keeps_its_offset(fleet):
    with open_tab(fleet, "/scene/mine?at=1.Launch.2") as tab:
        assert option(tab.do("set", name="ships", value="5"), "at") == "1.Launch.2"


def test_an_edit_that_can_no_longer_be_made_is_not_listed_as_made(fleet):
    edits = [[9, "create", "Late"], [1, "delete", "Ship1"], [0, "create", "Buoy"]]
    with open_tab(fleet, f"/scene/mine?show-tool=what-if&{urlencode({'edits': json.dumps(edits)})}") as tab:
        assert "Not made" not in tab.opened["content"]
        reply = tab.do("set", name="ships", value="1")
        assert "An edit can no longer be made" in reply["notice"]
        late, refused, made = map(
            text_of, re.findall(r'<p class="listed">.*?</p>', reply["content"], re.DOTALL)
        )
        assert late == "after frame 9 create Late (not reached yet) Undo"
        assert refused.startswith("after frame 1 delete Ship1 Not made. No living entity is called “Ship1”")
        assert made == "after the set-up create Buoy Undo"


def test_choosing_a_breakpoint_again_keeps_it_and_removing_it_again_does_not_set_it(fleet):
    with open_tab(fleet, "/scene/mine") as tab:
        for _ in range(2):
            assert option(tab.do("break", on="system", name="Move"), "break-on") == '[["system","Move"]]'
        for _ in range(2):
            assert option(tab.do("break", on="system", name="Move", remove=True), "break-on") == ""


def rows(reply):
    return re.findall(r'data-entity="([^"]*)"', panels_in(reply)["stage"])


def test_a_tile_opens_its_table_during_a_search_and_a_new_search_takes_over(fleet):
    with open_tab(fleet, "/scene/family?parents=40&find-entity=C3_0") as tab:
        assert rows(tab.opened) == ["C3_0", "C3_1"]
        tile = re.findall(r'data-opens="(\d+)"', tab.opened["content"])[-1]
        opened = tab.do("set", name="open-table", value=tile)
        assert not rows(opened)[0].startswith("C3_")
        assert "Opened table" in opened["content"]
        assert rows(tab.do("set", name="find-entity", value="C5_1")) == ["C5_0", "C5_1"]


def test_a_pager_works_during_a_search(fleet):
    with open_tab(fleet, "/scene/family?find-entity=C0_0") as tab:
        below = re.search(r'value="([\d:]+)">\d+ below', tab.opened["content"])[1]
        assert "C0_12" not in rows(tab.opened)
        assert "C0_12" in rows(tab.do("set", name="open-row", value=below))


@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
@pytest.mark.parametrize("parents", [2, 40])
def test_finding_a_parent_in_no_table_marks_it_and_shows_its_children(fleet, hierarchy, parents):
    last = parents - 1
    with open_tab(fleet, f"/scene/family?hierarchy={hierarchy}&parents={parents}&find-entity=P{last}") as tab:
        stage = panels_in(tab.opened)["stage"]
        assert re.findall(r'class="pill[^"]* found"[^>]*>([^<]*)', stage) == [f"P{last}"]
        children = re.search(r'id="found-children">(.*?)</section>', stage, re.DOTALL)[1]
        assert text_of(children) == f"Children of P{last} C{last}_0 C{last}_1"
        assert f"C{last}_0" in rows(tab.opened)
