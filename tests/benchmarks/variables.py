"""What recording a small scene costs, and how much of that its variables and output take."""

import io
from contextlib import redirect_stdout

from ecstep import World, record
from ecstep.ecs.record import attach
from ecstep.recording.recording import Recording
from ecstep.server.teaching.lessons import game

from . import scene_graph
from .harness import Result, race

ROUNDS, FRAMES = 99, 10  # with the round that warms up, 1,000 frames


def _playing(with_variables):
    world = World()
    if with_variables:
        recording = record(world)
    else:  # all that record() does besides
        recording = Recording()
        attach(world, recording.append).after_frame.append(recording.make_room)
    game.scene(world)

    def work():
        for _ in range(FRAMES):
            world.progress()

    work.recording = recording
    return work


def variables():
    with redirect_stdout(io.StringIO()):
        ours, without = _playing(True), _playing(False)
        t = race(ROUNDS, ours=ours, without=without)
    assert len(ours.recording) == len(without.recording), "both must take the same steps"
    work = "Record 1,000 frames of the game with its variables and output"
    yield Result(work, t["ours"] / t["without"], "× without them")
    yield Result("The same, its memory", ours.recording.nbytes / without.recording.nbytes, "× without them")


def _running(scene, recorded):
    world = World()
    if recorded:
        record(world)
    scene(world)
    return lambda: [world.progress() for _ in range(FRAMES)]


def recorded_scenes():
    for what, scene in (("the game", game.scene), ("a scene graph of 40 entities", scene_graph.scene)):
        with redirect_stdout(io.StringIO()):
            t = race(ROUNDS, recorded=_running(scene, True), plain=_running(scene, False))
        yield Result(f"Record 1,000 frames of {what}", t["recorded"] / t["plain"], "× the unrecorded run")


JOBS = [variables, recorded_scenes]
