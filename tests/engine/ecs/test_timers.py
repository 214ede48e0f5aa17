"""The time step, and systems with an interval or a rate."""

import pytest

from ecstep import EcsError, World, record
from ecstep import events as ev
from ecstep.narration import narrate
from support.storage import events


def turns(steps, **timer):
    world, seen = World(), []
    world.system("", **timer)(lambda it: seen.append((frame, round(it.dt, 6))))
    world.system("")(lambda it: pytest.fail("the timer's dt has leaked") if it.dt != dt else None)
    for frame, dt in enumerate(steps, 1):  # noqa: B007
        world.progress(dt)
    return seen


def test_dt_is_the_time_since_the_system_last_ran():
    assert turns([1 / 30] * 30, interval=0.5) == [(15, 0.5), (30, 0.5)]
    assert turns([0.4] * 5, interval=1) == [(3, 1.2), (5, 0.8)]
    assert turns([1, 2, 3, 4], rate=2) == [(2, 3), (4, 7)]


def test_a_long_frame_is_not_caught_up():
    assert turns([5, 0.1, 0.1], interval=1) == [(1, 5)]


def test_a_waiting_system_says_so():
    recording = record(world := World())
    world.time_step = 0.25
    world.system("", name="Spawn", interval=1)(len)
    world.progress()
    (skipped,) = events(recording, ev.SystemSkipped)
    caption = "Spawn waits for its timer: it runs every 1 s, and has waited 0.25 s."
    assert narrate(skipped, recording.catalog).caption == caption


def test_a_time_step_that_the_world_was_given_wins():
    world = World(time_step=0.1)
    world.time_step = 2
    assert (world.time_step, World().time_step) == (0.1, 1)
    with pytest.raises(EcsError, match="time_step is a finite number"):
        world.time_step = "fast"


@pytest.mark.parametrize(
    "timer", [{"interval": -1}, {"interval": float("nan")}, {"interval": "1"}, {"rate": 1.5}, {"rate": -2}]
)
def test_a_bad_timer_is_refused(timer):
    with pytest.raises(EcsError, match=f"{next(iter(timer))} is a"):
        World().system("", **timer)


def test_a_system_has_one_timer():
    with pytest.raises(EcsError, match="not both"):
        World().system("", interval=1, rate=2)
