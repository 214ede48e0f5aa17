"""What a world that flecs saved becomes."""

import json
import math

import pytest

from ecstep import ChildOf, EcsError, Parent, load, record
from ecstep.adapters.flecs.building import build
from ecstep.adapters.flecs.notes import Loss
from ecstep.adapters.flecs.switches import Switches
from ecstep.adapters.flecs.world.reading import read_world
from ecstep.query.spelling import escaped
from support.flecs import AT_ORIGIN, BUILT_IN, PREFAB, component, entity, harbour, under_parent, write_world
from support.folders import SHARED

SAMPLES = SHARED / "flecs-worlds"
NAMED = "(Identifier, Name)"


@pytest.fixture
def read(tmp_path):
    return lambda *results: read_world(write_world(tmp_path, [*BUILT_IN, *results]))


@pytest.fixture
def saved_harbour(tmp_path):
    return read_world(write_world(tmp_path, harbour()))


def tables(world):
    return {", ".join(table.type): [member.name for member in table.entities] for table in world.tables()}


def calls(world, query):
    return [len(it) for it in world.query(query)]


def kind(world, name):
    return world._core.registry.by_name[name]


def lost(saved):
    return dict(saved.omissions)


def test_tables_are_those_of_flecs_and_none_is_empty(saved_harbour):
    found = tables(build(saved_harbour))
    assert len(found) == 9
    assert found[NAMED] == ["Dock 0", "Dock 1", "Dock 2", "Red", "Blue"]
    assert found[f"Position, {NAMED}, (ChildOf, Dock 1), (Team, Blue)"] == ["Ship3"]
    assert lost(saved_harbour) == {Loss.BUILT_IN: ("3 entities",), Loss.DECLARATION: ("Position", "Team")}


@pytest.mark.parametrize(
    ("switches", "sizes"),
    [
        (Switches(), [1] * 6),
        (Switches("parent"), [3, 3]),
        (Switches("childof", frozenset({"Team"})), [2, 2, 2]),
        (Switches("parent", frozenset({"Team"})), [6]),
        (Switches("parent", frozenset({"Team", "Position"})), [1] * 6),
    ],
)
def test_switches_change_the_callbacks_and_nothing_else(saved_harbour, switches, sizes):
    world = build(saved_harbour, switches)
    assert calls(world, "Position") == sizes
    ship = world.lookup("Dock 1.Ship3")
    position = ship.get(kind(world, "Position"))
    assert (position.x, position.y, ship.parent().name) == (3.5, -3, "Dock 1")
    assert [team.name for team in ship.targets(kind(world, "Team"))] == ["Blue"]


@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
def test_the_world_goes_on_living_and_can_be_saved(saved_harbour, tmp_path, hierarchy):
    world = build(saved_harbour, Switches(hierarchy))
    recording = record(world)
    world.lookup("Dock 0").delete()
    world.lookup("Ship2").add(kind(world, "Team"), world.lookup("Blue"))
    world.entity("New").set(kind(world, "Position"), x=9)
    assert world.lookup("Ship0") is None
    assert (sum(calls(world, "Position")), sum(calls(world, "(Team, Red)"))) == (5, 1)
    assert [world.lookup(f"Ship{n}").get(kind(world, "Position")).x for n in (2, 3, 4)] == [2.5, 3.5, 4.5]
    recording.save(tmp_path / "run.ecstep")
    loaded = load(tmp_path / "run.ecstep")
    assert len(loaded.state_at(len(loaded) - 1).tables) == len(world.tables())


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("Position", 6),
        ("Position, Prefab", 1),
        ("Position, ?Prefab", 7),
        ("Position, ?flecs.core.Prefab, ?Disabled", 8),
        ("Position, !Prefab", 6),
        ("Prefab || Disabled", 2),
        ("[in] Position, (ChildOf, Dock 1)", 2),
        (r"(flecs.core.ChildOf, Dock\ 1)", 2),
        ("(ChildOf, #501)", 2),
        ("Position, !(Identifier, Name)", 0),
        ("Position, !Red, !(Blue, *)", 6),
        ("(IsA, Hull)", 0),
    ],
)
def test_queries(saved_harbour, query, rows):
    assert sum(calls(build(saved_harbour), query)) == rows


@pytest.mark.parametrize(
    ("query", "problem"),
    [
        ("Positon", "Did you mean Position"),
        ("(ChildOf, #9)", "no entity is called #9"),
        ("Position(up DependsOn)", "traversal"),
        ("(ChildOf, $parent)", "variables"),
        ("and|Position", "id flags"),
    ],
)
def test_bad_queries(saved_harbour, query, problem):
    with pytest.raises(EcsError, match=problem):
        build(saved_harbour).query(query)


