"""A system's visit is useful only if it changes something."""

from functools import partial
from math import nan

import pytest

from ecstep import World, record
from ecstep.analysis.traffic import ALL, Traffic
from ecstep.stores import trace_reads


def entities(question, action, commands, earlier=lambda it, kinds: None):
    """Ann has x=1 and the tag, Bob has x=2, and Cat has x=NaN."""
    world = World(commands)
    recording = record(world)
    trace_reads(world)
    kinds = Position, Tag = world.component("Position", x=float), world.tag("Tag")
    world.entity("Ann").set(Position, x=1).add(Tag)
    world.entity("Bob").set(Position, x=2)
    world.entity("Cat").set(Position, x=nan)
    world.system("Position", name="Earlier")(lambda it: earlier(it, kinds))
    world.system("Position", name="Act")(lambda it: action(it, *kinds))
    world.progress()
    section = next(one for one in recording.outline.sections() if one.key == "Act")
    return sorted(map(recording.catalog.entity, question(Traffic(recording, section), ALL).tolist()))


useful, wasted = partial(entities, Traffic.changed), partial(entities, Traffic.wasted)


def write_cells(it, Position, _):
    for row in range(len(it)):
        it[Position].x[row] = 1


def write_column(it, Position, _):
    it[Position].x[:] = 1


def rewrite_column(it, Position, _):
    it[Position].x *= 1


def everyone(it):
    return it.select([True] * len(it))


@pytest.mark.parametrize("commands", ["staged", "immediate"])
@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (write_cells, ["Bob", "Cat"]),
        (write_column, ["Bob", "Cat"]),
        (rewrite_column, []),
        (lambda it, Position, _: [one.set(Position, x=1) for one in it], ["Bob", "Cat"]),
        (lambda it, Position, _: everyone(it).set(Position, x=1), ["Bob", "Cat"]),
        (lambda it, _, Tag: [one.add(Tag) for one in list(it)], ["Bob", "Cat"]),
        (lambda it, _, Tag: everyone(it).add(Tag), ["Bob", "Cat"]),
        (lambda it, _, Tag: everyone(it).remove(Tag), ["Ann"]),
    ],
)
def test_only_a_real_change_is_useful(action, expected, commands):
    assert useful(action, commands) == expected


def test_a_command_that_undoes_an_earlier_systems_command_is_useful():
    found = useful(
        lambda it, _, Tag: everyone(it).remove(Tag), "staged", lambda it, kinds: everyone(it).add(kinds[1])
    )
    assert found == ["Ann", "Bob", "Cat"]


def choose_from_a_copy(it, Position, _):
    for row, x in enumerate(it[Position].x.copy()):
        if x == 2:
            it[Position].x[row] = 5


def read_all_and_then_write(it, Position, _):
    values = [it[Position].x[row] for row in range(len(it))]
    if 2 in values:
        it[Position].x[:] = 5


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (choose_from_a_copy, ["Ann", "Cat"]),
        (read_all_and_then_write, ["Ann"]),
        (write_column, []),
    ],
)
def test_a_visit_that_leads_to_no_change_is_wasted(action, expected):
    assert wasted(action, "staged") == expected
