"""From Python 3.14 on, an annotation is evaluated only when something asks for it, as ecstep does."""

import sys

import pytest

from ecstep.server import cli
from support.server import write_scene

SCENE = """\
from typing import TYPE_CHECKING, Literal

from ecstep import Exercise

if TYPE_CHECKING:
    from pathlib import Path

    from ecstep import Iter, World
    from units import Speed

def scene(world: World, speed: Speed = 1, way: Literal["up", "down"] = "up", log: Path | None = None):
    Position = world.component("Position", x=int)

    @world.observer("Position", [world.event("Unused")])
    def Watch(it: Iter): pass

    world.entity("Ship").add(Position)

    @world.system("Position")
    def Move(it: Iter) -> Speed:
        step: Speed = speed if way == "up" else -speed
        it[Position].x += step

def check(world: World):
    assert world.lookup("Ship").get(world["Position"]).x == -6

EXERCISE = Exercise("Sink.", check)
"""
NEEDS_3_14 = pytest.mark.skipif(sys.version_info < (3, 14), reason="an older Python cannot run that file")


@pytest.mark.parametrize("top", ["from __future__ import annotations\n", pytest.param("", marks=NEEDS_3_14)])
def test_an_annotation_may_be_imported_only_for_a_type_checker(tmp_path, capsys, top):
    path = write_scene(tmp_path, top + SCENE)
    assert cli.run(["check", str(path), "--set", "speed=2", "--set", "way=down"]) == 1
    assert "It would pass with speed=2 and way=down" in capsys.readouterr().out
