"""A long queue is merged in stretches, with the result of the plain merge whatever it holds."""

import math
from contextlib import suppress
from random import Random

import pytest

from ecstep import EcsError, Parent, World, diagnose, load
from ecstep import events as ev
from ecstep.ecs.commands import paths
from support.storage import assert_consistent, dump, events, live, record_steps, replayed

USUAL = ["tag", "untag", "set", "set one", "unset", "team", "like", "delete"]
UNUSUAL = ["clear", "rare", "child", "parent", "own", "kill target", "selection"]


def play(seed, unusual_share):
    random, world = Random(seed), World()
    recording = record_steps(world)
    A, Tag = world.component("A", x=float, y=int), world.tag("Tag")
    Rare = world.component("Rare", x=int, dont_fragment=True)
    Team, Likes = world.relationship("Team", exclusive=True), world.relationship("Likes")
    Owner = world.relationship("Owner", on_delete_target="delete")
    units, others = list(world.spawn(120, world.component("B", x=float))), world.spawn(20, A)
    targets = units[:5]

    @world.system("")
    def Change(it):
        for _ in range(150):
            unit, target = random.choice(units), random.choice(targets)
            {
                "tag": lambda e, t: e.add(Tag),
                "untag": lambda e, t: e.remove(Tag),
                "set": lambda e, t: e.set(A, x=random.random()),
                "set one": lambda e, t: e.set(A, **{random.choice("xy"): random.randrange(9)}),
                "unset": lambda e, t: e.remove(A),
                "team": lambda e, t: e.add(Team, t),
                "like": lambda e, t: e.add(Likes, t),
                "delete": lambda e, t: e.delete(),
                "clear": lambda e, t: e.clear(),
                "rare": lambda e, t: e.set(Rare, x=1),
                "child": lambda e, t: e.child_of(t),
                "parent": lambda e, t: e.set(Parent, value=t),
                "own": lambda e, t: e.add(Owner, t),
                "kill target": lambda e, t: t.delete(),
                "selection": lambda e, t: others.set(A, x=random.random()),
            }[random.choice(UNUSUAL if random.random() < unusual_share else USUAL)](unit, target)

    for _ in range(3):
        with suppress(EcsError):  # a cycle
            world.progress()
        units[:] = [unit if unit.is_alive() else world.entity() for unit in units]
        targets[:] = units[:5]
    return world, recording


@pytest.mark.slow
@pytest.mark.parametrize("unusual_share", [0, 0.03, 0.2])
def test_stretches_give_the_result_of_the_plain_merge(monkeypatch, unusual_share):
    mixed = 0
    for seed in range(25):
        monkeypatch.setattr(paths, "LONG_QUEUE", math.inf)
        expected, _ = play(seed, unusual_share)
        monkeypatch.setattr(paths, "LONG_QUEUE", 1)
        monkeypatch.setattr(paths, "SHORTEST_STRETCH", 1 + seed % 6)
        world, recording = play(seed, unusual_share)
        assert dump(live(world)) == dump(live(expected)) == dump(replayed(recording)), seed
        assert live(world).index.free == live(expected).index.free, seed
        assert_consistent(live(world))
        mixed += any(ev.DELETED in event.tables for event in events(recording, ev.RowsMoved))
    assert mixed > 15


def test_one_unusual_command_leaves_the_rest_of_a_long_queue_in_stretches(w, tmp_path):
    units = list(w.world.spawn(3_000, w.Position))

    def body(it):
        for number, unit in enumerate(units):
            unit.add(w.Moving)
            if number == 1_000:
                w.ship.child_of(w.probe)
            if number == 2_000:
                units[10].delete()

    w.once(body)
    assert [event.commands for event in events(w.recording, ev.QueueSwept)] == [1_001, 2_000]
    assert [event.command.op for event in events(w.recording, ev.CommandApplied)] == ["add"]
    assert (units[10].is_alive(), units[-1].has(w.Moving), w.ship.parent()) == (False, True, w.probe)
    w.recording.save(tmp_path / "run.ecstep")
    assert dump(replayed(load(tmp_path / "run.ecstep"))) == dump(live(w.world))


def test_a_command_that_a_stretch_has_left_without_an_entity_names_the_deleter(w):
    units = list(w.world.spawn(3_000, w.Position))

    @w.world.system("")
    def Cull(it):
        for unit in units:
            unit.delete() if unit == units[7] else unit.add(w.Moving)

    w.once(lambda it: None)
    w.world.system("", name="Heal")(lambda it: units[7].set(w.Health, hp=1))
    w.world.progress()
    lost = [one.message for one in diagnose(w.recording) if "set Health" in one.message]
    assert len(lost) == 1 and "Cull (test_long_queues.py:" in lost[0]
