"""Random programs, run on three worlds at once that must never differ."""

import math
from contextlib import suppress
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from ecstep import ChildOf, EcsError, OnAdd, OnRemove, OnSet, Parent, Wildcard, World
from ecstep.ecs.commands import paths
from ecstep.ecs.record import attach
from ecstep.events import SourceRead
from ecstep.recording import pages
from ecstep.storage.row_order import swap_remove_plan
from support.storage import (
    assert_consistent,
    checked_recording,
    dump,
    dump_by_entity,
    events,
    live,
    record_steps,
    replayed,
)

PLAIN = [("add", "Tag"), ("remove", "Tag"), ("set", "A"), ("set", "B"), ("add", "B"), ("remove", "B")]
PLAIN += [("remove", "A"), ("pair", "Team"), ("pair", "Likes"), ("unpair", "Team"), ("delete", "")]
OTHER = [("set", "Rare"), ("remove", "Rare"), ("pair", "Owner"), ("unpair", "Owner"), ("clear", "")]
OTHER += [("pair", "ChildOf"), ("unpair", "ChildOf"), ("parent", ""), ("remove", "Parent"), ("spawn", "")]


def operations(verbs):
    share = st.sampled_from([0.0, 0.1, 0.5, 0.5, 1.0])  # 0 stands for one entity
    return st.lists(st.tuples(st.sampled_from(verbs), share, st.integers(0, 999)), min_size=1, max_size=5)


class Player:
    """Makes each operation on a Selection, or on each of its entities in turn."""

    def __init__(self, count, by_row, threads=1, observed=(), **switches):
        self.world = world = World(**switches)
        self.by_row = by_row
        self.ids = {
            "A": world.component("A", x=float, n=np.int16),
            "B": world.component("B", x=np.float32),
            "Rare": world.component("Rare", x=float, dont_fragment=True),
            "Tag": world.tag("Tag"),
            "Team": world.relationship("Team", exclusive=True),
            "Likes": world.relationship("Likes"),
            "Owner": world.relationship("Owner", dont_fragment=True, on_delete_target="delete"),
            "ChildOf": ChildOf,
            "Parent": Parent,
        }
        self.targets = [world.entity() for _ in range(4)]
        self.all = world.spawn(count, self.ids["A"]).set(self.ids["A"], x=np.arange(count))
        self.script = []
        self.log = []
        world.set_threads(threads)
        for query in observed:
            world.observer(query, [OnAdd, OnSet, OnRemove])(partial(self.observe, query))
        world.system("A", multi_threaded=True)(self.write_columns)
        world.system("")(lambda it: self.run(self.script))

    def observe(self, query, it):
        entity, A = it.entity(0), self.ids["A"]
        self.log.append((query, it.event, entity._id, entity.get(A) and entity.get(A).x))
        if len(self.log) % 3 == 0 and query == "Tag":
            entity.set(self.ids["B"], x=len(self.log))
        if len(self.log) % 11 == 0:
            entity.remove(A)

    def write_columns(self, it):
        it[self.ids["A"]].x[::2] += 1
        it[self.ids["A"]].n[-1] = 7

    def frame(self, script):
        self.script = script
        shortest_swept = math.inf if self.by_row else paths.LONG_QUEUE  # the loop is the plain reference
        with patch.object(paths, "LONG_QUEUE", shortest_swept), suppress(EcsError):  # a cycle
            self.world.progress()

    def run(self, script):
        for (verb, name), share, seed in script:
            rng = np.random.default_rng(seed)
            alive = np.flatnonzero([entity.is_alive() for entity in self.all])
            rows = rng.permutation(alive)[: max(1, int(share * len(alive)))]
            self.targets = [old if old.is_alive() else self.world.entity() for old in self.targets]
            target, values = self.targets[seed % 4], rng.integers(0, 99, len(rows))
            if not len(rows):
                continue
            if seed % 5 == 0:
                target = self.all[int(alive[0])]
            with suppress(EcsError):  # a cycle
                if verb == "spawn":
                    self.world.spawn(3, self.ids["A"], (self.ids["Team"], target))
                elif seed % 7 == 0 and not share:
                    self.change(self.targets[(seed + 1) % 4], verb, name, target, 1)
                elif not self.by_row and seed % 3:
                    self.change(self.all[rows], verb, name, target, values)
                else:
                    for entity, value in zip(self.all[rows], values, strict=True):
                        if entity.is_alive():
                            self.change(entity, verb, name, target, value)

    def change(self, subject, verb, name, target, values):
        id_ = self.ids.get(name)
        if verb == "set":
            subject.set(id_, x=values)
        elif verb == "pair":
            subject.add(id_, target)
        elif verb == "unpair":
            subject.remove(id_, Wildcard if target in self.targets[:2] else target)
        elif verb == "parent":
            subject.set(Parent, value=target)
        else:
            getattr(subject, verb)(*([id_] if name else []))