def test_both_hierarchies_in_one_world(read):
    world = build(
        read(
            entity(500, "Squad"),
            under_parent(501, None, "Squad"),
            entity(502, "Gun", "#501", components=AT_ORIGIN),
            under_parent(503, "Scope", "#501.Gun", depth=3),
        )
    )
    assert tables(world)[f"Position, {NAMED}, Parent, (ParentDepth, @3)"] == ["Scope"]
    gun = world.lookup("Gun")
    assert gun.has(ChildOf, gun.parent())
    assert (gun.has(Parent), gun.parent().has(Parent)) == (False, True)
    assert [child.name for child in gun.children()] == ["Scope"]


@pytest.mark.parametrize(
    "name", ["v1.2", "a b", "<b>tag</b>", "comma,(paren)", "Box<a::B, C>", "船 🚀", "!?", "_"]
)
def test_any_name_can_be_a_parent_and_a_target_and_be_asked_for(read, name):
    path = name.replace(".", "\\.")
    owes = {f"(Owes,{path})": {"coins": 1}}
    saved = read(entity(500, name), entity(501, "kid", path, pairs={"Likes": path}, components=owes))
    assert calls(
        build(saved), ", ".join(f"({r}, {escaped(name)})" for r in ("ChildOf", "Likes", "Owes"))
    ) == [1]
    (it,) = build(saved).query("(Owes, *)")
    assert it.field(0).coins.tolist() == [1]


def test_pairs_keep_their_data_unless_it_has_the_type_of_the_target(read):
    eats = {"(Eats,Apple)": {"amount": 3}, "(Eats,Pear)": {"amount": 4}, "(Start,Position)": {"x": 1}}
    declared = component(20, "Eats", amount="i32"), entity(22, "Start")
    saved = read(*declared, entity(500, "Apple"), entity(501, "Pear"), entity(502, "Rex", components=eats))
    world = build(saved)
    assert [(it.target(world["Eats"]).name, it.field(0).amount[0]) for it in world.query("(Eats, *)")] == [
        ("Apple", 3),
        ("Pear", 4),
    ]
    assert lost(saved)[Loss.PAIR_DATA] == ("Start",)
    assert calls(build(saved, Switches(dont_fragment=frozenset(["Eats"]))), "(Eats, *)") == [1, 1]


def test_a_repeated_name_means_the_one_at_the_root(read):
    parents = [entity(500, "A"), entity(501, "B"), entity(502, "A", "B")]
    world = build(read(*parents, entity(503, None, "A"), entity(504, None, "B.A"), entity(505, None, "B.A")))
    assert (calls(world, "(ChildOf, A)"), calls(world, "(ChildOf, B::A)")) == ([1], [2])


def test_short_names_give_way_to_paths_where_they_repeat(read):
    modules = [entity(id_, name, tags=["flecs.core.Module"]) for id_, name in ((500, "game"), (501, "ui"))]
    declared = [component(20, "Speed", "game"), component(21, "Speed", "ui"), component(22, "Mass", "game")]
    held = {path: {"v": 1} for path in ("game.Speed", "ui.Speed", "game.Mass", "Parent")}
    world = build(read(*modules, *declared, entity(510, None, "game", components=held)))
    assert list(tables(world)) == ["game.Speed, ui.Speed, Mass, ::Parent, (ChildOf, game)"]
    assert calls(world, "game::Speed, ui.Speed, Mass, game.Mass, ::Parent") == [1]
    with pytest.raises(EcsError, match=r"Write game\.Speed or ui\.Speed"):
        world.query("Speed")


def test_one_id_as_a_tag_and_as_a_relationship_with_several_targets(read):
    saved = read(
        entity(500, "Likes"), entity(501), entity(502, tags=["Likes"], pairs={"Likes": ["#501", "#777"]})
    )
    assert calls(build(saved), "Likes, (Likes, *)") == [1, 1]
    assert lost(saved)[Loss.TARGET] == ("#777",)


def test_a_dont_fragment_relationship_may_be_written_once_for_each_target(tmp_path):
    results = [entity(500, "Near", tags=["flecs.core.DontFragment"]), entity(501, "A"), entity(502, "B")]
    path = write_world(tmp_path, [*results, entity(503, "C", pairs={"Near": "A", "Again": "B"})])
    path.write_text(path.read_text().replace("Again", "Near"))
    world = build(read_world(path))
    assert tables(world) == {NAMED: ["A", "B", "C"]}
    assert [target.name for target in world.lookup("C").targets(kind(world, "Near"))] == ["A", "B"]


