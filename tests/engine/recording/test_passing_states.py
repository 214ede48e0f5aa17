"""Many states read in one replay are those that `state_at` gives."""

import random

from ecstep import World
from ecstep.server.teaching.lessons import game
from support.storage import record_steps


def rows_of(state):
    return {
        table.id: (
            table.entities[: table.count].tolist(),
            [table.values_of(one).tolist() for one in table.fields],
        )
        for table in state.tables
    }


def test_passing_states_equal_those_asked_for_one_by_one_and_spoil_none():
    world = World()
    recording = record_steps(world)
    game.scene(world)
    for _ in range(150):
        world.progress()
    steps = sorted(random.Random(1).sample(range(len(recording)), 40))
    expected = [(step, rows_of(recording.state_at(step))) for step in steps]
    assert [(state.step, rows_of(state)) for state in recording.passing_states(steps)] == expected
    assert [(step, rows_of(recording.state_at(step))) for step in reversed(steps)] == expected[::-1]
