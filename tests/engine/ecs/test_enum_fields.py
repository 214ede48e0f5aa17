"""Fields that hold a member of an enum."""

import re
from enum import Enum, Flag, IntEnum, auto

import numpy as np
import pytest

from ecstep import EcsError, World, load, record
from ecstep import events as ev
from ecstep.ecs.edits import Edit, apply_edit
from ecstep.stores import ObjectList
from support.traces import captions


class State(Enum):
    IDLE = 0
    CHASE = 5
    FLEE = -1


class Rank(IntEnum):
    LOW = auto()
    HIGH = auto()


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Gear(Flag):
    SWORD = auto()
    SHIELD = auto()


def guards(count=3, **options):
    world = World()
    Guard = world.component("Guard", state=State, rank=Rank, colour=Colour, gear=Gear, **options)
    return world, Guard, [world.entity(f"G{number}").add(Guard) for number in range(count)]


def test_members_are_written_and_read_back():
    _, Guard, (guard, *_) = guards()
    unset = guard.get(Guard)
    assert (unset.state, unset.rank, unset.colour, unset.gear) == (State.IDLE, None, Colour.RED, Gear(0))
    held = guard.set(Guard, state=State.FLEE, rank=Rank.HIGH, colour=Colour.BLUE, gear=~Gear(0)).get(Guard)
    assert held.state is State.FLEE and held.rank is Rank.HIGH and held.colour is Colour.BLUE
    assert held.gear == Gear.SWORD | Gear.SHIELD


@pytest.mark.parametrize("is_recorded", [False, True])
def test_a_column_takes_gives_and_is_compared_with_members(is_recorded):
    world, Guard, entities = guards()
    if is_recorded:
        record(world)

    @world.system("Guard")
    def Think(it):
        guard = it[Guard]
        guard.state[1] = State.CHASE
        assert guard.state[1] is State.CHASE and list(guard.state != State.IDLE) == [False, True, False]
        guard.state = np.where(np.arange(3) == 2, State.FLEE, guard.state)
        guard.rank = np.where(guard.state == State.IDLE, Rank.LOW, Rank.HIGH)
        guard.colour[np.isin(guard.state, [State.CHASE])] = Colour.BLUE
        guard.gear = [Gear.SWORD, Gear(0), Gear.SHIELD]
        guard.gear |= Gear.SHIELD

    world.progress()
    rows = [one.get(Guard) for one in entities]
    assert [(one.state, one.rank, one.colour, one.gear) for one in rows] == [
        (State.IDLE, Rank.LOW, Colour.RED, Gear.SWORD | Gear.SHIELD),
        (State.CHASE, Rank.HIGH, Colour.BLUE, Gear.SHIELD),
        (State.FLEE, Rank.HIGH, Colour.RED, Gear.SHIELD),
    ]


def test_selections_and_pairs_take_members():
    world, Guard, (first, second, _) = guards()
    Feels = world.relationship("Feels", state=State)
    assert first.set((Feels, second), state=State.FLEE).get((Feels, second)).state is State.FLEE

    @world.system("Guard")
    def Alarm(it):
        it.select(it[Guard].state == State.IDLE).set(Guard, state=[State.CHASE] * len(it), rank=Rank.HIGH)

    world.progress()
    assert (second.get(Guard).state, second.get(Guard).rank) == (State.CHASE, Rank.HIGH)


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ("CHASE", "Guard.state holds a State, and 'CHASE' is none. Pass a member, such as State.CHASE."),
        (3, "and 3 is none"),
        (Rank.LOW, "and Rank.LOW is none"),
        (5.0, "and 5.0 is none"),
    ],
)
def test_what_is_no_member_is_refused(value, problem):
    world, Guard, (guard, *_) = guards()
    with pytest.raises(EcsError, match=re.escape(problem)):
        guard.set(Guard, state=value)
    world.system("Guard", name="Compare")(lambda it: it[Guard].state == value)
    with pytest.raises(EcsError, match=re.escape(problem)):
        world.progress()


def test_an_enum_that_cannot_be_stored_is_refused():
    with pytest.raises(EcsError, match="which has no members"):
        World().component("Odd", state=Enum)
    with pytest.raises(EcsError, match="do not fit 64 bits"):
        World().component("Odd", state=Enum("Huge", {"A": 2**70}))
    with pytest.raises(EcsError, match=r"Odd\.state cannot hold an enum"):
        ObjectList(World(), "Odd", state=State)


def test_an_edit_takes_names_and_a_saved_recording_shows_them(tmp_path):
    world, *_ = guards(1)
    recording = record(world)
    apply_edit(world, Edit(0, "set", "G0", "Guard", "state=chase, colour: Colour.BLUE, gear=SWORD|SHIELD"))
    apply_edit(world, Edit(0, "set", "G0", "Guard", "state=RUN"))
    world.progress()
    recording.save(tmp_path / "saved.ecstep")
    loaded = load(tmp_path / "saved.ecstep")
    assert captions(loaded, ev.ValueSet) == [
        "G0's Guard is set to state=CHASE, colour=BLUE, gear=SWORD|SHIELD."
    ]
    assert (
        "Guard.state cannot be “RUN”. It is one of IDLE, CHASE, FLEE." in captions(loaded, ev.EditRefused)[0]
    )
