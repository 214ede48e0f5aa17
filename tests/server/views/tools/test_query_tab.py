"""Asking by value: conditions, the table and its file, the watch list, and entities without a name."""

import csv
import io
import json
import re
from html import unescape
from unicodedata import normalize
from urllib.parse import urlencode

import pytest

from ecstep.server.viewer import trail
from support.server import decoded, open_tab, panels_in, serving, text_of, write_scene
from support.traces import trace

FORT = """
import enum
import numpy as np
from ecstep import Entity

class Mood(enum.IntEnum):
    CALM = 0
    ANGRY = 1

def scene(world):
    Position = world.component("Position", x=float, y=float)
    Health = world.component("Health", hp=int)
    Aim = world.component("Aim", at=Entity, mood=Mood, spread=np.float32)
    Armour = world.component("Armour", on_instantiate="inherit", plates=int)
    Score = world.component("Score", singleton=True, points=int)
    Größe = world.component("Größe", höhe=int)
    Turret, Creep = world.tag("Turret"), world.tag("Creep")
    Locks = world.relationship("Locks")
    Owes = world.relationship("Owes", gold=int)
    world.singleton(Score).set(Score, points=7)
    tower = world.prefab("Tower").set(Armour, plates=2)
    cannon = world.prefab("Cannon").is_a(tower)
    zoe = world.entity("Zoë").add(Creep).set(Health, hp=9).set(Größe, höhe=3).set(Position, x=5, y=5)
    creep = world.entity().add(Creep).set(Health, hp=-4).set(Position, x=float("nan"), y=0)
    for name, hp, x in (("East", 3, 1), ("=1+1", 8, 2), (None, 1, 3)):
        one = world.entity(name).is_a(cannon).add(Turret).set(Health, hp=hp).set(Position, x=x, y=0)
        one.set(Aim, spread=0.1)
    east = world.lookup("East").set(Aim, at=zoe, mood=Mood.ANGRY).add(Locks, zoe).add(Locks, creep)
    east.set((Owes, zoe), gold=5).set((Owes, creep), gold=1).set(Armour, plates=6)

    @world.system("Health, Turret")
    def Wear(it):
        it[Health].hp -= 1
"""
CROWD = """
import numpy as np

def scene(world):
    Mass = world.component("Mass", kg=int)
    world.spawn(100_000, Mass).set(Mass, kg=np.arange(100_000))
"""
TYPES = """
def scene(world):
    shared = [world.component(name, v=int) for name in ("Place", "Look")]
    for number in range(9):
        world.entity().add(shared[0]).add(shared[1]).add(world.tag(f"Kind{number}"))
    world.entity().add(world.tag("Bare"))
"""
UNNAMED_TURRET = "Cannon #8"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("query")
    scenes = {"fort": FORT, "crowd": CROWD, "types": TYPES}
    files = [write_scene(folder, source, name) for name, source in scenes.items()]
    with serving(*files, trace("workshop"), trace("machines")) as server:
        yield server


def address(query="", scene="fort", sparse="", **options):
    options = {"show_tool": "query", "ask_query": query, **options}
    options = {name.replace("_", "-"): one for name, one in options.items()}
    return f"/scene/{scene}?" + urlencode({"dont_fragment": sparse, **options})


@pytest.fixture(scope="module")
def tab(served):
    with open_tab(served) as opened:
        opened.panels = {}
        yield opened


def show(tab, *query, **options):
    reply = tab.do("open", address=address(*query, **options))
    assert not reply.get("error")
    tab.panels |= panels_in(reply)
    return tab.panels


def table_in(html):
    rows = re.findall(r"<tr data-inspect.*?</tr>", html, re.DOTALL)
    return [[text_of(cell) for cell in re.findall(r"<t[hd]\b.*?</t[hd]>", row, re.DOTALL)] for row in rows]


def names_in(panels):
    names = [row[0] for row in table_in(panels["tool"])]
    assert f'data-matches="{len(names)}"' in panels["tool"]
    return names


