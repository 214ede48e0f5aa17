"""The engine against hand-written numpy, esper and tcod-ecs."""

import math
import random
import time
import tracemalloc
from functools import partial
from unittest.mock import patch

import numpy as np

from ecstep.ecs.commands import paths
from ecstep.recording.memory import Memory

from . import bare, rivals, workloads
from .harness import Result, race, slow

MILLION = 1_000_000


def move():
    t = race(
        60, ours=workloads.move(MILLION), bare=bare.move(MILLION), esper=slow(rivals.esper_move(MILLION))
    )
    yield Result("Move 1,000,000", t["ours"] / t["bare"], "× bare numpy")
    yield Result("The same", t["esper"] / t["ours"], "× as fast as esper")


def recorded_move():
    t = race(40, ours=workloads.move(MILLION, recorded=True), bare=bare.move_and_keep(MILLION))
    yield Result("Move 1,000,000, recording", t["ours"] / t["bare"], "× bare numpy that keeps copies")


def recorded_move_beyond_budget():
    """Each frame adds 32 MB, so all but the last few go to disk."""

    def frames(build):
        work = build()
        return lambda: [work() for _ in range(24)]

    t = race(
        5,
        ours=_afresh(lambda: frames(lambda: workloads.move(MILLION, recorded=True))),
        bare=_afresh(lambda: frames(lambda: bare.move_and_keep(MILLION))),
    )
    work = "Move 1,000,000 for 24 frames, recording beyond the budget"
    yield Result(work, t["ours"] / t["bare"], "× bare numpy that keeps copies")


def tagging():
    luck = np.random.default_rng(1).random(MILLION)
    ours, by_hand = workloads.tagging(luck), bare.Tagging(luck)
    # Tagging gathers the lucky rows at the end, so the column that picks them is drawn anew each round.
    t = race(
        40,
        ours=_rescattered(ours, ours.rows(), luck),
        bare=_rescattered(by_hand, by_hand.plain[1], luck),
        tcod=slow(rivals.tcod_tagging(luck)),
    )
    assert (ours.rows() == by_hand.plain[1]).all(), "both must leave the same row order"
    yield Result("Tag a scattered 10% of 1,000,000, merge, untag", t["ours"] / t["bare"], "× bare numpy")
    yield Result("The same", t["tcod"] / t["ours"], "× as fast as tcod-ecs")


def _rescattered(work, column, luck):
    def timed():
        work()

    timed.prepare = lambda: np.copyto(column, luck)
    return timed


def hierarchy():
    t = race(300, ours=workloads.move(100_000, 10_000, "parent"), bare=bare.move(100_000))
    yield Result("Move 100,000 under 10,000 parents: Parent", t["ours"] / t["bare"], "× one bare table")
    t = race(30, ours=workloads.move(100_000, 10_000), bare=bare.move(100_000, 10_000))
    yield Result("The same: ChildOf", t["ours"] / t["bare"], "× 10,000 bare tables")


def singles():
    t = race(
        21,
        esper=rivals.esper_singles(10_000),
        ours=workloads.singles(10_000),
        recorded=_afresh(lambda: workloads.singles(10_000, recorded=True)),
        one=_afresh(lambda: workloads.singles(10_000, deletes=1)),
        one_recorded=_afresh(lambda: workloads.singles(10_000, recorded=True, deletes=1)),
        many=_afresh(lambda: workloads.singles(10_000, deletes=999)),
        many_recorded=_afresh(lambda: workloads.singles(10_000, recorded=True, deletes=999)),
        one_by_one=slow(_one_by_one(workloads.singles(10_000))),
        both=slow(_afresh(lambda: _one_by_one(workloads.singles(10_000, recorded=True)))),
    )
    yield Result("Add, set, remove both, one at a time on 10,000", t["ours"] / t["esper"], "× esper")
    yield Result("The same, recording", t["recorded"] / t["esper"], "× esper")
    yield Result("The same, with one delete in the middle", t["one"] / t["esper"], "× esper")
    yield Result("The same, with one delete, recording", t["one_recorded"] / t["esper"], "× esper")
    yield Result("The same, deleting every tenth entity", t["many"] / t["esper"], "× esper")
    yield Result("The same, deleting every tenth, recording", t["many_recorded"] / t["esper"], "× esper")
    yield Result("The same, merged command by command", t["one_by_one"] / t["esper"], "× esper")
    yield Result("The same, merged command by command, recording", t["both"] / t["esper"], "× esper")


