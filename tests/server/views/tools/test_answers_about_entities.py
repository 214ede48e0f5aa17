"""Naming an entity in each field, its history and its steps, and what Why and Compare say of it."""

import re
from urllib.parse import urlencode

import pytest

from ecstep.server.viewer import trail
from support.server import open_tab, panels_in, serving, text_of, write_scene

# Blue is #1, its Ship #2, Red #3, its Ship #4, and Fan #5. The crowd is #6 to #1005.
FLEETS = """
def scene(world, drift_from=0):
    Position = world.component("Position", x=float)
    Moving, Likes = world.tag("Moving"), world.relationship("Likes")
    fleets = map(world.entity, ["Blue", "Red"])
    ships = [world.entity("Ship").child_of(fleet).add(Position) for fleet in fleets]
    fan = world.entity("Fan").add(Likes, ships[0])
    crowd = world.spawn(1000, Position)
    frame = 0

    @world.system("Position, Moving")
    def Steer(it):
        pass

    @world.system("Position")
    def Move(it):
        it[Position].x += 1

    @world.system("")
    def Script(it):
        nonlocal frame
        frame += 1
        if frame == 1:
            ships[0].add(Moving)
            crowd[:100].add(Moving)
        if frame == 2:
            crowd[400:600].add(Moving)
        if frame == 3:
            ships[0].parent().delete()
        if frame == drift_from:
            ships[1].set(Position, x=-1)

    world.system("Moving", name="Steer")(lambda it: None)
"""


@pytest.fixture(scope="module")
def fleets(tmp_path_factory):
    with serving(write_scene(tmp_path_factory.mktemp("fleets"), FLEETS)) as server:
        yield server


def address(**options):
    return "/scene/mine?" + urlencode({name.replace("_", "-"): v for name, v in options.items()})


@pytest.fixture
def show(fleets):
    """Opens an address, and returns the text of a panel."""

    def panel(name, **options):
        with open_tab(fleets, address(**options)) as tab:
            return text_of(
                panels_in(tab.opened)[name].replace("<small", " <small").replace("</small>", "</small> ")
            )

    return panel


@pytest.mark.slow
@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
@pytest.mark.parametrize("name", ["Blue.Ship", "blue.ship", "#2", "Ship #2"])
def test_one_way_to_name_an_entity_serves_every_field(fleets, show, name, hierarchy):
    place = {"at": "1.Script.999", "hierarchy": hierarchy}
    assert "Ship #2" in show("tool", **place, show_tool="why", why_system="Move", inspect_entity=name)
    assert "queue add Moving: Ship" in show("tool", **place, show_tool="history", inspect_entity=name)
    assert show("log", **place, find_entity=name).endswith("queue add Moving: Ship #2")
    if " " not in name:
        assert "1 row in 1 callback" in show("tool", **place, show_tool="query", ask_query=f"(Likes, {name})")
    with open_tab(fleets, address(**place)) as tab:
        tab.do("break", on="entity", name=name)
        assert "at=1.Script.2" in tab.do("continue", forward=False)["address"]
        made = tab.do("change", verb="delete", entity=name)
        assert "Fan" in text_of(panels_in(made)["log"]), "it loses its pair with that Ship"


@pytest.mark.parametrize("tool", ["why", "history"])
def test_a_name_that_several_entities_bear_is_not_resolved_silently(show, tool):
    both = show("tool", at="1.Move", show_tool=tool, inspect_entity="Ship")
    assert "2 entities are called “Ship”. Choose one: Blue.Ship #2 Red.Ship #4" in both
    assert not re.search("gets? Ship|Position.x", both)
    one_left = show("tool", at="5.Move", show_tool=tool, inspect_entity="Ship")
    assert (
        "Ship #4 is the only “Ship” at this step. At other steps there are more: #2, deleted in frame 3"
        in one_left
    )


def test_the_other_fields_say_so_too(fleets, show):
    assert "2 entities are called Ship" in show("tool", at="1", show_tool="query", ask_query="(Likes, Ship)")
    assert "of Ship (2 entities)" in show("log", at="1", find_entity="Ship")
    assert "Children of Blue" in show("stage", at="1", find_entity="#1")
    breaks = show("tool", at="1", show_tool="breaks", break_on='[["entity","Ship"],["entity","Shop"]]')
    assert re.search("Ship .* for 2 entities .* Shop · No entity is called that so far", breaks)
    with open_tab(fleets, address(at="1")) as tab:
        assert "Several entities are called “Ship”" in str(tab.do("change", verb="delete", entity="Ship"))


@pytest.mark.parametrize("name", ["#2000", "#2v1", "Fan.Ship", "Fan #2"])
def test_an_entity_that_never_existed_is_not_found(show, name):
    assert f"No entity is called “{name}”" in show("tool", at="1", show_tool="why", inspect_entity=name)


@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
def test_a_deleted_entity_has_its_history_long_afterwards(show, hierarchy):
    text = show("tool", at="40", hierarchy=hierarchy, show_tool="history", inspect_entity="Blue.Ship")
    assert re.search(r"set-up create Ship .* Position.x 2 → 3 .* frame 3 delete Ship", text)
    assert not re.search("left out|not searched", text)


