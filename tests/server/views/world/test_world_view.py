"""What the server sends for the world view."""

import json
import random
from contextlib import ExitStack

import numpy as np
import pytest

from ecstep import Entity, World, record
from ecstep.server.problems import quoted
from ecstep.server.teaching.library import LESSON_ORDER
from ecstep.server.views.world import marks as marks_module
from ecstep.server.views.world.fields import Axes, survey
from ecstep.server.views.world.lines import lines_of, links_of
from ecstep.server.views.world.marks import marks_of
from ecstep.server.views.world.rows import Rows
from ecstep.storage.inheritance import owner_of
from support.server import open_tab, panels_in, serving, text_of
from support.world_view import Picture, write_scenes

PLAIN, FIRST_SHADE, LAST_SHADE = 24, 32, 63


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    with serving(*write_scenes(tmp_path_factory.mktemp("world"))) as address:
        yield address


@pytest.fixture
def look(own_server):
    with ExitStack() as tabs:
        yield lambda view: Picture(tabs.enter_context(open_tab(own_server, f"/scene/{view}")))


@pytest.mark.parametrize(
    ("components", "expected"),
    [
        ("Velocity x y; Position x y", "Position.x Position.y"),
        ("Local x y; Global x y", "Global.x Global.y"),
        ("Local x y; Position x y", "Position.x Position.y"),
        ("LocalPosition x y; Cell x y", "Cell.x Cell.y"),
        ("Position x y; WorldPosition x y", "WorldPosition.x WorldPosition.y"),
        ("WorldSize x y; Spot X Y", "Spot.X Spot.Y"),
        ("Body vx vy px py", "Body.px Body.py"),
        ("Transform scale_x scale_y pos_x pos_y", "Transform.pos_x Transform.pos_y"),
        ("Position x y z", "Position.x Position.y"),
        ("Ground x z", "Ground.x Ground.z"),
        ("Body position_0 position_1 position_2", "Body.position_0 Body.position_1"),
        ("Transform m_0 m_1 m_2 m_3 m_4 m_5", None),
        ("Tile row col", "Tile.col Tile.row"),
        ("Velocity x y; Position x; Range max may", None),
    ],
)
def test_it_picks_the_fields_that_are_most_like_a_position(components, expected):
    world = World()
    recording, entity = record(world), world.entity()
    for name, *fields in map(str.split, components.split(";")):
        entity.add(world.component(name, **dict.fromkeys(fields, float)))
    found = [" ".join(one.label for one in fields[:2]) for fields, *_ in survey(recording.catalog).positions]
    assert next(iter(found), None) == expected


def churn(world, rng):
    """Every frame, each entity may change in any of the ways that bear on its mark or its lines."""
    Position = world.component("Position", x=float, y=int, on_instantiate="inherit")
    Aim, Likes = world.component("Aim", at=Entity), world.relationship("Likes")
    Thing, base = world.tag("Thing"), world.prefab("Base").set(Position, x=-1, y=-1)
    things = [world.entity().add(Thing).set(Position, x=n, y=n) for n in range(12)]
    changes = [
        lambda one, _: one.set(Position, x=rng.choice([rng.random(), float("nan")]), y=rng.randrange(9)),
        lambda one, _: one.remove(Position),
        lambda one, _: one.is_a(base),
        lambda one, other: one.add(Likes, other),
        lambda one, other: one.set(Aim, at=other),
        lambda one, other: other.id < one.id and one.child_of(other),
        lambda one, _: rng.random() < 0.3 and one.disable(),
        lambda one, _: rng.random() < 0.3 and one.delete(),
    ]

    @world.system("")
    def Change(it):
        for _ in range(12):
            one, other = rng.sample(things, 2)
            if one.is_alive() and other.is_alive():
                rng.choice(changes)(one, other)


def one_by_one(storage, kinds):
    places = {}
    for entity in storage.index.living().tolist():
        owner = owner_of(storage, entity, kinds["Position"].id)
        is_live = not any(storage.has(entity, (kind, 0)) for kind in storage.registry.skipping)
        if owner and is_live and np.isfinite((value := storage.read(owner, kinds["Position"].id))["x"]):
            places[entity] = value["x"], value["y"]
    lines = set()
    for entity in places:
        lines.add(("ChildOf", entity, storage.parent_of(entity)))
        lines |= {("Likes", entity, target) for target in storage.targets(entity, kinds["Likes"].index)}
        if storage.has(entity, kinds["Aim"].id):
            lines.add(("Aim.at", entity, storage.read(entity, kinds["Aim"].id)["at"]))
    return places, {line for line in lines if line[2] in places}


