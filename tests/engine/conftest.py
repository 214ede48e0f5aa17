from types import SimpleNamespace

import pytest

from ecstep import World, record


@pytest.fixture
def make():
    """Builds a recorded world with a few kinds, and Ship and Probe at a Position."""

    def build(recorded=True, **switches):
        world = World(**switches)
        w = SimpleNamespace(world=world, recording=record(world) if recorded else None)
        w.Position = world.component("Position", x=float, y=float)
        w.Health = world.component("Health", hp=int)
        w.Moving = world.tag("Moving")
        w.Faction = world.relationship("Faction", exclusive=True)
        w.Likes = world.relationship("Likes")
        w.ship = world.entity("Ship").set(w.Position, x=1, y=2)
        w.probe = world.entity("Probe").set(w.Position, x=3, y=4)
        w.once = lambda body, query="": (world.system(query, name="Once")(body), world.progress())
        return w

    return build


@pytest.fixture
def w(make):
    return make()
