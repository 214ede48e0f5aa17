"""Scenes for the world view, and a reader of what the server sends for it."""

import json
import re
from base64 import b64decode
from html import unescape
from textwrap import dedent

import numpy as np

from .server import panels_in, text_of, write_scene

# With a time step of 1, the bullet passes its target in frame 2, and then swings around it.
RANGE = """
    from ecstep import Entity

    def scene(world):
        Velocity = world.component("Velocity", x=float, y=float)
        Position = world.component("Position", x=float, y=float)
        Health = world.component("Health", hp=int)
        Aim = world.component("Aim", at=Entity)
        Chases = world.relationship("Chases")
        Armed = world.tag("Armed")
        creep = world.entity("Creep").set(Position, x=10, y=0).set(Health, hp=30)
        tower = world.entity("Tower").set(Position, x=0, y=0).set(Health, hp=10).add(Armed)
        world.entity("Barrel").child_of(tower).set(Position, x=0, y=2).set(Aim, at=creep)
        world.entity("Bullet").set(Position, x=1, y=0).set(Velocity, x=6, y=0).add(Chases, creep)
        world.entity("Score").set(Health, hp=0)

        @world.system("Position, [in] Velocity")
        def Move(it):
            it[Position].x += it[Velocity].x * it.dt

        @world.system("[in] Position, Velocity")
        def Home(it):
            for row, _ in enumerate(it):
                it[Velocity].x[row] = 6 if it[Position].x[row] < 10 else -6
"""
CROWD = """
    import numpy as np

    def scene(world, count: int = 6000):
        world.time_step = 1 / 60
        Position = world.component("Position", x=float, y=float)
        Heat = world.component("Heat", degrees=float)
        spots = np.arange(count)
        world.spawn(count, Position, Heat).set(Position, x=1e9 + spots % 100, y=spots // 100)

        @world.system("Position, Heat")
        def Drift(it):
            it[Heat].degrees += 1
            it[Position].x += 0.25
"""
ODD = """
    def scene(world):
        Position = world.component("Position", x=float, y=float, on_instantiate="inherit")
        post = world.prefab("Post").set(Position, x=3, y=4)
        world.entity("Sharer").is_a(post)
        world.entity("Owner").is_a(post).set(Position, x=5, y=6)
        world.entity("Asleep").set(Position, x=7, y=7).disable()
        world.entity("Lost").set(Position, x=float("nan"), y=0)
        world.entity("Gone").set(Position, x=0, y=float("inf"))
        world.entity('<b>"Far"</b>').set(Position, x=-1.7e308, y=1.7e308)
"""
FLAT = """
    def scene(world):
        Health = world.component("Health", hp=int, armour=int)
        world.entity("Knight").set(Health, hp=9, armour=2)
"""


def write_scenes(folder):
    scenes = {"range": RANGE, "crowd": CROWD, "odd": ODD, "flat": FLAT}
    return [write_scene(folder, dedent(source), name) for name, source in scenes.items()]


def unpacked(text):
    head, _, body = unescape(text).partition("\n")
    type_, _, *scale = head.split()
    if type_ == "json":
        return json.loads(body)
    values = np.frombuffer(b64decode(body), f"<{type_}")
    if not scale:
        return values
    return np.where(values == np.iinfo(values.dtype).max, np.nan, float(scale[0]) + values * float(scale[1]))


class Picture:
    """The world view as a tab has it, after the replies that it has been given."""

    def __init__(self, tab):
        self.tab, self.panels = tab, {}
        self.take(tab.opened)

    def take(self, reply):
        assert "error" not in reply, reply["error"]
        self.sent, self.address = panels_in(reply), reply["address"]
        self.panels |= self.sent
        return self

    def do(self, action, **details):
        return self.take(self.tab.do(action, **details))

    def set(self, name, value):
        return self.do("set", name=name, value=value)

    def step(self, unit="event", forward=True, **details):
        return self.do("step", unit=unit, forward=forward, **details)

    @property
    def is_shown(self):
        return "data-world-view" in self.panels["world"]

    @property
    def text(self):
        return text_of(self.panels["world"])

    def data(self, name):
        return unescape(re.search(rf"""data-{name}=(["'])(.*?)\1""", self.panels["world"])[2])

    def __getitem__(self, column):
        html = "".join(html for name, html in self.panels.items() if name.startswith("world"))
        return unpacked(re.search(rf'<data value="{column}"[^>]*>(.*?)</data>', html, re.DOTALL)[1])

    def by_name(self, values):
        return dict(zip(self["names"], values, strict=True))

    @property
    def places(self):
        return self.by_name(zip(self["x"].tolist(), self["y"].tolist(), strict=True))

    @property
    def active(self):
        marks = np.flatnonzero(np.unpackbits(self["active"], bitorder="little"))
        return [self["names"][mark] for mark in marks]

    @property
    def lines(self):
        return {
            (self["names"][one], self["names"][other]) for _, one, other in self["lineEnds"].reshape(-1, 3)
        }

    @property
    def trails(self):
        """The x of each trail, from the oldest to now."""
        count = len(self["trailStyles"])
        return self["trailX"].reshape(-1, count).T.tolist() if count else []
