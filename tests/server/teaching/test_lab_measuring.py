"""The representations agree, and the suite reports the right rows and bytes. No test looks at a time."""

import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecstep.server.teaching.lab import names, timing
from ecstep.server.teaching.lab.column import BoolColumn
from ecstep.server.teaching.lab.figures import charts, plots
from ecstep.server.teaching.lab.ids import ABSENT, IdsAndMap, IdSet
from ecstep.server.teaching.lab.objects import Objects
from ecstep.server.teaching.lab.population import SHARES, Population
from ecstep.server.teaching.lab.suite import REPRESENTATIONS, LabFailure, run_suite
from ecstep.server.teaching.lab.table import OwnTable
from ecstep.server.teaching.lab.verdict import caveats

pytestmark = pytest.mark.slow

CREATURES = 4000


@pytest.fixture(scope="module", autouse=True)
def few_repeats():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timing, "BUDGET", 0)
        patch.setattr(timing, "FEWEST_REPEATS", 2)
        yield


def quietly(creatures):
    return run_suite(creatures, lambda *_: None)


@pytest.fixture(scope="module")
def report():
    return quietly(CREATURES)


def classified(kind, count, share):
    creatures = kind(Population(count, share))
    creatures.classifier().run()
    return creatures


@pytest.mark.parametrize("kind", REPRESENTATIONS)
@pytest.mark.parametrize(("count", "share"), [(1, 0.1), (1, 0.9), (10, 0.5), (3000, 0.01), (3000, 0.9)])
def test_every_form_gives_the_same_answers_while_hunger_comes_and_goes(kind, count, share):
    creatures = classified(kind, count, share)
    population, expected = creatures.population, np.zeros(count)
    for frame in range(6):
        leaving, joining = population.turn_over()
        creatures.take_energy(np.concatenate((leaving, joining)))
        if frame % 2:
            creatures.change(leaving, joining)
        else:
            creatures.classifier().run()
        hungry = population.energy < round(count * share)
        for form in creatures.drivers():
            form.run()
            expected += hungry
            assert creatures.positions().tolist() == expected.tolist(), form.code
        assert {form.run() for form in creatures.counters()} == {round(count * share)}
        for form in creatures.askers(list(range(count))):
            assert form.run() == hungry.tolist(), form.code


@pytest.mark.parametrize("kind", REPRESENTATIONS)
def test_each_timed_classification_starts_with_nobody_hungry(kind):
    creatures = classified(kind, 100, 0.5)
    creatures.forget()
    assert {form.run() for form in creatures.counters()} == {0}


def test_turnover_replaces_a_hundredth_of_the_hungry():
    population = Population(CREATURES, 0.5)
    before = population.is_hungry()
    leaving, joining = population.turn_over()
    assert len(leaving) == len(joining) == 20
    assert np.flatnonzero(before > population.is_hungry()).tolist() == sorted(leaving)
    assert np.flatnonzero(before < population.is_hungry()).tolist() == sorted(joining)


@given(st.lists(st.sets(st.integers(0, 19)), max_size=8))
def test_the_id_array_has_no_holes_and_its_map_finds_each_id(toggles):
    members, expected = IdSet(20), set()
    for toggled in toggles:
        members.remove(np.array(list(toggled & expected), int))
        members.insert(np.array(list(toggled - expected), int))
        expected ^= toggled
        ids = members.ids.tolist()
        assert sorted(ids) == sorted(expected)
        assert members.slot_of.tolist() == [ids.index(n) if n in expected else ABSENT for n in range(20)]


def test_every_saved_form_says_who_is_hungry():
    read = {
        names.OBJECTS: lambda data: np.flatnonzero(np.frombuffer(data, bool)),
        names.COLUMN: lambda data: np.flatnonzero(np.frombuffer(data, bool)),
        names.COLUMN_PACKED: lambda data: np.flatnonzero(np.unpackbits(np.frombuffer(data, np.uint8))),
        names.IDS: lambda data: np.frombuffer(data, np.int32),
        names.IDS_AS_GAPS: lambda data: np.frombuffer(data, np.uint8).cumsum(),
        names.TABLE: lambda data: np.frombuffer(data, np.int64) - 1,
    }
    forms = [form for kind in REPRESENTATIONS for form in classified(kind, 500, 0.1).savers()]
    hungry = np.flatnonzero(Population(500, 0.1).is_hungry()).tolist()
    found = {form.representation: sorted(read[form.representation](form.run())) for form in forms}
    assert found == dict.fromkeys(read, hungry)


