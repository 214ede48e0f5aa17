"""The change to the code that an edit names must give the run that the edit gives."""

import random
import re

import pytest

import ecstep
from ecstep import World, record
from ecstep.cures.candidates import candidates
from ecstep.cures.schedule import in_code
from ecstep.ecs.counted_run import run_frames
from ecstep.ecs.editor import Editor

TAGS, FRAMES = "ABC", 3


def random_systems(chance):
    def system(number):
        return {
            "name": f"S{number}",
            "query": chance.choice([*TAGS, "", "[filter] A", "B, !C", "A, [out] B()"]),
            "phase": chance.choice([ecstep.OnLoad, ecstep.OnUpdate, ecstep.OnUpdate, ecstep.OnStore]),
            "rate": chance.choice([0, 0, 2]),
            "adds": chance.choice(TAGS),
        }

    return [system(number) for number in range(4)]


def run(systems, edits=()):
    """Return how many rows each system was given, in order, and the recording."""
    world, given = World(), []
    recording = record(world)

    def declare(adds, **options):
        @world.system(**options)
        def work(it):
            given.append((options["name"], len(it)))
            world.entity().add(world[adds])

    def build():
        for tag in TAGS:
            world.entity().add(world.tag(tag))
        for system in systems:
            declare(**system)

    list(run_frames(world, build, FRAMES, Editor(world, edits)))
    return given, recording


def followed(advice, systems):
    by_name = {one["name"]: dict(one) for one in systems}
    systems, named = list(by_name.values()), [by_name[name] for name in re.findall(r"S\d", advice)]
    if "declare" in advice:
        systems.remove(named[0])
        systems.insert(systems.index(named[1]) + (1 if "right after" in advice else 0), named[0])
        phase = re.search(r"phase=(\w+)", advice)
        named[0]["phase"] = getattr(ecstep, phase[1]) if phase else named[1]["phase"]
    elif "remove" in advice:
        systems.remove(named[0])
    elif "immediate=True" in advice:
        named[0]["immediate"] = True
    elif "rate" in advice:
        named[0]["rate"] = 0
    for term, name in re.findall(r"(\[\w+\] \*\(\)) to (S\d)", advice):
        by_name[name]["query"] = ", ".join(filter(None, [by_name[name]["query"], term]))
    return systems


@pytest.mark.parametrize("seed", range(4))
def test_following_the_advice_gives_the_edited_run(seed):
    systems = random_systems(random.Random(seed))
    usual, recording = run(systems)
    edited = {edit: run(systems, [edit])[0] for edit in candidates(recording, FRAMES, [2, 0])}
    assert len(edited) >= 9 + 3 + 4 + 4  # moves, sync points, immediate and off
    assert any(given != usual for given in edited.values())
    for edit, given in edited.items():
        assert run(followed(in_code(recording, edit, FRAMES), systems))[0] == given, edit