@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
@pytest.mark.parametrize("sparse", [(), ("Position", "Likes", "Aim")])
def test_at_every_step_the_marks_and_lines_are_those_of_the_storage(hierarchy, sparse):
    world = World(hierarchy=hierarchy, dont_fragment=sparse)
    recording = record(world)
    churn(world, random.Random(3))
    for _ in range(6):
        world.progress()
    registry, fields, seen = recording.catalog.registry, survey(recording.catalog), set()
    for step in range(recording.outline.of_frames(1, 1)[0].first, len(recording)):
        storage = recording.state_at(step).storage
        marks = marks_of(Rows.of(storage), Axes(*fields.positions[0].fields))
        entities = marks.entities.tolist()
        places = dict(zip(entities, zip(marks.x, marks.y, strict=True), strict=True))
        lines = {
            (link.name, entities[one], entities[other])
            for link, sources, targets, _ in lines_of(marks, links_of(registry, fields), 0)
            for one, other in zip(sources, targets, strict=True)
        }
        assert (places, lines) == one_by_one(storage, registry.by_name), step
        seen |= {line[0] for line in lines} | {"inherited" for place in places.values() if place == (-1, -1)}
    assert seen == {"ChildOf", "Likes", "Aim.at", "inherited"}


def test_it_steps_both_ways_and_holds_its_area(look):
    picture = look("range")
    assert picture.places == {"Creep": (10, 0), "Tower": (0, 0), "Barrel": (0, 2), "Bullet": (1, 0)}
    assert picture.data("marks") == "4"
    seen = []
    for forward in [True] * 16 + [False] * 16:
        picture.step(forward=forward)
        seen.append(picture.places["Bullet"][0])
        assert picture.data("needed") == "0.0,0.0,13.0,2.0"
    assert [x for x, before in zip(seen, [None, *seen], strict=False) if x != before] == [1, 7, 13, 7, 1]


def test_a_trail_shows_the_bullet_passing_its_target(look):
    picture = look("range?at=5")
    assert picture.trails == [[1, 7, 13, 7, 13, 13]]
    assert picture.set("world-trails", "2").trails == [[7, 13, 13]]
    assert picture.set("world-trails", "0").trails == []


def test_the_callback_the_row_and_the_selection_stand_out(look):
    picture = look("range?at=1.Home.0&inspect-entity=Creep")
    assert (picture.active, picture.data("current")) == ([], "-1")
    assert picture["names"][int(picture.data("selected"))] == "Creep"
    assert picture.step().active == ["Bullet"]
    assert picture["names"][int(picture.step().data("current"))] == "Bullet"
    assert "The current callback has 1 of the marks. Selected: Creep at (10, 0)." in picture.text


@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
def test_lines_can_be_chosen(look, hierarchy):
    picture = look(f"range?hierarchy={hierarchy}")
    assert picture.lines == {("Barrel", "Tower"), ("Barrel", "Creep"), ("Bullet", "Creep")}
    assert picture.set("world-lines", "ChildOf,Chases").lines == {("Barrel", "Tower"), ("Bullet", "Creep")}
    assert picture.set("world-lines", "none").lines == set()


def test_colours(look):
    picture = look("range")

    def styles(colour):
        return picture.set("world-colour", colour).by_name(picture["styles"].tolist())

    assert len(set(styles("name").values())) == 4
    assert [name for name, style in styles("has:Armed").items() if style != PLAIN] == ["Tower"]
    assert styles("Health.hp") == {
        "Creep": LAST_SHADE,
        "Tower": FIRST_SHADE,
        "Barrel": PLAIN,
        "Bullet": PLAIN,
    }
    assert "Health.hp 1030" in picture.text
    styles("table")
    assert "…, Health, Armed" in picture.text


def test_any_two_fields_and_one_that_does_not_exist(look):
    picture = look("range?world-x=Health.hp")
    assert picture.places == {"Creep": (30, 0), "Tower": (10, 0)}
    assert "data-one-scale" not in picture.panels["world"]
    picture.set("world-x", "Helth.hp")
    assert f"No entity has had {quoted('Helth.hp')} so far." in picture.text
    assert picture.data("x") == "Position.x"
    refusal = picture.tab.do("set", name="world-area", value="0,0,nan,1")
    assert "world-area must be left, bottom, right and top" in refusal["error"]


