"""data-race: two workers and one value, whichever way they reach it, and the cure for each."""

import pytest

from support.findings import Game

RACE = "warning data-race"


def herd(threads):
    g = Game()
    g.world.set_threads(threads)
    g.herd = [g.entity(f"Cow{number}").set(g.Position, x=number).set(g.Local, x=0) for number in range(4)]
    g.farm = g.entity("Farm").set(g.Score, gold=0)
    return g


@pytest.mark.parametrize(("threads", "shared"), [(2, True), (2, False), (1, True)])
def test_workers_add_to_one_total(threads, shared):
    g = herd(threads)

    Churn = g.world.component("Churn", litres=int, singleton=True)
    churn = g.world.singleton(Churn).set(Churn, litres=0)

    @g.system("[in] Position, [inout] Churn", multi_threaded=shared)
    def Milk(it):
        it[Churn].litres += len(it)

    assert g.play() == ([RACE] if shared and threads > 1 else [])
    assert churn.get(Churn).litres == 4
    for finding in g.findings:
        assert all(word in finding.message for word in ("Worker 0", "worker 1", "Churn.litres", "Milk"))


@pytest.mark.parametrize("shared", [True, False])
def test_a_worker_reads_a_row_that_another_writes_in_the_system_before(shared):
    g = herd(2)

    @g.system("Position", multi_threaded=True)
    def Move(it):
        it[g.Position].x += 1

    @g.system("Local", multi_threaded=shared)
    def Follow(it):
        it[g.Local].x = g.herd[0].get(g.Position).x

    assert g.play() == ([RACE] if shared else [])
    assert not shared or "Drop multi_threaded=True from Follow" in g.findings[0].message


@pytest.mark.parametrize("way", ["own rows", "other field", "unwritten value", "commands"])
def test_workers_that_keep_apart_are_quiet(way):
    g = herd(2)

    @g.system("Position, Local", multi_threaded=True)
    def Move(it):
        if way == "own rows":
            for row, cow in enumerate(it):
                it[g.Position].x[row] = cow.get(g.Position).x + 1
        elif way == "other field":
            it[g.Position].x += g.herd[0].get(g.Position).y + 1
        elif way == "unwritten value":
            it[g.Position].x += g.farm.get(g.Score).gold + 1
        else:
            g.farm.add(g.Marked)

    assert g.play(2) == []


@pytest.mark.parametrize("reads_it", [False, True])
def test_a_query_races_only_for_a_field_that_it_reads(reads_it):
    g = herd(2)

    def sums_x(it):
        it[g.Position].y += sum(rows[g.Position].x.sum() for rows in g.world.query("[in] Position"))

    def sums_y(it):
        it[g.Position].y += 1 + sum(rows[g.Position].y.sum() for rows in g.world.query("[in] Position"))

    g.system("Position", multi_threaded=True)(sums_y if reads_it else sums_x)
    assert g.play() == ([RACE] if reads_it else [])


def test_each_worker_may_have_a_field_of_its_own():
    g = herd(2)
    Counts = g.world.component("Counts", first=int, second=int, singleton=True)
    g.world.singleton(Counts).add(Counts)

    @g.system("[in] Position, [inout] Counts", multi_threaded=True)
    def Count(it):
        if it.thread == 0:
            it[Counts].first += len(it)
        else:
            it[Counts].second += len(it)

    assert g.play() == []


@pytest.mark.parametrize(("shared", "cured"), [(False, False), (True, False), (False, True)])
def test_a_lost_update_names_the_workers_as_its_cause(shared, cured):
    g, totals = herd(2), {}

    @g.system("[in] Position", multi_threaded=shared)
    def Milk(it):
        for _ in it:
            if cured:
                totals[g.farm] = totals.get(g.farm, 0) + 1
                g.farm.set(g.Score, gold=totals[g.farm])
            else:
                g.farm.set(g.Score, gold=g.farm.get(g.Score).gold + 1)

    assert (g.play(), g.farm.get(g.Score).gold) == (([], 4) if cured else (["warning lost-update"], 1))
    for finding in g.findings:
        assert "With 2 workers" in finding.message
        assert ("Drop multi_threaded" in finding.message) == shared