class ThreeWorlds(RuleBasedStateMachine):
    @initialize(
        commands=st.sampled_from(["staged", "staged", "immediate"]),
        hierarchy=st.sampled_from(["childof", "parent"]),
        threads=st.sampled_from([1, 1, 3]),
        observed=st.sampled_from([(), (), ("Tag",), ("B", "Rare"), ("(ChildOf, *)", "Tag", "A, !(Team, *)")]),
    )
    def start(self, **switches):
        self.players = [Player(14, by_row, **switches) for by_row in (True, False, False)]
        world = self.players[-1].world
        self.recording, self.seen = record_steps(world), []
        attach(world, self.remember)
        self.checked = 0

    def remember(self, event):
        if not isinstance(event, SourceRead):
            self.seen.append(dump_by_entity(live(self.players[-1].world)))

    @rule(script=operations(PLAIN + OTHER))
    def between_frames(self, script):
        for player in self.players:
            player.run(script)

    @rule(script=operations(PLAIN) | operations(PLAIN + OTHER))
    def frame(self, script):
        for player in self.players:
            player.frame(script)

    def teardown(self):
        if hasattr(self, "recording"):
            checked_recording([*self.recording.catalog.sources, *events(self.recording)])

    @invariant()
    def index_and_tables_agree(self):
        assert_consistent(live(self.players[0].world))

    @invariant()
    def selections_equal_loops_and_recording_changes_nothing(self):
        by_row, vectorised, recorded = (dump(live(player.world)) for player in self.players)
        assert vectorised == by_row
        assert recorded == by_row
        assert self.players[0].log == self.players[1].log == self.players[2].log

    @invariant()
    def replay_equals_storage_at_every_step(self):
        assert len(self.recording) == len(self.seen)
        for step in [*range(self.checked, len(self.seen)), self.checked // 2]:
            assert dump_by_entity(self.recording.state_at(step).storage) == self.seen[step]
        self.checked = len(self.seen)
        assert dump(replayed(self.recording)) == dump(live(self.players[-1].world))


@pytest.fixture
def small_limits(monkeypatch):
    """Take the vectorised paths and lay checkpoints even in a tiny world."""
    monkeypatch.setattr(paths, "LOOP_LIMIT", 1)
    monkeypatch.setattr(paths, "LONG_QUEUE", 1)
    monkeypatch.setattr(paths, "SHORTEST_STRETCH", 1)
    monkeypatch.setattr(pages, "_CHECKPOINT_WORK", 25)


@pytest.mark.slow
@pytest.mark.usefixtures("small_limits")
class TestThreeWorlds(ThreeWorlds.TestCase):
    settings = settings(max_examples=120, stateful_step_count=10)


@pytest.mark.slow
@settings(max_examples=12)
@given(st.lists(operations(PLAIN), min_size=2, max_size=3), operations(PLAIN + OTHER))
def test_selections_of_thousands_equal_the_loop(scripts, between):
    by_row, vectorised = Player(3000, True), Player(3000, False)
    recording = record_steps(vectorised.world)
    for player in (by_row, vectorised):
        player.frame(scripts[0])
        player.run(between)
        for script in scripts[1:]:
            player.frame(script)
    assert dump(live(vectorised.world)) == dump(live(by_row.world)) == dump(replayed(recording))


@settings(max_examples=300)
@given(st.integers(1, 40).flatmap(lambda n: st.tuples(st.permutations(range(n)), st.integers(0, n))))
def test_swap_remove_plan_equals_removing_one_by_one(order_and_count):
    order, count = order_and_count
    expected, planned = list(range(len(order))), np.arange(len(order))
    for entity in order[:count]:
        expected[expected.index(entity)] = expected[-1]
        expected.pop()
    holes, fillers = swap_remove_plan(len(order), np.array(order[:count], np.intp))
    planned[holes] = planned[fillers]
    assert planned[: len(expected)].tolist() == expected
