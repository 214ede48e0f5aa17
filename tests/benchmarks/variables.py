"""What recording variables and output costs."""

import io
from contextlib import redirect_stdout

from ecstep import World, record
from ecstep.ecs.record import attach
from ecstep.recording.recording import Recording
from ecstep.server.teaching.lessons import game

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
    yield Result(work, t["ours"] / t["without"], "× without them", 1.5)
    yield Result("The same, its memory", ours.recording.nbytes / without.recording.nbytes, "× without them")


JOBS = [variables]
