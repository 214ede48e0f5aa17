"""Which values the world view takes for an entity's place, and what it calls the entities."""

import re
import struct
from contextlib import ExitStack

import numpy as np
import pytest

from ecstep.server.views.world import trails
from support.server import decoded, open_tab, serving, write_scene
from support.traces import block, record, text
from support.world_view import Picture

TURRETS = """
    from typing import Literal

    Case = Literal["local", "global", "derived", "cascade", "columns", "rows"]

    def scene(world, case: Case = "local", crowd: int = 0):
        Position = world.component("Position", x=float, y=float, z=float)
        Local = world.component("Local", x=float, y=float)
        Transform = world.component("Transform", **{f"m_{n}": float for n in range(16)})
        world.spawn(crowd, Position)
        level = world.entity("Level")
        for n in (1, 2, 3):
            x, z = 10 * n, 100 * n
            turret = world.entity(f"Turret{n}").child_of(level).set(Position, x=x, y=0, z=z)
            mount = world.entity().child_of(turret)
            head = world.entity(f"Head{n}").child_of(turret).set(Position, x=1, y=1, z=0)
            barrel = world.entity(f"Barrel{n}").child_of(head).set(Position, x=0, y=0, z=2)
            world.entity(f"Lamp{n}").child_of(mount).set(Position, x=-1, y=0, z=0)
            if case == "global":
                head.set(Position, x=x + 1, y=1, z=z)
            if case == "derived":
                head.add(Local)
            if case in ("columns", "rows"):
                across, up = ("m_12", "m_14") if case == "columns" else ("m_3", "m_11")
                turret.set(Transform, m_15=1, **{across: x, up: z})
                head.set(Transform, m_15=1, **{across: x - 1, up: z})
                barrel.add(Transform)

        @world.system("Position, (ChildOf, Level)")
        def Roll(it):
            it[Position].x += 1

        if case == "cascade":
            @world.system("[in] ?Position(cascade), [out] Position")
            def Place(it):
                pass
"""
THINGS = """
    def scene(world, parts: int = 1):
        Position = world.component("Position", x=float, y=float)
        Light = world.component("Light", power=float)
        tree, Enemy = world.prefab("Tree").add(Position), world.tag("Enemy")
        world.entity().add(Position).add(Enemy)
        world.entity().add(Position).add(Light)
        for _ in range(3):
            crown = world.entity().child_of(world.entity().is_a(tree))
            for n in range(parts):
                world.entity(f"Twig{chr(65 + n)}").child_of(crown).add(Position)
"""
CHASE = """
    def scene(world):
        Position = world.component("Position", x=float, y=float)
        Chases = world.relationship("Chases", exclusive=True, on_instantiate="inherit")
        hare, fox, hound = (world.entity(name).add(Position) for name in ("Hare", "Fox", "Hound"))
        hunter = world.prefab("Hunter").add(Chases, hare)
        fox.is_a(hunter)
        hound.is_a(hunter).add(Chases, fox)
"""


def write_matrices(path):
    """A trace of three entities whose Transform has no field names."""
    matrices = np.tile(np.eye(4, dtype="<f4"), (3, 1, 1))
    matrices[:, 3, :3] = [(1, 0, 10), (2, 0, 20), (3, 0, 30)]
    frame = [
        record(2, "IIQQI", 0, 4, 20, 0, 64, rest=text("Transform")),
        record(3, "II", 0, 0),
        record(5, "II", 0, 3),
        record(6, "III", 0, 0, 0, rest=np.arange(1_000, 1_003, dtype="<u8").tobytes()),
        record(6, "III", 0, 1, 0, rest=matrices.tobytes()),
        *(record(7), record(8, "IIId", 1, 1, 0, 1), record(7), record(13)),
    ]
    header = b"\x89ECSTRC\n" + struct.pack("<IIQ", 1, 0x040106, 3)
    path.write_bytes(header + block(b"".join(frame)) + block(b""))
    return path


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("places")
    scenes = {"turrets": TURRETS, "things": THINGS, "chase": CHASE}
    files = [write_scene(folder, source, name) for name, source in scenes.items()]
    with serving(*files, write_matrices(folder / "matrices.trace")) as address:
        yield address