def test_history_counts_the_entries_that_it_leaves_out(show):
    text = show("tool", at="100.Script", show_tool="history", inspect_entity="#1000")
    assert re.search(r"set-up spawned in \[Position\] .* 40 earlier entries are left out. frame 41 ", text)
    assert text.count("#1000 Position.x") == 60


def test_the_steps_say_which_frames_were_not_searched(show, monkeypatch):
    monkeypatch.setattr(trail, "FIRST_SECONDS", 0)
    monkeypatch.setattr(trail, "LATER_SECONDS", 0)
    gap = r"spawned in .* Frames before 9 were not searched yet. #999 Position.x 8 → 9"
    assert re.search(gap, show("log", at="10", find_entity="#999"))


def test_the_steps_of_one_entity_among_many_are_exactly_those_about_it(show):
    assert show("log", at="3.Script.1", find_entity="#500").partition("of #500 ")[2] == " ".join(
        [
            "spawned in [Position]",
            "#500 Position.x 0 → 1",
            "#500 Position.x 1 → 2",
            "queue add Moving: #500",
            "apply add Moving: #500",
            "#500 → [Position, Moving]",
            "#500 Position.x 2 → 3",
        ]
    )
    assert "9 earlier steps are left out" in show("log", at="39.Script", find_entity="#1000")


def test_why_says_when_the_system_had_its_turn_before_the_merge(show):
    text = show("tool", at="1.Script~sync.999", show_tool="why", inspect_entity="#6", why_system="Steer")
    assert "Steer does not get #6 in frame 1: at its turn, the term Moving fails" in text
    assert "Every term holds now, but Steer has already had its turn." in text


def test_why_sees_a_selection_in_the_queue_and_a_parent_that_is_about_to_go(show):
    queued = show("tool", at="2.Script.999", show_tool="why", inspect_entity="#500", why_system="Steer")
    assert re.search("“add Moving” from Script .* After that merge, Steer will get #500", queued)
    doomed = show("tool", at="3.Script.999", show_tool="why", inspect_entity="#2", why_system="Move")
    assert "After the next merge, Move will no longer get Ship #2" in doomed


def test_why_tells_two_systems_of_one_name_apart(show):
    text = show("tool", at="1", show_tool="why", inspect_entity="Fan", why_system="Steer~2")
    assert re.findall(r"the term (\w+) fails", text) == ["Moving"]


def test_compare_finds_the_true_first_difference_from_far_ahead(show):
    text = show("tool", at="70", show_tool="compare", compare="drift_from=5")
    assert "First difference. After Script in frame 5, Ship #4's Position.x is 5 on the left, and -1" in text


def test_compare_says_what_it_has_not_searched(show, monkeypatch):
    monkeypatch.setattr(trail, "FIRST_SECONDS", 1e-9)
    text = show("tool", at="10", show_tool="compare", compare="drift_from=7")
    assert "to the end of the set-up. Later frames have not been searched yet." in text


def test_another_way_to_store_the_same_world_differs_in_callbacks_alone(show):
    text = show("tool", at="4", show_tool="compare", compare="hierarchy=parent")
    assert "Move in frame 1 gets 1,002 rows in 3 callbacks on the left, and 1,002 rows in 2" in text
    assert "their values are the same from the set-up to the end of frame " in text


def test_compare_refuses_a_typo_in_dont_fragment(fleets):
    with open_tab(fleets, address(at="1")) as tab:
        refusal = tab.do("set", name="compare", value="dont_fragment=Movng")
        assert "This scene declares no “Movng”" in str(refusal)
        assert "compare" not in tab.do("step", unit="event", forward=True)["address"]


OBSERVED = """
from ecstep import OnAdd

def scene(world):
    Health, Hit = world.component("Health", hp=int), world.tag("Hit")
    Angry, Clock = world.tag("Angry"), world.component("Clock", time=float, singleton=True)
    ship = world.entity("Ship").set(Health, hp=9)

    @world.observer("Health, Hit", events=[OnAdd])
    def Flinch(it):
        it[Health].hp[0] -= 1

    @world.system("Health, !Hit")
    def Shoot(it):
        ship.add(Hit)
        ship.add(Angry)

    world.system("Health, Clock", name="Tick")(lambda it: None)
"""


def test_history_names_observers_and_why_knows_singletons(tmp_path):
    with serving(write_scene(tmp_path, OBSERVED)) as server:
        with open_tab(server, address(at="2", show_tool="history", inspect_entity="Ship")) as tab:
            history = text_of(panels_in(tab.opened)["tool"])
        with open_tab(server, address(show_tool="why", why_system="Tick", inspect_entity="Ship")) as tab:
            why = text_of(panels_in(tab.opened)["tool"])
    assert re.search(r"hp 9 → 8 ?Flinch \(mine.py:10\)", history)
    assert re.search(r"Ship → \[Health, Hit, Angry\] ?the merge frame", history), "two lines caused that move"
    assert "Tick does not get Ship: the singleton Clock is not set." in why