@pytest.mark.parametrize("sparse", ["", "Health,Turret"])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Turret, Health.hp < 5", ["East", "#8"]),
        ("Health.hp < 5, !Turret", ["#5"]),
        ("Health.hp < 9, Position.x > 1, Turret", ["=1+1", "#8"]),
        ("Turret, !(Locks, *)", ["=1+1", "#8"]),
        ("(Locks, *)", ["East"]),
        ("Aim.at == Zoë", ["East"]),
        ("Aim.at == none, Aim.spread == 0.1, Health.hp >= 8", ["=1+1"]),
        ("Aim.mood == ANGRY", ["East"]),
        ("Armour.plates == 2", ["=1+1", "#8"]),
        ("(Owes, *).gold > 4", ["East"]),
        ("(Owes, #5).gold > 4", []),
        ("Position.x == nan", ["#5"]),
        ("Health.hp > 0 for East", ["East"]),
        ("Creep, Score.points > 5", ["Zoë", "#5"]),
        ("Creep, Score.points > 7", []),
        (normalize("NFD", "Größe, Größe.höhe == 3"), ["Zoë"]),
        (normalize("NFD", "(Locks, Zoë), Aim.at == Zoë"), ["East"]),
    ],
)
def test_a_query_finds_entities_by_their_values(tab, query, expected, sparse):
    found = names_in(show(tab, query, sparse=sparse))
    assert [name.split()[-1] for name in found] == expected


@pytest.mark.parametrize(
    ("query", "problem"),
    [
        ("Health.hpp < 5", "Health has no field “hpp”. It has Health.hp."),
        ("Turret, Health.hpp", "Health has no field “hpp”"),
        ("Health.hp <", "no value after <"),
        ("Health.hp < 5 and Position.x > 1", "In a query, use commas."),
        ("Health.hp < 5, Turet", "position 16: Turet is not a component"),
        ("Health.hp < 5, Turet", "\n    Health.hp < 5, Turet\n                   ^^^^^"),
    ],
)
def test_a_bad_query_says_what_is_wrong(tab, query, problem):
    assert problem in unescape(show(tab, query)["tool"])


def test_the_table_has_the_values_that_the_query_names_and_follows_the_step(tab):
    query = "Health.hp < 3, Turret, ?(Locks, *), Armour"
    assert table_in(show(tab, query)["tool"]) == [[UNNAMED_TURRET, "1", "–", "2"]]  # noqa: RUF001
    assert table_in(show(tab, query, at="2")["tool"])[0] == ["East", "2", "Zoë, Creep #5", "6"]


@pytest.mark.parametrize(
    ("sort", "expected"),
    [
        ("Position.x", ["East", "=1+1", "#8", "Zoë", "#5"]),
        ("-Position.x", ["Zoë", "#8", "=1+1", "East", "#5"]),
        ("-Armour.plates", ["East", "=1+1", "#8", "Zoë", "#5"]),
        ("entity", ["=1+1", "East", "Zoë", "#5", "#8"]),
    ],
)
def test_nan_and_missing_values_are_sorted_last(tab, sort, expected):
    found = names_in(show(tab, "Position, ?Armour", sort_query=sort))
    assert [name.split()[-1] for name in found] == expected


def test_the_file_quotes_all_text_and_no_number_and_holds_no_formula(tab):
    show(tab, "Health, ?Aim", sort_query="Health.hp")
    rows = list(csv.reader(io.StringIO(tab.do("download")["csv"]), quoting=csv.QUOTE_NONNUMERIC))
    assert rows == [
        ["entity", "name", "prefab or tag", "Health.hp", "Aim.at", "Aim.mood", "Aim.spread"],
        ["#5", "", "Creep", -4, "", "", ""],
        ["#8", "", "Cannon", 1, "none", "CALM", 0.1],
        ["#6", "East", "", 3, "Zoë", "ANGRY", 0.1],
        ["#7", "'=1+1", "", 8, "none", "CALM", 0.1],
        ["#4", "Zoë", "", 9, "", "", ""],
    ]
    assert "csv" not in tab.do("pause")