@pytest.mark.parametrize("share", SHARES)
def test_flags_visit_everyone_and_presence_only_the_hungry(report, share):
    visited = {
        m.representation: m.rows_visited for m in report.measurements if (m.task, m.share) == ("drive", share)
    }
    assert visited == {
        **dict.fromkeys([names.OBJECTS, names.COLUMN, names.COLUMN_FASTEST, names.COMPUTED], CREATURES),
        **dict.fromkeys([names.IDS, names.TABLE], round(CREATURES * share)),
    }


def test_each_task_covers_each_representation_once(report):
    keys = [(m.task, m.representation, m.share) for m in report.measurements]
    assert len(keys) == len(set(keys))
    assert {(task, kind.name, 0.1) for task in names.TASKS for kind in REPRESENTATIONS} <= set(keys)
    assert report.get(names.MEMBERSHIP, names.IDS_ALONE).rows_visited == 400
    assert report.get(names.MEMBERSHIP, names.IDS).rows_visited == 1


def test_the_bytes_that_states_add(report):
    one, eight = (
        {m.representation: m.state_bytes for m in report.comparable(task)}
        for task in (names.MEMORY_ONE, names.MEMORY_EIGHT)
    )
    room = 512  # for 400 hungry
    assert one == {
        names.OBJECTS: 8 * CREATURES,
        names.COLUMN: CREATURES,
        names.IDS: 4 * CREATURES + 4 * room,
        names.TABLE: 16 * room,
    }
    assert eight.pop(names.TABLE) > one.pop(names.TABLE)
    assert eight == {name: 8 * count for name, count in one.items()}
    assert report.get(names.MEMORY_ONE, names.COLUMN).bytes == 9 * CREATURES


def test_saved_sizes(report):
    assert {m.representation: m.bytes for m in report.comparable(names.SAVE_PLAIN)} == {
        names.OBJECTS: 4000,
        names.COLUMN: 4000,
        names.COLUMN_PACKED: 500,
        names.IDS: 1600,
        names.IDS_AS_GAPS: 400,
        names.TABLE: 3200,
    }
    column = Population(CREATURES, 0.1).is_hungry().tobytes()
    assert report.get(names.SAVE_COMPRESSED, names.COLUMN).bytes == len(zlib.compress(column))


def test_objects_measured_on_fewer_are_named_and_not_compared(monkeypatch):
    monkeypatch.setattr(Objects, "most", 50)
    report = quietly(200)
    assert {(m.representation == "objects", m.creatures) for m in report.measurements} == {
        (True, 50),
        (False, 200),
    }
    assert caveats(report)[0].startswith("The objects were measured on 50 creatures, not 200")
    drawn = [*(plot.lines for plot in plots(report)), *(chart.bars for chart in charts(report))]
    assert {item.look for items in drawn for item in items} == {
        "column",
        "fastest",
        "computed",
        "ids",
        "table",
    }


@pytest.mark.parametrize("kind", [BoolColumn, IdsAndMap, OwnTable])
def test_a_wrong_answer_stops_the_run(monkeypatch, kind):
    monkeypatch.setattr(kind, "change", lambda *_: None)
    monkeypatch.setattr(Population, "turn_over", _hunger_for_one_more)
    with pytest.raises(LabFailure, match=f"wrong answer for {kind.name}"):
        quietly(1000)


def _hunger_for_one_more(population):
    joining = np.flatnonzero(~population.is_hungry())[:1]
    population.energy[joining] = -1
    return joining[:0], joining


def test_running_out_of_memory_is_a_message(monkeypatch):
    def too_large(*_):
        raise MemoryError

    monkeypatch.setattr(Objects, "__init__", too_large)
    with pytest.raises(LabFailure, match="too little memory for 10 creatures"):
        quietly(10)


def test_the_warm_up_and_the_preparation_are_off_the_clock(monkeypatch):
    now, costs = [0.0], iter([0.2, 0.001, 0.002, 0.003, 0.004, 0.1])

    def spend(seconds):
        now[0] += seconds

    monkeypatch.setattr(timing, "perf_counter", lambda: now[0])
    monkeypatch.setattr(timing, "FEWEST_REPEATS", 5)
    found = timing.measure(lambda: spend(next(costs)), prepare=lambda: spend(7))
    assert found == pytest.approx((2000, 3000, 4000, 5))