@pytest.fixture
def look(own_server):
    with ExitStack() as tabs:
        yield lambda view: Picture(tabs.enter_context(open_tab(own_server, f"/scene/{view}")))


def first_turret(picture):
    return [picture.places.get(f"{name}1") for name in ("Turret", "Head", "Barrel", "Lamp")]


@pytest.mark.parametrize("hierarchy", ["childof", "parent"])
def test_local_positions_add_up_in_the_plane_in_which_they_spread(look, hierarchy):
    picture = look(f"turrets?hierarchy={hierarchy}")
    assert first_turret(picture) == [(10, 100), (11, 100), (11, 102), (9, 100)]
    assert "by Position.x and z, added up from parents" in picture.text
    assert first_turret(picture.set("world-positions", "stored")) == [(10, 100), (1, 0), (0, 2), (-1, 0)]
    assert "by Position.x and z, added" not in picture.text
    picture.set("world-positions", "")
    assert first_turret(picture.set("world-y", "Position.y")) == [(10, 0), (11, 1), (11, 1), (9, 0)]


@pytest.mark.parametrize(("case", "head"), [("global", (11, 100)), ("derived", (1, 0)), ("cascade", (1, 0))])
def test_positions_that_the_program_means_to_be_global_are_drawn_as_stored(look, case, head):
    picture = look(f"turrets?case={case}")
    assert picture.places["Head1"] == head
    assert picture.set("world-positions", "added").places["Head1"] == (head[0] + 10, head[1] + 100)


@pytest.mark.parametrize("case", ["columns", "rows"])
def test_a_transform_comes_first_unless_it_is_yet_to_be_worked_out(look, case):
    picture = look(f"turrets?case={case}")
    assert first_turret(picture) == [(10, 100), (9, 100), (11, 102), None]
    assert "by Transform's translation, x and z" in picture.text
    assert "3 drawn by Position, as Transform is all zeros." in picture.text


def test_a_stand_in_for_a_transform_leaves_no_trail(look):
    picture = look("turrets?case=columns&at=3")
    assert (picture.places["Barrel1"], picture.trails) == ((13, 102), [])


def test_a_transform_is_found_in_plain_bytes(look):
    picture = look("matrices")
    assert (picture["x"].tolist(), picture["y"].tolist()) == ([1, 2, 3], [10, 20, 30])
    assert picture.set("world-y", "Transform.float[13]")["y"].tolist() == [0, 0, 0]


def test_an_inherited_pair_has_a_line_unless_it_is_overridden(look):
    assert look("chase").lines == {("Fox", "Hare"), ("Hound", "Fox")}


def test_in_a_crowd_a_selected_childs_trail_adds_up_too(look):
    picture = look("turrets?crowd=6000&at=3&inspect-entity=Barrel1")
    assert picture.trails == [[11, 12, 13, 13]]


def legend_of(picture):
    return dict(re.findall(r'<li title="([^"]*): (\d+)"', picture.panels["world"]))


def test_the_legend_names_things_and_counts_many_parts_with_their_whole(look):
    assert legend_of(look("things")) == {"TwigA": "3", "Enemy": "1", "Light": "1", "Tree": "3"}
    picture = look("things?parts=12")
    assert legend_of(picture) == {"Tree": "39", "Enemy": "1", "Light": "1"}
    assert legend_of(picture.set("world-colour", "name"))["TwigA"] == "3"


def test_after_a_jump_long_trails_come_when_the_viewer_is_idle(look, monkeypatch):
    monkeypatch.setattr(trails, "_REPLAYED_AT_ONCE", 0)
    picture = look("turrets?crowd=1&at=6&world-trails=5")
    assert picture.trails[0] == [14, 15, 15]
    assert "Trails are cut to 2 frames." in picture.text
    picture.take(decoded(picture.tab.websocket.recv(timeout=60)))
    assert picture.trails[0] == [11, 12, 13, 14, 15, 15]
    assert "Trails are cut" not in picture.text