def test_prefabs_disabled_entities_and_positions_that_are_no_numbers(look):
    picture = look("odd")
    assert picture.places == {"Sharer": (3, 4), "Owner": (5, 6), '<b>"Far"</b>': (-1.7e308, 1.7e308)}
    assert "2 not drawn, at NaN or infinity: Lost and 1 more." in picture.text
    assert "It leaves out 2 prefabs or disabled entities." in picture.text
    assert "<b>" not in picture.panels["world-ids"] + picture.panels["world"]


def test_it_appears_only_where_it_helps(look):
    flat = look("flat")
    assert not flat.is_shown
    assert "Show world" in flat.panels["heading"]
    assert flat.set("show-world", "true").places == {"Knight": (9, 2)}
    assert not look("range?show-world=false").is_shown
    assert not look("range?compare=commands%3Dimmediate").is_shown
    assert look("transforms").data("x") == "Global.x"


def test_the_lessons_on_storage_do_not_even_offer_it(look):
    lessons = LESSON_ORDER[LESSON_ORDER.index("tables") :][:10]
    for lesson in lessons:
        picture = look(lesson)
        assert not picture.is_shown, lesson
        assert "world" not in text_of(picture.panels["heading"]), lesson


def test_a_step_sends_only_the_columns_that_it_changed(look):
    picture = look("crowd?at=1.Drift.1")
    assert [name for name in picture.step().sent if name.startswith("world-")] == []  # it wrote Heat
    assert [name for name in picture.step().sent if name.startswith("world-")] == ["world-x"]
    true_x = 1e9 + np.arange(6000) % 100 + 0.25
    assert np.abs(picture["x"] - true_x).max() <= 99 / 2**16
    assert np.abs(picture.set("world-area", "0,0,1,1")["x"] - true_x).max() < 1e-6


def test_in_a_crowd_only_the_selected_entity_has_a_trail(look):
    picture = look("crowd?at=4")
    assert picture.trails == []
    assert "Only a selected entity has a trail" in picture.text
    assert picture.set("inspect-entity", "#1").trails == [[1e9 + x for x in (0, 0.25, 0.5, 0.75, 0.75)]]


def test_many_trails_are_cut_unless_one_is_selected(look):
    picture = look("crowd?count=1000&at=12")
    assert np.shape(picture.trails) == (1000, 5)
    assert "Trails are cut to 4 frames." in picture.text
    assert np.shape(picture.set("inspect-entity", "#1").trails) == (1, 13)


def test_past_the_limit_a_sample_is_drawn_with_the_selected_entity(monkeypatch):
    monkeypatch.setattr(marks_module, "MOST_DRAWN", 1000)
    world = World()
    Position = world.component("Position", x=float, y=float)
    world.spawn(10_000, Position).set(Position, x=np.arange(10_000) % 10)
    recording = record(world)
    rows, axes = Rows.of(recording.state_at(0).storage), Axes(*survey(recording.catalog).positions[0].fields)
    sample = marks_of(rows, axes)
    assert sample.count == 10_000
    assert np.bincount(sample.x.astype(int)).tolist() == pytest.approx([100] * 10, abs=15)
    left_out = int(np.setdiff1d(rows.entities, sample.entities)[0])
    assert marks_of(rows, axes, left_out).position_of(left_out) >= 0


@pytest.mark.parametrize("unit", ["frame", "event"])
def test_play_stops_where_continuing_to_a_breakpoint_would(look, unit):
    played, continued = (look("range").do("break", on="value", name="Position.x > 12").tab for _ in range(2))
    wanted = continued.do("continue", forward=True)
    assert "has become true for Bullet" in wanted["notice"]
    steps = [{"do": "step", "unit": unit, "forward": True, "playing": True}] * 40
    reply = played.raw(json.dumps({"actions": steps}))
    assert (reply["address"], reply["notice"], reply["stopped"]) == (
        wanted["address"],
        wanted["notice"],
        True,
    )
    assert "log" in panels_in(reply)
    after = played.raw(json.dumps({"actions": steps[:1]}))
    assert after["address"] != reply["address"]
    assert not after["stopped"]


def test_playing_sends_only_the_picture_until_the_pause(look):
    picture = look("range")
    for _ in range(3):
        picture.step("frame", playing=True)
        assert {name.partition("-")[0] for name in picture.sent} == {"world", "caption", "strip"}
    assert picture.places["Bullet"] == (7, 0)
    assert 'name="frame" value="4"' in picture.panels["strip"]
    assert picture.do("pause").address.endswith("at=4.start.0")
    fresh = look("range?at=4")
    for name in ("world", "world-paths", "stage", "caption", "timeline", "log"):
        assert picture.panels[name] == fresh.panels[name], name
