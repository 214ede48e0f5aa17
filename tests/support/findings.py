"""A recorded world with the kinds of a small game, for programs that the findings are tried on."""

from types import SimpleNamespace

import numpy as np

from ecstep import World, diagnose, record
from ecstep.analysis.findings.unchecked import remarks_on, sites_with_reads_left_out

# The same program under each way of storing it.
STORAGES = [{}, {"hierarchy": "parent"}, {"dont_fragment": ["Health", "Damage", "Score", "Shield"]}]


class Game:
    def __init__(self, **switches):
        self.world = world = World(**switches)
        self.recording = record(world)
        self.system, self.entity = world.system, world.entity
        self.Position = world.component("Position", x=float, y=float)
        self.Local = world.component("Local", x=float)
        self.Health = world.component("Health", hp=int, armour=int)
        self.Damage = world.component("Damage", points=int)
        self.Score = world.component("Score", gold=int, kills=int)
        self.Shield = world.component("Shield", power=int)
        self.Bounty = world.component("Bounty", gold=int)
        self.Idle, self.Walking, self.Marked = map(world.tag, ("Idle", "Walking", "Marked"))

    def play(self, frames=1):
        with np.errstate(all="ignore"):
            for _ in range(frames):
                self.world.progress()
        self.findings = diagnose(self.recording)
        return labels(self.findings)


def played(folder, source, frames=1):
    """Run a scene's text from a file, so that the findings can read it. Return its names and its findings."""
    path = folder / "scene.py"
    path.write_text(source)
    recording = record(world := World())
    names = {"world": world}
    exec(compile(source, str(path), "exec"), names)
    for _ in range(frames):
        world.progress()
    return SimpleNamespace(**names), diagnose(recording)


def labels(findings):
    return [f"{one.severity} {one.kind}" for one in findings]


def unchecked_in(recording):
    sections = list(recording.outline.sections())
    has_systems = any(section.kind == "system" for section in sections)
    return remarks_on(recording, has_systems, sites_with_reads_left_out(recording, sections))