def test_values_are_flattened_and_typed_and_the_rest_is_listed(read):
    blue = entity(30, "Blue", "Colour", components={"(flecs.core.constant,flecs.meta.i32)": 2})
    body = component(21, "Body", at="Position", m="u8", big="u64", colour="Colour", label="string")
    value = {"at": {"x": "NaN", "y": "1e20"}, "m": [1, 2], "big": "18000000000000000001", "colour": "Blue"}
    value |= {"label": "5000000000", "on": True, "who": "Ship", "long": [0] * 17}
    saved = read(
        component(20, "Colour"), blue, body, entity(500, "Ship", components={"Body": value, "Blob": None})
    )
    world = build(saved)
    types = {name: field.dtype.name for name, field in kind(world, "Body").fields.items()}
    assert list(types) == ["at_x", "at_y", "m_0", "m_1", "big", "colour", "on"]
    assert (types["at_x"], types["m_1"], types["on"]) == ("float32", "uint8", "bool")
    got = world.lookup("Ship").get(kind(world, "Body"))
    assert math.isnan(got.at_x)
    assert (got.at_y, got.m_1, got.big, got.colour) == (pytest.approx(1e20), 2, 18000000000000000001, 2)
    assert lost(saved)[Loss.FIELD] == ("Body.label (string)", "Body.long (a list of 17)", "Body.who (text)")
    assert lost(saved)[Loss.NO_REFLECTION] == ("Blob",)


def test_systems_are_hidden_and_singletons_kept(read):
    time = component(20, "Time", t="f32")
    time["components"]["Time"] = {"t": 3}
    saved = read(time, entity(500, "Move", tags=["flecs.system.System"]), entity(501, "Odd", note="x"))
    world = build(saved)
    assert (world.lookup("Move"), calls(world, "Time")) == (None, [1])
    assert (lost(saved)[Loss.SYSTEM], lost(saved)[Loss.KEY]) == (("Move",), ("note",))


def test_instances_inherit_and_toggles_and_traits_are_listed(read):
    health = component(20, "Health", pairs={"flecs.core.OnInstantiate": "flecs.core.Inherit"})
    saved = read(
        health,
        entity(500, "Shield", tags=["flecs.core.CanToggle"]),
        entity(501, "Base", tags=[PREFAB], components={"Health": {"hp": 1}}),
        entity(502, tags=["Shield", "toggle|Shield"], pairs={"flecs.core.IsA": "Base"}),
    )
    world = build(saved)
    (it,) = world.query("Health")
    assert (it.src(0).name, it.field(0).hp.tolist(), calls(world, "Health(self)")) == ("Base", [1], [])
    assert calls(world, "Health(up flecs.core.IsA)") == calls(world, "Shield, Health(Base)") == [1]
    assert [lost(saved)[loss] for loss in (Loss.TOGGLE, Loss.TRAIT)] == [
        ("Shield",),
        ("CanToggle on Shield",),
    ]


def test_a_parent_with_ordered_children_is_an_ordinary_entity(read):
    saved = read(entity(500, "Menu", tags=["flecs.core.OrderedChildren"]), entity(501, "Play", "Menu"))
    assert tables(build(saved))[f"OrderedChildren, {NAMED}"] == ["Menu"]


def test_ids_and_versions_are_kept_and_a_huge_id_costs_no_memory(read):
    far = entity(4_000_000_000, components=AT_ORIGIN)
    world = build(read(entity(491, version=3, components=AT_ORIGIN), far, entity(492, None, "#4000000000")))
    assert [world._core.names.label(e._id) for e in world.tables()[0].entities] == ["#491v3", "#4000000000"]
    assert calls(world, "(ChildOf, #4000000000)") == [1]
    assert world._core.index.size < 1_000


def test_a_chain_may_be_deeper_than_the_stack(read):
    chain = [entity(1_000 + n, None, f"#{1_001 + n}" if n < 3_000 else None) for n in range(3_001)]
    assert build(read(*chain), Switches("parent")).tables()[0].type == ("Parent", "(ParentDepth, @3000)")


if SAMPLES.is_dir():

    @pytest.mark.parametrize(
        ("name", "switches", "truth"),
        [
            *(
                (path.name.partition(".")[0], Switches(), path.name)
                for path in sorted(SAMPLES.glob("*.truth.json"))
            ),
            ("parties-childof", Switches("parent"), "parties-parent.truth.json"),
            ("factions", Switches("childof", frozenset({"Faction"})), "factions-dont-fragment.truth.json"),
        ],
    )
    def test_files_from_flecs_give_its_own_counts(name, switches, truth):
        truth = json.loads((SAMPLES / truth).read_text(encoding="utf-8"))
        world = build(read_world(SAMPLES / f"{name}.json"), switches)
        sizes = calls(world, "Position")
        assert (len(sizes), sum(sizes)) == (truth["render_callbacks"], truth["render_rows"])
        members = sorted([member._id for member in table.entities] for table in world.tables())
        assert members == sorted(sorted(table["ids"]) for table in truth["tables"] if table["type"])