def observers():
    t = race(
        21,
        esper=_afresh(lambda: rivals.esper_observed_adds(10_000)),
        queued=_afresh(lambda: workloads.observed_adds(10_000, in_system=True)),
        direct=_afresh(lambda: workloads.observed_adds(10_000, in_system=False)),
        loop=slow(lambda: workloads.observer_loop()),
    )
    yield Result("10,000 queued adds, each with an OnAdd observer", t["queued"] / t["esper"], "× esper")
    yield Result("The same, outside a system", t["direct"] / t["esper"], "× esper")
    yield Result("Stop two observers that set each other off, recording", t["loop"], "s")


def _afresh(build):
    """A new world for each round, so that no recording reaches its budget."""

    def work():
        work.current()

    work.prepare = lambda: setattr(work, "current", build())
    work.prepare()
    return work


def _one_by_one(work):
    return patch.object(paths, "LONG_QUEUE", math.inf)(work)


def spawn():
    # Nothing is freed, since recycled memory is several times as fast and would go to either side by luck.
    held = []
    t = race(
        20, ours=lambda: held.append(workloads.spawn(MILLION)), bare=lambda: held.append(bare.spawn(MILLION))
    )
    yield Result("Spawn 1,000,000", t["ours"] / t["bare"], "× bare numpy")
    tracemalloc.start()
    kept = workloads.spawn(MILLION)
    allocated, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    yield Result("The same, with its Selection kept", allocated / len(kept[1]), "bytes an entity")


def growth():
    def compare(what, rounds, size, ours, by_hand):
        t = race(rounds, a=ours(size), b=ours(10 * size), c=by_hand(size), d=by_hand(10 * size))
        return Result(f"Ten times the {what}", (t["b"] / t["a"]) / (t["d"] / t["c"]), "× bare numpy's growth")

    def deferred(work):
        return lambda size: lambda: work(size)

    yield compare("entities, from 100,000", 40, 100_000, workloads.move, bare.move)
    yield compare(
        "tables visited, from 1,000",
        20,
        1_000,
        lambda n: workloads.move(10 * n, n),
        lambda n: bare.move(10 * n, n),
    )
    yield compare(
        "tables created, from 1,000",
        9,
        1_000,
        deferred(workloads.create_tables),
        deferred(bare.create_tables),
    )
    yield compare("commands, from 40,000", 7, 10_000, workloads.singles, bare.single_moves)


def set_up():
    for what, work in (
        ("components on one entity", workloads.wide_entity),
        ("systems", workloads.many_systems),
    ):
        t = race(9, few=partial(work, 250), many=partial(work, 1_000))
        yield Result(f"Four times the {what}, from 250", t["many"] / t["few"], "× the time")


def seeking():
    work = _one_by_one(workloads.singles(10_000, recorded=True))
    work.recording.live_in(Memory(2**31))
    while len(work.recording) < MILLION:
        work()
    start = time.perf_counter()
    work.recording.prepare()
    yield Result("Index a recording of 1,000,000 steps, once", time.perf_counter() - start, "s")
    worst = 0
    for step in random.Random(1).sample(range(len(work.recording)), 300):
        start = time.perf_counter()
        work.recording.state_at(step)
        worst = max(worst, time.perf_counter() - start)
    yield Result("Then reach any step: worst of 300", 1000 * worst, "ms")


JOBS = [
    move,
    recorded_move,
    recorded_move_beyond_budget,
    tagging,
    hierarchy,
    singles,
    observers,
    spawn,
    growth,
    set_up,
    seeking,
]