@pytest.mark.parametrize(
    ("scene", "query", "expected"),
    [
        ("workshop", 'Sign.text == "back at "two"", Shelf', ["Ada"]),
        ("workshop", 'Sign.text != "a, (b", Sign.maker == ""', ["Bo", "Cy"]),
        ("workshop", "Shelf.bins[999] == 0, Shelf.pegs[1].x", ["Ada"]),
        ("machines", "(Owes, Shelf).coins < -1000", []),
    ],
)
def test_a_condition_reads_the_texts_and_arrays_of_a_game(tab, scene, query, expected):
    reply = tab.do("open", address=f"/scene/{scene}?at=2&show-tool=query&{urlencode({'ask-query': query})}")
    tab.panels |= panels_in(reply)
    assert names_in(tab.panels) == expected


def test_the_file_has_each_element_of_a_long_array(tab):
    tab.panels |= panels_in(tab.do("open", address="/scene/workshop?show-tool=query&ask-query=Shelf.bins"))
    assert tab.do("download")["csv"].splitlines()[0].endswith('"Shelf.bins[998]","Shelf.bins[999]"')


@pytest.mark.slow
def test_a_crowd_is_shown_a_page_at_a_time_and_downloaded_whole(tab):
    tool = show(tab, "Mass.kg >= 10", "crowd", sort_query="-Mass.kg", query_page=2)["tool"]
    assert 'data-matches="99990"' in tool
    assert [row[1] for row in table_in(tool)] == [str(kg) for kg in range(99_974, 99_949, -1)]
    _, *rows = csv.reader(io.StringIO(tab.do("download")["csv"]), quoting=csv.QUOTE_NONNUMERIC)
    assert [row[3] for row in rows] == list(range(99_999, 9, -1))
    assert "query-page" not in tab.do("set", name="sort-query", value="Mass.kg")["address"]


def test_an_entity_without_a_name_goes_by_its_prefab_or_tag_and_keeps_its_number_in_the_markup(tab):
    panels = show(tab, at="1.Wear.4", show_tool="entity", inspect_entity="Creep #5", fold_tables="false")
    assert 'data-inspected="#5"' in panels["tool"]
    assert 'data-entity="#8"' in panels["stage"]
    assert UNNAMED_TURRET in text_of(panels["stage"])
    assert "(Locks, Creep #5)" in text_of(panels["stage"])


def test_a_decomposed_name_selects_its_entity(tab):
    assert (
        'data-inspected="#4"' in show(tab, show_tool="entity", inspect_entity=normalize("NFD", "Zoë"))["tool"]
    )


def test_a_type_leaves_out_what_most_tables_share(tab):
    stage = show(tab, scene="types", fold_tables="true")["stage"]
    assert "Kind3, +2" in text_of(stage)
    assert "1 row of [Place, Look, Kind3]" in stage


def test_a_watch_shows_its_value_at_once_and_leaves_its_plot_to_the_idle_search(served, monkeypatch):
    monkeypatch.setattr(trail, "LATER_SECONDS", 10)  # a view that searched would find everything
    with open_tab(served, address(at="4")) as tab:
        pins = panels_in(tab.do("pin", what="value", name="Health.hp for East"))["pins"]
        assert text_of(pins) == "East Health.hp 0"
        assert "data-searching" in pins
        while "data-searching" in pins:
            pins = panels_in(decoded(tab.websocket.recv(timeout=60))).get("pins", pins)
        assert "From -1 to 3" in pins
        assert "East Health.hp 1" in text_of(panels_in(tab.do("jump", frame=3))["pins"])


def test_a_watch_that_means_nothing_says_so(tab):
    pins = json.dumps(["Health.hp", "Health.hp for Nobody", "Helth.hp for East", "Aim.at for Zoë"])
    text = text_of(show(tab, pin_values=pins)["pins"])
    for words in ("Give a field and an entity", "No entity is called that", "Health?", "Aim.at lacks it"):
        assert words in text
